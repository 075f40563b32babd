// Package drive puts a metric run together: it checks a contract against the
// repository, creates the run, and drives its machine with a worker, writing
// the prompts and keeping the branch and the run files in step with the journal.
package drive

import (
	"context"
	"fmt"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// Worker carries out orders, on this machine or on others.
type Worker interface {
	Do(context.Context, worker.Order) (loop.Outcome, error)
}

// Runner is a metric run that this process has locked.
type Runner struct {
	Site    *host.Site
	Run     *store.Run
	Machine *loop.Machine
	Engine  *engine.Engine[loop.Action, loop.Outcome]
	Mirror  *files.Mirror

	Options
	context []text.File
	log     files.LoopLog
	shown   shown
	// recalled is nil until the first prompt.
	recalled *recollection
}

// Options say how to drive a run.
type Options struct {
	// Watcher is required.
	Watcher engine.Watcher
	// Worker defaults to this machine.
	Worker Worker
	// Resume, Admit and Interrupt are those of engine.Session.
	Resume    *run.Control
	Admit     func(loop.Action) bool
	Interrupt <-chan struct{}
	// Rehearsal leaves no trace in the checkout, moves no branch and fires no hook.
	Rehearsal bool
}

// Create records a new run. It runs none of the contract's commands.
func Create(ctx context.Context, s *host.Site, id string, c contract.Contract) (*store.Run, error) {
	stored, err := s.Runs().Create(id, loop.RunKind, c)
	if err != nil {
		return nil, err
	}
	// The workspaces borrow the repository's objects, so the start must outlive a gc.
	return stored, s.Repo.Pin(ctx, stored.Refs()+"start", c.Start)
}

// Open locks a run and replays it. The caller must have checked that the run's
// contract is approved before it calls Drive.
func Open(s *host.Site, stored *store.Run) (*Runner, error) {
	var c contract.Contract
	if err := stored.Spec(&c); err != nil {
		return nil, err
	}
	machine := loop.New(c)
	e, err := engine.Open(stored, s.Home, machine)
	if err != nil {
		return nil, err
	}
	return &Runner{
		Site: s, Run: stored, Machine: machine, Engine: e,
		Mirror: files.NewMirror(s, stored, machine), log: files.LoopLog{Site: s, Name: c.Log, RunID: stored.ID},
	}, nil
}

// CatchUp brings the branch and the run files up to date, for a run that has
// nothing left to do.
func (r *Runner) CatchUp(ctx context.Context, w engine.Watcher) error {
	r.Watcher = w
	return r.begin(ctx)
}

// Close unlocks the run.
func (r *Runner) Close() error { return r.Engine.Close() }

// Drive runs the loop until it ends or is stopped.
func (r *Runner) Drive(ctx context.Context, o Options) (run.Summary, error) {
	r.Options = o
	if r.Worker == nil {
		r.Worker = worker.New(r.Site, r.Run, r.Machine.Contract, o.Watcher.Activity)
	}
	if err := r.begin(ctx); err != nil {
		return run.Summary{}, err
	}
	err := r.Engine.Drive(ctx, engine.Session[loop.Action, loop.Outcome]{
		Start: r.start, Changed: r.changed,
		Watcher: o.Watcher, Resume: o.Resume, Admit: o.Admit, Interrupt: o.Interrupt,
	})
	summary := r.Engine.Summary()
	if err != nil {
		summary.Status, summary.Reason = run.Blocker, err.Error()
	}
	if !r.Rehearsal {
		r.finish(ctx, &summary)
	}
	return summary, err
}

func (r *Runner) begin(ctx context.Context) (err error) {
	c := r.Machine.Contract
	if r.context, err = readContext(r.Site, c.Context); err != nil {
		return err
	}
	r.shown = shown{rows: len(r.Machine.Rows()), analyses: len(r.Machine.Analyses), outlook: r.Machine.Baseline.Done, slowStart: r.Machine.Baseline.Done}
	if r.Rehearsal {
		return nil
	}
	if err := r.Site.Repo.Pin(ctx, r.Run.Refs()+"start", c.Start); err != nil {
		return err
	}
	r.warnOnce(host.Exclude(r.Site, c.Log, c.Lessons))
	// A keep that was cut off may already have moved the branch past Head.
	if len(r.Engine.Unfinished()) == 0 {
		if _, err := r.Site.Repo.MoveBranch(ctx, r.Run.Branch(), r.Machine.Head); err != nil {
			return err
		}
	}
	if r.Resume != nil && r.Admit == nil { // a resume overrules a stop that was asked for before it
		r.warnOnce(r.Mirror.Set(statefile.StopRequested, false))
	}
	r.restoreLessons()
	r.syncFiles()
	return nil
}

func (r *Runner) finish(ctx context.Context, summary *run.Summary) {
	r.syncFiles()
	if row, blocked := r.Machine.BlockerRow(); blocked {
		r.warnOnce(r.log.Blocked(row))
	}
	if r.Machine.Ended != nil {
		if moved, err := r.Site.Repo.MoveBranch(ctx, r.Run.Branch(), r.Machine.Head); err == nil && !moved {
			summary.Warnings = append(summary.Warnings, fmt.Sprintf(
				"%s was not moved, because it is checked out or was changed by hand. No keep is lost: `git merge %s` takes them all.",
				r.Run.Branch(), r.Machine.Head))
		}
	}
	r.endHooks(ctx, *summary)
	// A run that may well be resumed keeps its trees, and with them its setup.
	if s := summary.Status; s == run.GoalMet || s == run.CapReached || s == run.BudgetReached {
		r.warnOnce(host.RemoveWorkspaces(r.Site, r.Run))
	}
}
