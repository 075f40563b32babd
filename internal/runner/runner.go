// Package runner puts a metric run together: it checks a contract against the
// repository, creates the run, and drives its machine with a worker, writing
// the prompts and keeping the branch and the run files in step with the journal.
package runner

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/hone/hone/internal/brief"
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/engine"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/runfiles"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/site"
	"github.com/hone/hone/internal/statefile"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/worker"
)

// Worker carries out orders, on this machine or on others.
type Worker interface {
	Do(context.Context, worker.Order) (loop.Outcome, error)
}

// Runner is a metric run that this process has locked.
type Runner struct {
	Site    *site.Site
	Run     *runs.Run
	Machine *loop.Machine
	Engine  *engine.Engine[loop.Action, loop.Outcome]
	Mirror  *runfiles.Mirror

	Options
	context []brief.File
	log     runfiles.LoopLog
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
	Resume    *event.Control
	Admit     func(loop.Action) bool
	Interrupt <-chan struct{}
	// Rehearsal leaves no trace in the checkout, moves no branch and fires no hook.
	Rehearsal bool
}

// Create records a new run. It runs none of the contract's commands.
func Create(ctx context.Context, s *site.Site, id string, c contract.Contract) (*runs.Run, error) {
	run, err := s.Runs().Create(id, loop.RunKind, c)
	if err != nil {
		return nil, err
	}
	// The workspaces borrow the repository's objects, so the start must outlive a gc.
	return run, s.Repo.Pin(ctx, run.Refs()+"start", c.Start)
}

// Open locks a run and replays it. The caller must have checked that the run's
// contract is approved before it calls Drive.
func Open(s *site.Site, run *runs.Run) (*Runner, error) {
	var c contract.Contract
	if err := run.Spec(&c); err != nil {
		return nil, err
	}
	machine := loop.New(c)
	e, err := engine.Open(run, s.Home, machine)
	if err != nil {
		return nil, err
	}
	return &Runner{
		Site: s, Run: run, Machine: machine, Engine: e,
		Mirror: runfiles.NewMirror(s, run, machine), log: runfiles.LoopLog{Site: s, Name: c.Log, RunID: run.ID},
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
func (r *Runner) Drive(ctx context.Context, o Options) (status.Summary, error) {
	r.Options = o
	if r.Worker == nil {
		r.Worker = worker.New(r.Site, r.Run, r.Machine.Contract, o.Watcher.Activity)
	}
	if err := r.begin(ctx); err != nil {
		return status.Summary{}, err
	}
	err := r.Engine.Drive(ctx, engine.Session[loop.Action, loop.Outcome]{
		Start: r.start, Changed: r.changed,
		Watcher: o.Watcher, Resume: o.Resume, Admit: o.Admit, Interrupt: o.Interrupt,
	})
	summary := r.Engine.Summary()
	if err != nil {
		summary.Status, summary.Reason = status.Blocker, err.Error()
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
	r.warnOnce(runfiles.Exclude(r.Site, c.Log, c.Lessons))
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

func (r *Runner) finish(ctx context.Context, summary *status.Summary) {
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
	if s := summary.Status; s == status.GoalMet || s == status.CapReached || s == status.BudgetReached {
		r.warnOnce(RemoveWorkspaces(r.Site, r.Run))
	}
}

// RemoveWorkspaces deletes a run's trees. A resume makes them again.
func RemoveWorkspaces(s *site.Site, run *runs.Run) error {
	dir := run.Workspaces(s.Home)
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Some tools, Go among them, leave folders that are not writable.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // RemoveAll reports what stays
		}
		return nil
	})
	return os.RemoveAll(dir)
}
