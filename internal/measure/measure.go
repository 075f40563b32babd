// Package measure runs verify, the guard and the holdout on commits, in trees
// that no agent ever works in. A tree is restored before each candidate, so a
// command sees its commit and what --setup, --copy and --link put there, the
// build caches, and nothing else. Before each sample it goes back to that state,
// with what verify is known to leave for itself.
package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// mostTries bounds how often a job is repeated for a sleep, because a
// command that stalls the whole machine looks like one every time.
const mostTries = 4

// Lab is one machine's pair of measuring trees. It runs one job at a time.
type Lab struct {
	Trees    host.Trees
	Commands bench.Commands
	// Env is added to every command's environment.
	Env []string

	mu    sync.Mutex
	sides [2]side
	// profiled is the tree that profiles are made in, once there is one.
	profiled *git.Tree
	// found holds the caches that the job under way has discovered.
	found []string
	left  *leftovers
	// coldTrial is the trial in which a commit left something other than what is
	// trusted. Neither side then keeps anything, so that they stay alike.
	coldTrial string
	// overlay says whether the sandbox can discard writes to HOME, once that is known.
	overlay *bool
}

// side is a tree and what it has been prepared for.
type side struct {
	tree   *git.Tree
	start  *git.Start
	warmth warmth
	// inspected means that no tracked file had changed after the last command.
	inspected bool
	trial     string
	commit    sha.Commit
}

// Do carries out a job.
func (l *Lab) Do(ctx context.Context, j bench.Job) (bench.Result, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if j.Kind == bench.Profile {
		fault, err := l.profile(ctx, j)
		return bench.Result{Fault: fault}, err
	}
	l.checkOverlay(ctx)
	do := l.inTurns
	switch {
	case j.Kind == bench.Probe:
		do = l.probe
	case j.Kind == bench.Sample && j.Together:
		do = l.together
	}
	var o bench.Result
	var err error
	for range mostTries {
		began := awake.Now()
		o, err = do(ctx, j)
		// A sleep spoils a timing, and may have tripped a command's own deadlines.
		if passed := j.Kind == bench.Guard && o.Fault == nil; err != nil || passed || !awake.SleptSince(began) {
			break
		}
	}
	if err == nil && o.Fault == nil {
		err = l.settle(ctx, j)
	}
	o.Caches = l.takeFound(j)
	for _, b := range l.sides {
		if b.tree != nil && err == nil {
			err = b.tree.SetBusy(false)
		}
	}
	return o, err
}

func (l *Lab) inTurns(ctx context.Context, j bench.Job) (o bench.Result, err error) {
	for _, take := range j.Takes {
		var r Result
		r.Fault, err = l.prepare(ctx, j, take)
		if err == nil && r.Fault == nil {
			r, err = l.run(ctx, j, take)
		}
		if err != nil || r.Fault != nil {
			o.Fault = l.blame(take, r.Fault)
			return o, err
		}
		if err := l.note(ctx, j, take, r, &o); err != nil {
			return o, err
		}
	}
	return o, nil
}

// prepare restores and builds the take's tree, unless it is ready.
func (l *Lab) prepare(ctx context.Context, j bench.Job, take trial.Take) (*run.Fault, error) {
	b := &l.sides[take.Tree]
	if b.trial == j.Trial && b.commit == take.Commit {
		if ready, err := l.reuse(b, j); err != nil || ready {
			return nil, errors.Join(err, b.tree.SetBusy(true))
		}
	}
	if fault, err := l.restore(ctx, j, take); err != nil || fault != nil {
		return fault, err
	}
	fault, err := l.build(ctx, j, take)
	if fault != nil && err == nil && j.Baseline && len(j.Caches) > 0 {
		j.Caches = nil // the probe has yet to show that the build can run on its own output
		return l.prepare(ctx, j, take)
	}
	if err != nil || fault != nil {
		return fault, err
	}
	if discovers(j) && l.Commands.Build != "" {
		if err := l.findCaches(ctx, take, true); err != nil {
			return nil, err
		}
	}
	l.spare(b, j)
	if err := b.start.Mark(ctx); err != nil {
		return nil, err
	}
	b.trial, b.commit, b.warmth = j.Trial, take.Commit, cold
	return nil, nil
}

func (l *Lab) run(ctx context.Context, j bench.Job, take trial.Take) (Result, error) {
	switch j.Kind {
	case bench.Guard:
		return l.guard(ctx, j, take)
	case bench.Holdout:
		l.sides[take.Tree].commit = "" // what the holdout leaves behind must not reach a later command's output
		return l.holdout(ctx, j, take)
	default:
		return Read(ctx, l.Trees.Shell, l.verify(j, take), l.Commands.Queries(j.Form), j.Form == nil)
	}
}

