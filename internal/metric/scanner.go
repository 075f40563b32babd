package metric

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// A Scanner reads the output of one run of a command. Write the two streams,
// concurrently if need be, then call Finish, then Read and Others.
type Scanner struct {
	collectors     []*collector
	stdout, stderr stream
	window         int
	needles        [][]byte    // what makes a line outside the window worth reading
	named          bool        // some query needs the built-in readers
	observe        func(*fact) // sees every fact

	mu        sync.Mutex // held while either stream is being read
	finished  bool
	evicted   bool // the output outgrew the window
	usage     Usage
	cached    string           // go test's line about a replayed result
	failed    string           // go test's line about a failure
	notations [spaced + 1]bool // those that the output uses
}

// NewScanner prepares to answer the queries. The first is the main metric; where
// a later one fits several benchmarks or rows, it takes the main metric's.
// The only error is a bad pattern.
func NewScanner(queries ...Query) (*Scanner, error) {
	s := &Scanner{window: window, needles: [][]byte{[]byte("(cached)"), []byte("--- fail")}}
	s.stdout.scanner, s.stderr.scanner = s, s
	for _, q := range queries {
		c := &collector{Query: q, main: len(s.collectors) == 0}
		c.name, c.choice = splitName(q.Name)
		s.collectors = append(s.collectors, c)
		switch {
		case q.Pattern != "":
			var err error
			if c.pattern, c.needle, err = compilePattern(q.Pattern); err != nil {
				return nil, err
			}
		case Builtin(q.Name):
			continue
		default:
			s.named, c.byName, c.needle = true, true, singular(longestWord(c.name))
			if u, ok := parseUnit(c.name); ok && (strings.HasSuffix(u.base, "/s") || c.Pin.Loose) {
				c.unit = u.base
			}
		}
		s.needles = append(s.needles, []byte(c.needle))
	}
	return s, nil
}

// Stdout receives the command's standard output. Writes never fail.
func (s *Scanner) Stdout() io.Writer { return &s.stdout }

// Stderr receives the command's standard error. Writes never fail.
func (s *Scanner) Stderr() io.Writer { return &s.stderr }

// Finish ends the output. u serves the names wall, cpu and rss.
func (s *Scanner) Finish(u Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage = u
	if !s.finished {
		s.finished = true
		s.stdout.finish()
		s.stderr.finish()
	}
}

// match applies what looks at raw lines: patterns, and go test's verdicts.
func (s *Scanner) match(line string) {
	switch {
	case strings.Contains(line, "(cached)") && (strings.HasPrefix(line, "ok ") || strings.Contains(line, `"Output":"ok `)):
		s.cached = excerpt(line)
	case strings.HasPrefix(line, "--- FAIL"), strings.HasPrefix(line, "Benchmark") && strings.Contains(line, "--- FAIL"):
		s.failed = excerpt(line)
	}
	for _, c := range s.collectors {
		if c.pattern == nil {
			continue
		}
		found := c.pattern.FindAllStringSubmatchIndex(line, maxMatchesPerLine)
		for _, match := range found {
			if match[0] < match[1] {
				f := captured(c.pattern, line, match)
				s.notations[f.notation] = true
				c.add(&f, exact)
			}
		}
		if len(found) == maxMatchesPerLine { // the rest went unread, so neither #last nor #sum may succeed
			c.add(&fact{form: formPattern, number: notANumber, line: excerpt(line)}, exact)
		}
	}
}

func (s *Scanner) collect(f *fact, from *stream) {
	if s.observe != nil {
		s.observe(f)
	}
	s.notations[f.notation] = true
	bare := f.form == formBare
	from.labelled = from.labelled || !bare && !from.endsBare && f.rank(exact) <= 2
	for _, c := range s.collectors {
		if c.byName && !bare {
			c.offer(f)
		} else if c.byName && c.main && from == s.results() {
			c.add(f, exact)
		}
	}
}

// results is the stream in which a number without a name counts: stdout, unless it has ended empty.
func (s *Scanner) results() *stream {
	if s.finished && strings.TrimSpace(s.stdout.tail) == "" {
		return &s.stderr
	}
	return &s.stdout
}

// skipped notes text from a line that is too long to read in full.
func (s *Scanner) skipped(text string) {
	lowered := appendLower(nil, text)
	for _, c := range s.collectors {
		c.skipped = c.skipped || bytes.Contains(lowered, []byte(c.needle))
	}
}
