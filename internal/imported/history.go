// Package imported reads what other optimisation loops left behind: tables of
// results, pi's JSON Lines, a state file, or lessons. It is pure.
//
// These files are written by models and edited by people, so the reader is
// lenient, within three rules. A line that is left out or read in part is
// reported by its number. Only the baseline and the keeps can be the best value.
// The direction is stated or proven, never guessed.
package imported

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/lessons"
)

// Limits on one file.
const (
	MaxBytes    = 16 << 20
	maxLines    = 200_000
	maxRowBytes = 64 << 10
	// maxHistories bounds the runs that one import creates.
	maxHistories = 200
	maxColumns   = 200
	maxWarnings  = 100
	// maxText and maxName are in runes.
	maxText = 2000
	maxName = 80
)

// History is a series of attempts on one metric.
type History struct {
	// Summary holds what the file says of the whole. Record completes it.
	Summary run.Summary
	Rows    []run.Row
	Lessons []string
}

// Options supply what a file lacks.
type Options struct {
	// Name is the file's base name.
	Name string
	// Direction is "lower", "higher" or empty.
	Direction string
	// Metric picks a column by its name or number, or names an unnamed metric.
	Metric string
}

// Parse returns the histories in a file, oldest first. There are several when
// it holds several runs, or changes its metric on the way.
func Parse(source string, o Options) ([]History, error) {
	switch {
	case strings.TrimSpace(source) == "":
		return nil, errors.New("the file is empty")
	case strings.Count(source, "\n") > maxLines:
		return nil, fmt.Errorf("the file has more than %d lines; split it", maxLines)
	case lessons.Recognise(o.Name, source):
		return []History{{Summary: run.Summary{Goal: "Lessons from " + o.Name}, Lessons: lessons.Texts(source)}}, nil
	}
	source = withoutColour(source)
	var r reader
	switch lines, shape := sniffJSON(source); shape {
	case jsonDocument:
		h, err := readState(strings.Join(lines, "\n"), o)
		if err != nil {
			return nil, err
		}
		return []History{h}, checkMetric([]History{h}, o.Metric)
	case jsonArray:
		return nil, errors.New("this is a JSON array; write one object to a line, as `jq -c '.[]'` does")
	case jsonLines:
		r.readJSONLines(lines)
		histories, err := r.histories(o)
		if err != nil {
			return nil, err
		}
		return histories, checkMetric(histories, o.Metric)
	case notJSON:
		if err := r.readTables(strings.Split(source, "\n"), o); err != nil {
			return nil, err
		}
	}
	return r.histories(o)
}

// withoutColour removes the escape sequences of a log that was copied from a terminal.
func withoutColour(source string) string {
	if !strings.Contains(source, "\x1b") {
		return source
	}
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		lines[i] = ansi.Strip(line)
	}
	return strings.Join(lines, "\n")
}

// reader collects a file's drafts, and what is to be said about its lines.
type reader struct {
	drafts  []*draft
	remarks []remark
}

// remark is a warning about a line.
type remark struct {
	line int
	text string
}

func (r *reader) remarkf(line int, format string, args ...any) {
	r.remarks = append(r.remarks, remark{line, fmt.Sprintf(format, args...)})
}

func (r *reader) skipf(line int, format string, args ...any) {
	r.remarkf(line, "skipped, because "+format, args...)
}

func (r *reader) histories(o Options) ([]History, error) {
	if len(r.drafts) > maxHistories {
		return nil, fmt.Errorf("the file holds %d runs, and the limit is %d; split it", len(r.drafts), maxHistories)
	}
	var all []History
	for _, d := range r.drafts {
		attempts, err := r.read(d)
		if err != nil {
			return nil, err
		}
		if len(attempts) == 0 {
			continue
		}
		h, err := r.settle(d, attempts, o)
		if err != nil {
			return nil, r.explain(err)
		}
		all = append(all, h)
	}
	if len(all) == 0 {
		return nil, r.explain(errors.New("the file holds no attempt"))
	}
	// Each gets them all, since whichever one is shown speaks for the file.
	warnings := r.warnings(maxWarnings)
	for i := range all {
		all[i].Summary.Warnings = append(all[i].Summary.Warnings, warnings...)
	}
	return all, nil
}

// explain adds the first warnings to an error, since they may be its cause.
func (r *reader) explain(err error) error {
	return errors.New(strings.Join(append([]string{err.Error()}, r.warnings(5)...), "\n"))
}

func (r *reader) warnings(limit int) []string {
	slices.SortStableFunc(r.remarks, func(a, b remark) int { return cmp.Compare(a.line, b.line) })
	var warnings []string
	for i, remark := range r.remarks {
		if i == limit {
			return append(warnings, fmt.Sprintf("%d more warnings, from line %d on, are not listed", len(r.remarks)-limit, remark.line))
		}
		warnings = append(warnings, fmt.Sprintf("line %d: %s", remark.line, remark.text))
	}
	return warnings
}

// quote shows a piece of the file in a message.
func quote(s string) string { return `"` + text.Line(s, 40) + `"` }
