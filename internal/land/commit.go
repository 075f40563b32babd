package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// ownTree is the workspace for commits and for a task's checks.
const ownTree = "land"

// gateAndCommit commits a series that passes the gate. If a hook rewrites it, as
// a formatter does, the rewritten files must pass the gate and then stay as they are.
func (l *Landing) gateAndCommit(ctx context.Context, s series) error {
	warnings := slices.Clip(l.result.Warnings)
	for again := false; ; again = true {
		l.result.Warnings = warnings
		if err := l.checkFilters(ctx, s); err != nil {
			return err
		}
		if err := l.work.gate(ctx, s); err != nil {
			if f, failed := asFailure(err); failed && again {
				f.line = "after your commit hooks rewrote files: " + f.line
			}
			return err
		}
		commits, err := l.commit(ctx, s)
		if err != nil {
			return err
		}
		tip := sha.Commit(commits[len(commits)-1].ID)
		if err := l.hold(ctx, tip); err != nil {
			return err
		}
		rewritten, err := l.repo.FileChanges(ctx, s.tip(), tip)
		if err != nil || len(rewritten) == 0 {
			l.result.Status, l.result.Commit, l.result.Commits = Ready, tip, commits
			return err
		}
		var paths []string
		for _, file := range rewritten {
			paths = append(paths, file.Path)
		}
		if again {
			return fail(CommitRefused, fmt.Sprintf("your commit hooks rewrite %s every time, so what they commit cannot be tested first", text.List(paths)),
				"Turn that hook off for this call, in the way that it provides.")
		}
		l.notef("Your commit hooks rewrote %s, so the gate runs again.", text.List(paths))
		// A squashed commit stands for the last change.
		for i, c := range commits {
			s.changes[len(s.changes)-len(commits)+i].to = sha.Commit(c.ID)
		}
	}
}

func (l *Landing) commit(ctx context.Context, s series) ([]Commit, error) {
	drafts, commits := l.drafts(s)
	tree, err := l.trees.Open(ctx, ownTree, false)
	if err != nil {
		return nil, err
	}
	// Only hooks need the project's dependencies.
	if len(l.hooks.Names) > 0 {
		l.notef("Committing, with your hooks: %s.", text.List(l.hooks.Names))
		if err := l.prepare(ctx, tree, s.tip()); err != nil {
			return nil, err
		}
	}
	if err := tree.Checkout(ctx, l.target.commit); err != nil {
		return nil, err
	}
	ids, err := l.user.CommitSeries(ctx, tree, l.Branch, l.hooks, drafts)
	if refusal, refused := errors.AsType[*git.Refusal](err); refused {
		return nil, fail(CommitRefused, fmt.Sprintf("git refused to commit %q", commits[len(ids)].Subject), l.trees.Excerpt(refusal.Output),
			"Your hooks and signing apply here, but have no terminal: a key must be unlocked in its agent.")
	}
	for i, id := range ids {
		commits[i].ID = id
	}
	return commits, err
}

// prepare checks a commit out, with the run's setup.
func (l *Landing) prepare(ctx context.Context, tree *git.Tree, commit sha.Commit) error {
	fault, err := l.trees.Prepare(ctx, tree, commit, ownTree, []string{"HONE_RUN_ID=" + l.run.ID})
	if err == nil && fault != nil {
		return l.explain(fail(fault.Reason, fault.Detail, fault.Output))
	}
	return err
}
