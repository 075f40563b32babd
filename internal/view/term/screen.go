package term

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/hone/hone/internal/text"
)

const (
	eraseBelow = "\x1b[J"
	eraseRight = "\x1b[K"
	// Terminals disagree about the width of some characters. With wrapping off
	// for the length of one write, a footer line takes one row regardless.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"

	minWidth = 20
	// settleFor is how long the size must hold before the footer comes back. A
	// terminal that is being dragged reports its size late.
	settleFor = 400 * time.Millisecond
)

// frame is what one write shows.
type frame struct {
	entries []entry
	footer  entry
	// question is the one at which the cursor stands, waiting for an answer.
	question string
}

// screen keeps the footer at the bottom of a terminal's output.
type screen struct {
	*Terminal
	// drawn holds the width of each footer line that is on the terminal.
	drawn           []int
	width, height   int
	resized, active time.Time
	continued       chan os.Signal
}

func newScreen(t *Terminal) *screen {
	s := &screen{Terminal: t, continued: make(chan os.Signal, 1), active: time.Now()}
	s.width, s.height = t.size()
	signal.Notify(s.continued, syscall.SIGCONT)
	return s
}

func (s *screen) close() { signal.Stop(s.continued) }

func (s *screen) draw(f frame) {
	ours := s.foreground()
	if s.suspended() || !ours {
		s.drawn = nil // the shell has written below it
	}
	if width, height := s.size(); width != s.width || height != s.height {
		s.width, s.height, s.resized = width, height, time.Now()
	}
	// Writing in the last column makes some terminals wrap.
	usable := s.width - 1
	var permanent, footer []line
	for _, e := range f.entries {
		permanent = append(permanent, e(max(usable, minWidth))...)
	}
	if f.footer != nil && ours && s.width >= minWidth && time.Since(s.resized) >= settleFor {
		footer = f.footer(usable)
		if len(footer) >= s.height {
			footer = nil // the cursor could not reach its top again
		}
	}

	var b strings.Builder
	if len(s.drawn) > 0 {
		fmt.Fprintf(&b, "\r\x1b[%dA", s.footerRows())
		if len(permanent) > 0 || len(footer) == 0 { // otherwise it is overwritten, which does not flicker
			b.WriteString(eraseBelow)
		}
	}
	interrupts := f.question != "" && len(permanent) > 0
	if interrupts {
		b.WriteString("\n")
	}
	for _, l := range permanent {
		b.WriteString(l.render(s.colour) + "\n")
	}
	if interrupts {
		b.WriteString(text.Plain(f.question) + " [y/N] ")
	}
	s.drawn = s.drawn[:0]
	if len(footer) > 0 {
		b.WriteString(wrapOff)
		for _, l := range footer {
			l = l.cut(usable)
			b.WriteString(l.render(s.colour) + eraseRight + "\n")
			s.drawn = append(s.drawn, l.width())
		}
		b.WriteString(wrapOn + eraseBelow)
	}
	if b.Len() > 0 {
		_, _ = io.WriteString(s.out, b.String()) // a run goes on without its terminal
	}
	s.active = time.Now()
}

// footerRows returns how many rows the drawn footer takes at today's width.
func (s *screen) footerRows() int {
	rows := len(s.drawn)
	if s.rewraps {
		for _, width := range s.drawn {
			rows += max(0, width-1) / s.width
		}
	}
	return rows
}

// suspended reports whether hone was stopped, as by Ctrl-Z, since the last frame.
func (s *screen) suspended() bool {
	if time.Since(s.active) > 2*frameEvery {
		time.Sleep(frameEvery / 5) // an overdue tick can overtake the signal
	}
	select {
	case <-s.continued:
		return true
	default:
		return false
	}
}
