package amend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// Follow makes the stack what a person has made of the run's branch, by commits,
// reverts, resets or a rebase.
func (s *Stack) Follow(ctx context.Context, tip sha.Commit) error {
	start, err := s.repo.MergeBase(ctx, s.Start, tip)
	if err != nil {
		return err
	}
	standing, err := s.repo.Lacking(ctx, tip, string(start))
	if err != nil {
		return err
	}
	var links []loop.Link
	for _, c := range standing {
		link, err := s.recognise(ctx, c)
		if err != nil {
			return err
		}
		links = append(links, link)
	}
	if len(links) > 0 {
		start = links[0].Parent // which a merge may have put further back
	}
	if !start.Valid() {
		return fmt.Errorf("it begins with a commit of another history, %.10s; rebase it onto the run's start", links[0].Commit)
	}
	// A branch that was rebased begins with another branch's commits. They are its new start, and no gain of the run's.
	own, err := s.repo.Lacking(ctx, tip, "--exclude=hone/*", "--branches", "--exclude=*/hone/*", "--remotes")
	if err != nil {
		return err
	}
	for len(links) > 0 && links[0].ByHand() && !slices.ContainsFunc(own, func(c git.Logged) bool { return c.ID == links[0].Commit }) {
		start, links = links[0].Commit, links[1:]
	}

	for _, keep := range run.Keeps(s.m.Rows()) {
		at := slices.IndexFunc(links, func(l loop.Link) bool { return l.Iteration == keep.Iteration })
		gone, err := s.isGone(ctx, keep, tip, standing, at >= 0)
		if err != nil {
			return err
		}
		if !gone {
			continue
		}
		s.Dropped = append(s.Dropped, loop.Dropped{Iteration: keep.Iteration, Why: "the user took it off the branch"})
		if at >= 0 { // it stays in the history beside its revert
			links[at] = byHand(standing[slices.IndexFunc(standing, func(c git.Logged) bool { return c.ID == links[at].Commit })])
		}
	}
	s.Start, s.Links = start, links
	return nil
}

// recognise returns the link that a commit is, or is a faithful copy of. Anything else is a person's.
func (s *Stack) recognise(ctx context.Context, c git.Logged) (loop.Link, error) {
	for _, link := range s.Links {
		if link.Commit == c.ID {
			return link, nil
		}
		if link.ByHand() || c.Parent == "" || c.Maker() == "" || !marked(c.Message, link.Iteration) {
			continue
		}
		again, err := s.repo.Reapply(ctx, link.Commit, c.Parent)
		if err != nil || again.Commit == "" {
			return byHand(c), err
		}
		if differing, err := s.repo.FileChanges(ctx, again.Commit, c.ID); err != nil || len(differing) == 0 {
			link.Commit, link.Parent = c.ID, c.Parent
			return link, err
		}
	}
	return byHand(c), nil
}

// isGone goes by the files, because a keep can be undone in many ways. Only where
// later edits of the same lines leave that open does it go by the history.
func (s *Stack) isGone(ctx context.Context, keep run.Row, tip sha.Commit, standing []git.Logged, linked bool) (bool, error) {
	now, err := s.repo.ReapplyRange(ctx, keep.Base, keep.Commit, tip)
	if err != nil || now.Empty {
		return false, err
	}
	if now.Commit != "" {
		// It may have been a later keep that undid it.
		before, err := s.repo.ReapplyRange(ctx, keep.Base, keep.Commit, s.Tip())
		if err != nil || before.Commit == "" {
			return true, err
		}
	}
	if slices.ContainsFunc(standing, func(c git.Logged) bool {
		return strings.Contains(c.Message, "This reverts commit "+string(keep.Commit))
	}) {
		return true, nil
	}
	reached, err := s.repo.Reaches(ctx, tip, keep.Commit)
	return !linked && !reached, err
}
