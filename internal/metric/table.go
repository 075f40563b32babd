package metric

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A table reads rows under the latest heading line. Columns are separated by
// a delimiter, or by spaces and then matched to their headings by position.
type table struct {
	heading   string
	delimiter string // empty for spaces
}

// A cell is a piece of a line, with the columns of the screen that it covers.
type cell struct {
	text     string
	from, to int
	number
}

func (c cell) overlaps(d cell) bool { return c.from < d.to && d.from < c.to }

// read returns the facts of a row, or nothing when line is not one.
func (t *table) read(line string) []fact {
	if !strings.ContainsFunc(line, func(r rune) bool { return r < utf8.RuneSelf && isWordByte(byte(r)) }) {
		if strings.Contains(line, "└") {
			*t = table{}
		}
		return nil // a rule or a blank line
	}
	line = strings.ReplaceAll(strings.ReplaceAll(line, "│", "|"), "┃", "|")
	if branch := max(strings.Index(line, "├─ "), strings.Index(line, "╰─ ")); branch >= 0 && t.delimiter == "|" {
		// divan's first cell holds both a name and a figure. A group's row has no figures, and the table goes on below it.
		split := table{heading: strings.Replace(strings.TrimSpace(t.heading), "  ", "|", 1), delimiter: "|"}
		return split.delimitedRow(strings.Replace(line[branch+len("├─ "):], "  ", "|", 1), true)
	}
	var facts []fact
	switch {
	case t.delimiter != "":
		facts = t.delimitedRow(line, false)
	case t.heading != "":
		facts = spacedRow(t.heading, line)
	}
	if len(facts) == 0 {
		*t = headedBy(line)
	}
	return facts
}

// headedBy returns the table that line could start, or the zero table.
func headedBy(line string) table {
	t, text := table{heading: line}, strings.TrimSpace(line)
	switch {
	case strings.Contains(text, ": ") && strings.Count(text, "=") > 1: // k6's "name: avg=1ms  max=2ms"
		return table{}
	case strings.Contains(text, "|"):
		t.delimiter = "|"
	case strings.Contains(text, "\t"):
		t.delimiter = "\t"
	case strings.Contains(text, "  "):
	case strings.Contains(text, ";") && !strings.Contains(text, "; "):
		t.delimiter = ";"
	case strings.Contains(text, ",") && !strings.Contains(text, ", "):
		t.delimiter = ","
	default:
		return table{}
	}
	percentiles := strings.Contains(text, " Avg ") || strings.Contains(text, "  average  ") // may stand beside 99% or 99th
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t|;,", r) }) {
		if _, rest, ok := scanNumber(field); ok && (!percentiles || !oneOf(rest, percent, "th")) {
			return table{}
		}
	}
	return t
}

// delimitedRow takes the first cell for the row's name if named is set, even where it is a number.
func (t *table) delimitedRow(line string, named bool) []fact {
	if strings.Count(t.heading, t.delimiter) != strings.Count(line, t.delimiter) {
		return nil
	}
	split := func(s string) []string {
		texts := strings.Split(strings.TrimLeft(s, " #ℹ"), t.delimiter)
		for i, text := range texts {
			texts[i] = strings.Trim(text, " \t*`\"'")
		}
		return texts
	}
	names, texts := split(t.heading), split(line)
	if len(names) > 2 && names[0] == "" {
		names, texts = names[1:], texts[1:]
	}
	var (
		subject string // the first cell that is not a figure
		facts   []fact
	)
	for i, text := range texts {
		if text == "" || oneOf(names[i], "(index)", "index", "idx", "#", "no", "no.", "rank") && i == 0 && digitRun(text) == len(text) {
			continue
		}
		switch n, rest, ok := scanFigure(text); {
		case ok && rest == "" && (i > 0 || !named):
			facts = append(facts, fact{number: n, key: names[i]})
		case strings.Contains(text, ": "):
			return nil // the line labels its own numbers
		case subject == "" && (i == 0 || isLetter(text[0])):
			subject = text
		}
	}
	return finishRow(facts, names[0], subject, line)
}

