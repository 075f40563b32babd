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

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
)

// View is a run's journal, folded. It is not safe for concurrent use.
type View struct {
	Run *store.Run
	// Record is the kind's own machine, for views that need more than rows.
	Record run.Record

	read func() error
	live bool
}

// Open folds the run's journal.
func Open(stored *store.Run) (*View, error) {
	open, known := kinds[stored.Header.Kind]
	if !known {
		return nil, fmt.Errorf("run %s is of kind %q, which this hone does not know; upgrade hone", stored.ID, stored.Header.Kind)
	}
	v, err := open(stored)
	if err != nil {
		return nil, err
	}
	return v, v.Refresh()
}

// fold returns the opener of a kind whose machine is built from a spec of type S.
func fold[S any, A run.Action, O any](build func(S) run.Machine[A, O]) func(*store.Run) (*View, error) {
	return func(stored *store.Run) (*View, error) {
		var spec S
		if err := stored.Spec(&spec); err != nil {
			return nil, err
		}
		machine := build(spec)
		var at journal.Position
		read := func() (err error) {
			at, err = journal.Read(stored.Journal(), at, machine.Apply)
			return err
		}
		return &View{Run: stored, Record: machine, read: read}, nil
	}
}

// Refresh folds in what has been journalled since the last call.
func (v *View) Refresh() error {
	v.live = v.Run.Live()
	return v.read()
}

// Summary returns the run as it stood at the last Refresh.
func (v *View) Summary() run.Summary { return v.Run.Observed(v.Record.Summary(), v.live) }

// Rows returns the log, oldest first.
func (v *View) Rows() []run.Row {
	rows := v.Record.Rows()
	if blocked, ok := v.Record.(interface{ BlockerRow() (run.Row, bool) }); ok {
		if row, ok := blocked.BlockerRow(); ok {
			return append(slices.Clip(rows), row)
		}
	}
	return rows
}

// Summary returns a run's summary, from its checkpoint when that is current.
func Summary(stored *store.Run) (run.Summary, error) {
	live := stored.Live()
	if s, current := stored.Checkpoint(); current {
		return stored.Observed(s, live), nil
	}
	v, err := Open(stored)
	if err != nil {
		return run.Summary{}, err
	}
	return v.Summary(), nil
}

// Logs returns the paths of an iteration's prompts and output, oldest first.
func Logs(stored *store.Run, iteration int) ([]string, error) {
	entries, err := os.ReadDir(stored.Logs())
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
			path := filepath.Join(stored.Logs(), entry.Name())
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
func All(store store.Store) (summaries []run.Summary, problems []error) {
	ids, err := store.List()
	if err != nil {
		return nil, []error{err}
	}
	for _, id := range ids {
		var s run.Summary
		stored, err := store.Open(id)
		if err == nil {
			s, err = Summary(stored)
		}
		if err != nil {
			problems = append(problems, err)
		} else {
			summaries = append(summaries, s)
		}
	}
	return summaries, problems
}
