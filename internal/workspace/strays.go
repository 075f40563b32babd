package workspace

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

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
	now, err := changedAt(t.file(checkoutFile)) // or earlier, which is safe
	if err != nil {
		return nil, err
	}
	var strays []string
	for prefixes := []string{""}; len(prefixes) > 0; prefixes = prefixes[1:] {
		entries, err := t.folders.read(t.abs(prefixes[0]), now)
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
