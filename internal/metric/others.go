package metric

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxOthers  = 64
	maxNames   = 192       // that are tried for them
	othersTail = 256 << 10 // of each stream
)

// Others returns a few more numbers from the end of the output, under names that
// read them unambiguously. It leaves out what the queries read.
func (s *Scanner) Others() map[string]Reading {
	others := map[string]Reading{}
	for _, other := range s.others() {
		others[other.name] = other.Reading
	}
	return others
}

type other struct {
	name string
	Reading
}

func (s *Scanner) others() []other {
	taken := map[Pin]bool{}
	queries := []Query{{Name: "wall"}} // holds the main metric's place, so that no name is read in its light
	for _, c := range s.collectors {
		if f, ok := s.chosen(c); ok {
			taken[f.identity()] = true
		}
		for _, g := range c.found.groups {
			if c.suite() {
				taken[g.last.identity()] = true
			}
		}
	}
	for _, name := range s.names() {
		queries = append(queries, Query{Name: name})
	}
	again := s.rescan(othersTail, nil, queries...)
	var others []other
	for _, c := range again.collectors[1:] {
		reading, _, err := again.read(c)
		f, _ := again.chosen(c)
		asked := slices.ContainsFunc(s.collectors, func(q *collector) bool { return same(q.Name, c.Name) })
		if id := f.identity(); err == nil && !taken[id] && !asked && len(others) < maxOthers {
			taken[id], others = true, append(others, other{c.Name, reading})
		}
	}
	return others
}

// identity is the same for every name of one number.
func (f *fact) identity() Pin { return Pin{Form: f.form, Subject: f.subject, Key: f.key} }

// names lists names that might work, those of the plainest forms first.
func (s *Scanner) names() []string {
	type candidate struct {
		name string
		rank int
	}
	var (
		found   []candidate
		seen    = map[Pin]bool{}
		subject string
	)
	if len(s.collectors) > 0 {
		subject = s.mainSubject(nil)
	}
	s.rescan(othersTail, func(f *fact) {
		id := f.identity()
		rank := 2 * f.rank(exact)
		if rank > 4 || seen[id] || len(seen) == maxGroups || counterAxis(f.key) >= 0 || digitRun(f.key) == len(f.key) {
			return
		}
		if seen[id] = true; f.subject != subject && (f.partial || subject != "") {
			rank++
		}
		for _, name := range f.names() {
			if len(name) <= 60 && name == excerpt(name) && !Builtin(name) && !strings.ContainsAny(name, "#<>") {
				found = append(found, candidate{name, rank})
			}
		}
	})
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	var names []string
	for _, c := range found {
		if len(names) < maxNames && !slices.Contains(names, c.name) {
			names = append(names, c.name)
		}
	}
	return names
}

// names lists what f answers to, shortest first.
func (f *fact) names() []string {
	switch {
	case f.key == "":
		return nil
	case f.subject == "":
		return []string{f.key}
	case f.form == formJSON:
		return []string{f.key, f.path()}
	case f.form == formBenchmark:
		return []string{f.key, withoutProcs(f.subject) + " " + f.key, f.subject + " " + f.key}
	}
	return []string{f.key, f.subject + " " + f.key}
}

// rescan reads the last lines of both streams again. The queries' patterns must be valid.
func (s *Scanner) rescan(size int, observe func(*fact), queries ...Query) *Scanner {
	again, _ := NewScanner(queries...)
	again.named, again.observe = again.named || observe != nil, observe
	end := func(text string) []byte {
		if len(text) > size {
			text = text[len(text)-size:]
			text = text[lineEnd(text):]
		}
		return []byte(text)
	}
	again.stdout.buffer, again.stderr.buffer = end(s.stdout.tail), end(s.stderr.tail)
	again.Finish(s.usage)
	return again
}
