// Package measure runs verify, the guard and the holdout on commits, in trees
// that no agent ever works in. A tree is restored before each candidate, so a
// command sees its commit and what --setup, --copy and --link put there, the
// build caches, and nothing else.
package measure

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/measure/job"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
)

// mostTries bounds how often an action is repeated for a sleep, because a
// command that stalls the whole machine looks like one every time.
const mostTries = 4

// Lab is one machine's pair of measuring trees. It runs one action at a time.
type Lab struct {
	Trees    host.Trees
	Contract contract.Contract
	// Env is added to every command's environment.
	Env []string

	mu      sync.Mutex
	benches [2]bench
	// found holds the caches that the action under way has discovered.
	found []string
}

// bench is a tree and what it has been prepared for.
type bench struct {
	tree          *git.Tree
	trial, commit string
}

// Do carries out a Sample, Guard, Holdout or Probe. form is how the command's
// output was read at the baseline, or nil if this is the baseline.
func (l *Lab) Do(ctx context.Context, a loop.Action, form *job.Form) (loop.Outcome, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do := l.inTurns
	switch {
	case a.Kind == loop.Probe:
		do = l.probe
	case a.Kind == loop.Sample && a.Together:
		do = l.together
	}
	var o loop.Outcome
	var err error
	for range mostTries {
		began := awake.Now()
		o, err = do(ctx, a, form)
		// A sleep spoils a timing, and may have tripped a command's own deadlines.
		if passed := a.Kind == loop.Guard && o.Fault == nil; err != nil || passed || !awake.SleptSince(began) {
			break
		}
	}
	o.Caches = l.takeFound(a)
	for _, b := range l.benches {
		if b.tree != nil && err == nil {
			err = b.tree.SetBusy(false)
		}
	}
	return o, err
}

func (l *Lab) inTurns(ctx context.Context, a loop.Action, form *job.Form) (o loop.Outcome, err error) {
	for _, take := range a.Takes {
		var r Result
		r.Fault, err = l.prepare(ctx, a, take, form)
		if err == nil && r.Fault == nil {
			r, err = l.run(ctx, a, take, form)
		}
		if err != nil || r.Fault != nil {
			o.Fault = l.blame(take, r.Fault)
			return o, err
		}
		if err := l.note(ctx, a, take, form, r, &o); err != nil {
			return o, err
		}
	}
	return o, nil
}

// prepare restores and builds the take's tree, unless it is ready.
func (l *Lab) prepare(ctx context.Context, a loop.Action, take loop.Take, form *job.Form) (*run.Fault, error) {
	b := &l.benches[take.Tree]
	if b.trial == a.Trial && b.commit == take.Commit {
		return nil, b.tree.SetBusy(true)
	}
	if fault, err := l.restore(ctx, a, take); err != nil || fault != nil {
		return fault, err
	}
	fault, err := l.build(ctx, a, take)
	if fault != nil && err == nil && a.Phase == loop.PhaseInit && len(a.Caches) > 0 {
		a.Caches = nil // the probe has yet to show that the build can run on its own output
		return l.prepare(ctx, a, take, form)
	}
	if err != nil || fault != nil {
		return fault, err
	}
	b.trial, b.commit = a.Trial, take.Commit
	if discovers(a, form) && l.Contract.Workspace.Build != "" {
		return nil, l.findCaches(ctx, take, true)
	}
	return nil, nil
}

func (l *Lab) run(ctx context.Context, a loop.Action, take loop.Take, form *job.Form) (Result, error) {
	switch a.Kind {
	case loop.Guard:
		fault, err := l.guard(ctx, a, take)
		return Result{Fault: fault}, err
	case loop.Holdout:
		l.benches[take.Tree].commit = "" // what the holdout leaves behind must not reach a later command's output
		return l.holdout(ctx, a, take, form)
	}
	return Read(ctx, l.Trees.Shell, l.verify(a, take), Queries(l.Contract, form), form == nil)
}

// blame says whose fault it is, if there is one. There is no telling what state
// a failure left the tree in, so it will be restored.
func (l *Lab) blame(take loop.Take, fault *run.Fault) *run.Fault {
	l.benches[take.Tree].commit = ""
	if fault != nil {
		fault.Incumbent = take.Incumbent
	}
	return fault
}

