package land

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/text"
)

// deliver makes the branch, and then merges or proposes it.
func (l *Landing) deliver(ctx context.Context) error {
	r := &l.result
	approved := l.Merge != nil && l.Merge(ctx, *r)
	if err := ctx.Err(); err != nil {
		return err
	}
	// A checkout that is half updated would be worse than a late stop.
	settled := context.WithoutCancel(ctx)
	if err := l.repo.CreateBranch(settled, l.Branch, r.Commit); err != nil {
		return err
	}
	r.Branch = l.Branch
	if approved {
		return l.merge(settled)
	}
	if l.Merge != nil {
		r.Reason = NotApproved
	}
	if l.target.ref != "" {
		if now, _ := l.repo.Resolve(settled, l.target.ref); now != l.target.commit {
			l.warnf("%s has moved since the gate began. Land again to test its new head.", l.target.name)
		}
	}
	if l.PR {
		return l.propose(ctx)
	}
	return nil
}

func (l *Landing) merge(ctx context.Context) error {
	name := l.target.name
	err := l.user.FastForward(ctx, name, l.target.commit, l.result.Commit)
	if refusal, refused := errors.AsType[*git.Refusal](err); refused {
		return fail(MergeFailed, fmt.Sprintf("git would not fast-forward %s, and left it and your files as they were", name), l.trees.Excerpt(refusal.Output),
			fmt.Sprintf("Once that is out of the way, run this on %s: git merge --ff-only %s", name, text.ShellQuote(l.Branch)))
	}
	if errors.Is(err, git.ErrMoved) {
		return fail(MergeFailed, fmt.Sprintf("%s moved while the gate ran, so it was left alone", name), "Land again to test against its new head.")
	}
	if err == nil {
		l.result.Status = Merged
	}
	return err
}
