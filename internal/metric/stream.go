package metric

import (
	"bytes"
	"slices"
	"strings"
)

// window is how much of the end of a stream is always read in full.
const window = 2 << 20

// A stream holds the end of stdout or stderr. Ordinary output is only copied
// while the command runs, so reading it does not disturb a timing. What falls
// out of the window is skimmed for lines that mention a query.
type stream struct {
	scanner *Scanner
	buffer  []byte
	lowered []byte
	cut     bool   // the buffer starts in the middle of a line
	tail    string // the buffer, once the output has ended

	endsBare bool // the last line is a number alone
	labelled bool // some other line names a number
}

func (s *stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		size := min(len(rest), 2*s.scanner.window-len(s.buffer))
		s.buffer, rest = append(s.buffer, rest[:size]...), rest[size:]
		if len(s.buffer) == 2*s.scanner.window {
			s.evict()
		}
	}
	return len(p), nil
}

// evict empties the older half of the buffer, up to its last whole line.
func (s *stream) evict() {
	s.scanner.mu.Lock()
	defer s.scanner.mu.Unlock()
	s.scanner.evicted = true
	old := s.buffer[:s.scanner.window]
	end := bytes.LastIndexAny(old, breaks) + 1
	if end == 0 {
		end, s.cut = len(old), true
		s.scanner.skipped(string(old))
	} else {
		s.skim(s.whole(string(old[:end])))
		s.cut = false
	}
	s.buffer = s.buffer[:copy(s.buffer, s.buffer[end:])]
}

// whole repairs the start of text when an over-long line was cut there.
func (s *stream) whole(text string) string {
	if !s.cut {
		return text
	}
	end := lineEnd(text)
	s.scanner.skipped(text[:end])
	return afterCut(text[:end]) + text[end:]
}

// skim reads the lines of text that hold one of the scanner's needles.
func (s *stream) skim(text string) {
	s.lowered = appendLower(s.lowered[:0], text)
	needles := s.scanner.needles
	next := slices.Repeat([]int{-1}, len(needles))
	r := reader{scanner: s.scanner, stream: s}
	for at := 0; at < len(text); {
		for i, needle := range needles {
			if next[i] < at {
				if next[i] = at + bytes.Index(s.lowered[at:], needle); next[i] < at {
					next[i] = len(text)
				}
			}
		}
		hit := slices.Min(next)
		if hit == len(text) {
			return
		}
		start := at + bytes.LastIndexAny(s.lowered[at:hit], breaks) + 1
		if start > at {
			r.table, r.previous = table{}, ""
		}
		at = min(hit+lineEnd(text[hit:])+1, len(text))
		r.read(strings.Clone(text[start:at])) // a kept fact must not keep all of text
	}
}

func (s *stream) finish() {
	s.tail, s.buffer, s.lowered = s.whole(string(s.buffer)), nil, nil
	r := reader{scanner: s.scanner, stream: s}
	r.read(s.tail)
}

// appendLower folds ASCII only, so that offsets stay the same.
func appendLower(dst []byte, text string) []byte {
	dst = append(dst, text...)
	for i, c := range dst {
		if c-'A' < 26 {
			dst[i] = c | 0x20
		}
	}
	return dst
}
