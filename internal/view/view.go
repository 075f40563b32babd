// Package view reads runs of any kind without driving them. It takes no lock,
// writes nothing, and is safe while another process appends to the journal.
package view

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/journal"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/status"
)

// View is a run's journal, folded. It is not safe for concurrent use.
type View struct {
	Run *runs.Run
	// Record is the kind's own machine, for views that need more than rows.
	Record event.Record

	read func() error
	live bool
}

// Open folds the run's journal.
func Open(run *runs.Run) (*View, error) {
	open, known := kinds[run.Header.Kind]
	if !known {
		return nil, fmt.Errorf("run %s is of kind %q, which this hone does not know; upgrade hone", run.ID, run.Header.Kind)
	}
	v, err := open(run)
	if err != nil {
		return nil, err
	}
	return v, v.Refresh()
}

// fold returns the opener of a kind whose machine is built from a spec of type S.
func fold[S any, A event.Action, O any](build func(S) event.Machine[A, O]) func(*runs.Run) (*View, error) {
	return func(run *runs.Run) (*View, error) {
		var spec S
		if err := run.Spec(&spec); err != nil {
			return nil, err
		}
		machine := build(spec)
		var at journal.Position
		read := func() (err error) {
			at, err = journal.Read(run.Journal(), at, machine.Apply)
			return err
		}
		return &View{Run: run, Record: machine, read: read}, nil
	}
}

// Refresh folds in what has been journalled since the last call.
func (v *View) Refresh() error {
	// In this order, a run that ends in between is not taken for a crash.
	v.live = v.Run.Live()
	return v.read()
}

// Summary returns the run as it stood at the last Refresh.
func (v *View) Summary() status.Summary { return complete(v.Run, v.Record.Summary(), v.live) }

// Rows returns the log, oldest first.
func (v *View) Rows() []status.Row {
	rows := v.Record.Rows()
	if blocked, ok := v.Record.(interface{ BlockerRow() (status.Row, bool) }); ok {
		if row, ok := blocked.BlockerRow(); ok {
			return append(slices.Clip(rows), row)
		}
	}
	return rows
}

// Summary returns a run's summary, from its checkpoint when that is current.
func Summary(run *runs.Run) (status.Summary, error) {
	live := run.Live()
	if s, current := run.Checkpoint(); current {
		return complete(run, s, live), nil
	}
	v, err := Open(run)
	if err != nil {
		return status.Summary{}, err
	}
	return v.Summary(), nil
}

func complete(run *runs.Run, s status.Summary, live bool) status.Summary {
	if s.Status == status.Running && !live {
		s.Status, s.Reason = status.Interrupted, "hone ended before the run did"
	}
	return run.Identify(s)
}

// Logs returns the paths of an iteration's prompts and output, oldest first.
func Logs(run *runs.Run, iteration int) ([]string, error) {
	entries, err := os.ReadDir(run.Logs())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	modified := map[string]int64{}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasPrefix(entry.Name(), strconv.Itoa(iteration)+".") {
			continue
		}
		if info, err := entry.Info(); err == nil {
			path := filepath.Join(run.Logs(), entry.Name())
			paths, modified[path] = append(paths, path), info.ModTime().UnixNano()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return int(modified[a] - modified[b]) })
	return paths, nil
}

// Abridge leaves all but the newest few samples out of what Logs returned, because
// a held attempt can have thousands.
func Abridge(logs []string) (shown []string, omitted int) {
	const samplesShown = 8
	samples := 0
	for _, path := range slices.Backward(logs) {
		isSample := strings.Contains(filepath.Base(path), "-sample")
		if isSample {
			samples++
		}
		if !isSample || samples <= samplesShown {
			shown = append(shown, path)
		}
	}
	slices.Reverse(shown)
	return shown, len(logs) - len(shown)
}

// All returns the summary of every run, newest first, and an error for each
// that cannot be read.
func All(store runs.Store) (summaries []status.Summary, problems []error) {
	ids, err := store.List()
	if err != nil {
		return nil, []error{err}
	}
	for _, id := range ids {
		var s status.Summary
		run, err := store.Open(id)
		if err == nil {
			s, err = Summary(run)
		}
		if err != nil {
			problems = append(problems, err)
		} else {
			summaries = append(summaries, s)
		}
	}
	return summaries, problems
}