func spacedRow(heading, line string) []fact {
	subject, _, found := strings.Cut(strings.TrimSpace(line), "  ")
	if !found {
		return nil
	}
	start := strings.Index(line, subject) + len(subject)
	if _, rest, ok := scanValue(subject); ok && rest == "" && strings.TrimSpace(heading[:min(len(heading), start)]) != "" {
		subject, start = "", 0 // a figure under a heading of its own
	}
	values := rowValues(line, start)
	if len(values) < 2 {
		return nil
	}
	columns, words := cells(heading, "  "), cells(heading, " ")
	facts := make([]fact, 0, len(values))
	for i, v := range values {
		name := headingOver(v, values, columns, words)
		if name == "" && len(values) == len(columns)-1 {
			name = columns[i+1].text
		}
		if name == "" {
			return nil
		}
		f := fact{number: v.number, key: name}
		if same(words[len(words)-1].text, "units") && oneOf(name, "score", "error") { // JMH
			f.number = v.assume(unitOf(lastWord(line)))
			if same(name, "score") {
				f.hint = lastWord(line)
			}
		}
		facts = append(facts, f)
	}
	return finishRow(facts, columns[0].text, strings.TrimSuffix(subject, ":"), line)
}

// rowValues finds the values in line[at:]. It finds none in a line that labels them itself.
func rowValues(line string, at int) []cell {
	var values []cell
	for rest := strings.TrimLeft(line[at:], " "); rest != ""; rest = strings.TrimLeft(rest, " ") {
		n, after, ok := scanFigure(rest)
		if ok && (after == "" || after[0] == ' ') {
			figure, _, _ := strings.Cut(rest[:len(rest)-len(after)], "±") // the spread may stand under the next heading
			from, size := utf8.RuneCountInString(line[:len(line)-len(rest)]), utf8.RuneCountInString(strings.TrimSpace(figure))
			values, rest = append(values, cell{from: from, to: from + size, number: n}), after
			continue
		}
		var field string
		if field, rest, _ = strings.Cut(rest, " "); strings.HasSuffix(field, ":") {
			return nil
		}
	}
	return values
}

func cells(line, separator string) []cell {
	var found []cell
	at := 0
	for part := range strings.SplitSeq(line, separator) {
		if text := strings.TrimSpace(part); text != "" {
			from := at + strings.Index(part, text)
			found = append(found, cell{text: text, from: from, to: from + utf8.RuneCountInString(text)})
		}
		at += utf8.RuneCountInString(part) + len(separator)
	}
	return found
}

// headingOver names the one column above v. Headings that are a single space
// apart look like one column with several values, and are split into words.
func headingOver(v cell, values, columns, words []cell) string {
	for _, headings := range [][]cell{columns, words} {
		i := slices.IndexFunc(headings, v.overlaps)
		if i < 0 || i+1 < len(headings) && v.overlaps(headings[i+1]) {
			continue
		}
		if !slices.ContainsFunc(values, func(w cell) bool { return w.from != v.from && w.overlaps(headings[i]) }) {
			return headings[i].text
		}
	}
	return ""
}

// finishRow gives a row's cells their subject and their headings' units, and
// chooses the column that the row's name alone stands for, if there is one.
func finishRow(facts []fact, corner, subject, line string) []fact {
	_, shared := splitUnit(corner)
	total := oneOf(strings.TrimSuffix(subject, ":"), "total", "totals", "all files", "all", "overall", "sum")
	for i := range facts {
		f := &facts[i]
		f.form, f.subject, f.partial, f.line = formTable, subject, !total, line
		name, u := splitUnit(f.key)
		f.alias, f.key = f.key, name
		switch short := strings.Trim(name, "% "); {
		case short != name && digitRun(name) == 0:
			f.alias, u = short, unit{percent, 0, 1}
		case u != noUnit:
		case same(name, "ops"):
			u.base = "ops/s"
		case !oneOf(name, "rounds", "iterations", "outliers", "count", "calls", "n"):
			u = shared
		}
		f.number = f.assume(u)
	}
	main := slices.IndexFunc(facts, func(f fact) bool { return oneOf(f.key, "mean", "avg", "time", "score") })
	if main < 0 {
		main = slices.IndexFunc(facts, func(f fact) bool {
			return hasWords(f.key, "avg") || hasWords(f.key, "average") || oneOf(f.key, "ns/op", "mode")
		})
	}
	if covered := slices.IndexFunc(facts, isCoverage); covered >= 0 {
		if main = covered; total {
			facts[covered].hint = "coverage"
		}
	}
	for i := range facts {
		facts[i].primary = main < 0 || i == main
	}
	return facts
}

func isCoverage(f fact) bool {
	return f.unit == percent && oneOf(f.alias, "cover", "coverage", "stmts", "line", "lines")
}
