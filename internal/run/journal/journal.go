// Package journal is a run's append-only record, in JSON Lines.
//
// The first line is a Header. Every line ends with a "crc" field that covers
// the line and, through the previous checksum, all lines before it, so a line
// that was changed, removed or moved is noticed. An unfinished last line is
// what a crash leaves: nothing has acted on it, and it is dropped. Any other
// damage is reported, and the file is left as it is.
package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"time"
)

const (
	format = "hone-journal"
	// maxLine is far above any real event.
	maxLine = 16 << 20
)

// Header is the first line of a journal.
type Header struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Kind    string    `json:"kind"`
	RunID   string    `json:"run_id"`
	Created time.Time `json:"created"`
	// Advised means that the advice in the run's JSON summary names the run. A run
	// from before that keeps the summary that programs have already read.
	Advised bool `json:"advised,omitempty"`
	// Spec is what the run was asked to do, in the shape that Kind defines.
	Spec json.RawMessage `json:"spec"`
}

// Create writes a new journal that holds only its header.
func Create(path string, h Header) error {
	h.Format, h.Version = format, versionFor(h.Kind)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	w := &Writer{file: file}
	return cmp.Or(w.Append(h), w.Close())
}

// Writer appends to a journal. The caller must hold the run's lock.
type Writer struct {
	file     *os.File
	end      Position
	unsynced bool
	// raiseTo is the version that the header must have before a line is added, or 0 if it has it.
	raiseTo int
}

// Continue opens a journal that has been read up to end, and drops the torn
// line that may follow. One of an older version is raised by the first Append.
func Continue(path string, end Position) (*Writer, error) {
	h, err := ReadHeader(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(end.offset); err != nil {
		_ = file.Close()
		return nil, err
	}
	w := &Writer{file: file, end: end}
	if version := versionFor(h.Kind); h.Version < version {
		w.raiseTo = version
	}
	return w, nil
}

// Append writes one JSON object as a line. Once it returns, the line survives
// the death of this process; to survive a power cut it needs Sync.
func (w *Writer) Append(object any) error {
	body, err := json.Marshal(object)
	if err != nil {
		return fmt.Errorf("encode a journal line: %w", err)
	}
	if len(body) > maxLine-len(checksumField(0)) {
		return fmt.Errorf("a journal line of %d bytes is over the limit of %d", len(body), maxLine)
	}
	if err := w.raise(); err != nil {
		return fmt.Errorf("raise the journal's version: %w", err)
	}
	line := body[:len(body)-1]
	sum := crc32.Update(w.end.sum, crc32.IEEETable, line)
	line = append(line, checksumField(sum)...)
	if _, err := w.file.WriteAt(line, w.end.offset); err != nil {
		// A full disk leaves part of the line, and a shorter one may yet follow.
		_ = w.file.Truncate(w.end.offset)
		return fmt.Errorf("write the journal: %w", err)
	}
	w.end = w.end.after(line, sum)
	w.unsynced = true
	return nil
}

func checksumField(sum uint32) string { return fmt.Sprintf(`,"crc":"%08x"}`+"\n", sum) }

// Sync waits until the lines are on the disk.
func (w *Writer) Sync() error {
	if !w.unsynced {
		return nil
	}
	w.unsynced = false
	return w.file.Sync()
}

// Close syncs and closes the journal.
func (w *Writer) Close() error {
	return cmp.Or(w.Sync(), w.file.Close())
}
