package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text"
)

// resumption is how a stored run is taken up.
type resumption struct {
	// control is nil for a run that is new.
	control *run.Control
	// yes answers the question at which a refinement stopped.
	yes bool
}

// kind is what the commands need of a kind of run that can be driven.
type kind struct {
	grants func(*store.Run) ([]run.Grant, error)
	open   func(*App, *host.Site, *store.Run, resumption) (*session, error)
}

// kinds is keyed by the kind in a journal's header.
var kinds = map[string]kind{
	loop.RunKind:   {loopGrants, openLoop},
	task.RunKind:   {taskGrants, openTask},
	refine.RunKind: {refineGrants, openRefinement},
}

// checkApproved refuses a run of this kind that holds a command which the user has not approved.
func (k kind) checkApproved(s *host.Site, stored *store.Run, stated host.Stated) error {
	grants, err := k.grants(stored)
	if err != nil {
		return err
	}
	return s.CheckRun(stored, grants, stated)
}

// session is a run that this process has locked.
type session struct {
	io.Closer
	// watch starts showing the run.
	watch func() watcher
	drive func(context.Context, engine.Options) (run.Summary, error)
	// print gives the account of the run, and returns its exit code as an error.
	print func(run.Summary) error

	// ended is set by a kind whose resume can come to nothing. idle then says why,
	// given what the resume adds, and catchUp stands in for drive.
	ended   bool
	idle    func(iterations int, more run.Caps) string
	catchUp func(context.Context, engine.Watcher) (run.Summary, error)
}

// drive opens an approved run of any kind, drives it to its end, and prints the result.
func (app *App) drive(ctx context.Context, s *host.Site, stored *store.Run, how resumption) error {
	app.subject = stored.ID
	opened, err := kinds[stored.Header.Kind].open(app, s, stored, how)
	if err != nil {
		return err
	}
	defer opened.Close()
	summary, err := app.watching(ctx, opened, how.control)
	if err != nil {
		return err
	}
	return opened.print(summary)
}

// watching gives a session its narration and its signals while it is driven.
func (app *App) watching(ctx context.Context, s *session, resume *run.Control) (run.Summary, error) {
	w := s.watch()
	defer w.Close()
	if resume != nil && s.ended {
		if why := s.idle(resume.Iterations, resume.More); why != "" {
			w.Note(run.Advise(app.subject, fmt.Sprintf("Run %s has nothing left to do: %s.", app.subject, why)))
			return s.catchUp(ctx, w)
		}
	}
	ctx, graceful, release := interruptible(ctx, w.Note)
	defer release()
	defer proc.KeepAwake(ctx, app.Environ)()
	return s.drive(ctx, engine.Options{Watcher: w, Resume: resume, Interrupt: graceful})
}

func (app *App) printSummary(s run.Summary) error {
	if app.asJSON {
		if s.Status == run.Blocker {
			app.sayf("hone: %s", text.Plain(s.Reason+"\n\n"+s.Detail))
		}
		return app.printJSON(s)
	}
	app.sayf("")
	narrate.Summary(app.Stdout, s)
	return nil
}

// sayResumable tells how to go on with a run that the user has stopped, and reports whether it is one.
func (app *App) sayResumable(s run.Summary) bool {
	stopped := s.Status == run.Interrupted || s.Status == run.UserStop
	if stopped {
		app.sayf("\n`hone resume` goes on from here.")
	}
	return stopped
}
