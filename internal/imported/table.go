package imported

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var errNoTable = errors.New("this is not a history that hone knows. It reads a table with a status or decision column " +
	"(tabs, commas, semicolons, Markdown or aligned with spaces), pi's autoresearch.jsonl, an autoresearch state.json, and lessons in Markdown")

// table is a header and the rows under it.
type table struct {
	header
	line     int
	sep      separator
	headless bool
	// stated holds the "# key: value" comments so far.
	stated map[string]string
	rows   []tableRow
}

type tableRow struct {
	line  int
	cells []string
}

func (r tableRow) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

func (r *reader) readTables(lines []string, o Options) error {
	if i := slices.IndexFunc(lines, func(line string) bool { return len(line) > maxRowBytes }); i >= 0 {
		return fmt.Errorf("line %d is longer than %d KB, the limit for a row of a table; shorten it", i+1, maxRowBytes>>10)
	}
	tables := r.findTables(lines)
	if len(tables) == 0 {
		return errNoTable
	}
	for _, t := range tables {
		if t.headless && t.line > 1 && t.couldHead(lines[t.line-2]) {
			return fmt.Errorf("line %d looks like a header, but hone cannot tell which column holds the decision; "+
				"call it status, and write keep or discard in it", t.line-1)
		} else if t.headless {
			t.header = inferHeader(t.rows)
		}
		t.settleStatus()
		r.align(t)
		if len(t.rows) == 0 {
			continue
		}
		column, warning, err := t.metricColumn(o)
		if err != nil {
			return err
		}
		if warning != "" {
			r.remarkf(t.line, "%s", warning)
		}
		r.drafts = append(r.drafts, t.drafts(column)...)
	}
	return nil
}

// findTables cuts a file at each header that differs from the one before.
func (r *reader) findTables(lines []string) []*table {
	var tables []*table
	var t *table
	stated := map[string]string{}
	var used int
	for i := 0; i < len(lines); i += used {
		used = 1
		if isBlank(lines[i]) {
			continue
		}
		next := tableAt(lines[i:], t == nil)
		switch {
		case next == nil && isComment(lines[i]):
			if hasStatus(lines[i]) {
				r.skipf(i+1, "it is a comment")
			}
			name, value, _ := strings.Cut(lines[i], ":")
			stated[key(name)] = strings.Trim(value, " \t,;\"")
			continue
		case next == nil && t == nil:
			if hasStatus(lines[i]) {
				r.skipf(i+1, "it comes before the header")
			}
			continue
		case next == nil:
		case t != nil && slices.Equal(next.names, t.names) && maps.Equal(stated, t.stated):
			continue
		default:
			t, next.line, next.stated = next, i+1, maps.Clone(stated)
			tables = append(tables, t)
			if !t.headless {
				continue
			}
		}
		row := tableRow{line: i + 1}
		row.cells, used = t.sep.split(lines[i:], len(t.names))
		t.rows = append(t.rows, row)
		r.doubtQuotes(t, row, lines[i+1:i+used])
	}
	return tables
}

// doubtQuotes names each of a row's further lines that is wide enough to be a row itself.
// Two stray quotes look just like one cell with a line break in it.
func (r *reader) doubtQuotes(t *table, row tableRow, further []string) {
	width := cmp.Or(len(t.names), len(row.cells))
	for i, line := range further {
		if strings.Count(line, string(t.sep))+1 >= width {
			r.remarkf(row.line+1+i, "it is read as part of a quoted cell that starts on line %d; if it is a row, remove that quote", row.line)
		}
	}
}

// isComment is false for a row that starts with a spreadsheet's #N/A, or with #7.
func isComment(line string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(line, ` "`), "#")
	return ok && (strings.HasPrefix(rest, " ") || !hasStatus(line))
}

func hasStatus(line string) bool {
	return slices.ContainsFunc(separators[:len(separators)-1], func(sep separator) bool {
		cells := strings.Split(line, string(sep))
		return len(cells) > 2 && slices.ContainsFunc(cells, isStatus)
	})
}

// isBlank is true of a rule, a fence and an empty row too.
func isBlank(line string) bool { return strings.Trim(line, " \t|-:=+,;\"`") == "" }

// tableAt returns the table that starts with the first of lines, if one does.
func tableAt(lines []string, mayLackHeader bool) *table {
	line := lines[0]
	lower := strings.ToLower(line)
	mentions := func(word string) bool { return strings.Contains(lower, word) }
	if slices.ContainsFunc(strings.Fields(statusNames), mentions) && !hasStatus(line) {
		for _, sep := range separators {
			if h := headerOf(sep.splitHeader(line)); h.plausible(sep) {
				return &table{header: h, sep: sep}
			}
		}
	}
	if t := headedByContent(lines); t != nil && (mayLackHeader || t.plausible(t.sep)) {
		return t
	}
	if !mayLackHeader || strings.HasPrefix(line, "#") {
		return nil
	}
	for _, sep := range separators {
		cells, _ := sep.split([]string{line}, 0)
		at := slices.IndexFunc(cells, isStatus)
		if at >= 2 && at < 12 && (isCommit(cells[0]) || isIteration(cells[0])) && slices.ContainsFunc(cells[1:at], isAmount) {
			return &table{sep: sep, headless: true}
		}
	}
	return nil
}

