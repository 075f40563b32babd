package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/history"
	"github.com/hone/hone/internal/runs"
)

// ErrImported means that a run is another tool's history.
var ErrImported = errors.New("an imported history, which hone does not drive")

// Driven is Store.Open for whatever acts on a run. It passes over imports, or
// one made at night would hide the live run from `hone stop`.
func Driven(store runs.Store, id string) (*runs.Run, error) {
	run, err := store.Open(id)
	if err != nil || run.Header.Kind != history.RunKind {
		return run, err
	}
	if id == "" {
		ids, _ := store.List() // it has just worked
		for _, id := range ids {
			if slices.ContainsFunc(ids, func(whole string) bool { return strings.HasPrefix(id, runs.PartID(whole, "")) }) {
				continue
			}
			if other, err := store.Open(id); err != nil || other.Header.Kind != history.RunKind {
				return other, err
			}
		}
	}
	return nil, fmt.Errorf("run %s is %w; `hone run` starts a run that knows its dead ends", run.ID, ErrImported)
}
