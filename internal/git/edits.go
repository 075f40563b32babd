package git

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/hone/hone/internal/scope"
)

// Tampered returns the tracked files that differ from the last Checkout, as
// when code under test rewrites a fixture.
func (t *Tree) Tampered(ctx context.Context) ([]string, error) {
	l, err := t.current(ctx)
	if err != nil {
		return nil, err
	}
	edits, err := t.edits(ctx, l, "--untracked-files=no")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, edit := range edits {
		paths = append(paths, edit.path)
	}
	err = t.eachModule(ctx, l, func(folder string, module *Tree) error {
		inner, err := module.Tampered(ctx)
		for _, path := range inner {
			paths = append(paths, folder+"/"+path)
		}
		return err
	})
	return paths, err
}

// edits returns what was done to the tree since it was checked out as l,
// leaving out ignored files, litter, kept paths and submodules.
func (t *Tree) edits(ctx context.Context, l *listing, untrackedFiles string) ([]difference, error) {
	if err := t.ensureWork(); err != nil {
		return nil, err
	}
	differences, err := t.private.status(ctx, untrackedFiles, "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	kept := t.kept()
	var edits []difference
	for _, d := range differences {
		skip := d.onDisk == ' '
		if d.untracked() {
			skip = scope.Litter(d.path) || slices.ContainsFunc(kept, func(path string) bool { return within(path, d.path) })
		} else if d.onDisk == 'M' {
			skip, err = t.asCheckedOut(ctx, l, d.path)
			if err != nil {
				return nil, err
			}
		}
		if !skip {
			edits = append(edits, d)
		}
	}
	return edits, nil
}

// asCheckedOut recognises a file that git calls modified though nobody changed
// it. Git does so when a file was committed with line endings that its
// attributes would now convert.
func (t *Tree) asCheckedOut(ctx context.Context, l *listing, path string) (bool, error) {
	finished, err := changedAt(t.file(checkoutFile))
	if err != nil {
		return false, err
	}
	changed, err := changedAt(t.abs(path))
	if err != nil || !changed.Equal(finished) {
		return changed.Before(finished), err
	}
	// Both fell in one tick of the file system's clock, so the content decides.
	info, err := os.Lstat(t.abs(path))
	if err != nil || !info.Mode().IsRegular() || modeOf(info) != l.entries[path].mode || info.Size() > maxOutputBytes {
		return false, err
	}
	content, err := os.ReadFile(t.abs(path))
	if err != nil {
		return false, err
	}
	if s, err := t.repo.settings(ctx); err != nil || !s.lfs && !slices.Contains(content, '\r') {
		return false, err // nothing to convert, so git is right
	}
	pristine, err := t.private.run(ctx, "cat-file", "--filters", "--path="+path, l.entries[path].id)
	return pristine == string(content), err
}

// describe says how a path on disk differs from its entry in the attempt's base.
func (t *Tree) describe(d difference, old entry) (scope.Change, error) {
	change := scope.Change{Path: strings.TrimSuffix(d.path, "/"), Status: scope.Deleted, OldMode: old.mode}
	if d.onDisk == 'D' {
		return change, nil
	}
	info, err := os.Lstat(t.abs(change.Path))
	if err != nil {
		return change, err
	}
	t.clock.note(change.Path, info.ModTime().Unix())
	change.Status, change.NewMode, change.Size = scope.Modified, modeOf(info), info.Size()
	if old.mode == 0 {
		change.Status, t.doubted = scope.Added, true
	}
	if change.NewMode == scope.Symlink {
		change.LinkTarget, err = os.Readlink(t.abs(change.Path))
	} else if info.Mode()&0o400 == 0 {
		change.NewMode = scope.Special // git could not read it
	}
	return change, err
}

func modeOf(info os.FileInfo) scope.Mode {
	switch mode := info.Mode(); {
	case mode.IsDir(): // git reports a folder only when it is a repository
		return scope.Repository
	case mode&os.ModeSymlink != 0:
		return scope.Symlink
	case !mode.IsRegular():
		return scope.Special
	case mode&0o100 != 0:
		return scope.Executable
	}
	return scope.Regular
}
