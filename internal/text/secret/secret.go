// Package secret masks the values of secret-looking environment variables.
//
// It guards against accidents, such as a tool that prints its configuration. A
// value is recognised as it stands, escaped for JSON, or percent-encoded; a
// program that sets out to disguise one will succeed.
package secret

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
)

// Masker replaces each secret with "[masked NAME]". It is safe for concurrent use, and a nil Masker masks nothing.
type Masker struct {
	patterns []pattern
}

type pattern struct {
	value       []byte
	replacement string
}

// FromEnv returns a Masker for the secrets among NAME=value entries.
func FromEnv(environ []string) *Masker {
	m, seen := &Masker{}, map[string]bool{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		for _, found := range secretsIn(name, value) {
			for _, form := range spellings(found.value) {
				form = found.before + form + found.after
				if !seen[form] {
					seen[form] = true
					m.patterns = append(m.patterns, pattern{[]byte(form), found.before + label(name) + found.after})
				}
			}
		}
	}
	return m
}

// Mask returns text without its secrets.
func (m *Masker) Mask(text string) string {
	if m == nil || len(m.patterns) == 0 {
		return text
	}
	masked, _ := m.appendMasked(nil, []byte(text), len(text), 0)
	return string(masked)
}

// appendMasked appends data[:limit] to out, masking the secrets that start
// there, and overlapping ones as one. The first done bytes of data are already
// accounted for; so many are after the call, which may be more than limit.
func (m *Masker) appendMasked(out, data []byte, limit, done int) ([]byte, int) {
	type match struct {
		start, end  int
		replacement string
	}
	var matches []match
	for _, p := range m.patterns {
		for from := 0; ; from++ {
			i := bytes.Index(data[from:], p.value)
			from += i
			if i < 0 || from >= limit {
				break
			}
			matches = append(matches, match{from, from + len(p.value), p.replacement})
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	for _, found := range matches {
		if found.start >= done {
			out = append(append(out, data[done:found.start]...), found.replacement...)
		}
		done = max(done, found.end)
	}
	if done < limit {
		out, done = append(out, data[done:limit]...), limit
	}
	return out, done
}

// undecided returns where the end of data starts to look like an unfinished secret, or len(data).
func (m *Masker) undecided(data []byte) int {
	first := len(data)
	for _, p := range m.patterns {
		for i := max(0, len(data)-len(p.value)+1); i < first; i++ {
			if data[i] == p.value[0] && bytes.HasPrefix(p.value, data[i:]) {
				first = i
			}
		}
	}
	return first
}

// Writer masks a stream exactly as Mask would mask the whole of it. It holds
// back only what may be the start of a secret. Close flushes that, and leaves w
// open. The writer is not safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	return &writer{masker: cmp.Or(m, &Masker{}), to: w}
}

type writer struct {
	masker    *Masker
	to        io.Writer
	held, out []byte
	done      int // bytes of held that belong to a secret already masked
}

func (w *writer) Write(p []byte) (n int, err error) {
	if len(w.masker.patterns) == 0 {
		return w.to.Write(p)
	}
	for chunk := range slices.Chunk(p, 64<<10) {
		w.held = append(w.held, chunk...)
		if err := w.release(w.masker.undecided(w.held)); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

func (w *writer) Close() error { return w.release(len(w.held)) }

func (w *writer) release(limit int) error {
	w.out, w.done = w.masker.appendMasked(w.out[:0], w.held, limit, w.done)
	w.held, w.done = append(w.held[:0], w.held[limit:]...), w.done-limit
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.to.Write(w.out)
	return err
}
