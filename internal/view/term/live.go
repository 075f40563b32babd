// Package term shows a run as it goes: in plain lines for a log or a pipe, or live
// on a terminal, where finished rows scroll by above a footer that is redrawn in place.
//
// The live view only ever writes: it reads no input, sends no query, leaves the terminal's
// line discipline alone and keeps the cursor visible below the footer. So Ctrl-C
// stays a signal, and a hone that is killed leaves nothing to restore. One
// goroutine does the writing, so a stalled terminal never holds up the engine.
package term

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

const (
	// frameEvery is slow for an animation, because the terminal shares the
	// machine with the benchmark.
	frameEvery = 250 * time.Millisecond
	// maxPending bounds what is kept for a terminal that has stopped reading.
	maxPending = 5000
	// closeWait is how long Close waits for such a terminal.
	closeWait = 2 * time.Second
)

// View is an engine.Watcher for a terminal.
type View struct {
	cadence run.Cadence
	confirm func(context.Context, string) bool
	// asking admits one question at a time.
	asking sync.Mutex
	// flush asks for a frame now, and is answered when that has been written.
	flush         chan chan<- struct{}
	closing, done chan struct{}

	mu           sync.Mutex
	progress     progress
	pending      []entry
	dropped      int
	question     string
	asked        bool
	lastProgress time.Time
}

// An entry lays out permanent lines for a width, which is known only when they are written.
type entry func(width int) []line

// NewLive starts showing a run that has these rows already. confirm asks a question
// on the same terminal. Call Close when the run is over.
func NewLive(t *Terminal, cadence run.Cadence, earlier []run.Row, confirm func(context.Context, string) bool) *View {
	now := time.Now()
	v := &View{
		cadence: cadence, confirm: confirm, lastProgress: now, progress: progress{phaseSince: now, updated: now},
		flush: make(chan chan<- struct{}), closing: make(chan struct{}), done: make(chan struct{}),
	}
	v.Replot(earlier)
	go v.paint(newScreen(t))
	return v
}

// Close writes what is left, and removes the footer.
func (v *View) Close() {
	close(v.closing)
	select {
	case <-v.done:
	case <-time.After(closeWait):
	}
}

func (v *View) paint(s *screen) {
	defer close(v.done)
	defer s.close()
	tick := time.NewTicker(frameEvery)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			s.draw(v.frame(time.Now()))
		case written := <-v.flush:
			s.draw(v.frame(time.Now()))
			close(written)
		case <-v.closing:
			s.draw(frame{entries: v.frame(time.Now()).entries})
			return
		}
	}
}

// frame takes what has happened since the last one.
func (v *View) frame(now time.Time) frame {
	v.mu.Lock()
	defer v.mu.Unlock()
	if every := v.cadence.Interval; every > 0 && now.Sub(v.lastProgress) >= every {
		v.lastProgress = now
		v.add(paragraph(faint, narrate.Progress(v.progress.summary)))
	}
	f := frame{entries: v.pending}
	if v.dropped > 0 {
		f.entries = append(f.entries, paragraph(yellow, fmt.Sprintf("%d entries are left out, because the terminal was not reading. %s has every row.",
			v.dropped, run.Command(v.progress.summary.RunID, "log"))))
	}
	v.pending, v.dropped = nil, 0
	if v.asked {
		f.question = v.question
	}
	if v.question == "" {
		p := v.progress
		f.footer = func(width int) []line { return p.footer(now, width) }
	}
	return f
}

// add queues permanent lines. The caller holds mu.
func (v *View) add(e entry) {
	if len(v.pending) < maxPending {
		v.pending = append(v.pending, e)
	} else {
		v.dropped++
	}
}

func (v *View) locked(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
}

// Update refreshes the footer. A wait is also put on record, to explain a gap in the morning.
func (v *View) Update(s run.Summary) {
	v.locked(func() {
		if v.progress.update(s, time.Now()) && v.progress.waiting() {
			v.add(paragraph(yellow, narrate.Sentence(s.Phase)))
		}
	})
}

// Row prints a row, and the progress when that is due.
func (v *View) Row(row run.Row, s run.Summary) {
	v.locked(func() {
		v.progress.plot(row)
		v.add(func(width int) []line { return rowLines(row, s, width) })
		if v.cadence.DueAfter(row, s) {
			v.add(paragraph(faint, narrate.Progress(s)))
		}
	})
}

// Revised prints what became of held attempts.
func (v *View) Revised(rows []run.Row, s run.Summary) {
	v.locked(func() {
		style := yellow
		if rows[0].Fails == "" {
			style = verdictStyle(narrate.Verdict(rows[0]))
			for _, row := range rows {
				v.progress.replot(row)
			}
		}
		v.add(paragraph(style, narrate.Revision(rows, s.Unit)))
	})
}

// Replot draws the sparkline anew from the whole log.
func (v *View) Replot(rows []run.Row) {
	v.locked(func() {
		v.progress.points = nil
		for _, row := range run.Timeline(run.WithLosses(rows)) {
			v.progress.plot(row)
		}
	})
}

// Activity shows line in the footer, until the next one or the next phase.
func (v *View) Activity(line string) {
	v.locked(func() { v.progress.activity = text.Line(line, 300) })
}

// Note prints text.
func (v *View) Note(text string) { v.locked(func() { v.add(paragraph(plain, text)) }) }

// Warn prints a warning.
func (v *View) Warn(text string) { v.locked(func() { v.add(paragraph(yellow, "warning: "+text)) }) }

// Confirm takes the footer away while it asks.
func (v *View) Confirm(ctx context.Context, question string) bool {
	v.asking.Lock()
	defer v.asking.Unlock()
	v.locked(func() { v.question = question })
	defer v.locked(func() { v.question, v.asked = "", false })
	if !v.settle(ctx) {
		return false
	}
	v.locked(func() { v.asked = true })
	return v.confirm(ctx, question)
}

// settle returns true once everything so far is on the terminal.
func (v *View) settle(ctx context.Context) bool {
	written := make(chan struct{})
	select {
	case v.flush <- written:
	case <-v.done:
		return true
	case <-ctx.Done():
		return false
	}
	select {
	case <-written:
		return true
	case <-ctx.Done():
		return false
	}
}
