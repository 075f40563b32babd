package statefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/text/yamldoc"
)

// Where the files are by default.
const (
	Folder      = ".autoresearch"
	StateName   = Folder + "/state.json"
	ResultsName = "autoresearch-results.tsv"
)

// Files are the absolute paths of a project's state and results.
type Files struct{ Root, State, Results string }

// In returns the default files of the project at root.
func In(root string) Files {
	return Files{root, filepath.Join(root, StateName), filepath.Join(root, ResultsName)}
}

// check refuses a path inside the project that could lead anywhere. Only the user can name one outside.
func (f Files) check(path string) error {
	if !host.Within(f.Root, path) {
		return nil
	}
	return host.CheckWay(f.Root, path)
}

// read returns a file's bytes and its text. For a missing one the error is fs.ErrNotExist.
func (f Files) read(path string, limit int64) (data []byte, source string, err error) {
	if err := f.check(path); err != nil {
		return nil, "", err
	}
	data, err = textfile.ReadBytes(path, limit)
	if err != nil {
		return nil, "", err
	}
	source, err = textfile.Decode(path, data)
	return data, source, err
}

// Write replaces a file of the project.
func (f Files) Write(path string, data []byte) error {
	if err := f.check(path); err != nil {
		return err
	}
	return textfile.Write(path, data)
}

// Check reports whether the files could be written.
func (f Files) Check() error { return errors.Join(f.check(f.State), f.check(f.Results)) }

// Read returns the state. For a missing file the error is fs.ErrNotExist.
func (f Files) Read() (*State, error) { return f.readState(f.State) }

// ErrInvalid is wrapped by the error for a file that is not a state.
var ErrInvalid = errors.New("not a valid state file")

func (f Files) readState(path string) (*State, error) {
	data, _, err := f.read(path, yamldoc.MaxSize)
	if err != nil {
		return nil, err
	}
	s, err := Parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %w; mend it, or move it away", f.State, ErrInvalid, err)
	}
	return s, nil
}

// Lock keeps other hones from the files until unlock is called. It locks the
// state's folder, which it makes, so that it leaves no file of its own.
func (f Files) Lock() (unlock func(), err error) {
	folder := filepath.Dir(f.State)
	if err := f.check(f.State); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", folder, err)
	}
	return func() { _ = lock.Close() }, nil
}

// Update edits the state file, and returns the new state. The caller holds the
// lock. People edit the file with jq, which takes no lock, so when Update finds
// that it has replaced such an edit, it calls edit again on their version.
func (f Files) Update(edit func(*State) error) (*State, error) {
	theirs, err := f.Read()
	if err != nil {
		return nil, err
	}
	for onDisk := theirs; ; {
		next := theirs.Clone()
		refusal := edit(next)
		if refusal != nil {
			next = theirs
		} else if next.json != theirs.json {
			next.Set("updated_at", Timestamp(time.Now()))
		}
		if next.json == onDisk.json {
			return next, refusal
		}
		replaced, err := f.swap(next)
		if err != nil || replaced == nil || replaced.json == onDisk.json {
			return next, errors.Join(refusal, err)
		}
		theirs, onDisk = replaced, next
	}
}

// swap puts s in place and returns the state that was there at that instant, or
// nil where the file system cannot tell.
func (f Files) swap(s *State) (*State, error) {
	spare := filepath.Join(filepath.Dir(f.State), "."+filepath.Base(f.State)+".swap")
	if err := textfile.Write(spare, s.Bytes()); err != nil {
		return nil, err
	}
	defer os.Remove(spare)
	if info, err := os.Lstat(f.State); err == nil {
		_ = os.Chmod(spare, info.Mode().Perm()) // the content matters more
	}
	if exchange(spare, f.State) != nil {
		return nil, os.Rename(spare, f.State)
	}
	data, _ := textfile.ReadBytes(spare, yamldoc.MaxSize)
	replaced, _ := Parse(string(data)) // what is no state holds no edit to carry over
	return replaced, nil
}

// Archive copies the state to the archive folder, under its run id, and returns
// the copy's path. fresh is false if the archive held that very state already.
func (f Files) Archive(s *State) (path string, fresh bool, err error) {
	// Another run may have had the same id.
	stem := filepath.Join(filepath.Dir(f.State), "archive", fileName(s.Text("run_id")))
	for n := 1; ; n++ {
		path = stem + ".json"
		if n > 1 {
			path = fmt.Sprintf("%s-%d.json", stem, n)
		}
		old, err := f.readState(path)
		switch {
		case errors.Is(err, ErrInvalid), err == nil && old.Text("created_at") != s.Text("created_at"):
		case err == nil && bytes.Equal(old.Bytes(), s.Bytes()):
			return path, false, nil
		case err == nil || errors.Is(err, fs.ErrNotExist):
			return path, true, f.Write(path, s.Bytes())
		default:
			return path, false, err
		}
	}
}

// fileName makes a run id, which may be anything, a plain file name.
func fileName(id string) string {
	name := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || strings.ContainsRune("0123456789.-", r)) {
			return r
		}
		return '_'
	}, id)
	return cmp.Or(strings.TrimLeft(name[:min(len(name), 100)], ".-"), "run")
}

// Retire moves the state and its results to the archive, to make room for a new run.
func (f Files) Retire() error {
	s, err := f.Read()
	var path string
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, ErrInvalid):
		path = filepath.Join(filepath.Dir(f.State), "archive", fmt.Sprintf("invalid-%d.json", time.Now().UnixMilli()))
		err = f.copy(f.State, path)
	case err == nil:
		path, _, err = f.Archive(s)
	}
	if err != nil {
		return err
	}
	if err := f.copy(f.Results, strings.TrimSuffix(path, ".json")+".tsv"); err == nil {
		if err := os.Remove(f.Results); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Remove(f.State)
}

func (f Files) copy(from, to string) error {
	content, _, err := f.read(from, maxResults)
	if err != nil {
		return err
	}
	return f.Write(to, content)
}
