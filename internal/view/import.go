package view

import (
	"github.com/hone/hone/internal/history"
	"github.com/hone/hone/internal/journal"
	"github.com/hone/hone/internal/runs"
)

// openImport folds a journal that holds rows, where others hold actions.
func openImport(run *runs.Run) (*View, error) {
	record := &history.Record{}
	if err := run.Spec(&record.Spec); err != nil {
		return nil, err
	}
	var at journal.Position
	read := func() (err error) {
		at, err = journal.Read(run.Journal(), at, record.Apply)
		return err
	}
	return &View{Run: run, Record: record, read: read}, nil
}
