package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/run/store"
)

// findTrials takes up the journals of an unfinished landing, if it was this very
// one. Their folder is named after all that the result follows from. It lies inside
// the run's own, where no command looks for runs, and so is deleted with the run.
func (l *Landing) findTrials(ctx context.Context) error {
	tip, _ := l.repo.Resolve(ctx, "refs/heads/"+l.named.Branch()) // a deleted branch has none
	key := store.Key(fmt.Sprintln(l.view.Summary().UpdatedAt.UnixNano(), tip, l.target.name, l.target.commit,
		l.Branch, l.Squash, l.Pairs, l.Prune, l.PruneBudget, l.Margin, l.Merge != nil, l.PR))
	l.trials.Dir = filepath.Join(l.run.Dir, "landing", key)
	if begun, _ := l.trials.List(); len(begun) > 0 {
		l.Note("Going on with the landing that was cut short. What it measured is not measured again.")
	}
	return nil
}

// forgetTrials removes the journals of every landing of the run.
func (l *Landing) forgetTrials() error { return os.RemoveAll(filepath.Dir(l.trials.Dir)) }
