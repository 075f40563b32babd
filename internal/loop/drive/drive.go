// Package drive puts a metric run together: it checks a contract against the
// repository, creates the run, and drives its machine with a worker, writing
// the prompts and keeping the branch and the run files in step with the journal.
package drive

import (
	"context"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/desk"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/prompt"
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
	// Use makes later orders go by another contract. None is under way.
	Use(contract.Contract)
}

// Runner is a metric run that this process has locked.
type Runner struct {
	host.Opened[*loop.Machine, loop.Action, loop.Outcome]
	Mirror *files.Mirror
	Options
	context   []text.File
	log       files.LoopLog
	shown     shown
	recording recording
	// recalled is nil until the first prompt.
	recalled *recollection
}

// Options say how to drive a run.
type Options struct {
	engine.Options
	// Worker defaults to this machine.
	Worker Worker
	// Admit is that of engine.Session.
	Admit func(loop.Action) bool
	// Imported, if set, returns what other tools' histories have to tell the run.
	Imported func() []prompt.Earlier
	// Rehearsal leaves no trace in the checkout, moves no branch and fires no hook.
	Rehearsal bool
}

// Create records a new run. The caller vouches for the approved grants.
func Create(ctx context.Context, s *host.Site, c contract.Contract, approved []run.Grant) (*store.Run, error) {
	return s.Create(ctx, host.NewRun{ID: store.NewID(time.Now()), Kind: loop.RunKind, Spec: c, Approved: approved, Start: c.Start})
}

// Open is host.Open for a metric run.
func Open(s *host.Site, stored *store.Run) (*Runner, error) {
	opened, err := host.Open(s, stored, loop.New)
	if err != nil {
		return nil, err
	}
	return &Runner{
		Opened: opened, recording: recording{Record: desk.NewRecord(stored.Workspaces(s.Home))},
		Mirror: files.NewMirror(s, stored, opened.Machine), log: files.LoopLog{Site: s, Name: opened.Machine.Contract.Log, RunID: stored.ID},
	}, nil
}

// CatchUp brings the branch and the run files up to date, for a run that has
// nothing left to do.
func (r *Runner) CatchUp(ctx context.Context, w engine.Watcher) (run.Summary, error) {
	r.Watcher = w
	err := r.begin(ctx)
	return r.Engine.Summary(), err
}

// Drive runs the loop until it ends or is stopped.
func (r *Runner) Drive(ctx context.Context, o Options) (run.Summary, error) {
	r.Options, r.Machine.Rehearsal = o, o.Rehearsal
	if err := r.begin(ctx); err != nil {
		return run.Summary{}, err
	}
	err := r.Engine.Drive(ctx, engine.Session[loop.Action, loop.Outcome]{
		Options: o.Options, Start: r.start, Changed: r.changed, Admit: o.Admit, Interlude: interlude{r},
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

func (r *Runner) begin(ctx context.Context) error {
	// A cluster's run has no worker here, so what it would have to measure waits for one.
	measures := r.Worker != nil || r.Machine.Contract.Machines == 0
	if err := r.prepare(ctx); err != nil || !measures || r.Rehearsal {
		return err
	}
	return r.takeUpWaiting(ctx)
}

func (r *Runner) prepare(ctx context.Context) (err error) {
	c := r.Machine.Contract
	if r.Worker == nil {
		r.Worker = worker.New(r.Site, r.Run, c, r.Watcher.Activity)
	}
	r.context, err = readContext(r.Site, c.Context)
	if err != nil {
		return err
	}
	r.shown = shown{rows: len(r.Machine.Rows()), revisions: len(r.Machine.Revised()), analyses: len(r.Machine.Analyses), outlook: r.Machine.Baseline.Done, slowStart: r.Machine.Baseline.Done}
	if r.Rehearsal {
		return nil
	}
	if err := r.Site.PinStart(ctx, r.Run, c.Start); err != nil {
		return err
	}
	r.warnOnce(host.Exclude(r.Site, c.Log, c.Lessons))
	// A keep that was cut off may already have moved the branch past Head.
	if len(r.Engine.Unfinished()) == 0 {
		if err := r.placeBranch(ctx); err != nil {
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
		warnings, _ := r.MoveBranch(ctx, r.Machine.Head) // a failure has ended the run already
		summary.Warnings = append(summary.Warnings, warnings...)
	}
	r.endHooks(ctx, *summary)
	// A run that may well be resumed keeps its trees, and with them its setup.
	if summary.Status.RanItsCourse() {
		r.warnOnce(host.RemoveWorkspaces(r.Site, r.Run))
	}
	if len(r.Run.Queued()) > 0 && summary.Status != run.Waiting {
		summary.Warnings = append(summary.Warnings, run.Advise(r.Run.ID, "The run ended before it had taken up an amendment. `hone resume` does that first."))
	}
}

// Rehearse returns the options that take the run as far as its baseline, and leave no trace.
func (r *Runner) Rehearse() Options {
	return Options{Options: engine.Options{OneOff: true}, Rehearsal: true, Admit: func(a loop.Action) bool {
		return a.Phase == loop.PhaseInit || (a.Kind == loop.End && !r.Machine.Baseline.Done)
	}}
}
