package view

import (
	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
)

// kinds maps the kind in a journal's header to its machine.
var kinds = map[string]func(*store.Run) (*View, error){
	loop.RunKind:     fold(func(c contract.Contract) run.Machine[loop.Action, loop.Outcome] { return loop.New(c) }),
	task.RunKind:     fold(func(s task.Spec) run.Machine[task.Action, task.Outcome] { return task.New(s) }),
	refine.RunKind:   fold(func(s refine.Spec) run.Machine[refine.Action, refine.Outcome] { return refine.New(s) }),
	imported.RunKind: openImport,
}
