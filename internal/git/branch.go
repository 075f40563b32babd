package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	Name, Tip string
	Standing  Standing
}

// IsCommitID reports whether s is a full commit id. A journal is only a file in
// the repository, so what it names must pass this before it is an argument of git.
func IsCommitID(s string) bool { return len(s) >= 40 && strings.Trim(s, "0123456789abcdef") == "" }

// ReadBranch compares a branch with the commit that its run kept last. A branch
// that was reset looks like one that is behind, so its reflog tells them apart.
func (r *Repo) ReadBranch(ctx context.Context, name, kept string) (Branch, error) {
	if !IsCommitID(kept) {
		return Branch{}, fmt.Errorf("%.60q is not a commit", kept)
	}
	ref := "refs/heads/" + name
	if r.commonFile(ref) == kept+"\n" { // the usual case needs no process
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
	missing, err := r.unreached(ctx, kept, append(earlier, tip))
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
func (r *Repo) reflog(ctx context.Context, ref, tip string) (commits []string, ours bool, err error) {
	out, err := r.git().run(ctx, "log", "--walk-reflogs", "-z", "--format=%H %gs", ref, "--")
	entries := records(out)
	for _, entry := range entries {
		commit, _, _ := strings.Cut(entry, " ")
		commits = append(commits, commit)
	}
	return commits, len(entries) > 0 && entries[0] == tip+" "+reflogMessage, err
}

// unreached returns commit and its ancestors, less those that any of the others leads to.
func (r *Repo) unreached(ctx context.Context, commit string, others []string) ([]string, error) {
	out, err := r.git().feed(ctx, strings.Join(append([]string{commit}, others...), "\n^")+"\n", "rev-list", "--stdin")
	return strings.Fields(out), err
}

// rewound reports whether a person has taken from a branch some of what a
// fast-forward from its tip to commit would put back.
func (r *Repo) rewound(ctx context.Context, ref, tip, commit string) (bool, error) {
	earlier, ours, err := r.reflog(ctx, ref, tip)
	if err != nil || ours {
		return false, err
	}
	gained, err := r.unreached(ctx, commit, []string{tip})
	return slices.ContainsFunc(earlier, func(held string) bool { return slices.Contains(gained, held) }), err
}

// Stranded returns those of the commits that no branch or tag leads to. It passes
// over any that the repository no longer has.
func (r *Repo) Stranded(ctx context.Context, commits ...string) ([]string, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return !IsCommitID(commit) })
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := r.git().feed(ctx, strings.Join(commits, "\n")+"\n", "rev-list", "--ignore-missing", "--stdin", "--not", "--branches", "--tags")
	stranded := strings.Fields(out)
	return slices.DeleteFunc(commits, func(commit string) bool { return !slices.Contains(stranded, commit) }), err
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

// MergeBase returns the newest commit that both lead to.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.Git(ctx, "merge-base", a, b)
	if saidNo(err) {
		return "", fmt.Errorf("commits %.12s and %.12s have no history in common", a, b)
	}
	return base, err
}
