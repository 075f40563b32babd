package drive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text/sha"
)

// Request is a whole task, for another kind of run to hand work to. The caller
// vouches that the user has approved its commands and paths.
type Request struct {
	// ID names the run. Required.
	ID string
	// Spec makes the run if there is none yet, and goes through Prepare first.
	// A run that is resumed loses the spending caps that Spec lacks.
	Spec task.Spec

	// Watcher is required. Interrupt asks for a stop after the round under way.
	Watcher   engine.Watcher
	Interrupt <-chan struct{}
	// Notes, if set, returns the user's guidance to the caller. It is asked once the
	// task is live, from when on [store.Run.Steer] passes guidance on.
	Notes func() []string
}

// Result is how a task stands when Do returns.
type Result struct {
	Summary run.Summary
	// Advice is the summary's Detail before its commands were made to name this task.
	Advice   string
	Accepted bool
	// Commit is the best round's, the start if there is none, or "" for work in place.
	Commit sha.Commit
	// Spend covers the whole task, not only this call.
	Spend run.Spend
	// Report is the path of refinement_report.md, which exists once a round has finished.
	Report string
}

// Do runs a task to its end. If the run with that ID exists, the request's other
// settings are not used: a task that ran its course is reported again, and any
// other is resumed. A task that fails or is stopped is not an error; see
// Summary.Status.
func Do(ctx context.Context, s *host.Site, req Request) (Result, error) {
	options := engine.Options{Watcher: req.Watcher, Interrupt: req.Interrupt, Resume: &run.Control{Kind: run.Resume}}
	if !store.ValidID(req.ID) {
		return Result{}, fmt.Errorf("%q cannot name a run", req.ID)
	}
	stored, err := s.Runs().Open(req.ID)
	if errors.Is(err, store.ErrNotFound) {
		stored, err = req.create(ctx, s)
		options.Resume = nil
	}
	if err == nil {
		err = approved(s, stored)
	}
	if err != nil {
		return Result{}, err
	}
	r, err := Open(s, stored)
	if err != nil {
		return Result{}, err
	}
	defer r.Close()
	if err := req.passNotes(r); err != nil {
		return Result{}, err
	}
	if options.Resume != nil {
		options.Resume.More = lifted(r.Machine.Caps, req.Spec.Caps)
	}
	var summary run.Summary
	if m := r.Machine; m.Ended != nil && m.Ended.Status.RanItsCourse() {
		summary, err = r.CatchUp(ctx)
	} else {
		summary, err = r.Drive(ctx, options)
	}
	m, out := r.Machine, r.spec.Output
	return Result{Summary: summary, Advice: m.Summary().Detail, Accepted: m.Accepted(), Commit: m.Head(), Spend: m.Spent, Report: out.Path(out.Report)}, err
}

// passNotes sends the task those of the caller's notes that it lacks.
func (req Request) passNotes(r *Runner) error {
	if req.Notes == nil {
		return nil
	}
	for _, note := range req.Notes() {
		if slices.Contains(r.Machine.Steering, note) || slices.Contains(r.Run.Notes(), note) {
			continue
		}
		if err := r.Run.Steer(note); err != nil {
			return err
		}
	}
	return nil
}

// lifted returns what a resume must add to take away the spending caps that the caller no longer has.
func lifted(own, callers run.Caps) (more run.Caps) {
	if own.USD > 0 && callers.USD == 0 {
		more.USD = run.NoCap
	}
	if own.Tokens > 0 && callers.Tokens == 0 {
		more.Tokens = run.NoCap
	}
	return more
}

func (req Request) create(ctx context.Context, s *host.Site) (*store.Run, error) {
	findings, err := Prepare(ctx, s, &req.Spec)
	if err != nil {
		return nil, err
	}
	for _, warning := range findings.Warnings {
		req.Watcher.Warn(warning)
	}
	return Create(ctx, s, req.ID, req.Spec)
}

// approved refuses a stored task that was not created or approved on this machine.
func approved(s *host.Site, stored *store.Run) error {
	spec, err := ReadSpec(stored)
	if err != nil {
		return err
	}
	return s.CheckRun(stored, spec.Grants(), host.Stated{})
}
