package metric

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/text"
)

const maxSuggestions = 12

// suggest tries err's names on the whole output, as a new run would, and offers
// one for each number that they read. Nothing else ever becomes a suggestion.
func (s *Scanner) suggest(c *collector, err *Error) {
	queries := []Query{s.collectors[0].Query}
	for _, name := range err.names {
		if name == excerpt(name) && !Builtin(name) && !c.pinned() && !s.evicted {
			queries = append(queries, Query{Name: name, Pattern: c.Pattern})
		}
	}
	if len(queries) == 1 {
		return
	}
	again, taken := s.rescan(2*s.window, nil, c.main, queries...), map[string]bool{}
	for _, tried := range again.collectors[1:] {
		reading, pin, refusal := again.read(tried)
		f, _, _ := again.choose(tried)
		id := reading.Line // of the two means, one is enough
		if !tried.suite() {
			id += fmt.Sprint(reading.Value, f.subject)
		}
		if refusal != nil || taken[id] || !f.caveat.allows(c.name) || len(taken) == maxSuggestions || s.unsteady(tried, reading, pin) != nil {
			continue
		}
		words := "the name " + quote(tried.Name)
		if c.main {
			words = "--metric " + quote(tried.Name)
		}
		taken[id], err.Suggestions = true, append(err.Suggestions, Suggestion{tried.Query, reading, words})
	}
}

func (s *Scanner) adviseSeveral(c *collector, err *Error) {
	m := &c.found
	err.summary = fmt.Sprintf("%s fits %d numbers in the output", quote(c.Name), m.count)
	err.advice = "Say which you mean, or give a narrower --pattern."
	switch {
	case c.pinned():
		err.advice = "The baseline was read without doubt. Keep the output in the form that it had then."
	case c.nth > m.count:
		err.summary = fmt.Sprintf("%s asks for number %d of only %d", quote(c.Name), c.nth, m.count)
	case m.count == 1:
		err.summary = quote(c.Name) + " is printed before a log that goes on changing it"
	}
	var numbered []string
	for i, f := range m.shown {
		line := f.line
		if !strings.Contains(line, f.subject) {
			line = f.subject + ": " + line
		}
		err.Candidates = append(err.Candidates, excerpt(line))
		names := f.names()
		if f.subject != "" && f.key != "" {
			names = names[1:] // a key alone may be the name of something else
		}
		err.names = append(err.names, names...)
		if hasWords(f.alias, c.name) {
			err.names = append(err.names, f.alias)
		}
		numbered = append(numbered, c.name+"#"+strconv.Itoa(i+1))
	}
	err.Candidates = slices.Compact(err.Candidates)
	first, last := m.shown[0], m.shown[len(m.shown)-1]
	together := []string{c.name + "#geomean", c.name + "#mean"}
	if first.form == formSummary && last.form == formSummary || !c.main {
		together = []string{c.name + "#sum"}
	}
	switch oneRow := first.line == m.shown[min(1, m.count-1)].line && first.value != last.value; {
	case oneRow || m.count == 1 || first.form != last.form:
		slices.Reverse(numbered) // a result follows the sizes and the progress that lead up to it
		err.names = append(err.names, numbered...)
	case len(m.groups) > 1 || first.form == formTable || first.alias != last.alias:
		err.names = slices.Concat(err.names, numbered, together)
	case first.form == formSummary:
		err.names = slices.Concat(together, numbered)
	default: // a series, whose end is the result
		err.names = slices.Concat([]string{c.name + "#last"}, numbered, together)
	}
}

func (s *Scanner) adviseMissing(c *collector, err *Error) {
	err.summary = "the output has no number named " + quote(c.name)
	if c.pattern != nil {
		err.summary = "no line of the output matches --pattern " + quote(c.Pattern)
	}
	err.lead, err.Candidates = "These lines come closest:", s.lastLines(c.needle)
	if len(err.Candidates) == 0 {
		err.lead, err.Candidates = "It ends with:", s.lastLines("")
	}
	if len(err.Candidates) == 0 {
		err.lead, err.summary = "", err.summary+": the command printed nothing"
	}
	if !c.pinned() {
		err.advice = "Print a line such as " + quote("METRIC "+c.name+"=1.5") + `, or give --pattern with the number in a group, such as 'score: (\S+)'.`
	}
	if !c.pinned() && c.pattern == nil {
		// A name is close if it has every word of the one that was asked for. A table's row may supply some.
		err.names = s.names(func(f *fact, name string) bool {
			return !c.isSize(f) && hasWords(name, c.name) || f.form == formTable && (f.primary || hasWords(c.name, f.key)) && hasWords(f.line+" "+f.key, c.name)
		})
		if names := slices.Sorted(maps.Keys(s.Others())); len(names) > 0 {
			slices.SortStableFunc(names, func(a, b string) int { return text.Distance(a, c.name) - text.Distance(b, c.name) })
			err.advice = "The output names other numbers, the closest first: " + strings.Join(names[:min(len(names), maxSuggestions)], ", ") + ".\n" + err.advice
		}
	}
	if (len(err.Candidates) == 0 || mentions(c.name, faults)) && !namesTime(c.name) && len(err.names) == 0 && s.mayBeZero(c) {
		zero := Query{Name: c.Name, Pattern: c.Pattern, IfMissing: new(0.0)}
		err.Suggestions = []Suggestion{{zero, Reading{Unit: c.Pin.Unit}, "If a count of zero is left out, --if-missing 0"}}
	}
}

// hasWords reports whether every word of name is a word of phrase, or the start of one.
func hasWords(phrase, name string) bool {
	have := text.Words(phrase)
	return !slices.ContainsFunc(text.Words(name), func(word string) bool {
		return !slices.ContainsFunc(have, func(w string) bool { return w == word || len(word) > 3 && strings.HasPrefix(w, singular(word)) })
	})
}

// faults are the things that tools stop mentioning at zero.
const faults = "fail error problem warning issue violation offen skip vulnerab finding"

var diagnostic = text.LazyRegexp(`(?m)^\S+[:(]\d+[:,]\d+\)?: `) // a.py:5:1: E302

// mayBeZero reports whether nothing hints at a count that was not read: neither
// a complaint about a file, nor a mention of the name other than "no issues found".
func (s *Scanner) mayBeZero(c *collector) bool {
	unread := func(line string) bool { return c.needle != "" && !hasWords(line, "no") }
	return !slices.ContainsFunc(s.lastLines(c.needle), unread) && !diagnostic().MatchString(s.stdout.tail+"\n"+s.stderr.tail)
}

// lastLines returns the last few lines of output that contain needle.
func (s *Scanner) lastLines(needle string) []string {
	const most = 5
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(end(s.stdout.tail, othersTail)+"\n"+end(s.stderr.tail, othersTail), "\r", "\n")) {
		if shown := excerpt(line); shown != "" && strings.Contains(strings.ToLower(shown), needle) {
			lines = append(lines[max(0, len(lines)-most+1):], shown)
		}
	}
	return lines
}
