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
	"slices"
	"strings"

	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/secret"
	"github.com/hone/hone/internal/text/textfile"
)

// File is a file that has been read and understood.
type File struct {
	Name      string
	Histories []imported.History
}

// Read parses the file at path, and masks the secrets in its text. The name of
// its encoding may be empty.
func Read(path, encoding string, o imported.Options, masker *secret.Masker) (File, error) {
	data, err := textfile.ReadBytes(path, imported.MaxBytes)
	if err != nil {
		return File{}, err
	}
	o.Name = text.Line(filepath.Base(path), 100)
	source, warnings, err := decode(o.Name, data, encoding)
	if err != nil {
		return File{}, err
	}
	histories, err := imported.Parse(source, o)
	if err != nil {
		return File{}, fmt.Errorf("%s: %s", o.Name, masker.Mask(strings.Join(append([]string{err.Error()}, warnings...), "\n")))
	}
	for i := range histories {
		histories[i].Summary.Warnings = slices.Concat(warnings, histories[i].Summary.Warnings)
		mask(&histories[i], masker)
	}
	return File{o.Name, histories}, nil
}

func mask(h *imported.History, masker *secret.Masker) {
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
func (f File) Store(runs store.Store) ([]*store.Run, error) {
	var made []*store.Run
	for _, h := range f.Histories {
		id, err := idOf(h)
		if err != nil {
			return nil, err
		}
		if err := os.RemoveAll(filepath.Join(runs.Dir, id)); err != nil {
			return nil, err
		}
		stored, err := runs.Create(id, imported.RunKind, imported.Spec{Source: f.Name})
		if err != nil {
			return nil, err
		}
		if err := write(stored, h.Events()); err != nil {
			return nil, errors.Join(err, os.RemoveAll(stored.Dir))
		}
		made = append(made, stored)
	}
	return made, nil
}

func idOf(h imported.History) (string, error) {
	identity := []any{h.Lessons, h.Summary.StartedAt, h.Summary.Iterations}
	for _, row := range h.Rows {
		identity = append(identity, row.Status, row.Commit, row.Value, row.Description)
	}
	encoded, err := json.Marshal(identity)
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%s-%x", imported.RunKind, sum[:6]), err
}

func write(stored *store.Run, events []imported.Event) error {
	end, err := journal.Read(stored.Journal(), journal.Position{}, func(imported.Event) error { return nil })
	if err != nil {
		return err
	}
	w, err := journal.Continue(stored.Journal(), end)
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
