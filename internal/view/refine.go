package view

import (
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/refine"
)

func init() {
	kinds[refine.RunKind] = fold(func(s refine.Spec) event.Machine[refine.Action, refine.Outcome] { return refine.New(s) })
}
