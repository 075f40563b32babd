package files

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

const logHeader = "iteration,commit,metric,delta_from_baseline,status,description,timestamp,run\n"

// The columns of the log.
const (
	iterationCell = iota
	commitCell
	metricCell
	deltaCell
	statusCell
	descriptionCell
	timeCell
	runCell
)

// LoopLog is one run's share of a CSV file that all runs append to.
type LoopLog struct {
	Site  *host.Site
	Name  string
	RunID string

	// written has the edition of each row that the file shows.
	written []edition
	// size is the file's after the last write. While it holds, appending is enough.
	size int64
}

// edition tells apart the states of a row that its line must follow.
type edition struct {
	reason run.Reason
	held   bool
	commit sha.Commit
	value  *float64
	fails  string
}

func editionOf(row *run.Row) edition {
	if row.Held { // a new estimate is not worth a write
		return edition{held: true}
	}
	return edition{row.Reason, false, row.Commit, row.Value, row.Fails}
}

// Sync adds the rows that the file lacks, and corrects those that have since
// been decided. In a run that was amended, any row may have changed.
func (l *LoopLog) Sync(rows []run.Row, amended bool) error {
	if len(rows) == 0 {
		return nil
	}
	return locked(l.Site, l.Name, func(path string) error { return l.sync(path, run.WithLosses(rows), amended) })
}

func (l *LoopLog) sync(path string, rows []run.Row, amended bool) error {
	revised := false
	for i, written := range l.written {
		revised = revised || written != editionOf(&rows[i])
	}
	info, err := os.Stat(path)
	appendable := err == nil && l.size > 0 && info.Size() == l.size && !revised
	if appendable {
		err = appendTo(path, l.format(rows[0].Value, rows[len(l.written):]))
	} else {
		l.written = nil
		appendable, err = l.rewrite(path, func(file string) string { return l.reconcile(file, rows, amended) })
	}
	for i := len(l.written); i < len(rows); i++ {
		l.written = append(l.written, editionOf(&rows[i]))
	}
	l.size = 0
	if info, statErr := os.Stat(path); appendable && err == nil && statErr == nil {
		l.size = info.Size()
	}
	return err
}

// Blocked adds the row of an iteration that a blocker left open.
func (l *LoopLog) Blocked(row run.Row) error {
	return locked(l.Site, l.Name, func(path string) error {
		_, err := l.rewrite(path, func(file string) string { return withHeader(file) + l.format(nil, []run.Row{row}) })
		return err
	})
}

// rewrite reports whether lines can now be appended to the file as they are.
// They cannot if a spreadsheet has saved it in UTF-16, or with CRLF.
func (l *LoopLog) rewrite(path string, edit func(string) string) (appendable bool, err error) {
	return textfile.Edit(l.Site.Runs().Dir, path, maxFile, edit)
}

func withHeader(file string) string {
	if file != "" && !strings.HasSuffix(file, "\n") {
		file += "\n"
	}
	if !strings.Contains(file, logHeader) {
		file += logHeader
	}
	return file
}

// slot names a row in a way that no revision changes. An iteration has one
// verdict, and may have several reworks.
type slot struct {
	iteration float64 // a spreadsheet may have saved 2 as 2.0
	rework    bool
}

// reconcile returns the file with this run's lines corrected, and with the rows
// that it lacks at the end. Every other line stays as it is.
func (l *LoopLog) reconcile(file string, rows []run.Row, amended bool) string {
	lines := slices.Collect(strings.Lines(file))
	found := map[slot][]int{}
	for i, line := range lines {
		cells, _ := l.own(line)
		if cells == nil || cells[statusCell] == string(run.Blocked) {
			continue
		}
		if iteration, err := strconv.ParseFloat(strings.TrimSpace(cells[iterationCell]), 64); err == nil {
			at := slot{iteration, cells[statusCell] == string(run.Rework)}
			found[at] = append(found[at], i)
		}
	}
	var missing []run.Row
	for _, row := range rows {
		at := slot{float64(row.Iteration), row.Status == run.Rework}
		if len(found[at]) == 0 {
			missing = append(missing, row)
			continue
		}
		i := found[at][0]
		found[at], lines[i] = found[at][1:], l.correct(lines[i], rows[0].Value, row)
		if amended {
			lines[i] = l.amend(lines[i], rows[0].Value, row)
		}
	}
	if len(missing) == 0 {
		return strings.Join(lines, "")
	}
	return withHeader(strings.Join(lines, "")) + l.format(rows[0].Value, missing)
}

