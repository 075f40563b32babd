package imported

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

// separator stands between a table's cells.
type separator string

const (
	tab     separator = "\t"
	bar     separator = "|"
	aligned separator = " "
)

// separators is in the order of how rarely each occurs by chance.
var separators = []separator{tab, bar, ";", ",", aligned}

// maxCellLines bounds the search for the end of a quoted cell.
const maxCellLines = 50

var gapPattern = text.LazyRegexp(`\s{2,}|\t`)

// split returns the cells of the row that starts lines, without any empty ones
// at its end, and the number of lines that it takes. width is the header's, or 0.
func (sep separator) split(lines []string, width int) (cells []string, used int) {
	switch line := strings.TrimSpace(lines[0]); sep {
	case bar:
		line = strings.ReplaceAll(strings.TrimPrefix(line, "|"), `\|`, "\x00")
		for _, cell := range strings.SplitN(line, "|", maxColumns) {
			cells = append(cells, unadorned(strings.ReplaceAll(cell, "\x00", "|")))
		}
	case aligned:
		cells = gapPattern().Split(line, maxColumns)
		if len(cells) != width {
			cells = strings.Fields(line)
		}
	default:
		cells, used = sep.splitQuoted(lines[:min(len(lines), maxCellLines)])
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, max(used, 1)
}

// splitHeader is split for a header, whose aligned names may have spaces in them.
func (sep separator) splitHeader(line string) []string {
	width := 0
	if gaps := len(gapPattern().FindAllStringIndex(strings.TrimSpace(line), maxColumns)); gaps > 2 {
		width = gaps + 1
	}
	cells, _ := sep.split([]string{line}, width)
	// "metric delta" is two columns that happen to touch.
	if words, _ := sep.split([]string{line}, 0); headerOf(words).index(otherColumn) < 0 {
		return words
	}
	return cells
}

// unadorned removes Markdown's emphasis from around a whole cell.
func unadorned(cell string) string {
	cell = strings.TrimSpace(cell)
	if inner := strings.Trim(cell, "*`"); !strings.ContainsAny(inner, "*`") && strings.Index(cell, inner)*2 == len(cell)-len(inner) {
		return inner
	}
	return cell
}

// splitQuoted is CSV's rule, except that a quote which does not end where a cell
// ends is only text. Most of these files escape nothing, and encoding/csv would
// let one such quote swallow the rows after it.
func (sep separator) splitQuoted(lines []string) (cells []string, used int) {
	rest, used := lines[0], 1
	for more := true; more; {
		var cell string
		if quoted, after, extra, ok := sep.quotedCell(rest, lines[used:]); ok {
			cell, rest, used = quoted, after, used+extra
			rest, more = strings.CutPrefix(rest, string(sep))
		} else if len(cells) < maxColumns {
			cell, rest, more = strings.Cut(rest, string(sep))
		} else {
			cell, more = rest, false
		}
		cells = append(cells, cell)
	}
	return cells, used
}

// quotedCell reads a quoted cell from the start of s, and on into extra lines
// of following, but never into one that is a row itself.
func (sep separator) quotedCell(s string, following []string) (cell, rest string, extra int, ok bool) {
	s, ok = strings.CutPrefix(strings.TrimLeft(s, " "), `"`)
	if !ok {
		return "", "", 0, false
	}
	var b strings.Builder
	for {
		inside, after, closed := strings.Cut(s, `"`)
		if extra > 0 && strings.Contains(inside, string(sep)) && slices.ContainsFunc(strings.Split(inside, string(sep)), isStatus) {
			return "", "", 0, false
		}
		b.WriteString(inside)
		switch {
		case !closed && extra == len(following):
			return "", "", 0, false
		case !closed:
			b.WriteByte('\n')
			s, extra = following[extra], extra+1
		case strings.HasPrefix(after, `"`):
			b.WriteByte('"')
			s = after[1:]
		default:
			after = strings.TrimLeft(after, " ")
			return b.String(), after, extra, after == "" || strings.HasPrefix(after, string(sep))
		}
	}
}
