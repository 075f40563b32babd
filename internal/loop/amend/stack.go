package amend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Stack is a run's branch while it is being rewritten.
type Stack struct {
	Start sha.Commit
	Links []loop.Link
	// Dropped are the keeps that it has lost so far.
	Dropped []loop.Dropped

	repo *git.Repo
	m    *loop.Machine
}

// StackOf returns the branch as the journal has it.
func StackOf(repo *git.Repo, m *loop.Machine) (*Stack, error) {
	s := &Stack{Start: m.Contract.Start, Links: m.Chain(), repo: repo, m: m}
	// These reach git as arguments, and a journal may have come with the repository.
	if !s.Start.Valid() || slices.ContainsFunc(s.Links, func(l loop.Link) bool { return !l.Commit.Valid() || !l.Parent.Valid() }) {
		return nil, errors.New("the run's journal names something that is not a commit")
	}
	return s, nil
}

// Tip returns the last commit.
func (s *Stack) Tip() sha.Commit { return loop.TipOf(s.Start, s.Links) }

func (s *Stack) lose(link loop.Link, why string) {
	if !link.ByHand() {
		s.Dropped = append(s.Dropped, loop.Dropped{Iteration: link.Iteration, Why: why})
	}
}

func (s *Stack) absorb(link loop.Link, into string) {
	if !link.ByHand() {
		s.Dropped = append(s.Dropped, loop.Dropped{Iteration: link.Iteration, Why: into + " has it already", Absorbed: true})
	}
}

// Drop takes keeps off, and with them the later ones that cannot stand without them.
func (s *Stack) Drop(ctx context.Context, iterations []int) error {
	for _, n := range iterations {
		at := slices.IndexFunc(s.Links, func(l loop.Link) bool { return !l.ByHand() && l.Iteration == n })
		row, ended := s.m.Row(n)
		switch {
		case at >= 0:
			s.lose(s.Links[at], "dropped by the user")
			s.Links = slices.Delete(s.Links, at, at+1)
		case ended && row.Status == run.Keep && !slices.ContainsFunc(s.Dropped, func(d loop.Dropped) bool { return d.Iteration == n }):
			return fmt.Errorf("keep %d is now part of a commit of yours; take it out of the run's branch with git", n)
		case !ended || row.Status != run.Keep && row.Reason != run.Dropped:
			return fmt.Errorf("iteration %d is not a keep; `hone log` shows which are", n)
		default:
			if err := s.refuseReworked(ctx, row); err != nil {
				return err
			}
		}
	}
	carried, misfits, err := s.carry(ctx, s.Links, s.Start)
	for _, misfit := range misfits {
		switch {
		case len(misfit.conflicts) == 0:
			s.lose(misfit.Link, "it changes nothing without what the user dropped")
		case misfit.ByHand():
			return fmt.Errorf("%s cannot stand without what would be dropped: it conflicts in %s; revert the keep on the run's branch with git instead", misfit.Link, text.Few(misfit.conflicts))
		default:
			s.lose(misfit.Link, "it builds on what the user dropped, and conflicts in "+text.Few(misfit.conflicts)+" without it")
		}
	}
	s.Links = carried
	return err
}

// refuseReworked is for a keep that is off the branch already. If that is because a
// person has edited its commit, then saying so would leave their version to be landed.
func (s *Stack) refuseReworked(ctx context.Context, keep run.Row) error {
	at := slices.IndexFunc(s.Links, func(l loop.Link) bool { return l.ByHand() && marked(l.Message, keep.Iteration) })
	if at < 0 {
		return nil
	}
	link := s.Links[at]
	again, err := s.repo.ReapplyRange(ctx, link.Parent, link.Commit, s.Tip())
	if err != nil || again.Commit != "" { // it has been reverted
		return err
	}
	return fmt.Errorf("keep %d is now %s; %s", keep.Iteration, link, link.Remedy())
}

// marked reports whether a commit's message names it as that iteration's.
func marked(message string, iteration int) bool {
	return strings.Contains(message+"\n", fmt.Sprintf("\nHone-Iteration: %d\n", iteration))
}

// Onto moves the whole branch to another commit, which the user knows by name.
func (s *Stack) Onto(ctx context.Context, commit sha.Commit, name string) error {
	start, err := s.carryGroundwork(ctx, commit, name)
	if err != nil {
		return err
	}
	// A landing may have folded several keeps into one, so that none of them alone is found there.
	for end := len(s.Links); end > 0; end-- {
		r, err := s.repo.ReapplyRange(ctx, s.Links[0].Parent, s.Links[end-1].Commit, start)
		if err != nil {
			return err
		}
		if r.Empty {
			for _, link := range s.Links[:end] {
				s.absorb(link, name)
			}
			s.Links = s.Links[end:]
			break
		}
	}
	carried, misfits, err := s.carry(ctx, s.Links, start)
	if err != nil {
		return err
	}
	for _, misfit := range misfits {
		if len(misfit.conflicts) > 0 {
			return fmt.Errorf("%s conflicts with %s in %s; %s, then follow %[2]s again", misfit.Link, name, text.Few(misfit.conflicts), misfit.Remedy())
		}
		s.absorb(misfit.Link, name)
	}
	s.Start, s.Links = start, carried
	return nil
}

// carryGroundwork puts on commit what hone had made for the run to start from: a
// plan's benchmark, an earlier run's keeps, or a snapshot of uncommitted work.
func (s *Stack) carryGroundwork(ctx context.Context, commit sha.Commit, name string) (sha.Commit, error) {
	lacking, err := s.repo.Lacking(ctx, s.Start, string(commit))
	first := slices.IndexFunc(lacking, func(c git.Logged) bool { return c.Parent != "" && (c.Maker() != "" || c.Uncommitted()) })
	if err != nil || first < 0 {
		return commit, err
	}
	var groundwork []loop.Link
	for _, c := range lacking[first:] {
		groundwork = append(groundwork, byHand(c))
	}
	if whole, err := s.repo.ReapplyRange(ctx, groundwork[0].Parent, s.Start, commit); err != nil || whole.Empty {
		return commit, err
	}
	carried, misfits, err := s.carry(ctx, groundwork, commit)
	for _, misfit := range misfits {
		if len(misfit.conflicts) > 0 {
			return "", fmt.Errorf("the run began on commit %.10s, which conflicts with %s in %s; land the run, or start a new one from %[2]s", misfit.Commit, name, text.Few(misfit.conflicts))
		}
	}
	return loop.TipOf(commit, carried), err
}

// misfit is a link that could not be carried. Without conflicts, it would change nothing.
type misfit struct {
	loop.Link
	conflicts []string
}

// carry makes each link again on the one before it, starting on onto. One that
// stands there already stays the same commit.
func (s *Stack) carry(ctx context.Context, links []loop.Link, onto sha.Commit) (carried []loop.Link, misfits []misfit, err error) {
	for _, link := range links {
		if link.Parent != onto {
			r, err := s.repo.Reapply(ctx, link.Commit, onto)
			if err != nil {
				return nil, nil, err
			}
			if r.Commit == "" {
				misfits = append(misfits, misfit{link, r.Conflicts})
				continue
			}
			link.Commit, link.Parent = r.Commit, onto
		}
		carried, onto = append(carried, link), link.Commit
	}
	return carried, misfits, nil
}

func byHand(c git.Logged) loop.Link {
	return loop.Link{Change: loop.Change{Commit: c.ID, Parent: c.Parent}, Author: c.Author, Message: c.Message, Merge: c.Merged != ""}
}
