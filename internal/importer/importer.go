// Package importer stores another tool's history as runs. It only reads the
// file that it is given, and runs nothing that the file names.
package importer

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/history"
	"github.com/hone/hone/internal/journal"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/secret"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/textfile"
)

// File is a file that has been read and understood.
type File struct {
	Name      string
	Histories []history.History
}

// Read parses the file at path, and masks the secrets in its text.
func Read(path string, o history.Options, masker *secret.Masker) (File, error) {
	source, err := textfile.Read(path, history.MaxBytes)
	if err != nil {
		return File{}, err
	}
	o.Name = text.Line(filepath.Base(path), 100)
	histories, err := history.Parse(source, o)
	if err != nil {
		return File{}, fmt.Errorf("%s: %s", o.Name, masker.Mask(err.Error()))
	}
	for i := range histories {
		mask(&histories[i], masker)
	}
	return File{o.Name, histories}, nil
}

func mask(h *history.History, masker *secret.Masker) {
	h.Summary.Goal = masker.Mask(h.Summary.Goal)
	for i, row := range h.Rows {
		h.Rows[i].Description, h.Rows[i].Detail = masker.Mask(row.Description), masker.Mask(row.Detail)
	}
	for _, texts := range [][]string{h.Lessons, h.Summary.Warnings} {
		for i := range texts {
			texts[i] = masker.Mask(texts[i])
		}
	}
}

// Store makes a run of each history, oldest first. A run's id comes from its
// attempts, so importing them again replaces it, with another direction too.
func (f File) Store(store runs.Store) ([]*runs.Run, error) {
	var stored []*runs.Run
	for _, h := range f.Histories {
		id, err := idOf(h)
		if err != nil {
			return nil, err
		}
		if err := os.RemoveAll(filepath.Join(store.Dir, id)); err != nil {
			return nil, err
		}
		run, err := store.Create(id, history.RunKind, history.Spec{Source: f.Name})
		if err != nil {
			return nil, err
		}
		if err := write(run, h.Events()); err != nil {
			return nil, errors.Join(err, os.RemoveAll(run.Dir))
		}
		stored = append(stored, run)
	}
	return stored, nil
}

func idOf(h history.History) (string, error) {
	identity := []any{h.Lessons, h.Summary.StartedAt, h.Summary.Iterations}
	for _, row := range h.Rows {
		identity = append(identity, row.Status, row.Commit, row.Value, row.Description)
	}
	encoded, err := json.Marshal(identity)
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%s-%x", history.RunKind, sum[:6]), err
}

func write(run *runs.Run, events []history.Event) error {
	end, err := journal.Read(run.Journal(), journal.Position{}, func(history.Event) error { return nil })
	if err != nil {
		return err
	}
	w, err := journal.Continue(run.Journal(), end)
	if err != nil {
		return err
	}
	for _, e := range events {
		if err := w.Append(e); err != nil {
			return errors.Join(err, w.Close())
		}
	}
	return w.Close()
}
