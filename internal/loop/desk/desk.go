// Package desk keeps what an agent gets besides its workspace: a folder for
// scratch files, its notes, the run's record, and a way to measure its change.
//
// All of these are copies. Only the notes are ever read back, so whatever else an
// agent does at its desk changes nothing, and nothing of the holdout is ever put there.
package desk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

// maxNotesFile is far beyond what notes are cut to, and only keeps a stray file out of memory.
const maxNotesFile = 16 << 20

// Desk is the paths of one agent's.
type Desk struct {
	Scratch, Notes, Record string

	// away means that the run's own record is on another machine.
	away bool
}

// At returns the desk of a slot, among a run's workspaces.
func At(workspaces string, slot int, away bool) *Desk {
	dir := filepath.Join(workspaces, "desk-"+strconv.Itoa(slot))
	// Agents are opened whole folders, and editors replace a file by renaming another, so the notes have a folder too.
	d := &Desk{Scratch: filepath.Join(dir, "scratch"), Notes: filepath.Join(dir, "notes", "NOTES.md"), Record: recordDir(workspaces), away: away}
	if away {
		d.Record = filepath.Join(dir, "record")
	}
	return d
}

// Writable returns the folders in which the agent may write.
func (d *Desk) Writable() []string { return []string{d.Scratch, filepath.Dir(d.Notes)} }

// Lay clears the desk of what the last call left, and puts out the notes. record
// is the part of the run's that was sent along to another machine.
func (d *Desk) Lay(notes string, record []text.File) error {
	if err := host.RemoveAll(filepath.Dir(d.Scratch)); err != nil {
		return err
	}
	err := errors.Join(os.MkdirAll(d.Scratch, 0o700), os.MkdirAll(d.Record, 0o700), textfile.Write(d.Notes, []byte(notes)))
	if !d.away {
		return err
	}
	for _, file := range record {
		if !filepath.IsLocal(file.Name) {
			return fmt.Errorf("%q is not a file of the record", file.Name)
		}
		err = errors.Join(err, textfile.Write(filepath.Join(d.Record, file.Name), []byte(file.Text)))
	}
	return err
}

// ReadNotes returns what the agent left in its notes. It follows no link, which
// could bring a file into the next prompt that the agent itself may not read.
func (d *Desk) ReadNotes() (notes string, readable bool) {
	folder, err := os.Lstat(filepath.Dir(d.Notes))
	if err != nil || !folder.IsDir() {
		return "", false
	}
	if file, err := os.Lstat(d.Notes); err != nil || !file.Mode().IsRegular() {
		return "", false
	}
	data, err := textfile.ReadBytes(d.Notes, maxNotesFile)
	return string(data), err == nil
}
