// Package text turns bytes from users, agents and tools into text that stays
// text in a terminal, a spreadsheet or a shell. It does no I/O.
package text

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const ellipsis = "…"

// Plain makes s safe for a terminal: valid UTF-8 without escape sequences,
// direction overrides, or control characters other than tab and line feed.
// Every kind of line break becomes a line feed.
func Plain(s string) string {
	var out strings.Builder
	// Line by line, so that an unterminated sequence cannot swallow the rest.
	for line := range strings.Lines(unixLines(Valid(s))) {
		line, broken := strings.CutSuffix(line, "\n")
		if strings.Contains(line, "\x1b") {
			line = ansi.Strip(line)
		}
		out.WriteString(strings.Map(printable, line))
		if broken {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return r
	case r == '\v', r == '\f', r == '\u0085', r == '\u2028', r == '\u2029':
		return '\n'
	case unicode.IsControl(r), r == '\uFEFF', r == '\u200B', unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}

// Line is [Plain] on one line of at most limit runes, with white space folded and an ellipsis where it was cut.
func Line(s string, limit int) string {
	if limit <= 0 {
		return ""
	}
	s = oneLine(s)
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	return strings.TrimSuffix(string([]rune(s)[:limit-1]), " ") + ellipsis
}

func oneLine(s string) string {
	return strings.Join(strings.Fields(Plain(s)), " ")
}

// Head returns the start of s in at most maxBytes, the ellipsis that marks a
// cut included. It cuts between lines unless that would waste half the room.
func Head(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	end := maxBytes - len(ellipsis)
	if end < 0 {
		return ""
	}
	if i := strings.LastIndexByte(s[:end], '\n'); i >= end/2 {
		end = i + 1
	} else {
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
	}
	return s[:end] + ellipsis
}

// Tail is [Head] for the end of s.
func Tail(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	room := maxBytes - len(ellipsis)
	if room < 0 {
		return ""
	}
	s = s[len(s)-room:]
	if i := strings.IndexByte(s[:room/2], '\n'); i >= 0 {
		s = s[i:]
	}
	for s != "" && !utf8.RuneStart(s[0]) {
		s = s[1:]
	}
	return ellipsis + s
}

// Ends is [Head] and [Tail] together: it leaves out the middle of s.
func Ends(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	head := Head(s, maxBytes*2/3)
	return head + strings.TrimPrefix(Tail(s, maxBytes-len(head)), ellipsis)
}

// Cell makes s one line without tabs that a spreadsheet takes for neither a
// formula nor the start of a quoted field. Numbers stay as they are. In CSV,
// commas still need the writer's quoting.
func Cell(s string) string {
	s = oneLine(s)
	first, _ := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune(`=+-@"＝＋－＠`, first) || s == "-" || isNumber(s) {
		return s
	}
	return "'" + s
}

// CSVLine joins cells into one line, with quotes where they are needed.
func CSVLine(cells []string, separator rune) string {
	var b strings.Builder
	w := csv.NewWriter(&b)
	w.Comma = separator
	_ = w.WriteAll([][]string{cells}) // a strings.Builder cannot fail
	return b.String()
}

func isNumber(s string) bool {
	s = strings.TrimSuffix(s, "%")
	_, err := strconv.ParseFloat(s, 64)
	return err == nil && strings.Trim(s, "0123456789+-.eE") == "" // not -Inf or hexadecimal
}

// ShellQuote quotes s as one argument in a command that is printed for the user to copy.
func ShellQuote(s string) string {
	const inert = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%="
	if s != "" && s[0] != '=' && strings.Trim(s, inert) == "" { // zsh expands a leading =
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Percent writes a fraction with two significant digits, and all of the whole part.
func Percent(fraction float64) string {
	if fraction >= 0.095 {
		return fmt.Sprintf("%.0f%%", 100*fraction)
	}
	return fmt.Sprintf("%.2g%%", 100*fraction)
}
