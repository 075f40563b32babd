package metric

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// A Scanner reads the output of one run of a command.
type Scanner struct {
	queries  []Query
	patterns []*regexp.Regexp
	streams  [2]tail
	usage    Usage
}

type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-1<<20):]
	return len(p), nil
}

// NewScanner prepares to answer the queries. The first is the main metric.
func NewScanner(queries ...Query) (*Scanner, error) {
	s := &Scanner{queries: queries}
	for _, q := range queries {
		if q.Pattern == "" {
			q.Pattern = `(?i)\b` + regexp.QuoteMeta(q.Name) + `"?\s*[:= ]\s*(\S.*)`
		}
		re, err := regexp.Compile(q.Pattern)
		if err != nil {
			return nil, fmt.Errorf("--pattern: %w", err)
		}
		s.patterns = append(s.patterns, re)
	}
	return s, nil
}

// Stdout receives the command's standard output.
func (s *Scanner) Stdout() io.Writer { return &s.streams[0] }

// Stderr receives the command's standard error.
func (s *Scanner) Stderr() io.Writer { return &s.streams[1] }

// Finish ends the output.
func (s *Scanner) Finish(u Usage) { s.usage = u }

// Read answers query i.
func (s *Scanner) Read(i int) (Reading, Pin, error) {
	q := s.queries[i]
	if r, ok := s.usage.reading(q.Name); ok {
		return r, Pin{Form: "usage"}, nil
	}
	var found []Reading
	text := string(s.streams[0].text) + "\n" + string(s.streams[1].text)
	for line := range strings.SplitSeq(text, "\n") {
		if m := s.patterns[i].FindStringSubmatch(line); m != nil {
			if n, _, ok := scanValue(m[len(m)-1]); ok && n.finite() {
				found = append(found, Reading{n.value, n.unit, n.tick, line})
			}
		}
	}
	if n, _, ok := scanValue(strings.TrimSpace(text)); ok && n.finite() && len(found) == 0 {
		found = append(found, Reading{n.value, n.unit, n.tick, strings.TrimSpace(text)})
	}
	switch {
	case len(found) == 1:
		return found[0], Pin{Form: "label", Unit: found[0].Unit}, nil
	case len(found) > 1:
		return Reading{}, q.Pin, &Error{Name: q.Name, Problem: Ambiguous}
	case q.IfMissing != nil:
		return Reading{Value: *q.IfMissing, Unit: q.Pin.Unit}, q.Pin, nil
	}
	return Reading{}, q.Pin, &Error{Name: q.Name, Problem: Missing}
}

// Others returns other named numbers in the output.
func (s *Scanner) Others() map[string]Reading { return nil }
