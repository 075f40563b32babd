// Package view reads runs of any kind without driving them. It takes no lock,
// writes only to a run's inbox, and is safe while another process appends to the journal.
package view

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// View is a run's journal, folded. It is not safe for concurrent use.
type View struct {
	Run *store.Run
	// Record is the kind's own machine.
	Record run.Record
	// Notes is the kind's own account of what the summary and the rows leave out.
	Notes func() run.Notes

	read func() error
	// live means that some process had locked the run, and driven that it was its driver.
	live, driven bool
	// inbox is what had been sent to the run, and not cleared away, before the journal was read.
	inbox    []run.Control
	failures *failures
	// queued names the amendments that were waiting then, and settled are those in the journal.
	queued  []string
	settled []Amendment
	// retries has the attempt that each settled offer repeats, or 0 for the user's own change.
	retries []int
}

// Open folds the run's journal.
func Open(stored *store.Run) (*View, error) {
	v, err := unread(stored)
	if err != nil {
		return nil, err
	}
	return v, v.Refresh()
}

// unread returns a view that knows the run's spec and none of its events.
func unread(stored *store.Run) (*View, error) {
	open, known := kinds[stored.Header.Kind]
	if !known {
		return nil, fmt.Errorf("run %s is of kind %q, which this hone does not know; upgrade hone", stored.ID, stored.Header.Kind)
	}
	return open(stored)
}

// Refresh folds in what has been journalled since the last call.
func (v *View) Refresh() error {
	v.live, v.driven, v.inbox, v.queued = v.Run.Live(), v.Run.HasDriver(), v.Run.Inbox(), v.Run.Queued()
	return v.read()
}

// Summary returns the run as it stood at the last Refresh.
func (v *View) Summary() run.Summary {
	return v.Run.Observed(v.Record.Summary(), v.driven)
}

// Rows returns the log, oldest first.
func (v *View) Rows() []run.Row {
	rows := run.WithLosses(v.Record.Rows())
	if blocked, ok := v.Record.(interface{ BlockerRow() (run.Row, bool) }); ok {
		if row, ok := blocked.BlockerRow(); ok {
			return append(slices.Clip(rows), row)
		}
	}
	return rows
}

// Summary returns a run's summary, from its checkpoint when that is current.
func Summary(stored *store.Run) (run.Summary, error) {
	driven := stored.HasDriver()
	if s, current := stored.Checkpoint(); current {
		// A checkpoint holds no traits, but a machine knows them before its first event.
		if v, err := unread(stored); err == nil {
			s.Traits = v.Record.Summary().Traits
		}
		return stored.Observed(s, driven), nil
	}
	v, err := Open(stored)
	if err != nil {
		return run.Summary{}, err
	}
	return v.Summary(), nil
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
