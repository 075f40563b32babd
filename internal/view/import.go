package view

import (
	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
)

// openImport folds a journal that holds rows, where others hold actions.
func openImport(stored *store.Run) (*View, error) {
	record := &imported.Record{}
	if err := stored.Spec(&record.Spec); err != nil {
		return nil, err
	}
	var at journal.Position
	read := func() (err error) {
		at, err = journal.Read(stored.Journal(), at, record.Apply)
		return err
	}
	return &View{Run: stored, Record: record, read: read}, nil
}
