package statefile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/text"
)

const (
	maxResults = 32 << 20
	header     = "timestamp\titeration\tdecision\tmetric_value\tverify_status\tguard_status\thypothesis\tchange_summary\tlabels\tnote"
)

// The decisions. AskHuman is the third.
const (
	Keep    = "keep"
	Discard = "discard"
)

// Result is one iteration.
type Result struct {
	Time      time.Time
	Iteration int
	Decision  string
	Value     string
	// Verify and Guard are pass, fail or skip.
	Verify, Guard             string
	Hypothesis, Summary, Note string
	Labels                    []string
}

// Row is a line of the results file, by column name.
type Row map[string]string

func (r Result) row() Row {
	return Row{
		"timestamp": Timestamp(r.Time), "iteration": strconv.Itoa(r.Iteration), "decision": r.Decision, "metric_value": r.Value,
		"verify_status": r.Verify, "guard_status": r.Guard, "hypothesis": r.Hypothesis, "change_summary": r.Summary,
		"labels": strings.Join(r.Labels, ","), "note": r.Note,
	}
}

// Table is the results file.
type Table struct {
	Rows []Row
	// Skipped holds the numbers of the lines that are neither a header nor a row.
	Skipped []int

	// saved and lines are the file as it was read, with any bytes that are not UTF-8.
	saved []byte
	lines []string
	// places has the line of each of the Rows.
	places  []place
	amended bool
	// layout is that of the last header, and nil if there is none.
	layout *layout
}

type place struct {
	line   int
	layout *layout
}

// layout is how a header says that rows are written. A spreadsheet may have
// saved the file with another separator, and later versions add columns.
type layout struct {
	separator rune
	columns   []string
}

func headerIn(line string) *layout {
	if !strings.Contains(strings.ToLower(line), "iteration") {
		return nil
	}
	for _, separator := range "\t;," {
		l := &layout{separator: separator}
		for _, name := range l.split(line) {
			l.columns = append(l.columns, strings.ReplaceAll(strings.ToLower(name), " ", "_"))
		}
		if !slices.ContainsFunc([]string{"iteration", "decision", "metric_value", "note"}, func(name string) bool { return !slices.Contains(l.columns, name) }) {
			return l
		}
	}
	return nil
}

// cells returns the cells of a line as they are written.
func (l *layout) cells(line string) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = l.separator
	cells, err := reader.Read()
	if err != nil { // the original tool quotes nothing
		return strings.Split(line, string(l.separator))
	}
	return cells
}

func (l *layout) split(line string) []string {
	cells := l.cells(text.Valid(line))
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		if bare, marked := strings.CutPrefix(cells[i], "'"); marked && text.Cell(bare) == cells[i] {
			cells[i] = bare
		}
	}
	return cells
}

func (l *layout) format(row Row) string {
	cells := make([]string, len(l.columns))
	for i, name := range l.columns {
		cells[i] = text.Cell(row[name])
	}
	return l.join(cells)
}

func (l *layout) join(cells []string) string {
	if l.separator == '\t' {
		return strings.Join(cells, "\t") + "\n"
	}
	return text.CSVLine(cells, l.separator)
}

// parse returns nil for cells that are no iteration.
func (l *layout) parse(line string) Row {
	if l == nil {
		return nil
	}
	cells, row := l.split(line), Row{}
	for i, name := range l.columns {
		if name == "" {
			continue
		}
		row[name] = ""
		if i < len(cells) {
			row[name] = cells[i]
		}
	}
	row["decision"] = strings.ToLower(row["decision"])
	if row["decision"] == "" || row["iteration"] == "" {
		return nil
	}
	return row
}

// ReadResults returns the results file, which is empty if there is none.
func (f Files) ReadResults() (*Table, error) {
	saved, source, err := f.read(f.Results, maxResults)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t := &Table{Rows: []Row{}, saved: saved, lines: strings.Split(source, "\n")}
	for i, line := range t.lines {
		if strings.Trim(line, " \t;,") == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if l := headerIn(line); l != nil {
			t.layout = l
		} else if row := t.layout.parse(line); row != nil {
			t.Rows, t.places = append(t.Rows, row), append(t.places, place{i, t.layout})
		} else {
			t.Skipped = append(t.Skipped, i+1)
		}
	}
	return t, nil
}

// Warning says which lines were skipped, or returns "".
func (t *Table) Warning() string {
	const shown = 10
	switch {
	case len(t.Skipped) == 0:
		return ""
	case t.layout == nil:
		return "it has no header with the columns iteration, decision, metric_value and note, so no row was read; `hone import` reads other tools' histories"
	}
	return fmt.Sprintf("skipped %d line(s) without an iteration and a decision, starting with %v", len(t.Skipped), t.Skipped[:min(len(t.Skipped), shown)])
}

// Amend sets some cells of Rows[i], for Append to write. The rest of its line
// stays. In a cell that holds the words stale, only those words are replaced.
func (t *Table) Amend(i int, changes Row, stale string) {
	at := t.places[i]
	cells := at.layout.cells(t.lines[at.line])
	for column, name := range at.layout.columns {
		value, changed := changes[name]
		if !changed {
			continue
		}
		cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
		if strings.Contains(cells[column], stale) {
			cells[column] = strings.Replace(cells[column], stale, text.Cell(value), 1)
		} else {
			cells[column] = text.Cell(value)
		}
	}
	line := strings.TrimSuffix(at.layout.join(cells), "\n")
	t.amended = t.amended || line != t.lines[at.line]
	t.lines[at.line] = line
}

// Append writes t, as it was read and amended, and the results after it. A file
// without a header gets one. The caller has held the lock since it read t.
func (f Files) Append(t *Table, results ...Result) error {
	if t.layout != nil && len(results) == 0 && !t.amended {
		return nil
	}
	var file strings.Builder
	file.WriteString(strings.Join(t.lines, "\n"))
	if file.Len() > 0 && !strings.HasSuffix(file.String(), "\n") {
		file.WriteString("\n")
	}
	l := t.layout
	if l == nil {
		l = headerIn(header)
		file.WriteString(header + "\n")
	}
	for _, r := range results {
		file.WriteString(l.format(r.row()))
	}
	return f.Write(f.Results, text.EncodeLike(t.saved, file.String()))
}
