// Package files keeps the files that a run shows in the user's checkout. They
// are views of the journal: each is brought up to date rather than written
// once, so a deleted file comes back, and what others wrote in it stays.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
)

// maxFile is the largest run file that hone reads.
const maxFile = 32 << 20

// locate returns where a run file really is. A path that the user approved may
// be a link. A default one may not, or a repository could aim it anywhere.
func locate(s *host.Site, name string) (string, error) {
	path := s.Path(name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil
	case err != nil:
		return "", err
	case info.Mode().IsRegular():
		return path, nil
	case name == run.DefaultLog || name == run.DefaultLessons:
		return "", fmt.Errorf("%s is not a regular file, so hone leaves it alone; remove it, or name another with --log or --lessons", name)
	}
	return filepath.EvalSymlinks(path)
}

// locked calls do with the path of a run file, under a lock that keeps two runs
// from losing each other's writing.
func locked(s *host.Site, name string, do func(path string) error) error {
	path, err := locate(s, name)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Runs().Dir, ".files.lock"), flock.SetFlag(os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do(path)
}

// heldNote stands for the detail of a held row, whose estimate keeps changing.
// It marks what is to be corrected when the attempt is decided.
const heldNote = "held, and may yet be kept"

// detail puts a row's reason in words.
func detail(row run.Row) string {
	words := row.Detail
	switch {
	case row.Held:
		return heldNote
	case row.Together():
		words = row.Group.String() + "; the value is the group's"
	case row.Group != nil:
		words = row.Group.String()
	}
	if row.Fails != "" {
		words += "; " + narrate.FailsNow + ": " + row.Fails
	}
	return words
}
