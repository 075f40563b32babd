package worker

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// reapply moves one attempt onto the newest incumbent.
func (w *Worker) reapply(ctx context.Context, a loop.Action) (loop.Outcome, error) {
	r, err := w.site.Repo.Reapply(ctx, a.Commit, a.Base)
	switch {
	case err != nil:
		return loop.Outcome{}, err
	case len(r.Conflicts) > 0:
		detail := fmt.Sprintf("it won, but conflicts in %s with a change that was kept meanwhile", r.Conflicts[0])
		return loop.Outcome{Fault: &run.Fault{Reason: run.Conflict, Detail: detail}}, nil
	case r.Empty:
		return loop.Outcome{Fault: &run.Fault{Reason: run.Duplicate, Detail: "the same change was kept meanwhile"}}, nil
	}
	return loop.Outcome{Proposal: &loop.Proposal{Commit: r.Commit, Tree: r.Tree}}, w.site.Repo.Pin(ctx, w.run.Refs()+a.ID, r.Commit)
}

// graft makes an attempt of a change that no agent has just made. It goes through
// a workspace, so that it meets the very checks that an agent's does.
func (w *Worker) graft(ctx context.Context, o Order) (loop.Outcome, error) {
	a, change := o.Action, o.Action.Changes[0]
	if change.Parent != a.Base {
		r, err := w.site.Repo.ReapplyRange(ctx, change.Parent, change.Commit, a.Base)
		switch {
		case err != nil:
			return loop.Outcome{}, err
		case r.Empty:
			return loop.Outcome{Fault: &run.Fault{Reason: run.Duplicate, Detail: "the branch has this change already"}}, nil
		case r.Commit != "":
			change.Commit = r.Commit
		case !a.Whole:
			return loop.Outcome{Fault: &run.Fault{Reason: run.Conflict, Detail: "it conflicts with the branch in " + text.Few(r.Conflicts)}}, nil
		}
	}
	a.Commit = change.Commit
	tree, err := w.prepare(ctx, a)
	if err != nil {
		return loop.Outcome{}, err
	}
	proposal, fault, err := w.snapshot(ctx, tree, a, o.Hypothesis)
	return loop.Outcome{Proposal: proposal, Fault: fault}, err
}

// link is a change that has been made again on another commit.
type link struct {
	original loop.Change
	git.Reapplied
}

// combine makes a chain of commits on the tip, one for each change that fits.
func (w *Worker) combine(ctx context.Context, a loop.Action) (loop.Outcome, error) {
	if len(a.Changes) == 1 && a.Changes[0].Parent == a.Base {
		return loop.Outcome{Links: a.Changes}, nil
	}
	// The changes come best first, so of two that conflict the better one gets in.
	links, leftOut, err := w.chain(ctx, a.Base, a.Changes)
	if err != nil || len(links) == 0 {
		return loop.Outcome{LeftOut: leftOut}, err
	}
	links, err = w.inOrder(ctx, a.Base, links)
	if err != nil {
		return loop.Outcome{}, err
	}

	outcome, parent := loop.Outcome{LeftOut: leftOut}, a.Base
	for _, l := range links {
		commit, err := w.site.Repo.Commit(ctx, l.Tree, parent, strings.TrimRight(l.Message, "\n")+"\n"+groupTrailer(links))
		if err != nil {
			return loop.Outcome{}, err
		}
		outcome.Links = append(outcome.Links, loop.Change{Iteration: l.original.Iteration, Commit: commit, Parent: parent})
		parent = commit
	}
	return outcome, w.site.Repo.Pin(ctx, w.run.Refs()+a.ID, parent)
}

func (w *Worker) chain(ctx context.Context, tip sha.Commit, changes []loop.Change) (links []link, leftOut []loop.LeftOut, err error) {
	for _, change := range changes {
		r, err := w.site.Repo.Reapply(ctx, change.Commit, tip)
		if err != nil {
			return nil, nil, err
		}
		if r.Commit == "" {
			leftOut = append(leftOut, loop.LeftOut{Iteration: change.Iteration, Empty: r.Empty, Alone: len(links) == 0})
			continue
		}
		links, tip = append(links, link{change, r}), r.Commit
	}
	return links, leftOut, nil
}

// inOrder returns the chain in the order of its iterations, which is how a
// reviewer expects to read it, unless the changes do not fit in that order.
func (w *Worker) inOrder(ctx context.Context, tip sha.Commit, links []link) ([]link, error) {
	var changes []loop.Change
	for _, l := range links {
		changes = append(changes, l.original)
	}
	byIteration := func(a, b loop.Change) int { return a.Iteration - b.Iteration }
	if slices.IsSortedFunc(changes, byIteration) {
		return links, nil
	}
	slices.SortFunc(changes, byIteration)
	ordered, leftOut, err := w.chain(ctx, tip, changes)
	if len(leftOut) > 0 {
		return links, nil
	}
	return ordered, err
}

// groupTrailer marks a commit that is proven only together with others.
func groupTrailer(links []link) string {
	if len(links) == 1 {
		return ""
	}
	var members []string
	for _, l := range links {
		members = append(members, strconv.Itoa(l.original.Iteration))
	}
	return "Hone-Group: " + strings.Join(members, ", ") + "\n"
}
