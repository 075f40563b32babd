package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Start is the state that a tree and its temporary folder return to between
// samples. Going back starts no process and looks into no cache.
//
// A path that begins with a slash lies in the temporary folder, and any other
// in the tree. Set-up may leave gigabytes, so a file is copied aside only once
// commands have been seen to change it; until then a change is noticed, and
// costs a new checkout.
type Start struct {
	tree *Tree
	temp string
	// Spared are further caches, besides those that the tree keeps.
	Spared []string

	tracked    *listing
	checkedOut time.Time
	// since is a moment after which no tracked file may have changed.
	since time.Time
	// stamps has every untracked path, and the tracked files that have a copy.
	stamps  map[string]stamp
	adopted map[string]bool
	copies  map[string]string
	// fickle has the tracked files, and the folders of untracked ones, that commands have changed.
	fickle map[string]bool
}

// NewStart returns the tree's starting state, which is empty until Mark.
func (t *Tree) NewStart(temp string) *Start {
	return &Start{tree: t, temp: temp, stamps: t.loadStamps(), fickle: map[string]bool{}}
}

// Temp returns the temporary folder.
func (s *Start) Temp() string { return s.temp }

// Abs returns where a path is.
func (s *Start) Abs(file string) string {
	if strings.HasPrefix(file, "/") {
		return s.temp + file
	}
	return s.tree.abs(file)
}

// Mark takes what is there now for the starting state.
func (s *Start) Mark(ctx context.Context) (err error) {
	s.tracked, err = s.tree.current(ctx)
	if err != nil {
		return err
	}
	s.stamps, s.adopted, s.copies = map[string]stamp{}, map[string]bool{}, map[string]string{}
	if err := removeAll(s.tree.file(copiesFolder)); err != nil {
		return err
	}
	s.checkedOut, err = changedAt(s.tree.file(checkoutFile))
	if err != nil {
		return err
	}
	s.since, err = s.tree.tick()
	if err != nil {
		return err
	}
	setUp := s.tree.setup.paths()
	err = s.walk(func(file string, entry fs.DirEntry) (bool, error) {
		now := stampOf(s.Abs(file))
		// A verify that runs make goes on from what set-up has built.
		now.Free = entry.IsDir() && isToolCache(s.Abs(file)) || now.isRegular() && Intermediate(file) || now.program(file) && slices.Contains(setUp, file)
		s.stamps[file] = now
		if s.fickle[parent(file)+"/"] && !now.Free {
			return true, s.copyAside(file)
		}
		return !now.Free, nil
	})
	for file := range s.fickle {
		if s.tracked.hasFile(file) {
			s.stamps[file] = stampOf(s.Abs(file))
			err = errors.Join(err, s.copyAside(file))
		}
	}
	return errors.Join(err, s.storeStamps())
}

// Added is a path that the starting state does not have.
type Added struct {
	Path string
	Type fs.FileMode
	// Compiled is set for a compiler's output, and Cache for a folder that a known tool looks after.
	Compiled, Cache bool
	// From, if it is set for Adopt, is a file to put in its place from the next Reset on.
	From string
}

// Added lists what commands have made, a folder before its contents.
func (s *Start) Added() (added []Added, err error) {
	err = s.walk(func(file string, entry fs.DirEntry) (bool, error) {
		if was, known := s.stamps[file]; known {
			return !was.Free, nil
		}
		a := Added{Path: file, Type: entry.Type(), Cache: entry.IsDir() && isToolCache(s.Abs(file))}
		a.Compiled = a.Type.IsRegular() && (Intermediate(file) || stampOf(s.Abs(file)).program(file))
		added = append(added, a)
		return !a.Cache, nil
	})
	return added, err
}

// Adopt adds to the starting state, until Disown or the next checkout.
// What is Compiled is left to its tool from then on.
func (s *Start) Adopt(added []Added) error {
	// Small files are copied at once, so that a report that is written again costs no new download.
	const smallBytes, mostSmall = 1 << 20, 200
	for _, a := range added {
		now := stampOf(s.Abs(a.Path))
		now.Free = a.Compiled
		s.stamps[a.Path], s.adopted[a.Path] = now, true
		if a.From != "" {
			s.stamps[a.Path], s.copies[a.Path] = stamp{Mode: now.Mode}, a.From
		} else if !now.Free && (s.fickle[parent(a.Path)+"/"] || now.Size <= smallBytes && len(s.copies) < mostSmall) {
			if err := s.copyAside(a.Path); err != nil {
				return err
			}
		}
	}
	_, err := s.tree.tick()
	return err
}

// Disown takes back every Adopt.
func (s *Start) Disown() {
	for file := range s.adopted {
		delete(s.stamps, file)
	}
	clear(s.adopted)
}

// Rewritten lists the adopted files that commands have changed.
func (s *Start) Rewritten() (files []string) {
	for file := range s.adopted {
		if !s.stamps[file].holds(s.Abs(file)) {
			files = append(files, file)
		}
	}
	return files
}

// Reset goes back to the starting state. If it cannot, the tree needs Release and a Checkout.
// inspected means that Tampered has found nothing since the last command, which
// saves a second look at every tracked file.
func (s *Start) Reset(inspected bool) (done bool, err error) {
	if !isFolder(s.tree.work) || !isFolder(s.temp) {
		return false, nil
	}
	// Strays go first: one may be a link in place of a folder.
	if err := s.walk(s.removeIfAdded); err != nil {
		return false, err
	}
	lost := s.putBack()
	if inspected {
		return len(lost) == 0, nil
	}
	for folder, files := range s.tracked.folders {
		for _, file := range s.changedIn(folder, files) {
			lost, s.fickle[file] = append(lost, file), true
		}
	}
	return len(lost) == 0, nil
}

