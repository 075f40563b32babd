package drive

import (
	"cmp"
	"context"
	"errors"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	"github.com/hone/hone/internal/run"
)

// interlude takes up the amendments that wait for a run, between its iterations.
type interlude struct{ *Runner }

func (i interlude) Defers(a loop.Action) bool { return i.Machine.Begins(a) }

// Due passes over a request that a crash kept from being removed after it was journalled.
func (i interlude) Due() bool {
	for _, name := range i.Run.Queued() {
		if !i.Machine.Received(name) {
			return true
		}
		_ = i.Run.Unqueue(name) // Received keeps it from counting twice
	}
	return false
}

// Take answers the oldest request. One that cannot be met is journalled as refused, and the run goes on.
func (i interlude) Take(ctx context.Context) (run.Control, error) {
	queued := i.Run.Queued()
	edited, err := i.branchEdited(ctx)
	var a *loop.Amendment
	switch {
	case err != nil:
		return run.Control{}, err
	case edited: // these changes come first and alone, so that they are on record before a request rewrites them
		a, err = i.examine(ctx, amend.Request{})
	case len(queued) > 0:
		a, err = i.examineQueued(ctx, queued[0])
	default:
		err = errors.New("the amendment was withdrawn")
	}

	switch {
	case err == nil && edited:
		return controlOf(a, "")
	case ctx.Err() != nil || len(queued) == 0:
		return run.Control{}, cmp.Or(ctx.Err(), err)
	case err != nil:
		a = &loop.Amendment{Refused: i.Site.Masker.Mask(err.Error()), Actions: a.Actions}
	}
	return controlOf(a, queued[0])
}

func (i interlude) Taken(ctx context.Context, c run.Control) error {
	if c.Message != "" {
		_ = i.Run.Unqueue(c.Message) // Received keeps it from counting twice
	}
	if refused := i.Machine.Refused(); refused != "" {
		i.Watcher.Warn(refused)
	} else if c.Message != "" {
		i.Watcher.Note("The run has been amended.")
	}
	i.Worker.Use(i.Machine.Contract)
	var unread error
	i.context, unread = readContext(i.Site, i.Machine.Contract.Context)
	i.syncFiles()
	return errors.Join(unread, i.placeBranch(ctx))
}

func (r *Runner) examineQueued(ctx context.Context, name string) (*loop.Amendment, error) {
	encoded, unread := r.Run.ReadQueued(name)
	approval, err := r.Site.Trust().Load(r.Run.Dir)
	if err := cmp.Or(unread, err); err != nil {
		return &loop.Amendment{}, err
	}
	request, err := amend.Decode(encoded, approval.Grants)
	if err != nil {
		return &loop.Amendment{}, err
	}
	return r.examine(ctx, request)
}
