package view

import (
	"github.com/hone/hone/internal/imported"
	loopprompt "github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/run/store"
)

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
