// Package drive drives a refinement: it carries out the machine's actions,
// and keeps the artifacts and the branch in step with the journal.
//
// A lens works in a read-only copy that lacks every forbidden path. A handoff
// gets the permissions of any other agent call of hone's, and no more.
package drive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/autospec"
	refinefiles "github.com/hone/hone/internal/refine/files"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/refine/ground"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
)

type job = engine.Job[refine.Outcome]

// Refiner is a refinement that this process has locked.
type Refiner struct {
	host.Opened[*refine.Machine, refine.Action, refine.Outcome]
	Options
	// ground is the current iteration's. A resume gathers it again.
	ground *ground.Ground
	// stopping is done once the run has been asked to stop.
	stopping context.Context
	// presented is the last iteration whose prompt this session has shown.
	presented int
	written   map[string]string
	// steering is a copy of the machine's, which a job may not read.
	steering atomic.Pointer[[]string]
}

// Options say how to drive a refinement.
type Options struct {
	engine.Options
	// Terminal means that there is an operator to ask.
	Terminal bool
	// Yes approves the handoff, and the gate's findings that the operator was shown.
	Yes bool
}

// Open is host.Open for a refinement.
func Open(s *host.Site, stored *store.Run) (*Refiner, error) {
	opened, err := host.Open(s, stored, refine.New)
	if err != nil {
		return nil, err
	}
	return &Refiner{Opened: opened, written: map[string]string{}}, nil
}

// Drive goes on until the refinement ends or is stopped.
func (r *Refiner) Drive(ctx context.Context, o Options) (run.Summary, error) {
	r.Options = o
	m := r.Machine
	if err := r.begin(ctx); err != nil {
		return run.Summary{}, err
	}
	stopping, stop := context.WithCancel(context.Background())
	defer stop()
	r.stopping = stopping
	// A stop from an earlier session stands until the Resume that follows Opened.
	earlier := m.Stopping
	err := r.Engine.Drive(ctx, engine.Session[refine.Action, refine.Outcome]{
		Options: o.Options, Start: r.start,
		Changed: func() {
			r.steering.Store(new(slices.Clone(m.Steering)))
			if m.Stopping != nil && m.Stopping != earlier {
				stop()
			}
		},
	})
	err = errors.Join(err, r.writeFiles(), host.RemoveWorkspaces(r.Site, r.Run))
	return r.Engine.Summary(), err
}

func (r *Refiner) begin(ctx context.Context) error {
	m := r.Machine
	if r.Resume != nil && m.StoppedByFlag() {
		if err := r.flags().Clear(); err != nil {
			return err
		}
	}
	if r.Site.Repo == nil || m.Spec.Start == "" {
		return nil
	}
	// A journal is only a file in the repository, and must not choose git's arguments.
	for _, commit := range []string{string(m.Spec.Start), string(m.Head)} {
		if resolved, err := r.Site.Repo.Resolve(ctx, commit); err != nil || string(resolved) != commit {
			return fmt.Errorf("run %s names %.60q, which is not a commit here; start a new refinement", r.Run.ID, commit)
		}
	}
	return r.Site.PinStart(ctx, r.Run, m.Spec.Start)
}

func (r *Refiner) flags() autospec.StopFlags { return autospec.StopFlags{Home: r.Site.Getenv("HOME")} }

// start writes the artifacts first, so that they exist before anything is asked
// or handed off, and hold every finished round after a crash.
func (r *Refiner) start(a refine.Action) job {
	if err := r.writeFiles(); err != nil {
		return engine.Done(refine.Outcome{}, err)
	}
	r.present(a)
	work := engine.Done(refine.Outcome{}, nil)
	switch a.Kind {
	case refine.Survey:
		work = r.survey(a)
	case refine.Call:
		work = r.lens(a)
	case refine.Ask:
		work = r.ask(*a.Question)
	case refine.Hand:
		work = r.handOff(a)
	default:
	}
	return func(ctx context.Context) (refine.Outcome, error) {
		outcome, err := work(ctx)
		if h := outcome.Handoff; h != nil { // its error is also a row of the log
			h.Error = run.Advise(r.Run.ID, h.Error)
		}
		if violation, ok := errors.AsType[forbidden.Error](err); ok {
			outcome.Halt, err = &run.Ending{Status: run.Blocker, Reason: refine.PathViolation, Detail: violation.Error()}, nil
		}
		return outcome, err
	}
}

// present shows the rounds and the prompt, once, before anything is done with it.
func (r *Refiner) present(a refine.Action) {
	m, it := r.Machine, r.Machine.Current()
	due := a.Kind == refine.Ask || a.Kind == refine.Hand || a.Kind == refine.End && m.Spec.Mode == refine.DryRun
	if !due || it == nil || r.presented == it.Number || len(it.Handoffs) > 0 {
		return
	}
	if m.Refined(it) {
		r.presented = it.Number
	}
	r.Watcher.Note(fmt.Sprintf("\n%s\n%s\n", refinefiles.NewRefinement(m, it, r.Run.ID).Summary(), it.Final()))
	if a.Kind == refine.Ask && r.Terminal {
		for _, warning := range it.Warnings {
			r.Watcher.Warn(warning)
		}
	}
}

func (r *Refiner) ask(q refine.Question) job {
	spec := r.Machine.Spec
	question := "Go on with this prompt?"
	if q.Handoff {
		question = "Hand this prompt to " + spec.Handoff() + "?"
	}
	if q.Handoff && spec.Continue {
		question = fmt.Sprintf("Hand this prompt to %s, and go on unattended for up to %d iterations?", spec.Handoff(), r.Machine.Cap)
	}
	return func(ctx context.Context) (refine.Outcome, error) {
		// Nobody should be asked to approve a handoff that cannot take place.
		if q.Handoff && spec.Target == refine.Autospec {
			if _, err := findAutospec(r.Site, spec.Agent.Name); err != nil {
				return unavailable(err), nil
			}
		}
		switch {
		case r.Yes && (q.Again || len(q.Findings) == 0):
			return refine.Outcome{Answer: refine.Yes}, nil
		case !r.Terminal:
			return refine.Outcome{Answer: refine.Nobody}, nil
		}
		for _, finding := range q.Findings {
			r.Watcher.Warn("autonomy gate, " + finding.String())
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(r.stopping, cancel)
		if r.Watcher.Confirm(ctx, question) {
			return refine.Outcome{Answer: refine.Yes}, nil
		}
		return refine.Outcome{Answer: refine.No}, nil
	}
}
