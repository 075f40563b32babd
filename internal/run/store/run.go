package store

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/hone/hone/internal/run/journal"
)

const journalName = "journal.jsonl"

// Run is one run's folder.
type Run struct {
	// ID is the folder's name. It is checked, unlike anything in the header.
	ID     string
	Dir    string
	Header journal.Header
}

// Key turns a path into a short folder name.
func Key(path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%x", sum[:8])
}

// Journal returns the path of the run's journal.
func (r *Run) Journal() string { return filepath.Join(r.Dir, journalName) }

// Spec decodes what the run was asked to do.
func (r *Run) Spec(into any) error {
	if err := json.Unmarshal(r.Header.Spec, into); err != nil {
		return &journal.DamageError{Path: r.Journal(), Line: 1, Cause: err}
	}
	return nil
}

// Fresh returns what build, such as loop.New, makes of a run's spec: its
// machine before the first event.
func Fresh[S, M any](r *Run, build func(S) M) (machine M, err error) {
	var spec S
	if err := r.Spec(&spec); err != nil {
		return machine, err
	}
	return build(spec), nil
}

// Branch returns the name of the branch that holds the run's kept commits.
func (r *Run) Branch() string { return "hone/" + r.ID }

// Refs returns the prefix of the refs that pin the run's attempts.
func (r *Run) Refs() string { return "refs/hone/" + r.ID + "/" }

// Logs returns the folder of prompts and command output. Each file's name
// starts with its iteration and a dot.
func (r *Run) Logs() string { return filepath.Join(r.Dir, "logs") }

// Ledger returns the folder where the run's live children are recorded. It is
// under home because a repository must not choose which processes get ended.
func (r *Run) Ledger(home string) string { return filepath.Join(r.Workspaces(home), "children") }

// CheckPlain fails if the run's folder holds anything but files and folders. hone
// makes no links there, and one from an archive would send its writing elsewhere.
func (r *Run) CheckPlain() error {
	return filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Type().IsRegular() {
			return nil // a file that has just gone is no link
		}
		return notPlain(path)
	})
}

func notPlain(path string) error {
	return fmt.Errorf("%s is a link or a special file, which hone never makes there; remove it", path)
}
