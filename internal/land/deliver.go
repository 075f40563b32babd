package land

import (
	"context"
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
	_ = l.named.NoteLanding(l.summary.Head, r.Commit) // only the views read it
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
