package land

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/text/sha"
)

// heldRefs is the prefix of the refs that keep a landing's commits from `git gc`
// until they have a branch.
func (l *Landing) heldRefs() string { return l.run.Refs() + "landing/" }

// hold pins commits, and so the series that lead to them, until the landing ends.
func (l *Landing) hold(ctx context.Context, commits ...sha.Commit) error {
	for _, commit := range commits {
		if commit == "" || slices.Contains(l.held, commit) {
			continue
		}
		if err := l.repo.Pin(ctx, l.heldRefs()+string(commit), commit); err != nil {
			return err
		}
		l.held = append(l.held, commit)
	}
	return nil
}

// letGo also removes the pins of a landing that was killed.
func (l *Landing) letGo(ctx context.Context) {
	_ = l.repo.DeleteRefs(context.WithoutCancel(ctx), l.heldRefs()) // at worst they go with the run's records
}
