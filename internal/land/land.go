// Package land turns a run into a branch that a reviewer can merge. It rebases
// the run's changes onto a target, tidies and optionally prunes them, puts the
// result through a gate, and commits it as the user would.
//
// Invariants: the files at the tip of the branch are exactly those that passed
// the gate; no branch is made or moved before then; a change is dropped only on
// fresh evidence; what a person did on the run's branch is landed or refused, never
// ignored; and the run's own record and branch are never altered.
//
// All measuring is journalled, and every step between two trials follows from the
// run, the target and the options. So a landing resumes by starting over: it builds
// the same commits, asks for the same trials, and finds the finished ones answered.
package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/view"
)

// DefaultPruneBudget is how long pruning may measure unless told otherwise.
const DefaultPruneBudget = 30 * time.Minute

// Options say how to land a run.
type Options struct {
	// Onto names the target, and defaults to HEAD. Branch names the result.
	Onto, Branch string
	Squash       bool
	// Pairs is the number in each comparison, or 0 to go by the run's noise.
	Pairs int

	Prune       bool
	PruneBudget time.Duration
	// Margin is the share of the metric that pruning may cost in all, or 0 to go
	// by the run's noise.
	Margin float64

	// Merge, if set, is asked whether to fast-forward the target to a result.
	Merge func(context.Context, Result) bool
	PR    bool
	// Note narrates. It is required.
	Note func(string)
}

// Landing is a run that this process has locked, and a target for it.
type Landing struct {
	Options
	site    *host.Site
	repo    *git.Repo
	user    git.User
	release func()
	// named is the run that the user asked for, and run the one whose commits
	// are landed. They differ for a refinement: see Subject.
	named, run *store.Run
	view       *view.View
	// summary is that of named.
	summary run.Summary

	work   work
	target target
	hooks  git.Hooks
	trees  host.Trees
	// trials holds the journals of this landing.
	trials store.Store
	// gathered is what is to be landed, as it was before the rebase.
	gathered []change
	// held are the commits that are pinned.
	held []sha.Commit
	// hint is what to add to a failure, when what is landed is not what the run measured.
	hint   string
	result Result
}

// Open locks a run and checks, before anything is measured, that it could be
// delivered as asked. The caller must have checked that the run is approved.
func Open(ctx context.Context, s *host.Site, named, stored *store.Run, o Options) (*Landing, error) {
	release, err := stored.Lock()
	if err != nil {
		return nil, err
	}
	release = stored.MarkIdle(release)
	l := &Landing{
		Options: o, site: s, repo: s.Repo, named: named, run: stored, release: release,
		user:  git.User{Repo: s.Repo, Environ: s.Environ},
		trees: s.Trees(stored, run.Workspace{}, false, nil),
	}
	for _, step := range []func(context.Context) error{l.readRun, l.checkLastMerge, l.findTarget, l.nameBranch, l.findTrials, l.readWork, l.user.CheckIdentity, l.findHooks, l.findRemote} {
		if err := step(ctx); err != nil {
			release()
			return nil, err
		}
	}
	return l, nil
}

func (l *Landing) readRun(context.Context) (err error) {
	l.view, err = view.Open(l.run)
	if err == nil {
		l.summary, err = view.Summary(l.named)
	}
	return err
}

// Close unlocks the run.
func (l *Landing) Close() { l.release() }

// Land does the work. The result always says how it went; an error is hone's own.
func (l *Landing) Land(ctx context.Context) (Result, error) {
	r := &l.result
	r.RunID, r.Onto, r.OntoCommit, r.Commits = l.named.ID, l.target.name, l.target.commit, []Commit{}
	defer l.letGo(ctx)
	err := l.buildInWorkspaces(ctx)
	if err == nil && r.Status == Ready {
		err = l.deliver(ctx)
	}
	if r.Branch == "" {
		r.Commit, r.Commits = "", []Commit{}
	}
	switch f, refused := asFailure(err); {
	case err != nil && ctx.Err() != nil:
		r.Status, r.Reason = Interrupted, ""
		return *r, nil
	case refused:
		r.Status, r.Reason, r.Detail = Failed, f.reason, err.Error()
	case err != nil:
		err = fmt.Errorf("%w\nOnce that is mended, give the same command again: the landing goes on where it was", err)
		r.Status, r.Reason, r.Detail = Failed, Internal, err.Error()
		return *r, err
	}
	// The landing has its answer, and the next one must find its own.
	return *r, l.forgetTrials()
}

// buildInWorkspaces leaves the run's trees as it found them: there, or not.
func (l *Landing) buildInWorkspaces(ctx context.Context) error {
	t := l.trees
	// A landing that is killed leaves its trees, so the one that goes on is told whose they are.
	mark := filepath.Join(l.trials.Dir, "made-workspaces")
	if !exists(t.Dir) {
		_ = textfile.Write(mark, nil) // at worst they wait for `hone clean`
	}
	if _, err := proc.Reap(t.Ledger); err != nil {
		return err
	}
	l.user.Ledger = t.Ledger
	defer func() {
		l.user.Ledger = ""
		err := git.RemoveTree(filepath.Join(t.Dir, ownTree))
		if exists(mark) {
			err = host.RemoveWorkspaces(l.site, l.run)
		}
		if err != nil {
			l.warnf("A workspace could not be removed, so run `hone clean --run %s`: %v", l.run.ID, err)
		}
	}()
	return l.build(ctx)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// build makes the commits, and moves no ref.
func (l *Landing) build(ctx context.Context) error {
	changes, err := l.gather(ctx)
	if err != nil {
		return err
	}
	l.gathered = changes
	l.notef("Landing %s of run %s on %s.", text.Count(len(changes), "change"), l.named.ID, l.target)
	s, err := l.rebase(ctx, changes)
	if err != nil {
		return err
	}
	if err := l.hold(ctx, s.tip()); err != nil {
		return err
	}
	s, err = l.work.refine(ctx, s)
	if err != nil {
		return err
	}
	if err := l.hold(ctx, s.tip()); err != nil {
		return err
	}
	if same, err := l.sameFiles(ctx, s.onto, s.tip()); err != nil || same {
		l.result.Status = UpToDate
		return err
	}
	return l.gateAndCommit(ctx, s)
}

func (l *Landing) notef(format string, args ...any) { l.Note(fmt.Sprintf(format, args...)) }

func (l *Landing) warnf(format string, args ...any) {
	l.result.Warnings = append(l.result.Warnings, fmt.Sprintf(format, args...))
}
