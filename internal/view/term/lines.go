package term

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

// quietFor is how long a run may print nothing before it says that it is alive.
const quietFor = 30 * time.Second

// Lines is an engine.Watcher that prints a line for each thing worth knowing.
type Lines struct {
	out     io.Writer
	cadence run.Cadence
	confirm func(context.Context, string) bool
	done    chan struct{}

	mu sync.Mutex
	progress
	lastLine     time.Time
	lastProgress time.Time
}

// NewLines starts narrating to out. confirm may be nil. Call Close when the run is over.
func NewLines(out io.Writer, cadence run.Cadence, confirm func(context.Context, string) bool) *Lines {
	now := time.Now()
	l := &Lines{out: out, cadence: cadence, confirm: confirm, done: make(chan struct{}), lastLine: now, lastProgress: now}
	go l.keepCompany()
	return l
}

// Close ends the narration.
func (l *Lines) Close() { close(l.done) }

func (l *Lines) keepCompany() {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-l.done:
			return
		case now := <-tick.C:
			l.mu.Lock()
			l.idle(now)
			l.mu.Unlock()
		}
	}
}

func (l *Lines) idle(now time.Time) {
	if every := l.cadence.Interval; every > 0 && now.Sub(l.lastProgress) >= every {
		l.lastProgress = now
		l.print(narrate.Progress(l.summary))
	}
	// Ever more rarely, so that a five-hour wait does not fill the log.
	spent := now.Sub(l.phaseSince)
	if l.summary.Phase != "" && now.Sub(l.lastLine) >= max(quietFor, spent/4) {
		l.print(strings.TrimSpace(fmt.Sprintf("… %s (%s) %s", l.summary.Phase, text.Duration(spent), l.doing())))
	}
}

func (l *Lines) print(line string) {
	l.lastLine = time.Now()
	fmt.Fprintln(l.out, text.Plain(line))
}

// Update notes the phase, and announces one that no row will account for.
func (l *Lines) Update(s run.Summary) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.update(s, time.Now())
	if changed && s.Stage != run.Working {
		l.print(narrate.Sentence(s.Phase))
	}
}

// Row prints a row, and the progress when that is due.
func (l *Lines) Row(row run.Row, s run.Summary) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.print(narrate.Row(row, s.Unit))
	if l.cadence.DueAfter(row, s) {
		l.print(narrate.Progress(s))
	}
}

// Revised prints what became of held attempts.
func (l *Lines) Revised(rows []run.Row, s run.Summary) { l.Note(narrate.Revision(rows, s.Unit)) }

// Activity is remembered for the next sign of life.
func (l *Lines) Activity(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.activity = text.Line(line, 100)
}

// Note prints text.
func (l *Lines) Note(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.print(text)
}

// Warn prints a warning.
func (l *Lines) Warn(text string) { l.Note("warning: " + text) }

// Confirm asks the user, if there is one.
func (l *Lines) Confirm(ctx context.Context, question string) bool {
	return l.confirm != nil && l.confirm(ctx, question)
}
