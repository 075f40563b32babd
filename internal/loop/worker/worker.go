// Package worker carries out the metric loop's actions on this machine. It
// keeps no record and decides nothing: an Order goes in and an Outcome comes
// out, and both are plain data, so a worker may as well be on another machine.
package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/desk"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/tune"
)

// Order is an action with all that is needed to carry it out.
type Order struct {
	Action loop.Action `json:"action"`
	Prompt string      `json:"prompt,omitempty"`
	// Hypothesis is the plan's, or that of the attempt being reworked.
	Hypothesis string `json:"hypothesis,omitempty"`
	// Form is how the command's output was read at the baseline.
	Form   *bench.Form `json:"form,omitempty"`
	Search *Search     `json:"search,omitempty"`
	// Notes are the agent's. Record is the newest part of the run's, for a worker on another machine.
	Notes  string      `json:"notes,omitempty"`
	Record []text.File `json:"record,omitempty"`
	// Before is what the agent's own readings are compared with.
	Before *desk.Before `json:"before,omitempty"`
}

// Search is what the tuner knows.
type Search struct {
	History []tune.Trial  `json:"history,omitempty"`
	Pending []tune.Values `json:"pending,omitempty"`
	// Again, when set, are the values of a trial whose base has moved.
	Again tune.Values `json:"again,omitempty"`
	// Loss is the incumbent's.
	Loss float64 `json:"loss"`
}

// Worker does one run's work. It is safe for concurrent use, as long as no two
// orders name the same slot at once.
type Worker struct {
	site     *host.Site
	run      *store.Run
	contract contract.Contract
	trees    host.Trees
	lab      *measure.Lab
	activity func(string)

	mu     sync.Mutex
	slots  map[int]*git.Tree
	marked markedFiles
}

// New returns a worker that reports what it is doing to activity.
func New(s *host.Site, stored *store.Run, c contract.Contract, activity func(string)) *Worker {
	w := &Worker{site: s, run: stored, activity: activity}
	w.Use(c)
	return w
}

// Use makes the worker go by another contract. No order may be under way.
func (w *Worker) Use(c contract.Contract) {
	w.contract, w.trees = c, w.site.Trees(w.run, c.Workspace, c.Sandbox, c.Hide)
	w.trees.Activity = w.activity
	w.lab = &measure.Lab{Trees: w.trees, Commands: c.Commands(), Env: MeasuringEnv(w.run.ID, c)}
	w.slots, w.marked = map[int]*git.Tree{}, markedFiles{}
}

// MeasuringEnv returns the variables of verify, the guard and the holdout. They
// have a slot after the agents', so that they can have a GPU or a port of their own.
func MeasuringEnv(runID string, c contract.Contract) []string {
	return []string{"HONE_RUN_ID=" + runID, slotVariable(measuringSlot(c))}
}

func measuringSlot(c contract.Contract) int {
	if c.Parallel == 1 {
		return 0
	}
	return c.Parallel
}

func slotVariable(slot int) string { return fmt.Sprintf("HONE_SLOT=%d", slot) }

// Do carries out an order. An error means that hone itself cannot go on.
func (w *Worker) Do(ctx context.Context, o Order) (loop.Outcome, error) {
	began := awake.Now()
	outcome, err := w.do(ctx, o)
	outcome.Seconds = awake.Since(began).Round(time.Microsecond).Seconds()
	return outcome, err
}

func (w *Worker) do(ctx context.Context, o Order) (loop.Outcome, error) {
	a := o.Action
	switch {
	case a.Kind.Measures():
		r, err := w.lab.Do(ctx, a.Job(o.Form))
		return loop.Outcome{Readings: r.Readings, Fault: r.Fault, Findings: r.Findings}, err
	case a.Kind.CallsAgent():
		return w.call(ctx, o)
	case a.Kind == loop.Tune:
		return w.tune(ctx, o)
	case a.Kind == loop.Reapply:
		return w.reapply(ctx, a)
	case a.Kind == loop.Graft:
		return w.graft(ctx, o)
	case a.Kind == loop.Combine:
		return w.combine(ctx, a)
	}
	return loop.Outcome{}, fmt.Errorf("a worker cannot carry out %q", a.Kind)
}
