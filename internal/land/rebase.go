package land

import (
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// rebase makes the changes again on the target, less those that it has already.
func (l *Landing) rebase(ctx context.Context, changes []change) (series, error) {
	s := series{onto: l.target.commit}
	for len(changes) > 0 {
		n, r, err := l.reapply(ctx, changes, s.tip())
		if err != nil {
			return s, err
		}
		c, taken := join(changes[:n]...), changes[:n]
		changes = changes[n:]
		if r.Empty {
			for _, landed := range taken {
				l.notef("%s has %s already.", l.target.name, landed)
			}
			continue
		}
		c.from, c.to = s.tip(), r.Commit
		s.changes = append(s.changes, c)
	}
	return s, nil
}

// reapply carries over the first change. If that conflicts, it tries it together
// with the changes that follow, which may have been landed before. Keeps may also
// undo the clash.
func (l *Landing) reapply(ctx context.Context, changes []change, onto sha.Commit) (taken int, _ git.Reapplied, _ error) {
	first := changes[0]
	if first.from == onto {
		return 1, git.Reapplied{Commit: first.to}, nil
	}
	var conflicts []string
	for i, c := range changes {
		r, err := l.repo.ReapplyRange(ctx, first.from, c.to, onto)
		if err != nil || len(r.Conflicts) == 0 && (i == 0 || len(first.keeps) > 0 || r.Empty) {
			return i + 1, r, err
		}
		if i == 0 {
			conflicts = r.Conflicts
		}
	}
	return 0, git.Reapplied{}, fail(run.Conflict, fmt.Sprintf("%s conflicts with %s in %s", first, l.target, text.List(conflicts)), l.hint,
		fmt.Sprintf("Land it where the run began with `--onto %.12s` and rebase that branch by hand, or start a new run from %s.", l.summary.Start, l.target.name))
}

// join makes one change of several. It is named after the last that an agent
// made, since a tuner only adjusts that one's numbers.
func join(changes ...change) change {
	joined := changes[0]
	for _, c := range changes[1:] {
		if c.author != "" {
			joined.body = text.Paragraphs(joined.body, wrap(fmt.Sprintf("Includes %s, by %s.", c, c.author)))
		} else if !c.tuned() || joined.tuned() {
			joined.subject = c.subject
		}
		joined.to, joined.keeps = c.to, slices.Concat(joined.keeps, c.keeps)
	}
	slices.SortFunc(joined.keeps, func(a, b run.Row) int { return a.Iteration - b.Iteration })
	return joined
}

func (c change) tuned() bool {
	return len(c.keeps) > 0 && !slices.ContainsFunc(c.keeps, func(row run.Row) bool { return !row.Tuned })
}
