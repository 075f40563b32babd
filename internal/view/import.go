package view

import (
	"github.com/hone/hone/internal/imported"
	loopprompt "github.com/hone/hone/internal/loop/prompt"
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

// Imported returns what the newest imports have to tell a metric run.
func Imported(runs store.Store) (earlier []loopprompt.Earlier) {
	const most = 20
	for stored := range runs.OfKind(imported.RunKind) {
		v, err := Open(stored)
		if err != nil {
			continue // it has nothing to teach
		}
		earlier = append(earlier, loopprompt.Earlier{Summary: v.Summary(), Rows: v.Rows(), Lessons: v.Record.(*imported.Record).Lessons()})
		if len(earlier) == most {
			break
		}
	}
	return earlier
}
