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

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

// maxDirtyBytes bounds the untracked files that SnapshotDirty will store.
const maxDirtyBytes = 100 << 20

// Dirty returns the staged, unstaged and untracked paths of the user's
// checkout, sorted. Litter is left out, and so are edits inside submodules.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	var paths []string
	err := r.inspect(ctx, func(_ private, _ sha.Commit, differences []difference) error {
		for _, d := range differences {
			paths = append(paths, strings.TrimSuffix(d.path, "/"))
		}
		return nil
	})
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// SnapshotDirty returns a commit on HEAD that holds the user's files as they
// are now, or HEAD itself if they do not differ. Of the untracked files it
// leaves out nested repositories and those named like secrets, such as .env.
// The caller pins the commit.
func (r *Repo) SnapshotDirty(ctx context.Context) (commit sha.Commit, err error) {
	err = r.inspect(ctx, func(p private, head sha.Commit, differences []difference) error {
		if head == "" {
			_, err := r.Resolve(ctx, "HEAD")
			return err
		}
		wanted, err := r.worthRecording(differences)
		if err != nil {
			return err
		}
		if err := r.refuseFiltered(ctx, p, wanted); err != nil {
			return err
		}
		tree, err := writeTree(ctx, p.git, wanted)
		if err != nil {
			return err
		}
		if headTree, err := r.Git(ctx, "rev-parse", string(head)+"^{tree}"); err != nil || tree == headTree {
			commit = head
			return err
		}
		commit, err = r.Commit(ctx, tree, head, dirtyMessage)
		return err
	})
	return commit, err
}

func (r *Repo) worthRecording(differences []difference) ([]difference, error) {
	var wanted []difference
	var untrackedBytes int64
	for _, d := range differences {
		if d.onDisk == ' ' || d.untracked() && (strings.HasSuffix(d.path, "/") || scope.HoldsSecrets(d.path)) {
			continue
		}
		info, err := os.Lstat(filepath.Join(r.Root, d.path))
		if err == nil && !info.IsDir() && (d.index == 'U' || d.index == 'D') {
			d.onDisk = 'M' // in a conflict, D describes the other side and not the file
		}
		if err == nil && d.untracked() {
			untrackedBytes += info.Size()
			if untrackedBytes > maxDirtyBytes {
				return nil, fmt.Errorf("untracked files pass %d MB at %q; have git ignore large data, and give it to hone with --link", maxDirtyBytes>>20, d.path)
			}
		}
		wanted = append(wanted, d)
	}
	return wanted, nil
}

// refuseFiltered keeps hone from storing in the clear what a filter that it does
// not run, such as git-crypt, would have encrypted.
func (r *Repo) refuseFiltered(ctx context.Context, p private, differences []difference) error {
	s, err := r.settings(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, d := range differences {
		if d.onDisk != 'D' {
			paths = append(paths, d.path)
		}
	}
	filters, err := p.filters(ctx, paths)
	for path, filter := range filters {
		if filter != "lfs" || !s.lfs {
			return fmt.Errorf("%q is uncommitted and needs the git filter %q, which hone does not run; commit or stash it first", path, filter)
		}
	}
	return err
}

// inspect compares the user's files with a copy of their index.
func (r *Repo) inspect(ctx context.Context, use func(p private, head sha.Commit, differences []difference) error) error {
	s, err := r.settings(ctx)
	if err != nil {
		return err
	}
	// These describe the file system of the user's checkout, not that of hone's trees.
	var local []string
	for _, key := range []string{"core.filemode", "core.symlinks", "core.trustctime", "core.checkstat"} {
		if value, ok := s.values[key]; ok {
			local = append(local, key, value)
		}
	}
	head, err := r.lookUp(ctx, "HEAD")
	if err != nil {
		return err
	}
	p, err := r.temporary(ctx, local...)
	if err != nil {
		return err
	}
	defer os.RemoveAll(p.path)
	indexes, _ := fs.Glob(os.DirFS(r.GitDir), "sharedindex.*") // the pattern is valid
	err = p.setHead(head)
	for _, name := range append(indexes, "index") {
		err = errors.Join(err, copyIndex(filepath.Join(r.GitDir, name), p.file(name)))
	}
	if err != nil {
		return err
	}
	differences, err := p.status(ctx, "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return err
	}
	return use(p, head, slices.DeleteFunc(differences, func(d difference) bool { return d.untracked() && scope.Litter(d.path) }))
}