// changedIn returns those of a folder's tracked files that have changed and have
// no stamp. It opens the folder, so that the system follows its path only once.
func (s *Start) changedIn(folder string, files []string) (changed []string) {
	fd, err := unix.Open(s.Abs(folder), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(fd)
	}
	var stat unix.Stat_t
	for _, file := range files {
		if _, stamped := s.stamps[file]; stamped {
			continue
		}
		if err != nil || unix.Fstatat(fd, path.Base(file), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || time.Unix(stat.Ctim.Unix()).After(s.since) {
			changed = append(changed, file)
		}
	}
	return changed
}

func (s *Start) removeIfAdded(file string, entry fs.DirEntry) (enter bool, err error) {
	was, known := s.stamps[file]
	switch {
	case known && was.isFolder() == entry.IsDir():
		return !was.Free, nil
	case entry.IsDir() && s.leadsToCache(file):
		return true, nil
	}
	return false, removeAll(s.Abs(file))
}

// putBack restores the stamped paths that have changed, and returns those that it could not.
func (s *Start) putBack() (lost []string) {
	var changed []string
	for file, was := range s.stamps {
		if !was.holds(s.Abs(file)) && !s.isSpared(file) {
			changed = append(changed, file)
		}
	}
	slices.Sort(changed) // a folder comes before its contents
	for _, file := range changed {
		if s.restore(file) == nil {
			s.stamps[file] = stampOf(s.Abs(file))
		} else {
			lost, s.fickle[parent(file)+"/"] = append(lost, file), true
		}
	}
	return lost
}

func (s *Start) restore(file string) error {
	if s.stamps[file].isFolder() {
		mode := fs.FileMode(s.stamps[file].Mode).Perm()
		return errors.Join(os.MkdirAll(s.Abs(file), mode), os.Chmod(s.Abs(file), mode))
	}
	if s.stamps[file] == (stamp{}) { // the build removed it
		return removeAll(s.Abs(file))
	}
	if s.copies[file] == "" {
		return fs.ErrNotExist
	}
	return Replace(s.Abs(file), s.copies[file])
}

func (s *Start) copyAside(file string) error {
	if !s.stamps[file].isRegular() && s.stamps[file].Mode&unix.S_IFMT != unix.S_IFLNK {
		return nil
	}
	if s.copies[file] == "" {
		s.copies[file] = s.tree.file(copiesFolder + "/" + strconv.Itoa(len(s.copies)))
	}
	if err := os.MkdirAll(s.tree.file(copiesFolder), 0o700); err != nil {
		return err
	}
	return Replace(s.copies[file], s.Abs(file))
}

// Replace puts a copy of a file or link in place of whatever is at to.
func Replace(to, from string) error {
	if err := removeAll(to); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	return copyFile(from, to)
}

// visitor is shown an untracked path, and says whether to look inside it.
type visitor func(file string, entry fs.DirEntry) (enter bool, err error)

// walk visits the untracked paths of both folders, except for the caches.
func (s *Start) walk(visit visitor) error {
	return errors.Join(s.walkIn("", visit), s.walkIn("/", visit))
}

func (s *Start) walkIn(prefix string, visit visitor) error {
	entries, err := s.tree.folders.read(s.Abs(prefix), s.since)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) { // a command may remove even the temporary folder
		return nil
	}
	if err != nil {
		return err
	}
	if s.allTracked(prefix, len(entries)) {
		return nil
	}
	caches := s.caches()
	for _, entry := range entries {
		file := prefix + entry.Name()
		var enter bool
		switch {
		case s.tracked != nil && !entry.IsDir() && s.tracked.hasFile(file):
		case s.tracked != nil && entry.IsDir() && s.tracked.hasFolder(file):
			enter = true
		case slices.Contains(caches, file):
		case entry.IsDir() && entry.Name() == Bytecode:
			enter = true
		case entry.Type().IsRegular() && strings.HasSuffix(prefix, Bytecode+"/") && path.Ext(file) == ".pyc":
		default:
			enter, err = visit(file, entry)
		}
		if err == nil && enter && entry.IsDir() {
			err = s.walkIn(file+"/", visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// allTracked recognises, without a look at each name, a folder that holds only
// the tracked files that the checkout put there. Most folders of a large tree do.
func (s *Start) allTracked(prefix string, entries int) bool {
	if s.tracked == nil || prefix == "/" || len(s.tracked.folders[strings.TrimSuffix(prefix, "/")]) != entries {
		return false
	}
	changed, err := changedAt(s.Abs(prefix))
	return err == nil && changed.Before(s.checkedOut)
}

// caches includes the index of the tree's own .git, which `git status` refreshes.
func (s *Start) caches() []string {
	folders := slices.Concat([]string{".git/index"}, s.tree.spec.Cache, s.tree.found, s.Spared)
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == Bytecode })
}

func (s *Start) isSpared(file string) bool {
	return slices.ContainsFunc(s.caches(), func(cache string) bool { return within(cache, file) })
}

func (s *Start) leadsToCache(folder string) bool {
	return slices.ContainsFunc(s.caches(), func(cache string) bool { return within(folder, cache) })
}