// note adds a take that went well to the outcome.
func (l *Lab) note(ctx context.Context, a loop.Action, take loop.Take, form *job.Form, r Result, o *loop.Outcome) error {
	if a.Kind != loop.Guard {
		reading := job.Reading{Sample: r.Sample}
		if form == nil {
			reading.Form = &r.Form
		}
		o.Readings = append(o.Readings, reading)
	}
	if discovers(a, form) {
		if err := l.findCaches(ctx, take, false); err != nil {
			return err
		}
	}
	if !take.Inspect {
		return nil
	}
	changed, err := l.benches[take.Tree].tree.Tampered(ctx)
	o.Tampered = append(o.Tampered, changed...)
	return err
}

func (l *Lab) restore(ctx context.Context, a loop.Action, take loop.Take) (fault *run.Fault, err error) {
	b := &l.benches[take.Tree]
	b.commit = ""
	if b.tree == nil {
		if b.tree, err = l.Trees.Open(ctx, "measure-"+strconv.Itoa(take.Tree), false); err != nil {
			return nil, err
		}
	}
	b.tree.KeepCaches(a.Caches)
	if err := b.tree.SetBusy(true); err != nil {
		return nil, err
	}
	return l.Trees.Prepare(ctx, b.tree, take.Commit, logName(a, take), l.Env)
}

func (l *Lab) build(ctx context.Context, a loop.Action, take loop.Take) (*run.Fault, error) {
	if l.Contract.Workspace.Build == "" {
		return nil, nil
	}
	_, fault, err := l.Trees.Run(ctx, l.command("build", l.Contract.Workspace.Build, a, take))
	return fault, err
}

func (l *Lab) verify(a loop.Action, take loop.Take) host.Command {
	c := l.command("verify", l.Contract.Verify, a, take)
	c.OKExit = l.Contract.Measuring.OKExit
	return c
}

func (l *Lab) guard(ctx context.Context, a loop.Action, take loop.Take) (*run.Fault, error) {
	_, fault, err := l.Trees.Run(ctx, l.command("guard", l.Contract.Guard, a, take))
	if fault != nil {
		fault.Reason = run.GuardFailed
	}
	return fault, err
}

// holdout reads the main metric. A holdout that printed none at the baseline
// counts by its exit status alone.
func (l *Lab) holdout(ctx context.Context, a loop.Action, take loop.Take, form *job.Form) (r Result, err error) {
	c := l.command("holdout", l.Contract.Holdout, a, take)
	c.Sandbox = l.Trees.HoldoutSandbox(l.benches[take.Tree].tree)
	if form != nil && len(form.Pins) == 0 {
		_, r.Fault, err = l.Trees.Run(ctx, c)
		return r, err
	}
	c.OKExit = l.Contract.Measuring.OKExit
	r, err = Read(ctx, l.Trees.Shell, c, Queries(l.Contract, form)[:1], false)
	if form == nil && r.Unreadable != nil && r.Unreadable.Problem == metric.Missing {
		return Result{}, err
	}
	return r, err
}

func (l *Lab) command(role, text string, a loop.Action, take loop.Take) host.Command {
	tree := l.benches[take.Tree].tree
	env := append([]string{fmt.Sprintf("HONE_SEED=%d", a.Seed)}, l.Env...)
	if a.Padding > 0 && role != "build" {
		env = append(env, "HONE_PADDING="+strings.Repeat("x", a.Padding))
	}
	return host.Command{
		Role: role, Text: text, Dir: tree.Path(), Log: logName(a, take), Env: env,
		Timeout: l.Contract.VerifyTimeout, Sandbox: l.Trees.Sandbox(tree),
	}
}

// logName tells the two sides of a pair apart, even when both are the incumbent or neither is.
func logName(a loop.Action, take loop.Take) string {
	name := a.ID
	if take.Incumbent {
		name += "-incumbent"
	}
	if first := a.Takes[0]; take.Tree != first.Tree && take.Incumbent == first.Incumbent {
		name += "-2"
	}
	return name
}
