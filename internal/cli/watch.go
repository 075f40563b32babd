package cli

import (
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/engine"
	"github.com/hone/hone/internal/narrate"
	"github.com/hone/hone/internal/status"
)

// watcher shows a run until it is closed.
type watcher interface {
	engine.Watcher
	Close()
}

// watch starts showing a run on stderr. The rows are those from before this session.
func (app *App) watch(cadence contract.Cadence, _ []status.Row) watcher {
	return narrate.New(app.Stderr, cadence, app.confirm)
}
