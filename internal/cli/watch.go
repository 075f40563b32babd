package cli

import (
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/view/term"
)

// watcher shows a run until it is closed.
type watcher interface {
	engine.Watcher
	Close()
}

// watch starts showing a run on stderr. The rows are those from before this session.
func (app *App) watch(cadence run.Cadence, rows []run.Row) watcher {
	if terminal := term.Detect(app.Stderr, proc.Environ(app.Environ).Get); terminal != nil {
		return term.NewLive(terminal, cadence, rows, app.confirm)
	}
	return term.NewLines(app.Stderr, cadence, app.confirm)
}
