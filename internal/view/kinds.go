package view

import (
	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/loop"
	loopfiles "github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
)

// kinds maps the kind in a journal's header to its machine.
// It is the only place in which the views name the kinds that they show.
var kinds = map[string]func(*store.Run) (*View, error){
	loop.RunKind:     fold(loop.New, loopfiles.Notes),
	task.RunKind:     fold(task.New, func(*task.Machine) run.Notes { return run.Notes{} }),
	refine.RunKind:   fold(refine.New, (*refine.Machine).Notes),
	imported.RunKind: fold(func(s imported.Spec) *imported.Record { return &imported.Record{Spec: s} }, (*imported.Record).Notes),
}

// machine folds a journal whose lines are of type E.
type machine[E any] interface {
	run.Record
	Apply(E) error
}

// fold returns the opener of a kind whose machine is built from a spec of type S.
// The view that it opens has read nothing yet.
func fold[S, E any, M machine[E]](build func(S) M, notes func(M) run.Notes) func(*store.Run) (*View, error) {
	return func(stored *store.Run) (*View, error) {
		m, err := store.Fresh(stored, build)
		if err != nil {
			return nil, err
		}
		v := &View{Run: stored, Record: m, Notes: func() run.Notes { return notes(m) }, failures: newFailures()}
		apply := func(event E) error {
			if measured, ok := any(event).(loop.Event); ok {
				v.failures.note(measured)
				v.noteAmendment(measured.Control)
			}
			return m.Apply(event)
		}
		var at journal.Position
		v.read = func() (err error) {
			at, err = journal.Read(stored.Journal(), at, apply)
			return err
		}
		return v, nil
	}
}
