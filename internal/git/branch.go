package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// reflogMessage marks hone's own moves in a branch's reflog.
const reflogMessage = "hone"

// Standing is how a run's branch relates to the commit that the run kept last.
type Standing int

// The standings.
const (
	// Current means that the branch is where the run left it.
	Current Standing = iota
	// Deleted means that there is no such branch.
	Deleted
	// Behind means that hone could not move the branch, and nobody else has.
	Behind
	// Edited means that the branch held the commit, and a person has changed it since.
	Edited
	// Diverged means that a person has changed a branch that the commit never reached.
	Diverged
)

// Branch is a run's branch as it stands.
type Branch struct {
	Name     string
	Tip      sha.Commit
	Standing Standing
}

// Reconcile says what to type when a branch has Diverged from the commit that its run kept last.
func (b Branch) Reconcile(kept sha.Commit) string {
	return fmt.Sprintf("Switch to it and say which you want, then try again:\n  git merge %.12s           takes those keeps\n  git merge -s ours %.12[1]s   leaves them out", kept)
}

// ReadBranch compares a branch with the commit that its run kept last. A branch
// that was reset looks like one that is behind, so its reflog tells them apart.
func (r *Repo) ReadBranch(ctx context.Context, name string, kept sha.Commit) (Branch, error) {
	if !kept.Valid() {
		return Branch{}, fmt.Errorf("%.60q is not a commit", kept)
	}
	ref := "refs/heads/" + name
	if r.commonFile(ref) == string(kept)+"\n" { // the usual case needs no process
		return Branch{name, kept, Current}, nil
	}
	tip, err := r.lookUp(ctx, ref)
	switch {
	case err != nil || tip == kept:
		return Branch{name, tip, Current}, err
	case tip == "":
		return Branch{name, tip, Deleted}, nil
	}
	earlier, ours, err := r.reflog(ctx, ref, tip)
	if err != nil {
		return Branch{}, err
	}
	// Only where the branch is now counts if hone put it there: a keep that was cut
	// off may have moved it further than the journal knows.
	if ours {
		earlier = nil
	}
	missing, err := r.unreached(ctx, kept, append(earlier, string(tip)))
	switch arrived := len(missing) == 0; {
	case ours && arrived:
		return Branch{name, tip, Current}, err
	case ours:
		return Branch{name, tip, Behind}, err
	case arrived:
		return Branch{name, tip, Edited}, err
	}
	return Branch{name, tip, Diverged}, err
}

// reflog returns the commits that a ref has pointed at, and whether it was hone
// that moved it to its tip.
func (r *Repo) reflog(ctx context.Context, ref string, tip sha.Commit) (commits []string, ours bool, err error) {
	out, err := r.git().run(ctx, "log", "--walk-reflogs", "-z", "--format=%H %gs", ref, "--")
	entries := records(out)
	for _, entry := range entries {
		commit, _, _ := strings.Cut(entry, " ")
		commits = append(commits, commit)
	}
	if err != nil || len(entries) > 0 && entries[0] == string(tip)+" "+reflogMessage {
		return commits, err == nil, err
	}
	accepted, err := r.lookUp(ctx, acceptedRef(ref))
	return commits, accepted == tip, err
}

// acceptedRef marks a tip that a person made and the run has since taken for its own.
// A reflog cannot say that, because git logs no update that leaves a ref where it is.
func acceptedRef(ref string) string {
	return "refs/" + strings.TrimPrefix(ref, "refs/heads/") + "/accepted"
}

// AcceptBranch makes a run's branch count as if hone had put it at tip, until hone moves it.
func (r *Repo) AcceptBranch(ctx context.Context, branch string, tip sha.Commit) error {
	return r.Pin(ctx, acceptedRef(branch), tip)
}

// ReplaceBranch is MoveBranch for a run whose keeps have been rewritten. It leaves
// alone a branch that is in use, or that a person was the last to move.
func (r *Repo) ReplaceBranch(ctx context.Context, branch string, commit sha.Commit) (moved bool, err error) {
	ref := "refs/heads/" + branch
	current, err := r.lookUp(ctx, ref)
	if err != nil || current == "" || current == commit {
		return r.MoveBranch(ctx, branch, commit)
	}
	if _, ours, err := r.reflog(ctx, ref, current); err != nil || !ours {
		return false, err
	}
	return r.moveIdle(ctx, ref, current, commit)
}

// unreached returns commit and its ancestors, less those that any of the others leads to.
func (r *Repo) unreached(ctx context.Context, commit sha.Commit, others []string) ([]string, error) {
	out, err := r.git().feed(ctx, strings.Join(append([]string{string(commit)}, others...), "\n^")+"\n", "rev-list", "--stdin")
	return strings.Fields(out), err
}

// rewound reports whether a person has taken from a branch some of what a
// fast-forward from its tip to commit would put back.
func (r *Repo) rewound(ctx context.Context, ref string, tip, commit sha.Commit) (bool, error) {
	earlier, ours, err := r.reflog(ctx, ref, tip)
	if err != nil || ours {
		return false, err
	}
	gained, err := r.unreached(ctx, commit, []string{string(tip)})
	return slices.ContainsFunc(earlier, func(held string) bool { return slices.Contains(gained, held) }), err
}

// Stranded returns those of the commits that no branch or tag leads to. It passes
// over any that the repository no longer has.
func (r *Repo) Stranded(ctx context.Context, commits ...sha.Commit) ([]sha.Commit, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit sha.Commit) bool { return !commit.Valid() })
	if len(commits) == 0 {
		return nil, nil
	}
	asked := strings.Join(text.Strings(commits), "\n") + "\n"
	out, err := r.git().feed(ctx, asked, "rev-list", "--ignore-missing", "--stdin", "--not", "--branches", "--tags")
	return slices.DeleteFunc(commits, func(commit sha.Commit) bool { return !strings.Contains(out, string(commit)) }), err
}

// FreeBranch returns first, or else the first of first-2, first-3 and so on that is free.
func (r *Repo) FreeBranch(ctx context.Context, first string) (string, error) {
	const most = 100
	for n, name := 1, first; n <= most; n++ {
		if free, err := r.BranchFree(ctx, name); err != nil || free {
			return name, err
		}
		name = fmt.Sprintf("%s-%d", first, n+1)
	}
	return "", fmt.Errorf("the branch name %s is taken, and so are those numbered after it; delete some", first)
}

// Reaches reports whether commit is tip or one of its ancestors.
func (r *Repo) Reaches(ctx context.Context, tip, commit sha.Commit) (bool, error) {
	missing, err := r.unreached(ctx, commit, []string{string(tip)})
	return len(missing) == 0, err
}

// MergeBase returns the newest commit that both lead to.
func (r *Repo) MergeBase(ctx context.Context, a, b sha.Commit) (sha.Commit, error) {
	base, err := r.Git(ctx, "merge-base", string(a), string(b))
	if saidNo(err) {
		return "", fmt.Errorf("commits %.12s and %.12s have no history in common", a, b)
	}
	return sha.Commit(base), err
}
