package metric

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

const (
	maxOthers  = 64
	maxNames   = 192       // that are tried for them
	othersTail = 256 << 10 // of each stream
)

// mismatch finds a test's complaint, whose numbers are its data and no measure of anything.
var mismatch = text.LazyRegexp(`(?i)\b(expected|want(ed)?)\b.*\b(got|but|actual|received)\b|\bgot\b.*\b(expected|want(ed)?)\b`)

// Others returns a few more numbers from the end of the output, under names that
// read them unambiguously. It leaves out what the queries read.
func (s *Scanner) Others() map[string]Reading {
	taken := map[Pin]bool{}
	for _, c := range s.collectors {
		if f, _, ok := s.choose(c); ok {
			taken[f.identity()] = true
		}
		for _, g := range c.found.groups {
			if c.suite() {
				taken[g.last.identity()] = true
			}
		}
	}
	var queries []Query
	for _, name := range s.names(func(f *fact, _ string) bool { return f.rank(exact) <= 2 && !mismatch().MatchString(f.line) }) {
		queries = append(queries, Query{Name: name})
	}
	again := s.rescan(othersTail, nil, true, queries...)
	others := map[string]Reading{}
	for _, c := range again.collectors {
		reading, _, err := again.read(c)
		f, _, _ := again.choose(c)
		asked := slices.ContainsFunc(s.collectors, func(q *collector) bool { return same(q.Name, c.Name) })
		if id := f.identity(); err == nil && !taken[id] && !asked && len(others) < maxOthers {
			taken[id], others[c.Name] = true, reading
		}
	}
	return others
}

// identity is the same for every name of one number.
func (f *fact) identity() Pin { return Pin{Form: f.form, Subject: f.subject, Key: f.key} }

// names lists the wanted names that might work, those of the plainest forms first.
func (s *Scanner) names(wanted func(*fact, string) bool) []string {
	var byRank [2*weakest + 4][]string
	seen, subject := map[Pin]bool{}, s.mainSubject()
	s.rescan(othersTail, func(f *fact) {
		id, rank := f.identity(), 2*f.rank(exact)
		if f.caveat != "" || f.superseded || seen[id] || len(seen) == maxGroups || counterAxis(f.key) >= 0 || f.key != "" && digitRun(f.key) == len(f.key) {
			return
		}
		seen[id] = true
		if f.subject != subject && (f.partial || subject != "") {
			rank++
		}
		for _, name := range f.names() {
			if name != "" && len(name) <= 60 && wanted(f, name) && name == excerpt(name) && !Builtin(name) && !strings.ContainsAny(name, "#<>") {
				byRank[rank] = append(byRank[rank], name)
			}
		}
	}, true)
	var names []string
	for _, name := range slices.Concat(byRank[:]...) {
		if len(names) < maxNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// names lists what f answers to, shortest first.
func (f *fact) names() []string {
	switch {
	case f.key == "" || f.subject == "":
		return []string{f.subject + f.key}
	case f.form == formJSON:
		return []string{f.key, f.path()}
	case f.form == formBenchmark:
		return []string{f.key, withoutProcs(f.subject) + " " + f.key, f.subject + " " + f.key}
	}
	return []string{f.key, f.subject + " " + f.key}
}

// rescan reads the last lines of both streams again, with each query as the main metric
// or with only the first. The queries' patterns must be valid.
func (s *Scanner) rescan(size int, observe func(*fact), allMain bool, queries ...Query) *Scanner {
	again, _ := NewScanner(queries...)
	again.named, again.observe = again.named || observe != nil, observe
	for _, c := range again.collectors {
		c.main = c.main || allMain
	}
	again.stdout.buffer, again.stderr.buffer = []byte(end(s.stdout.tail, size)), []byte(end(s.stderr.tail, size))
	again.Finish(s.usage)
	return again
}

// end returns the whole lines in the last size bytes of text.
func end(text string, size int) string {
	if len(text) > size {
		text = text[len(text)-size:]
		text = text[lineEnd(text):]
	}
	return text
}
