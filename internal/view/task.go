package view

import (
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/task"
)

func init() {
	kinds[task.RunKind] = fold(func(s task.Spec) event.Machine[task.Action, task.Outcome] { return task.New(s) })
}
