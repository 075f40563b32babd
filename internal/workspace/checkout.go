package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const checkoutFile = "checkout.json"

type checkoutRecord struct {
	Commit string `json:"commit"`
	Clock  int64  `json:"clock"`
}

// Checkout makes the tree hold exactly commit. Everything else is removed,
// ignored files too, except copies, links and what Spare recorded. The tree's
// own .git is made anew.
func (t *Tree) Checkout(ctx context.Context, commit string) error {
	if err := t.checkout(ctx, commit); err != nil {
		return fmt.Errorf("checking out %.12s in %s: %w", commit, t.work, err)
	}
	return nil
}

func (t *Tree) checkout(ctx context.Context, commit string) error {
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
	strays, err := t.strays(ctx, l)
	if err != nil {
		return err
	}
	for _, stray := range strays {
		if err := removeAll(t.abs(stray)); err != nil {
			return err
		}
	}
	if err := t.writeFiles(ctx, previous, commit); err != nil {
		return err
	}
	if err := t.advanceTimes(ctx, l, began); err != nil {
		return err
	}
	err = t.eachModule(ctx, l, func(path string, module *Tree) error { return module.checkout(ctx, l.entries[path].id) })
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
func (t *Tree) writeFiles(ctx context.Context, previous, commit string) error {
	args := []string{"read-tree", "--reset", "-u", commit}
	switch previous {
	case "":
		if err := errors.Join(removeAll(t.private.file("index")), removeAll(t.private.file("index.lock"))); err != nil {
			return err
		}
	case commit: // the index is right already, and this takes half the time
		args = []string{"checkout-index", "--all", "--force", "--index"}
	}
	_, err := t.private.run(ctx, args...)
	if failed(err) && previous != "" {
		return t.writeFiles(ctx, "", commit)
	}
	return err
}

// kept returns the untracked paths that belong in the tree.
func (t *Tree) kept() []string { return slices.Concat(t.spec.Copy, t.spec.Link, t.setup.paths()) }

// strays returns the topmost paths that are neither tracked in l nor kept. It
// does not use git clean, which passes over a .git inside a tracked folder and
// gives up at a folder that a command made unreadable.
func (t *Tree) strays(ctx context.Context, l *listing) ([]string, error) {
	kept, leadsToKept := map[string]bool{".git": true}, map[string]bool{}
	for _, path := range t.kept() {
		kept[path] = true
		for folder := parent(path); folder != ""; folder = parent(folder) {
			leadsToKept[folder] = true
		}
	}
	hasOwnTree := map[string]bool{}
	if err := t.eachModule(ctx, l, func(path string, _ *Tree) error { hasOwnTree[path] = true; return nil }); err != nil {
		return nil, err
	}
	var strays []string
	for prefixes := []string{""}; len(prefixes) > 0; prefixes = prefixes[1:] {
		entries, err := readFolder(t.abs(prefixes[0]))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			switch path := prefixes[0] + entry.Name(); {
			case l.hasFile(path):
				if entry.Type()&^os.ModeSymlink != 0 {
					strays = append(strays, path)
				}
			case kept[path] && (entry.IsDir() || !l.hasFolder(path)), hasOwnTree[path] && entry.IsDir():
			case entry.IsDir() && (l.hasFolder(path) || leadsToKept[path]):
				prefixes = append(prefixes, path+"/")
			default:
				strays = append(strays, path)
			}
		}
	}
	return strays, nil
}

// readFolder returns a folder's entries unsorted, after giving its owner back
// any permission that a command took away.
func readFolder(path string) ([]os.DirEntry, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		if err := os.Chmod(path, info.Mode().Perm()|0o700); err != nil {
			return nil, err
		}
	}
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}
