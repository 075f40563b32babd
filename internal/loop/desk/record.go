package desk

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

func recordDir(workspaces string) string { return filepath.Join(workspaces, "record") }

// Entry is one folder of the record. Its files are made only when they are to be written.
type Entry struct {
	// Folder is "." for the record's own.
	Folder string
	Files  func(context.Context) []text.File
}

// Record is the folder that all the agents on this machine may read. It is safe for concurrent use.
type Record struct {
	dir string

	mu      sync.Mutex
	entries map[string]Entry
	// due holds the folders that are yet to be written, and written what each file was like then.
	due     map[string]bool
	written map[string]fs.FileInfo
	// nextAudit is when it is next worth looking at every file.
	nextAudit time.Time
}

// NewRecord returns an empty record among a run's workspaces.
func NewRecord(workspaces string) *Record {
	return &Record{dir: recordDir(workspaces), entries: map[string]Entry{}, due: map[string]bool{}, written: map[string]fs.FileInfo{}}
}

// Sync adds or replaces some entries, and undoes whatever an agent has done to the others.
func (r *Record) Sync(ctx context.Context, changed []Entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range changed {
		r.entries[e.Folder], r.due[e.Folder] = e, true
	}
	if err := r.audit(); err != nil {
		return err
	}
	for _, folder := range slices.Collect(maps.Keys(r.due)) {
		if err := r.write(ctx, r.entries[folder]); err != nil {
			return err
		}
		delete(r.due, folder)
	}
	return nil
}

func (r *Record) write(ctx context.Context, e Entry) error {
	for _, file := range e.Files(ctx) {
		path := filepath.Join(r.dir, e.Folder, file.Name)
		delete(r.written, path)
		if file.Text == "" {
			_ = os.Remove(path) // most were never there
			continue
		}
		if err := textfile.Write(path, []byte(file.Text)); err != nil {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		r.written[path] = info
	}
	return nil
}

// audit clears a record that is not as it was written, and so also one that an earlier hone left.
func (r *Record) audit() error {
	// A long record takes a while to go through, which only an agent that answers at once would notice.
	const long, sparing = 500, 20
	began := time.Now()
	if began.Before(r.nextAudit) {
		return nil
	}
	intact := r.intact()
	if len(r.written) > long {
		r.nextAudit = time.Now().Add(sparing * time.Since(began))
	}
	if intact {
		return nil
	}
	clear(r.written)
	for folder := range r.entries {
		r.due[folder] = true
	}
	// The folder itself stays, because it may be mounted in another agent's sandbox.
	if info, err := os.Lstat(r.dir); err != nil || !info.IsDir() {
		return host.RemoveAll(r.dir)
	}
	err := os.Chmod(r.dir, 0o700)
	children, _ := os.ReadDir(r.dir) // writing reports what is wrong with it
	for _, child := range children {
		err = errors.Join(err, host.RemoveAll(filepath.Join(r.dir, child.Name())))
	}
	return err
}

func (r *Record) intact() bool {
	found := 0
	err := filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch was := r.written[path]; {
		case err != nil, entry.IsDir() && info.Mode().Perm()&0o700 == 0o700:
			return err
		case was == nil || was.Mode() != info.Mode() || was.Size() != info.Size() || !was.ModTime().Equal(info.ModTime()):
			return fs.ErrInvalid
		}
		found++
		return nil
	})
	return err == nil && found == len(r.written)
}

// Pack returns the files of some entries, in their order, for as long as they fit in so many bytes.
func Pack(ctx context.Context, entries []Entry, room int) (packed []text.File) {
	for _, e := range entries {
		for _, file := range e.Files(ctx) {
			if file.Text != "" && len(file.Text) <= room {
				packed, room = append(packed, text.File{Name: filepath.Join(e.Folder, file.Name), Text: file.Text}), room-len(file.Text)
			}
		}
	}
	return packed
}
