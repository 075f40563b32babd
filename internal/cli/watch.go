package cli

import (
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/engine"
	"github.com/hone/hone/internal/live"
	"github.com/hone/hone/internal/narrate"
	"github.com/hone/hone/internal/site"
	"github.com/hone/hone/internal/status"
)

// watcher shows a run until it is closed.
type watcher interface {
	engine.Watcher
	Close()
}

// watch starts showing a run on stderr. The rows are those from before this session.
func (app *App) watch(cadence contract.Cadence, rows []status.Row) watcher {
	if terminal := live.Detect(app.Stderr, (&site.Site{Environ: app.Environ}).Getenv); terminal != nil {
		return live.New(terminal, cadence, rows, app.confirm)
	}
	return narrate.New(app.Stderr, cadence, app.confirm)
}
