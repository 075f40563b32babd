package view

import (
	"errors"
	"fmt"

	"github.com/hone/hone/internal/history"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/status"
)

// ErrImported means that a run is another tool's history.
var ErrImported = errors.New("an imported history, which hone does not drive")

// Driven is Store.Open for whatever acts on a run. It passes over imports, or
// one made at night would hide last evening's run from `hone land`.
func Driven(store runs.Store, id string) (*runs.Run, error) {
	if id == "" {
		id, _ = store.Newest(isDriven) // with none, Open finds an import or says so
	}
	run, err := store.Open(id)
	if err == nil && !isDriven(run) {
		return nil, fmt.Errorf("run %s is %w; `hone run` starts a run that knows its dead ends", run.ID, ErrImported)
	}
	return run, err
}

// Controlled is Driven for a stop or for guidance, which are meant for a run
// that is at work, however many have begun and ended since.
func Controlled(store runs.Store, id string) (*runs.Run, error) {
	if id == "" {
		id, _ = store.Newest(isRunning) // with none, the newest is meant
	}
	return Driven(store, id)
}

func isDriven(run *runs.Run) bool { return run.Header.Kind != history.RunKind }

// isRunning asks the journal too, because landing and cleaning also lock a run.
func isRunning(run *runs.Run) bool {
	if !run.Live() {
		return false
	}
	s, err := Summary(run)
	return err == nil && s.Status == status.Running
}
