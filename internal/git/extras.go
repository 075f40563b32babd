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
)

// CheckExtras says why the paths given to --copy, --link and --cache cannot be used.
func (r *Repo) CheckExtras(copies, links, caches []string) error {
	var seen []string
	for _, extra := range []struct {
		flag  string
		paths []string
		check func(string) error
	}{{"--copy", copies, r.checkExtra}, {"--link", links, r.checkExtra}, {"--cache", caches, r.checkUntracked}} {
		paths, err := r.relative(extra.flag, extra.paths)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if i := slices.IndexFunc(seen, func(other string) bool { return within(other, path) || within(path, other) }); i >= 0 {
				return fmt.Errorf("%s %q overlaps %q; name each path once", extra.flag, path, seen[i])
			}
			seen = append(seen, path)
			if err := extra.check(path); err != nil {
				return fmt.Errorf("%s %q %w", extra.flag, path, err)
			}
		}
	}
	return nil
}

// checkExtra's error completes a sentence that starts with the path.
func (r *Repo) checkExtra(path string) error {
	source := filepath.Join(r.Root, path)
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("does not exist in %s; create it first, or let --setup make it in each tree", r.Root)
	}
	if exists(filepath.Join(source, "pyvenv.cfg")) || exists(filepath.Join(source, "conda-meta")) {
		return errors.New("is a virtual environment, which would go on running the code in your checkout; build one in each tree instead, as with --setup 'uv sync'")
	}
	return r.checkUntracked(path)
}

// checkUntracked's error is like checkExtra's. The path need not exist.
func (r *Repo) checkUntracked(path string) error {
	tracked, err := r.git().with("GIT_LITERAL_PATHSPECS=1").run(context.Background(), "ls-files", "-z", "--", path)
	if err != nil {
		return fmt.Errorf("cannot be checked: %w", err)
	}
	if files := records(tracked); len(files) > 0 {
		return fmt.Errorf("holds the tracked file %q, which every tree has already; name only untracked paths", files[0])
	}
	for folder := parent(path); folder != ""; folder = parent(folder) {
		if above := filepath.Join(r.Root, folder); exists(above) && !isFolder(above) || exists(filepath.Join(above, ".git")) {
			return fmt.Errorf("lies inside %q, which is a link or another repository; name that whole folder, or use --setup", folder)
		}
	}
	return nil
}

// relative returns paths cleaned and relative to the root, which they must lie below.
func (r *Repo) relative(flag string, paths []string) ([]string, error) {
	var cleaned []string
	for _, given := range paths {
		path := filepath.Clean(given)
		if folder, err := realPath(filepath.Dir(path)); filepath.IsAbs(path) && err == nil {
			path = strings.TrimPrefix(filepath.Join(folder, filepath.Base(path)), r.Root+"/")
		}
		if path == "." || !filepath.IsLocal(path) || slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git") {
			return nil, fmt.Errorf("%s %q is not among the repository's files; give a path below its root, and let commands reach anything else by its absolute path", flag, given)
		}
		cleaned = append(cleaned, path)
	}
	return cleaned, nil
}

// placeExtras makes the copies and links that the tree lacks.
func (t *Tree) placeExtras(ctx context.Context, l *listing) error {
	for _, path := range slices.Concat(t.spec.Copy, t.spec.Link) {
		for above := path; above != ""; above = parent(above) {
			if l.hasFile(above) || l.hasFolder(path) {
				return fmt.Errorf("%q cannot be copied or linked, because the commit tracks %q", path, above)
			}
		}
		place := t.placeLink
		if slices.Contains(t.spec.Copy, path) {
			place = t.placeCopy
		}
		if err := os.MkdirAll(t.abs(parent(path)), 0o755); err != nil {
			return err
		}
		if err := place(ctx, path); err != nil {
			return fmt.Errorf("bringing %q from your checkout: %w", path, err)
		}
	}
	return nil
}

func (t *Tree) placeLink(_ context.Context, path string) error {
	source := filepath.Join(t.repo.Root, path)
	if target, _ := os.Readlink(t.abs(path)); target == source {
		return nil
	}
	if err := removeAll(t.abs(path)); err != nil {
		return err
	}
	return os.Symlink(source, t.abs(path))
}

// placeCopy copies beside the tree and then renames, so a copy that exists is whole.
func (t *Tree) placeCopy(ctx context.Context, path string) error {
	if info, err := os.Lstat(t.abs(path)); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	source, err := realPath(filepath.Join(t.repo.Root, path))
	if err != nil {
		return err
	}
	staging := t.file("copying")
	if err := errors.Join(removeAll(staging), removeAll(t.abs(path))); err != nil {
		return err
	}
	err = filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		switch to := staging + strings.TrimPrefix(from, source); {
		case entry.IsDir():
			return os.Mkdir(to, 0o755)
		case entry.Type().IsRegular():
			return copyFile(from, to)
		case entry.Type() == fs.ModeSymlink:
			return t.copyLink(from, to)
		}
		return nil // sockets and pipes belong to the processes that made them
	})
	if err != nil {
		return err
	}
	return os.Rename(staging, t.abs(path))
}

// copyLink keeps a link's meaning: one into the user's checkout, as package
// managers make for workspaces, leads into this tree instead, and one that
// leaves the checkout leads where it did.
func (t *Tree) copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	root := t.repo.Root
	if filepath.IsAbs(target) {
		if folder, err := realPath(filepath.Dir(target)); err == nil {
			target = filepath.Join(folder, filepath.Base(target))
		}
		if within(root, target) {
			target = t.work + strings.TrimPrefix(target, root)
		}
	} else if resolved := filepath.Join(filepath.Dir(from), target); within(root, from) && !within(root, resolved) {
		target = resolved
	}
	return os.Symlink(target, to)
}
