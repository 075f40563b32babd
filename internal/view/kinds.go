package view

import (
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/history"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/task"
)

// kinds maps the kind in a journal's header to its machine.
var kinds = map[string]func(*runs.Run) (*View, error){
	loop.RunKind:    fold(func(c contract.Contract) event.Machine[loop.Action, loop.Outcome] { return loop.New(c) }),
	task.RunKind:    fold(func(s task.Spec) event.Machine[task.Action, task.Outcome] { return task.New(s) }),
	refine.RunKind:  fold(func(s refine.Spec) event.Machine[refine.Action, refine.Outcome] { return refine.New(s) }),
	history.RunKind: openImport,
}
