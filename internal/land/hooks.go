package land

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

// findHooks also names what git will run for the user. No contract holds these
// programs, so the user hears of them before anything else is done.
func (l *Landing) findHooks(ctx context.Context) (err error) {
	l.hooks, err = l.user.CommitHooks(ctx)
	if err != nil {
		return err
	}
	names := append(slices.Clone(l.hooks.Names), "post-index-change", "reference-transaction")
	if l.Merge != nil {
		names = append(names, "post-merge")
	}
	if l.PR {
		names = append(names, "pre-push")
	}
	var found, changed []string
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(l.hooks.Dir, name)); err == nil && info.Mode()&0o111 != 0 {
			found = append(found, name)
			if info.ModTime().After(l.named.Header.Created) {
				changed = append(changed, name)
			}
		}
	}
	if len(found) > 0 {
		l.notef("git will run your hooks in %s, as you and outside any sandbox: %s.", strings.TrimPrefix(l.hooks.Dir, l.repo.Root+"/"), text.List(found))
	}
	if len(changed) > 0 {
		l.notef("Changed since the run began: %s.", text.List(changed))
	}
	if l.user.Signs(ctx) {
		l.notef("git will run your signing program.")
	}
	return nil
}
