package land

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/view"
)

// Subject returns the run to land when the user names one, and the run whose
// approval must cover it. Both are the named run, except around a refinement:
// its last task is landed, and it is what the user approved of its tasks.
func Subject(runs store.Store, named *store.Run) (subject, approved *store.Run, err error) {
	subject, whole := named, named
	if id := store.WholeID(named.ID); id != named.ID {
		whole, err = runs.Open(id)
		if errors.Is(err, store.ErrNotFound) {
			return named, named, nil
		} else if err != nil {
			return nil, nil, err
		}
	}
	switch {
	case whole.Header.Kind != refine.RunKind:
		return named, named, nil
	case whole.Live():
		return nil, nil, fmt.Errorf("%w (%s); wait for it, or end it with `hone stop --run %[2]s`", store.ErrBusy, whole.ID)
	case whole == named:
		subject, err = lastTask(runs, whole)
		if err != nil {
			return nil, nil, err
		}
	}
	if runsTheSame(subject, whole) {
		return subject, whole, nil
	}
	return subject, subject, nil
}

// lastTask returns the task that ends a refinement's chain, and so holds all of
// it. A refinement that has no commits is returned itself.
func lastTask(runs store.Store, whole *store.Run) (*store.Run, error) {
	chain, err := view.Summary(whole)
	if err != nil {
		return nil, err
	}
	ids, err := runs.Parts(whole.ID)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if part, s, err := summarise(runs, id); err != nil || s.Head == chain.Head {
			return part, err
		}
	}
	return whole, nil
}

func summarise(runs store.Store, id string) (*store.Run, run.Summary, error) {
	stored, err := runs.Open(id)
	if err != nil {
		return nil, run.Summary{}, err
	}
	s, err := view.Summary(stored)
	return stored, s, err
}

// runsTheSame reports whether landing a task takes only commands and paths of its refinement's.
func runsTheSame(part, whole *store.Run) bool {
	var t task.Spec
	var r refine.Spec
	return part.Header.Kind == task.RunKind && part.Spec(&t) == nil && whole.Spec(&r) == nil &&
		slices.Equal(t.Checks, r.Checks) && t.Workspace.Setup == r.Workspace.Setup &&
		slices.Equal(t.Workspace.Copy, r.Workspace.Copy) && slices.Equal(t.Workspace.Link, r.Workspace.Link)
}
