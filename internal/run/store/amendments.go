package store

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/text/textfile"
)

const maxAmendment = 4 << 20

// An amendment waits beside the inbox, because it is not recorded as it comes: the
// driver first checks that the user approved it, and measures what it changes.
func (r *Run) amendments() string { return filepath.Join(r.Dir, "amendments") }

// Queue leaves an amendment for the run's driver.
func (r *Run) Queue(request []byte) error {
	if err := r.CheckPlain(); err != nil {
		return err
	}
	return textfile.Write(filepath.Join(r.amendments(), fmt.Sprintf("%d-%d.amend", time.Now().UnixNano(), os.Getpid())), request)
}

// Queued names the amendments that are waiting, oldest first.
func (r *Run) Queued() (names []string) {
	entries, _ := os.ReadDir(r.amendments()) // no folder, no amendments
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".amend" && name[0] != '.' && entry.Type().IsRegular() {
			names = append(names, name)
		}
	}
	return names
}

// ReadQueued returns a waiting amendment.
func (r *Run) ReadQueued(name string) ([]byte, error) {
	return textfile.ReadBytes(filepath.Join(r.amendments(), name), maxAmendment)
}

// Unqueue removes an amendment that has been dealt with.
func (r *Run) Unqueue(name string) error { return os.Remove(filepath.Join(r.amendments(), name)) }
