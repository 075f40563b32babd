package view

import (
	"errors"
	"fmt"

	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// ErrImported means that a run is another tool's history.
var ErrImported = errors.New("an imported history, which hone does not drive")

// Driven is Store.Open for whatever acts on a run. It passes over imports, or
// one made at night would hide last evening's run from `hone land`.
func Driven(store store.Store, id string) (*store.Run, error) {
	if id == "" {
		id, _ = store.Newest(isDriven) // with none, Open finds an import or says so
	}
	stored, err := store.Open(id)
	if err == nil && !isDriven(stored) {
		return nil, fmt.Errorf("run %s is %w; `hone run` starts a run that knows its dead ends", stored.ID, ErrImported)
	}
	return stored, err
}

// Controlled is Driven for a stop or for guidance, which are meant for a run
// that is at work, however many have begun and ended since.
func Controlled(store store.Store, id string) (*store.Run, error) {
	if id == "" {
		id, _ = store.Newest(isRunning) // with none, the newest is meant
	}
	return Driven(store, id)
}

func isDriven(stored *store.Run) bool { return stored.Header.Kind != imported.RunKind }

// isRunning asks the journal too, because a driver keeps its lock for a while after the run has ended.
func isRunning(stored *store.Run) bool {
	if !stored.HasDriver() {
		return false
	}
	s, err := Summary(stored)
	return err == nil && s.Status == run.Running
}
