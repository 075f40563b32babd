package land

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/text/sha"
)

// target is what the run is landed on.
type target struct {
	// ref is empty for a detached HEAD or a commit id.
	name, ref string
	commit    sha.Commit
	// remote and base say where a pull request goes. repository is the remote's
	// URL, unless gh has no other to choose.
	remote, base, repository string
}

func (t target) String() string {
	if t.ref == "" {
		return t.name
	}
	return fmt.Sprintf("%s (%.12s)", t.name, t.commit)
}

func (l *Landing) findTarget(ctx context.Context) (err error) {
	t, rev := &l.target, cmp.Or(l.Onto, "HEAD")
	t.commit, err = l.repo.Resolve(ctx, rev)
	if err != nil {
		return err
	}
	t.ref, err = l.repo.FullName(ctx, rev)
	if err != nil {
		return err
	}
	t.name = string(t.commit)[:12]
	if parts := strings.SplitN(t.ref, "/", 3); len(parts) == 3 {
		t.name = parts[2]
	}
	switch {
	case l.Merge != nil && !strings.HasPrefix(t.ref, "refs/heads/"):
		return fmt.Errorf("--merge moves a local branch, and %s is not one; name a branch with --onto", cmp.Or(l.Onto, "the detached HEAD"))
	case t.name == l.run.Branch() || t.name == l.named.Branch():
		return fmt.Errorf("%s is the run's own branch; switch back to yours, or name it with --onto", t.name)
	}
	return nil
}

// nameBranch never picks a branch that exists: the user may have built on it.
func (l *Landing) nameBranch(ctx context.Context) (err error) {
	if l.Branch == "" {
		l.Branch, err = l.repo.FreeBranch(ctx, "hone/land-"+l.named.ID)
		return err
	}
	if free, err := l.repo.BranchFree(ctx, l.Branch); err != nil || free {
		return err
	}
	return fmt.Errorf("the branch name %s is taken; give another with --branch", l.Branch)
}