// headedByContent finds a header that has a name of its own for the status, such as
// "result": a line of names over a row that is as wide, and has a status and a number.
func headedByContent(lines []string) *table {
	const rowsTried = 4 // a rule, and rows whose status is unknown
	for _, sep := range separators {
		cells := sep.splitHeader(lines[0])
		if len(cells) < 3 || slices.ContainsFunc(cells, isStatus) || strings.HasPrefix(lines[0], "# ") {
			continue
		}
		h := headerOf(cells)
		for _, line := range lines[1:min(len(lines), 1+rowsTried)] {
			row, _ := sep.split([]string{line}, len(cells))
			if !isBlank(line) && !slices.ContainsFunc(row, isAmount) {
				break
			}
			at := slices.IndexFunc(row, isStatus)
			if at < 0 || at >= len(cells) || h.roles[at] != otherColumn {
				continue
			}
			h.roles[at] = statusColumn
			if h.plausible(sep) || sep != aligned && len(row) == len(cells) && h.holdsOnlyNames() {
				return &table{header: h, sep: sep}
			}
			break
		}
	}
	return nil
}

// couldHead reports whether line has a name for each cell of the first row.
func (t *table) couldHead(line string) bool {
	cells := t.sep.splitHeader(line)
	return len(cells) == len(t.rows[0].cells) && t.sep != aligned && !slices.ContainsFunc(cells, isAmount)
}

func (t *table) statedMetric() string { return cmp.Or(t.stated["metric"], t.stated["metric_name"]) }

func (t *table) statedDirection() string {
	return cmp.Or(t.stated["metric_direction"], t.stated["direction"])
}

func isAmount(cell string) bool {
	_, ok := amountOf(cell)
	return ok
}

// drafts returns the table's history, or one for each run that it names.
func (t *table) drafts(column int) []*draft {
	base := draft{goal: t.stated["goal"], metric: t.statedMetric(), unit: t.stated["unit"], direction: t.statedDirection()}
	name, aside, _ := strings.Cut(t.names[column], "(")
	if t.roles[column] != valueColumn && !t.headless {
		base.metric = name
	}
	aside = strings.Trim(aside, ") ")
	if directionOf(aside) != "" && key(aside) != "min" {
		base.direction = cmp.Or(base.direction, aside)
	} else {
		base.unit = cmp.Or(base.unit, aside)
	}
	number, run := t.index(numberColumn), t.index(runColumn)
	if number < 0 {
		number, run = run, -1 // "run" alone counts the attempts
	}
	base.opensWithBaseline = t.index(numberColumn) < 0

	// A hypothesis goes before its change_summary, wherever the two stand.
	columns := make([]int, len(t.names))
	for i := range columns {
		columns[i] = i
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(key(t.names[b]), key(t.names[a])) })

	var drafts []*draft
	byRun := map[string]*draft{}
	for _, row := range t.rows {
		d := byRun[row.cell(run)]
		if d == nil {
			d = new(base)
			byRun[row.cell(run)], drafts = d, append(drafts, d)
		}
		e := t.entry(row, columns)
		e.number, e.value = row.cell(number), row.cell(column)
		d.entries = append(d.entries, e)
	}
	return drafts
}

// entry joins the columns that share a role in the order of columns.
func (t *table) entry(row tableRow, columns []int) entry {
	get := func(r role) string { return row.cell(t.index(r)) }
	join := func(r role) string {
		var parts []string
		for _, i := range columns {
			if cell := row.cell(i); t.roles[i] == r && strings.Trim(cell, "-") != "" {
				parts = append(parts, cell)
			}
		}
		// A change_summary is often the hypothesis again, as a commit's subject.
		repeats := func(a, b string) bool { return strings.HasSuffix(a, b) || strings.HasSuffix(b, a) }
		return strings.Join(slices.CompactFunc(parts, repeats), "; ")
	}
	e := entry{
		line: row.line, status: get(statusColumn), commit: get(commitColumn), stamp: get(timeColumn),
		verify: get(verifyColumn), guard: get(guardColumn), description: join(descriptionColumn), note: join(noteColumn),
	}
	if e.description == "" {
		e.description, e.note = e.note, ""
	}
	return e
}
