package view

import (
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/runs"
)

// kinds maps the kind in a journal's header to its machine.
var kinds = map[string]func(*runs.Run) (*View, error){
	loop.RunKind: fold(func(c contract.Contract) event.Machine[loop.Action, loop.Outcome] { return loop.New(c) }),
}
