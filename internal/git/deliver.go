package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// ErrMoved means that a branch is no longer where it was expected.
var ErrMoved = errors.New("the branch has moved")

// FullName returns the ref that rev names, such as refs/heads/main, or "" for a
// commit id or a detached HEAD. rev must be one that Resolve accepts.
func (r *Repo) FullName(ctx context.Context, rev string) (string, error) {
	ref, err := r.Git(ctx, "rev-parse", "--symbolic-full-name", rev)
	if !strings.HasPrefix(ref, "refs/") {
		ref = ""
	}
	return ref, err
}

// BranchFree reports whether a branch of that name can be made. It fails for a
// name that git does not allow.
func (r *Repo) BranchFree(ctx context.Context, branch string) (bool, error) {
	ref := "refs/heads/" + branch
	if _, err := r.Git(ctx, "check-ref-format", ref); failed(err) || strings.HasPrefix(branch, "-") || branch == "HEAD" {
		return false, fmt.Errorf("%q cannot name a branch", branch)
	}
	out, err := r.Git(ctx, "for-each-ref", "--format=%(refname)", "refs/heads")
	return !slices.ContainsFunc(strings.Fields(out), func(other string) bool { return within(ref, other) || within(other, ref) }), err
}

// CreateBranch makes a branch that must not exist yet.
func (r *Repo) CreateBranch(ctx context.Context, branch string, commit sha.Commit) error {
	return r.updateRef(ctx, "refs/heads/"+branch, string(commit), "")
}

// FastForward moves a branch from one commit to a descendant. Where the branch is
// checked out, git updates the files, and refuses to overwrite uncommitted ones.
func (u User) FastForward(ctx context.Context, branch string, from, to sha.Commit) error {
	r, ref := u.Repo, "refs/heads/"+branch
	if now, err := r.lookUp(ctx, ref); err != nil || now != from {
		return cmp.Or(err, ErrMoved)
	}
	checkout, err := r.checkoutOf(ctx, ref)
	if err != nil {
		return err
	}
	if checkout != "" {
		_, err := u.run(ctx, checkout, "", "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", string(to))
		return err
	}
	if used, err := r.InUse(ctx, ref); err != nil {
		return err
	} else if used {
		return &Refusal{branch + " is being rebased or bisected"}
	}
	// Not updateRef: a lock on the user's branch is not hone's to clear.
	_, err = u.run(ctx, r.Root, "", "update-ref", "-m", "hone land: fast-forward", ref, string(to), string(from))
	return err
}

// checkoutOf returns the worktree that has a branch checked out, or "".
func (r *Repo) checkoutOf(ctx context.Context, ref string) (string, error) {
	worktrees, err := r.Git(ctx, "worktree", "list", "--porcelain")
	for worktree := range strings.SplitSeq(worktrees, "\n\n") {
		if lines := strings.Split(worktree, "\n"); slices.Contains(lines, "branch "+ref) {
			return strings.TrimPrefix(lines[0], "worktree "), err
		}
	}
	return "", err
}

// InTheWay returns the files that FastForward would change, and that are uncommitted
// in the branch's checkout. There are none once the branch has left from.
func (u User) InTheWay(ctx context.Context, branch string, from, to sha.Commit) (checkout string, files []string, err error) {
	r, ref := u.Repo, "refs/heads/"+branch
	if now, err := r.lookUp(ctx, ref); err != nil || now != from {
		return "", nil, err
	}
	checkout, err = r.checkoutOf(ctx, ref)
	if err != nil || checkout == "" {
		return "", nil, err
	}
	changes, err := r.FileChanges(ctx, from, to)
	if err != nil {
		return "", nil, err
	}
	// It writes nothing, so it works on a full disk.
	status, err := u.run(ctx, checkout, "", "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	uncommitted := map[string]bool{}
	for _, line := range records(status) {
		uncommitted[line[3:]] = true
	}
	for _, change := range changes {
		if uncommitted[change.Path] {
			files = append(files, change.Path)
		}
	}
	return checkout, files, err
}

// Upstream returns the remote, and the branch there, that a local or a
// remote-tracking ref stands for. The remote is "" if there is none.
func (r *Repo) Upstream(ctx context.Context, ref string) (remote, branch string, err error) {
	s, err := r.settings(ctx)
	if err != nil {
		return "", "", err
	}
	out, err := r.Git(ctx, "remote")
	remotes := strings.Fields(out)
	for _, name := range remotes {
		if branch, ok := strings.CutPrefix(ref, "refs/remotes/"+name+"/"); ok {
			return name, branch, err
		}
	}
	branch, local := strings.CutPrefix(ref, "refs/heads/")
	switch tracked := s.values["branch."+branch+".remote"]; {
	case !local:
	case slices.Contains(remotes, tracked):
		return tracked, cmp.Or(strings.TrimPrefix(s.values["branch."+branch+".merge"], "refs/heads/"), branch), err
	case slices.Contains(remotes, "origin"):
		return "origin", branch, err
	case len(remotes) == 1:
		return remotes[0], branch, err
	}
	return "", "", err
}

// Address is where a remote leads. Its URLs hold no credentials.
type Address struct {
	Fetch, Push string
	// Only means that no other remote is set up, and that gh has not been told to prefer another repository.
	Only bool
}

// Address looks a remote up.
func (r *Repo) Address(ctx context.Context, remote string) (a Address, err error) {
	s, err := r.settings(ctx)
	if err != nil {
		return a, err
	}
	remotes, err := r.Git(ctx, "remote")
	if err != nil {
		return a, err
	}
	key := "remote." + remote
	a.Only = remotes == remote && cmp.Or(s.values[key+".gh-resolved"], "base") == "base"
	a.Fetch, err = r.Git(ctx, "remote", "get-url", "--", remote)
	if err != nil {
		return a, err
	}
	a.Push, err = r.Git(ctx, "remote", "get-url", "--push", "--", remote)
	a.Fetch, a.Push = credentials().ReplaceAllString(a.Fetch, "$1"), credentials().ReplaceAllString(a.Push, "$1")
	return a, err
}

var credentials = text.LazyRegexp(`^(https?://)[^/]*@`)

// RemoteHead asks a remote for the commit of a branch, which is "" if it has none.
func (u User) RemoteHead(ctx context.Context, remote, branch string) (string, error) {
	out, err := u.run(ctx, u.Repo.Root, "", "ls-remote", "--", remote, "refs/heads/"+branch)
	for line := range strings.SplitSeq(out, "\n") {
		if commit, ref, _ := strings.Cut(line, "\t"); ref == "refs/heads/"+branch {
			return commit, err
		}
	}
	return "", err
}

// Push sends one branch to a remote, without force and without tags.
func (u User) Push(ctx context.Context, remote, branch string) error {
	ref := "refs/heads/" + branch
	_, err := u.run(ctx, u.Repo.Root, "", "push", "--quiet", "--no-follow-tags", "--", remote, ref+":"+ref)
	return err
}

// RemoveTree deletes the tree whose TreeSpec.Dir is dir, if there is one.
func RemoveTree(dir string) error {
	return (&Tree{spec: TreeSpec{Dir: dir}, work: dir + "/work"}).Remove()
}
