package git

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	stampsFile   = "stamps"
	tempFile     = "temp.json"
	copiesFolder = "copies"
)

// lasting returns the paths that outlast a Checkout, and are no cache.
func (s *Start) lasting() map[string]bool {
	roots := map[string]bool{}
	inTemp := load[setupRecord](s.tree.file(tempFile)).paths()
	for _, root := range slices.Concat(s.tree.spec.Copy, s.tree.setup.paths(), inTemp) {
		roots[root] = true
	}
	return roots
}

// rootOf returns the one of roots that holds file, or "".
func rootOf(file string, roots map[string]bool) string {
	for file != "" && !roots[file] {
		file = parent(file)
	}
	return file
}

// NoteSetup lets what is in the temporary folder now outlast a Checkout. Only
// set-up may have run since Release.
func (s *Start) NoteSetup() error {
	if err := os.MkdirAll(s.temp, 0o700); err != nil {
		return err
	}
	entries, err := readFolder(s.temp)
	if err != nil || len(entries) == 0 {
		return errors.Join(err, removeAll(s.tree.file(tempFile)))
	}
	var record setupRecord
	for _, entry := range entries {
		if file := "/" + entry.Name(); !s.leadsToCache(file) {
			record.Spared = append(record.Spared, []byte(file))
		}
	}
	return store(s.tree.file(tempFile), record)
}

// Release undoes what commands did to the paths that outlast a Checkout, which
// must come next. One that cannot be put back goes, to be copied or set up anew.
func (s *Start) Release() error {
	s.Disown()
	s.tracked = nil
	roots := s.lasting()
	if err := errors.Join(s.tree.ensureWork(), s.emptyTemp(roots)); err != nil {
		return err
	}
	for root := range roots {
		if err := s.sweep(root, roots); err != nil {
			return err
		}
	}
	maps.DeleteFunc(s.stamps, func(file string, _ stamp) bool { return rootOf(file, roots) == "" })
	for _, file := range s.putBack() {
		if err := s.forfeit(rootOf(file, roots)); err != nil {
			return err
		}
	}
	s.stamps = nil
	return removeAll(s.tree.file(stampsFile))
}

// sweep removes what was added to root. If root is no longer itself, it leaves roots.
func (s *Start) sweep(root string, roots map[string]bool) error {
	was, known := s.stamps[root]
	above := path.Dir(s.Abs(root))
	switch resolved, _ := realPath(above); {
	case resolved != above: // nothing is written through a link in place of a folder; Checkout removes it
		delete(roots, root)
	case !exists(s.Abs(root)) && strings.HasPrefix(root, "/"), known && was.isFolder() != isFolder(s.Abs(root)):
		delete(roots, root)
		return s.forfeit(root)
	case known && was.isFolder() && !was.Free && !s.isSpared(root):
		return s.walkIn(root+"/", s.removeIfAdded)
	}
	return nil
}

func (s *Start) forfeit(root string) error {
	if !slices.Contains(s.tree.spec.Copy, root) {
		s.tree.setup.Lockfiles = ""
	}
	return removeAll(s.Abs(root))
}

func (s *Start) emptyTemp(roots map[string]bool) error {
	if !isFolder(s.temp) {
		return errors.Join(removeAll(s.temp), os.MkdirAll(s.temp, 0o700))
	}
	return s.walkIn("/", func(file string, entry fs.DirEntry) (bool, error) {
		switch {
		case roots[file]:
			return false, nil
		case entry.IsDir() && s.leadsToCache(file):
			return true, nil
		}
		return false, removeAll(s.Abs(file))
	})
}

// storeStamps lets a later process undo the last sample of this one.
func (s *Start) storeStamps() error {
	roots := s.lasting()
	if len(roots) == 0 {
		return nil
	}
	var data bytes.Buffer // not JSON, because a name need not be UTF-8
	if err := gob.NewEncoder(&data).Encode(s.stamps); err != nil {
		return err
	}
	return put(s.tree.file(stampsFile), data.String())
}

func (t *Tree) loadStamps() (stamps map[string]stamp) {
	data, err := os.ReadFile(t.file(stampsFile))
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&stamps) != nil {
		return nil
	}
	return stamps
}
