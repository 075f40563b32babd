package amend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	maxPatch = 16 << 20
	// longestIteration tells an attempt's number from a short commit id that has no letter.
	longestIteration = 6
)

// Offer returns the change that the user has named: an attempt, a patch file or a ref, in that order.
func (s *Stack) Offer(ctx context.Context, name string) (*loop.Offer, error) {
	if n, err := strconv.Atoi(name); err == nil && len(name) <= longestIteration {
		return s.retry(n)
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return s.patch(ctx, name)
	}
	commit, err := s.repo.Resolve(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s is no attempt's number, no file and no commit; name a patch file, a branch, or an iteration of `hone log`", name)
	}
	return s.commits(ctx, commit, name)
}

func (s *Stack) retry(n int) (*loop.Offer, error) {
	row, ended := s.m.Row(n)
	switch {
	case !ended || n == 0:
		return nil, fmt.Errorf("the run has no finished attempt %d; `hone log` lists them", n)
	case row.Status == run.Keep:
		return nil, fmt.Errorf("attempt %d is on the branch already", n)
	case !row.Commit.Valid() || !row.Base.Valid():
		return nil, fmt.Errorf("attempt %d left no commit to try again (%s)", n, row.Reason)
	}
	ruled := row.Reason == run.Vetoed || row.Reason == run.Dropped || row.Offered && row.RetryOf == 0
	return &loop.Offer{Change: loop.Change{Iteration: n, Commit: row.Commit, Parent: row.Base}, Hypothesis: row.Description, Review: !ruled}, nil
}

// commits offers all that a ref has beyond the run's own commits and the user's main line, as one change.
func (s *Stack) commits(ctx context.Context, commit sha.Commit, name string) (*loop.Offer, error) {
	forks := s.forks(ctx, commit)
	own, err := s.repo.Lacking(ctx, commit, append(text.Strings(forks), string(s.Tip()))...)
	if err != nil {
		return nil, err
	}
	// It may have been branched from keeps that have since been rewritten or dropped.
	for len(own) > 1 && own[0].Maker() != "" {
		own = own[1:]
	}
	if len(own) == 0 || own[0].Parent == "" {
		return nil, fmt.Errorf("%s has no commit of its own on the run's history; commit your change, or give it as a patch", name)
	}
	var subjects []string
	for _, c := range own {
		subject, _, _ := strings.Cut(c.Message, "\n")
		subjects = append(subjects, subject)
	}
	parent := own[0].Parent
	for _, fork := range forks { // it may have merged the main line since it left it
		if later, err := s.repo.Reaches(ctx, fork, parent); err != nil {
			return nil, err
		} else if later {
			parent = fork
		}
	}
	return &loop.Offer{Change: loop.Change{Commit: commit, Parent: parent}, Hypothesis: loop.HypothesisIn(strings.Join(subjects, "; "))}, nil
}

// forks returns where a commit parts from the user's main line, which may have
// moved since the run began. That is the checkout, unless they are on the commit's own branch.
func (s *Stack) forks(ctx context.Context, commit sha.Commit) (forks []sha.Commit) {
	for _, name := range []string{"HEAD", "refs/heads/main", "refs/heads/master"} {
		tip, err := s.repo.Resolve(ctx, name)
		if err != nil {
			continue // no repository has them all
		}
		if fork, err := s.repo.MergeBase(ctx, commit, tip); err == nil && fork != commit {
			forks = append(forks, fork)
		}
	}
	return forks
}

var mailSubject = text.LazyRegexp(`(?m)^Subject: (.*(?:\n[ \t].*)*)`)

// subjectOf returns the subject of a patch from `git format-patch`, or "". As a mail's, it may be folded and encoded.
func subjectOf(patch string) string {
	header := mailSubject().FindStringSubmatch(patch)
	if header == nil {
		return ""
	}
	subject := strings.Join(strings.Fields(header[1]), " ")
	if decoded, err := new(mime.WordDecoder).DecodeHeader(subject); err == nil {
		subject = decoded
	}
	if _, untagged, closed := strings.Cut(subject, "]"); closed && subject[0] == '[' {
		subject = untagged
	}
	return loop.HypothesisIn(subject)
}

// patch offers a patch, which may have been made on the branch, on its start or on the user's checkout.
func (s *Stack) patch(ctx context.Context, path string) (*loop.Offer, error) {
	raw, err := textfile.ReadBytes(path, maxPatch)
	if err != nil {
		return nil, err
	}
	// Its line endings may be the files' own, or an editor's.
	decoded, err := text.Decode(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	hypothesis := cmp.Or(subjectOf(decoded), "the patch "+filepath.Base(path))
	checkout, _ := s.repo.Resolve(ctx, "HEAD") // an unborn branch is one base less
	var first error
	for _, base := range slices.Compact([]sha.Commit{s.Tip(), s.Start, cmp.Or(checkout, s.Start)}) {
		for _, patch := range slices.Compact([]string{string(raw), strings.TrimSuffix(decoded, "\n") + "\n"}) {
			commit, err := s.repo.Apply(ctx, patch, base, hypothesis)
			if !errors.Is(err, git.ErrNotApplied) {
				return &loop.Offer{Change: loop.Change{Commit: commit, Parent: base}, Hypothesis: hypothesis}, err
			}
			first = cmp.Or(first, err)
		}
	}
	return nil, fmt.Errorf("%s: %w\nMake it with `git diff` at the repository's root, against the run's branch", path, first)
}