// blame says whose fault it is, if there is one. There is no telling what state
// a failure left the tree in, so it will be restored.
func (l *Lab) blame(take trial.Take, fault *run.Fault) *run.Fault {
	l.sides[take.Tree].commit = ""
	if fault != nil {
		fault.Incumbent = take.Incumbent
	}
	return fault
}

// note adds a take that went well to the outcome.
func (l *Lab) note(ctx context.Context, j bench.Job, take trial.Take, r Result, o *bench.Result) error {
	o.Guarded = r.guarded
	if j.Kind != bench.Guard {
		reading := bench.Reading{Sample: r.Sample}
		if j.Form == nil {
			reading.Form = &r.Form
		}
		o.Readings = append(o.Readings, reading)
	}
	if discovers(j) {
		if err := l.findCaches(ctx, take, false); err != nil {
			return err
		}
	}
	if err := l.observe(j, take); err != nil {
		return err
	}
	if !take.Inspect {
		return nil
	}
	changed, err := l.sides[take.Tree].tree.Tampered(ctx)
	o.Tampered = append(o.Tampered, changed...)
	l.sides[take.Tree].inspected = err == nil && len(changed) == 0
	return err
}

func (l *Lab) restore(ctx context.Context, j bench.Job, take trial.Take) (fault *run.Fault, err error) {
	b := &l.sides[take.Tree]
	b.commit, b.inspected = "", false
	if b.tree == nil {
		if err := l.open(ctx, take.Tree); err != nil {
			return nil, err
		}
	}
	l.spare(b, j)
	if err := errors.Join(b.tree.SetBusy(true), b.start.Release()); err != nil {
		return nil, err
	}
	fault, err = l.Trees.Prepare(ctx, b.tree, take.Commit, j.LogName(take), l.env(take))
	if err != nil || fault != nil {
		return fault, err
	}
	return nil, b.start.NoteSetup()
}

// env returns the variables of every command in the take's tree.
func (l *Lab) env(take trial.Take) []string {
	return append(slices.Clone(l.Env), "TMPDIR="+l.sides[take.Tree].start.Temp())
}

func (l *Lab) build(ctx context.Context, j bench.Job, take trial.Take) (*run.Fault, error) {
	if l.Commands.Build == "" {
		return nil, nil
	}
	_, fault, err := l.Trees.Run(ctx, l.command("build", l.Commands.Build, j, take))
	return fault, err
}

func (l *Lab) verify(j bench.Job, take trial.Take) host.Command {
	c := l.command("verify", l.Commands.Verify, j, take)
	c.OKExit = l.Commands.OKExit
	return c
}

func (l *Lab) guard(ctx context.Context, j bench.Job, take trial.Take) (Result, error) {
	const endingBytes = 400
	ran, fault, err := l.Trees.Run(ctx, l.command("guard", l.Commands.Guard, j, take))
	if fault != nil {
		fault.Reason = run.GuardFailed
	}
	ending := text.Tail(l.Trees.Excerpt(ran.Tail), endingBytes)
	return Result{Fault: fault, guarded: &bench.Guarded{Seconds: ran.Wall.Seconds(), Ending: ending}}, err
}

// holdout reads the main metric. A holdout that printed none at the baseline
// counts by its exit status alone.
func (l *Lab) holdout(ctx context.Context, j bench.Job, take trial.Take) (r Result, err error) {
	c := l.command("holdout", l.Commands.Holdout, j, take)
	c.Sandbox = l.confine(l.Trees.HoldoutSandbox(l.sides[take.Tree].tree), c.Role, j, take)
	if j.Form != nil && len(j.Form.Pins) == 0 {
		_, r.Fault, err = l.Trees.Run(ctx, c)
		return r, err
	}
	c.OKExit = l.Commands.OKExit
	r, err = Read(ctx, l.Trees.Shell, c, l.Commands.Queries(j.Form)[:1], false)
	if j.Form == nil && r.Unreadable != nil && r.Unreadable.Problem == metric.Missing {
		return Result{}, err
	}
	return r, err
}

func (l *Lab) command(role, command string, j bench.Job, take trial.Take) host.Command {
	tree := l.sides[take.Tree].tree
	env := append([]string{fmt.Sprintf("HONE_SEED=%d", j.Seed)}, l.env(take)...)
	if j.Padding > 0 && role != "build" {
		env = append(env, "HONE_PADDING="+strings.Repeat("x", j.Padding))
	}
	return host.Command{
		Role: role, Text: command, Dir: tree.Path(), Log: j.LogName(take), Env: env,
		Timeout: l.Commands.Timeout, Sandbox: l.confine(l.Trees.Sandbox(tree), role, j, take),
	}
}