// own returns the cells of a line of this run, or nil. A spreadsheet may have
// saved the file with another separator, or with more columns.
func (l *LoopLog) own(line string) (cells []string, separator rune) {
	if !strings.Contains(line, l.RunID) {
		return nil, 0
	}
	for _, separator := range ",;\t" {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		cells, err := reader.Read()
		if err == nil && len(cells) > runCell && slices.ContainsFunc(cells[runCell:], l.isRun) {
			return cells, separator
		}
	}
	return nil, 0
}

func (l *LoopLog) isRun(cell string) bool { return strings.TrimSpace(cell) == l.RunID }

// correct brings the line of a row that was held up to date. It keeps what the
// user has added to the description, and any further columns.
func (l *LoopLog) correct(line string, baseline *float64, row run.Row) string {
	held := remark(run.Row{Reason: run.Inconclusive, Held: true})
	if row.Held || (row.Late == nil && !strings.Contains(line, held)) {
		return line
	}
	cells, separator := l.own(line)
	if !strings.Contains(line, held) && cells[statusCell] != string(run.Discard) {
		return line
	}
	now := l.cells(baseline, row)
	copy(cells[:descriptionCell], now)
	// A comma that the user typed may have split the description.
	run := runCell + slices.IndexFunc(cells[runCell:], l.isRun)
	for i := descriptionCell; i < run; i++ {
		cells[i] = strings.Replace(cells[i], held, text.Cell(remark(row)), 1)
	}
	if run == runCell {
		cells[timeCell] = now[timeCell]
	}
	return text.CSVLine(cells, separator)
}

var anyRemark = text.LazyRegexp(`\[[a-z_]+: [^\]]*\]`)

// amend gives a line the commit, value, status and remark that its row has now, so that the
// file never mixes two baselines. Like correct, it keeps what the user has added.
func (l *LoopLog) amend(line string, baseline *float64, row run.Row) string {
	cells, separator := l.own(line)
	was, now := slices.Clone(cells), l.cells(baseline, row)
	copy(cells[commitCell:descriptionCell], now[commitCell:])
	if said, note := cells[descriptionCell], text.Cell(remark(row)); row.Reason != "" && !strings.Contains(said, note) {
		hypothesis := text.Cell(row.Description) // which may look like a remark
		if !strings.HasPrefix(said, hypothesis) {
			hypothesis = ""
		}
		rest := said[len(hypothesis):]
		if at := anyRemark().FindStringIndex(rest); at != nil {
			cells[descriptionCell] = hypothesis + rest[:at[0]] + note + rest[at[1]:]
		}
	}
	if slices.Equal(cells, was) {
		return line
	}
	return text.CSVLine(cells, separator)
}

func (l *LoopLog) format(baseline *float64, rows []run.Row) string {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(text.CSVLine(l.cells(baseline, row), ','))
	}
	return b.String()
}

func (l *LoopLog) cells(baseline *float64, row run.Row) []string {
	var value, delta string
	if v, _ := row.Judged(); v != nil {
		value = number(*v)
		if baseline != nil {
			delta = number(*v - *baseline)
		}
	}
	description := row.Description
	if row.Reason != "" {
		description += " " + remark(row)
	}
	return []string{
		strconv.Itoa(row.Iteration), fmt.Sprintf("%.10s", row.Commit), value, delta,
		string(row.Status), text.Cell(description), row.Time.UTC().Format(time.RFC3339), l.RunID,
	}
}

func remark(row run.Row) string { return fmt.Sprintf("[%s: %s]", row.Reason, detail(row)) }

// number has enough digits for any reading, and too few for rounding errors.
func number(v float64) string { return strconv.FormatFloat(v, 'g', 12, 64) }

func appendTo(path, lines string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines)
	return cmp.Or(err, file.Close())
}
