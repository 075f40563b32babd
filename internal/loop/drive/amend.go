package drive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/sha"
)

// An amendment is made in this order, so that a crash leaves the run as it was or as
// amended: its commits are pinned, everything is measured, one line reaches the
// journal, and only then is the branch moved, which any later hone will catch up on.

// Approve records that the user has approved a request, and with it the grants of the
// contract that it leads to. It returns the request as it can be queued.
func Approve(ctx context.Context, s *host.Site, stored *store.Run, request amend.Request, d *Draft) ([]byte, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if request.Try != nil {
		if err := pin(ctx, s, stored, request.Try.Commit); err != nil {
			return nil, err
		}
	}
	release, err := stored.LockAmendments()
	if err != nil {
		return nil, err
	}
	defer release()
	approval, err := s.Trust().Load(stored.Dir)
	if err != nil {
		return nil, err
	}
	for _, grant := range append(d.Contract.Grants(), amend.Grant(encoded)) {
		if !slices.Contains(approval.Grants, grant) {
			approval.Grants = append(approval.Grants, grant)
		}
	}
	return encoded, s.Trust().Save(approval)
}

func pin(ctx context.Context, s *host.Site, stored *store.Run, commit sha.Commit) error {
	return s.Repo.Pin(ctx, stored.Refs()+"amend-"+string(commit), commit)
}

// Amend carries out an approved request on a run that is not being driven, in
// its turn among those that wait.
func (r *Runner) Amend(ctx context.Context, w engine.Watcher, request amend.Request) error {
	r.Watcher = w
	if err := r.prepare(ctx); err != nil {
		return err
	}
	// A person's changes to the branch must be on record before a request rewrites them. Any
	// other request takes them along, because its contract may be the only one that they work under.
	if len(request.Drop) > 0 || request.Onto != "" || len(r.Run.Queued()) > 0 {
		if err := r.takeUpWaiting(ctx); err != nil {
			return err
		}
	}
	if err := r.abandon(ctx); err != nil {
		return err
	}
	a, err := r.examine(ctx, request)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	if len(a.Changes) > 0 {
		c, err := controlOf(a, "")
		if err != nil {
			return err
		}
		if err := r.recordAside(ctx, c); err != nil {
			return err
		}
	}
	return r.takeUpWaiting(ctx) // another may have been queued meanwhile
}

// takeUpWaiting deals with what the user did while nothing drove the run: their
// changes to its branch, and amendments that came too late for its last driver.
func (r *Runner) takeUpWaiting(ctx context.Context) error {
	for {
		edited, err := r.branchEdited(ctx)
		if err != nil || !edited && !(interlude{r}).Due() {
			return err
		}
		if err := r.abandon(ctx); err != nil {
			return err
		}
		c, err := interlude{r}.Take(ctx)
		if err != nil {
			return err
		}
		if err := r.recordAside(ctx, c); err != nil {
			return err
		}
	}
}

func (r *Runner) branchEdited(ctx context.Context) (bool, error) {
	branch, err := r.Site.Repo.ReadBranch(ctx, r.Run.Branch(), r.Machine.Head)
	return branch.Standing == git.Edited || branch.Standing == git.Diverged, err
}

// abandon gives up what a dead hone left under way. A keep among that is completed, so the branch follows.
func (r *Runner) abandon(ctx context.Context) error {
	if len(r.Engine.Unfinished()) == 0 {
		return nil
	}
	if err := r.Engine.Record(run.Control{Kind: run.Abandon, Aside: true}); err != nil {
		return err
	}
	return r.placeBranch(ctx)
}

func (r *Runner) recordAside(ctx context.Context, c run.Control) error {
	c.Aside = true
	if err := r.Engine.Record(c); err != nil {
		return err
	}
	r.changed()
	return interlude{r}.Taken(ctx, c)
}

// placeBranch brings the branch to the run's tip, unless the user has it in hand.
func (r *Runner) placeBranch(ctx context.Context) error {
	repo, branch, head := r.Site.Repo, r.Run.Branch(), r.Machine.Head
	if !r.Machine.Rewritten() {
		_, err := repo.MoveBranch(ctx, branch, head)
		return err
	}
	if there, err := repo.ReplaceBranch(ctx, branch, head); err != nil || !there {
		return err
	}
	return repo.AcceptBranch(ctx, branch, head)
}

func controlOf(a *loop.Amendment, message string) (run.Control, error) {
	encoded, err := json.Marshal(a)
	return run.Control{Kind: run.Amend, Amendment: encoded, Message: message}, err
}

// examine returns the amendment that a request comes to, with all its measuring done. It is never nil.
func (r *Runner) examine(ctx context.Context, request amend.Request) (*loop.Amendment, error) {
	d, err := DraftAmendment(ctx, r.Site, r.Run, r.Machine, request)
	if err != nil {
		return &loop.Amendment{}, err
	}
	a := &d.Amendment
	// The start is among the tip's ancestors.
	if err := pin(ctx, r.Site, r.Run, loop.TipOf(a.Contract.Start, a.Chain)); err != nil {
		return a, err
	}
	r.Worker.Use(a.Contract)
	defer r.Worker.Use(r.Machine.Contract)
	return a, r.Machine.Examine(a, examiner{r, ctx})
}

// examiner measures for one amendment.
type examiner struct {
	*Runner
	ctx context.Context
}

func (e examiner) Note(line string) { e.Watcher.Note(line) }

func (e examiner) Do(next *loop.Machine, a loop.Action) (loop.Outcome, error) {
	o, err := e.Worker.Do(e.ctx, benchOrder(next, a))
	return o, cmp.Or(e.ctx.Err(), err) // being cut off can look like a command's failure
}

func (e examiner) Reapply(commit, onto sha.Commit) (sha.Commit, error) {
	r, err := e.Site.Repo.Reapply(e.ctx, commit, onto)
	return r.Commit, err
}
