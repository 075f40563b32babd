package term

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/clipperhouse/displaywidth"
)

var token = regexp.MustCompile(`^(?:\x1b\[([?\d]*)([AJKhlm])|\r|\n|[^\x00-\x1f\x7f-\x9f]+)`)

// emulator is as much of a terminal as the view may use; anything else panics.
// It holds logical lines, whose rows follow from the width.
type emulator struct {
	mu            sync.Mutex
	width, height int
	rewraps       bool
	background    bool
	lines         []string
	cursor        int
	atStart       bool
	noWrap        bool
	// stall, if not nil, blocks every write until it is closed.
	stall chan struct{}
}

func newEmulator(width int) *emulator {
	return &emulator{width: width, height: 24, rewraps: true, lines: []string{""}}
}

func (e *emulator) terminal() *Terminal {
	return &Terminal{
		out: e, colour: true, rewraps: e.rewraps,
		size:       func() (int, int) { return e.width, e.height },
		foreground: func() bool { return !e.background },
	}
}

func (e *emulator) Write(p []byte) (int, error) {
	if e.stall != nil {
		<-e.stall
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for rest := string(p); rest != ""; {
		m := token.FindStringSubmatch(rest)
		if m == nil {
			panic("unexpected output: " + strconv.Quote(rest))
		}
		rest = rest[len(m[0]):]
		e.obey(m[0], m[1], m[2])
	}
	if e.noWrap {
		panic("a write left wrapping off")
	}
	return len(p), nil
}

func (e *emulator) obey(whole, argument, command string) {
	if e.atStart && whole != "\r" && whole != "\n" && (command == "" || command == "K" || command == "J") {
		e.lines[e.cursor], e.atStart = "", false
	}
	switch {
	case whole == "\r":
		e.atStart = true
	case whole == "\n":
		if e.cursor, e.atStart = e.cursor+1, true; e.cursor == len(e.lines) {
			e.lines = append(e.lines, "")
		}
	case command == "A":
		rows, _ := strconv.Atoi(argument)
		for rows > 0 {
			e.cursor--
			if rows--; e.rewraps {
				rows -= max(0, displaywidth.String(e.lines[e.cursor])-1) / e.width
			}
		}
		if rows < 0 {
			panic("the cursor is in the middle of a line")
		}
	case command == "J":
		e.lines = e.lines[:e.cursor+1]
	case command == "h" || command == "l":
		if e.noWrap = command == "l"; argument != "?7" {
			panic("unexpected mode " + argument)
		}
	case command == "":
		e.lines[e.cursor] += whole
	}
}

func (e *emulator) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.lines, "\n")
}
