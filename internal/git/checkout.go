package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/hone/hone/internal/text/sha"
)

const checkoutFile = "checkout.json"

type checkoutRecord struct {
	Commit sha.Commit `json:"commit"`
	Clock  int64      `json:"clock"`
}

// Checkout makes the tree hold exactly commit. Everything else is removed,
// ignored files too, except copies, links, caches and what Spare recorded. The
// tree's own .git is made anew.
func (t *Tree) Checkout(ctx context.Context, commit sha.Commit) error {
	if err := t.checkout(ctx, commit); err != nil {
		return fmt.Errorf("checking out %.12s in %s: %w", commit, t.work, err)
	}
	return nil
}

func (t *Tree) checkout(ctx context.Context, commit sha.Commit) error {
	l, err := t.list(ctx, commit)
	if err != nil {
		return err
	}
	previous := t.head
	t.head = ""
	if err := errors.Join(store(t.file(checkoutFile), checkoutRecord{Clock: t.clock.latest}), t.ensureWork()); err != nil {
		return err
	}
	began, err := changedAt(t.file(checkoutFile))
	if err != nil {
		return err
	}
	// Strays go first: one may be a .gitattributes, or a link in place of a folder.
	left, err := t.leftovers(ctx, l)
	if err != nil {
		return err
	}
	for _, stray := range left.strays {
		if err := removeAll(t.abs(stray)); err != nil {
			return err
		}
	}
	if err := t.writeFiles(ctx, previous, l); err != nil {
		return err
	}
	written := t.writtenSince(l, began)
	if err := t.dropOutdated(ctx, left, previous, l, written); err != nil {
		return err
	}
	t.doubted, t.overwritten = false, map[string]bool{}
	redated, err := t.redate(ctx, left, written)
	if err != nil {
		return err
	}
	if err := t.refresh(ctx, redated); err != nil {
		return err
	}
	err = t.eachModule(ctx, l, func(path string, module *Tree) error { return module.checkout(ctx, sha.Commit(l.entries[path].id)) })
	if err = errors.Join(err, t.placeExtras(ctx, l), t.resetClone(commit), t.private.setHead(commit)); err != nil {
		return err
	}
	if err := store(t.file(checkoutFile), checkoutRecord{commit, t.clock.latest}); err != nil {
		return err
	}
	t.head = commit
	return nil
}

// writeFiles rewrites the files that the index does not vouch for. After an
// interrupted Checkout, or if the index is damaged, that is all of them.
func (t *Tree) writeFiles(ctx context.Context, previous sha.Commit, l *listing) error {
	if previous == "" {
		if err := errors.Join(removeAll(t.private.file("index")), removeAll(t.private.file("index.lock"))); err != nil {
			return err
		}
	} else if t.writeFew(ctx, previous, l) {
		return nil
	}
	_, err := t.private.run(ctx, "read-tree", "--reset", "-u", string(l.commit))
	if failed(err) && previous != "" {
		return t.writeFiles(ctx, "", l)
	}
	return err
}

// largeTree is the number of files from which read-tree costs more than two further processes.
const largeTree = 1000

// writeFew names to git the few files that usually differ, which in a large
// tree takes less than half as long as read-tree. It reports whether that was enough.
func (t *Tree) writeFew(ctx context.Context, previous sha.Commit, l *listing) bool {
	const few = 50
	if len(l.paths) < largeTree || len(l.submodules) > 0 {
		return false
	}
	edited, err := t.private.run(ctx, "diff-files", "-z", "--name-only")
	if err != nil {
		return false
	}
	moved, err := t.private.withoutIndex().run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", string(previous), string(l.commit), "--")
	paths := records(edited + moved)
	// Only read-tree is sure to follow the commit's attributes, and not those on disk.
	isAttributes := func(file string) bool { return path.Base(file) == ".gitattributes" }
	if err != nil || len(paths) > few || slices.ContainsFunc(paths, isAttributes) {
		return false
	}
	if len(paths) > 0 {
		_, err = t.private.run(ctx, append([]string{"restore", "--staged", "--worktree", "--source=" + string(l.commit), "--"}, paths...)...)
	}
	return err == nil
}
