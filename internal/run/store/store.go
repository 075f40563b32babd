// Package store keeps runs on disk: one folder each, with a journal, a lock, an
// inbox for other processes' requests, logs, and a checkpoint. Only the journal
// is a record; the rest can be deleted.
package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/run/journal"
)

// ErrNotFound means that the run asked for does not exist.
var ErrNotFound = errors.New("no such run")

// Store is a folder of runs.
type Store struct{ Dir string }

// InRepository returns the store of the repository with that git common dir.
func InRepository(commonDir string) Store {
	return Store{filepath.Join(commonDir, "hone", "runs")}
}

// InHome returns the store for runs made in folder, outside any repository.
func InHome(home, folder string) Store {
	return Store{filepath.Join(home, "folders", Key(folder), "runs")}
}

// checkPlain is Run.CheckPlain for the folders above the runs.
func (s Store) checkPlain() error {
	for _, path := range []string{filepath.Dir(s.Dir), s.Dir} {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			return notPlain(path)
		}
	}
	return nil
}

// NewID returns an id that sorts by time and is valid in a branch name.
func NewID(now time.Time) string {
	return fmt.Sprintf("%s-%04x", now.Format("20060102-150405"), now.Nanosecond()>>14)
}

// ValidID reports whether id is safe as a folder name and in a ref.
func ValidID(id string) bool {
	unsafe := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}
	return id != "" && len(id) <= 100 && id[0] != '-' && !strings.ContainsFunc(id, unsafe)
}

// Create makes a run whose journal holds spec. It appears whole or not at all.
func (s Store) Create(id, kind string, spec any) (*Run, error) {
	if !ValidID(id) {
		return nil, fmt.Errorf("%q cannot name a run; use letters, digits, - and _", id)
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	if err := s.checkPlain(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return nil, err
	}
	draft, err := os.MkdirTemp(s.Dir, ".new-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	header := journal.Header{Kind: kind, RunID: id, Created: time.Now().UTC(), Advised: true, Spec: encoded}
	if err := journal.Create(filepath.Join(draft, journalName), header); err != nil {
		return nil, err
	}
	if err := os.Rename(draft, filepath.Join(s.Dir, id)); err != nil {
		return nil, fmt.Errorf("create run %s: %w", id, err)
	}
	return s.Open(id)
}

// Open returns the run with that id, or the newest when id is empty.
func (s Store) Open(id string) (*Run, error) {
	if err := s.checkPlain(); err != nil {
		return nil, err
	}
	if id == "" {
		newest, err := s.Newest(Any)
		if err != nil {
			return nil, err
		}
		id = newest
	}
	stored := &Run{ID: id, Dir: filepath.Join(s.Dir, id)}
	err := fs.ErrNotExist
	if ValidID(id) {
		stored.Header, err = journal.ReadHeader(stored.Journal())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %q; `hone status --all` lists the runs", ErrNotFound, id)
	}
	if err != nil {
		return nil, err
	}
	return stored, nil
}

// List returns the ids of the runs, newest first, damaged ones included.
func (s Store) List() ([]string, error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	created := map[string]time.Time{}
	for _, entry := range entries {
		id := entry.Name()
		if !entry.IsDir() || !ValidID(id) {
			continue
		}
		ids = append(ids, id)
		if h, err := journal.ReadHeader(filepath.Join(s.Dir, id, journalName)); err == nil {
			created[id] = h.Created
		} else if info, err := entry.Info(); err == nil {
			created[id] = info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(created[b].Compare(created[a]), cmp.Compare(b, a)) })
	return ids, nil
}

// OfKind yields the runs of one kind that can be opened, newest first.
func (s Store) OfKind(kind string) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		ids, _ := s.List() // a store that cannot be read has none
		for _, id := range ids {
			if stored, err := s.Open(id); err == nil && stored.Header.Kind == kind && !yield(stored) {
				return
			}
		}
	}
}
