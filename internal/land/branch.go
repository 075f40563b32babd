package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// editedBranch returns the run's branch if a person has changed it, and nil if
// the journal tells all. It fails where it cannot know what that person wants.
func (l *Landing) editedBranch(ctx context.Context) (*git.Branch, error) {
	head := l.view.Summary().Head
	branch, err := l.repo.ReadBranch(ctx, l.named.Branch(), head)
	if err != nil {
		return nil, err
	}
	if err := l.checkParts(ctx, branch); err != nil {
		return nil, err
	}
	switch branch.Standing {
	case git.Edited:
		return &branch, nil
	case git.Diverged:
		return nil, fail(BranchDiverged, fmt.Sprintf("%s was changed by hand, and lacks keeps that hone could not put there", branch.Name), branch.Reconcile(head))
	case git.Behind:
		l.warnf("%s is behind the run. All its keeps are landed, up to commit %.12s.", branch.Name, head)
	case git.Current, git.Deleted:
	}
	return nil, nil
}

// checkParts refuses changes on the branch of a refinement's task, which the
// refinement's own branch, the one that is landed, does not have.
func (l *Landing) checkParts(ctx context.Context, whole git.Branch) error {
	ids, err := l.site.Runs().Parts(l.named.ID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		part, s, err := summarise(l.site.Runs(), id)
		if err != nil {
			return err
		}
		branch, err := l.repo.ReadBranch(ctx, part.Branch(), s.Head)
		if err != nil {
			return err
		}
		if edited := branch.Standing == git.Edited || branch.Standing == git.Diverged; edited && branch.Tip != whole.Tip {
			return fail(BranchDiverged, fmt.Sprintf("%s was changed by hand, but the branch that is landed is %s", branch.Name, whole.Name),
				fmt.Sprintf("Make the change there and delete %s, or land that task with `hone land --run %s`.", branch.Name, id))
		}
	}
	return nil
}

// asItStands returns the changes on an edited branch, and the commit where it
// leaves the run's start or what led to that. own are the run's changes.
func (l *Landing) asItStands(ctx context.Context, tip, start sha.Commit, own []change) (base sha.Commit, _ []change, _ error) {
	base, err := l.repo.MergeBase(ctx, start, tip)
	if err != nil {
		return "", nil, err
	}
	standing, err := l.repo.Lacking(ctx, tip, string(base))
	if err != nil {
		return "", nil, err
	}
	var changes []change
	shared := base
	for len(own) > 0 && slices.ContainsFunc(standing, func(c git.Logged) bool { return c.ID == own[0].to }) {
		changes, shared, own = append(changes, own[0]), own[0].to, own[1:]
	}
	// A branch that was rebased begins with commits of the target's. After a keep
	// none is left out, since it may be the one that reverts that keep.
	bases := []string{string(shared)}
	if len(changes) == 0 {
		bases = append(bases, string(l.target.commit))
	}
	rest, err := l.repo.Lacking(ctx, tip, bases...)
	if err != nil {
		return "", nil, err
	}
	originals, err := l.repo.Lacking(ctx, l.view.Summary().Head, string(shared))
	if err != nil {
		return "", nil, err
	}
	for _, c := range rest {
		made, err := l.recognise(ctx, c, own, originals)
		if err != nil {
			return "", nil, err
		}
		changes = append(changes, made...)
	}
	return base, changes, nil
}

// recognise returns the run's own changes if a commit only carries them over, as
// a rebase or a merge does. Anything else is a person's, and gets none of the
// run's figures.
func (l *Landing) recognise(ctx context.Context, c git.Logged, own []change, originals []git.Logged) ([]change, error) {
	if c.Uncommitted() {
		l.warnf("Not included, though the run began on it: uncommitted work.")
		return nil, nil
	}
	if c.Parent == "" {
		return nil, fail(BranchDiverged, fmt.Sprintf("%s begins with a commit of another history, %.12s", l.named.Branch(), c.ID), "Rebase it onto "+l.target.name+".")
	}
	var carried []change
	for i, mine := range own {
		if string(mine.to) == c.Merged {
			carried = own[:i+1]
		} else if slices.ContainsFunc(originals, func(o git.Logged) bool { return o.ID == mine.to && o.Message == c.Message }) {
			carried = own[i : i+1]
		}
	}
	if len(carried) > 0 {
		again, err := l.repo.ReapplyRange(ctx, carried[0].from, carried[len(carried)-1].to, c.Parent)
		if err != nil {
			return nil, err
		}
		if again.Commit != "" {
			if same, err := l.sameFiles(ctx, again.Commit, c.ID); err != nil || same {
				return carried, err
			}
		}
	}
	if empty, err := l.sameFiles(ctx, c.Parent, c.ID); err != nil || empty {
		return nil, err
	}
	return []change{byHand(c)}, nil
}

func (l *Landing) sameFiles(ctx context.Context, a, b sha.Commit) (bool, error) {
	differing, err := l.repo.FileChanges(ctx, a, b)
	return len(differing) == 0, err
}

var anyTrailer = text.LazyRegexp(`(?m)^Hone-[A-Za-z-]+: .*\n?`)

// byHand is a person's commit. One that began as hone's loses the trailers, or a
// later landing would take it for a run's.
func byHand(c git.Logged) change {
	subject, body, _ := strings.Cut(anyTrailer().ReplaceAllString(c.Message, ""), "\n")
	return change{from: c.Parent, to: c.ID, subject: subject, body: body, author: c.Author}
}

// describeEdits tells the user, and the reader of a pull request, that the
// result is not simply the run's.
func (l *Landing) describeEdits(branch string, own, changes []change) {
	var edits []string
	for _, c := range changes {
		if c.author != "" {
			edits = append(edits, "has "+c.String())
		}
	}
	for _, mine := range own {
		if !slices.ContainsFunc(changes, func(c change) bool { return c.to == mine.to }) {
			edits = append(edits, fmt.Sprintf("lacks %s as the run made it", mine))
		}
	}
	if len(edits) > 0 {
		l.warnf("%s was changed by hand, and is landed as it stands. It %s.", branch, text.Line(text.List(edits), 400))
		l.hint = text.Paragraphs(l.hint, branch+" was changed by hand, and was tested as it stands.")
	}
}
