package git

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// kept returns the untracked paths that belong in the tree, and are never part of an attempt.
func (t *Tree) kept() []string {
	return slices.Concat(t.spec.Copy, t.spec.Link, t.spec.Cache, t.setup.paths())
}

// leftovers is what a tree holds besides its tracked files, copies, links and set-up.
type leftovers struct {
	strays       []string            // the topmost paths that do not belong
	named, found []string            // the caches that are there
	bytecode     map[string][]string // Python's compiled files, by their source's path without .py
}

// leftovers does not use git clean, which passes over a .git inside a tracked
// folder and gives up at a folder that a command made unreadable.
func (t *Tree) leftovers(ctx context.Context, l *listing) (leftovers, error) {
	kept, leadsToKept := map[string]bool{".git": true}, map[string]bool{}
	for _, path := range t.kept() {
		kept[path] = true
	}
	for _, path := range slices.Concat(t.kept(), t.found) {
		for folder := parent(path); folder != ""; folder = parent(folder) {
			leadsToKept[folder] = true
		}
	}
	hasOwnTree := map[string]bool{}
	if err := t.eachModule(ctx, l, func(path string, _ *Tree) error { hasOwnTree[path] = true; return nil }); err != nil {
		return leftovers{}, err
	}
	now, err := changedAt(t.file(checkoutFile)) // or earlier, which is safe
	if err != nil {
		return leftovers{}, err
	}
	left := leftovers{bytecode: map[string][]string{}}
	for prefixes := []string{""}; len(prefixes) > 0; prefixes = prefixes[1:] {
		entries, err := t.folders.read(t.abs(prefixes[0]), now)
		if err != nil {
			return leftovers{}, err
		}
		for _, entry := range entries {
			switch path := prefixes[0] + entry.Name(); {
			case l.hasFile(path):
				if entry.Type()&^os.ModeSymlink != 0 {
					left.strays = append(left.strays, path)
				}
			case kept[path] && (entry.IsDir() || !l.hasFolder(path)), hasOwnTree[path] && entry.IsDir():
				if slices.Contains(t.spec.Cache, path) {
					left.named = append(left.named, path)
				}
			case !entry.IsDir():
				left.strays = append(left.strays, path)
			case l.hasFolder(path):
				prefixes = append(prefixes, path+"/")
			case entry.Name() == Bytecode && slices.Contains(t.found, Bytecode):
				if err := t.sortBytecode(path, now, &left); err != nil {
					return leftovers{}, err
				}
			case slices.Contains(t.found, path):
				left.found = append(left.found, path)
			case leadsToKept[path]:
				prefixes = append(prefixes, path+"/")
			default:
				left.strays = append(left.strays, path)
			}
		}
	}
	return left, nil
}

// sortBytecode keeps only Python's own files. Others, such as Numba's, do not follow all their sources.
func (t *Tree) sortBytecode(folder string, now time.Time, left *leftovers) error {
	entries, err := t.folders.read(t.abs(folder+"/"), now)
	for _, entry := range entries {
		path := folder + "/" + entry.Name()
		if !entry.Type().IsRegular() || !strings.HasSuffix(path, ".pyc") {
			left.strays = append(left.strays, path)
			continue
		}
		// Which dot ends the source's name is not known: a.cpython-312-pytest-8.1.pyc.
		for i, r := range entry.Name() {
			if r == '.' {
				source := strings.TrimSuffix(folder, Bytecode) + entry.Name()[:i]
				left.bytecode[source] = append(left.bytecode[source], path)
			}
		}
	}
	return err
}

// folderCache saves reading again the many folders that nothing has touched.
type folderCache map[string]cachedFolder

type cachedFolder struct {
	inode   uint64
	changed unix.Timespec
	entries []os.DirEntry
}

// read remembers only a folder that last changed before now, by the file
// system's clock. A second change within the same tick would leave no trace.
func (c folderCache) read(path string, now time.Time) ([]os.DirEntry, error) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return readFolder(path)
	}
	if cached, ok := c[path]; ok && cached.inode == stat.Ino && cached.changed == stat.Ctim {
		return cached.entries, nil
	}
	entries, err := readFolder(path)
	if err == nil && time.Unix(stat.Ctim.Unix()).Before(now) {
		c[path] = cachedFolder{stat.Ino, stat.Ctim, entries}
	}
	return entries, err
}

// reopen gives a folder's owner back any permission that a command took away.
func reopen(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		return os.Chmod(path, info.Mode().Perm()|0o700)
	}
	return nil
}

// readFolder reopens a folder and returns its entries, unsorted.
func readFolder(path string) ([]os.DirEntry, error) {
	if err := reopen(path); err != nil {
		return nil, err
	}
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}
