package store

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

func (r *Run) landed() string { return filepath.Join(r.Dir, "landed") }

// NoteLanding records the last commit of a landing, and the head that the run had then.
func (r *Run) NoteLanding(head, commit sha.Commit) error {
	return textfile.Write(r.landed(), fmt.Appendln(nil, head, commit))
}

// Landing returns the commit that head was last landed as, if there is one.
func (r *Run) Landing(head sha.Commit) (commit sha.Commit, landed bool) {
	note, _ := textfile.Read(r.landed(), 1<<10) // no note, no landing
	of, as, _ := strings.Cut(strings.TrimSpace(note), " ")
	// The note may have come with the repository, and its commit reaches git as an argument.
	return sha.Commit(as), sha.Commit(of) == head && sha.Commit(as).Valid()
}
