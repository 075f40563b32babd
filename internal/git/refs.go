package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text/sha"
)

// lockPatience is how long a ref's lock may be held before
// hone takes its owner for dead. A live git holds one for a write and a flush.
const lockPatience = time.Second

// Pin points ref, a full name such as refs/hone/run/1, at commit.
func (r *Repo) Pin(ctx context.Context, ref string, commit sha.Commit) error {
	return r.updateRef(ctx, ref, string(commit))
}

// updateRef takes the new value and, optionally, the expected old one.
func (r *Repo) updateRef(ctx context.Context, ref string, values ...string) error {
	if !strings.HasPrefix(ref, "refs/") || !filepath.IsLocal(ref) {
		return fmt.Errorf("%q is not the full name of a ref", ref)
	}
	args := append([]string{"update-ref", "--no-deref", "-m", reflogMessage, ref}, values...)
	if strings.HasPrefix(ref, "refs/heads/") { // ReadBranch needs one, whatever the config says
		args = slices.Insert(args, 1, "--create-reflog")
	}
	lock := filepath.Join(r.CommonDir, ref+".lock")
	if err := clearStaleLock(ctx, lock); err != nil {
		return err
	}
	_, err := r.git().run(ctx, args...)
	return err
}

// clearStaleLock waits for a lock to go, and removes it once it is too old to
// have a live owner.
func clearStaleLock(ctx context.Context, lock string) error {
	for deadline := time.Now().Add(lockPatience); ; {
		info, err := os.Lstat(lock)
		if err != nil {
			return nil // any trouble other than absence is git's to report
		}
		if time.Since(info.ModTime()) > lockPatience || time.Now().After(deadline) {
			return removeAll(lock)
		}
		if !awake.Pause(ctx, lockPatience/50) {
			return ctx.Err()
		}
	}
}

// MoveBranch creates branch at commit, or fast-forwards it there, and reports
// whether it now points at commit. It leaves alone a branch that is checked out
// or being rebased in any worktree, has commits that commit lacks, or was reset
// to take commits away.
func (r *Repo) MoveBranch(ctx context.Context, branch string, commit sha.Commit) (moved bool, err error) {
	ref := "refs/heads/" + strings.TrimPrefix(branch, "refs/heads/")
	current, err := r.lookUp(ctx, ref)
	if err != nil || current == commit {
		return err == nil, err
	}
	if current != "" {
		if _, err := r.Git(ctx, "merge-base", "--is-ancestor", string(current), string(commit)); saidNo(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if rewound, err := r.rewound(ctx, ref, current, commit); rewound || err != nil {
			return false, err
		}
	}
	return r.moveIdle(ctx, ref, current, commit)
}

func (r *Repo) moveIdle(ctx context.Context, ref string, from, to sha.Commit) (moved bool, err error) {
	if used, err := r.InUse(ctx, ref); used || err != nil {
		return false, err
	}
	if err := r.updateRef(ctx, ref, string(to), string(from)); err != nil {
		return false, err
	}
	// A later reset to the accepted tip is a person's doing again.
	if accepted, err := r.lookUp(ctx, acceptedRef(ref)); err != nil || accepted == "" {
		return true, err
	}
	return true, r.DeleteRefs(ctx, acceptedRef(ref))
}

// InUse reports whether a branch, given by its full name, is checked out, being
// rebased or being bisected in any worktree.
func (r *Repo) InUse(ctx context.Context, ref string) (bool, error) {
	if checkout, err := r.checkoutOf(ctx, ref); err != nil || checkout != "" {
		return err == nil, err
	}
	// A rebase or a bisection detaches HEAD, but will come back to the branch.
	gitDirs, _ := fs.Glob(os.DirFS(r.CommonDir), "worktrees/*") // the pattern is valid
	for _, gitDir := range append(gitDirs, ".") {
		for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			if held := strings.TrimSpace(r.commonFile(gitDir + "/" + name)); held == ref || "refs/heads/"+held == ref {
				return true, nil
			}
		}
	}
	return false, nil
}

// DeleteRefs deletes the ref named prefix and all below it. The prefix counts
// whole names: refs/hone/run-1 does not cover refs/hone/run-10.
func (r *Repo) DeleteRefs(ctx context.Context, prefix string) error {
	prefix = strings.TrimSuffix(prefix, "/")
	if prefix != "refs/hone" && !strings.HasPrefix(prefix, "refs/hone/") && !strings.HasPrefix(prefix, "refs/heads/hone/") {
		return fmt.Errorf("%q is not one of hone's refs", prefix)
	}
	out, err := r.Git(ctx, "for-each-ref", "--format=%(refname)", prefix)
	if err != nil || out == "" {
		return err
	}
	var commands strings.Builder
	for ref := range strings.SplitSeq(out, "\n") {
		if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			if used, err := r.InUse(ctx, ref); err != nil {
				return err
			} else if used {
				return fmt.Errorf("branch %s is checked out; switch to another branch first", branch)
			}
		}
		if err := clearStaleLock(ctx, filepath.Join(r.CommonDir, ref+".lock")); err != nil {
			return err
		}
		fmt.Fprintf(&commands, "delete %s\n", ref)
	}
	_, err = r.git().feed(ctx, commands.String(), "update-ref", "--no-deref", "--stdin")
	return err
}

// Exclude adds to info/exclude those of the patterns that it lacks.
func (r *Repo) Exclude(patterns ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	content := r.commonFile("info/exclude")
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\r\n", "\n"), "\n")
	var addition strings.Builder
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "\r\n") {
			return fmt.Errorf("cannot tell git to ignore %q: it contains a line break", pattern)
		}
		if !slices.Contains(lines, pattern) {
			lines = append(lines, pattern)
			addition.WriteString(pattern + "\n")
		}
	}
	text := addition.String()
	if text == "" {
		return nil
	}
	if content != "" && !strings.HasSuffix(content, "\n") {
		text = "\n" + text
	}
	// A link must not lead the write out of the git directory.
	root, err := os.OpenRoot(r.CommonDir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll("info", 0o777); err != nil {
		return err
	}
	// One appending write cannot lose a line of the user's.
	file, err := root.OpenFile(filepath.Join("info", "exclude"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
