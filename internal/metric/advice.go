package metric

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// firstThatWorks tries queries on the same output, so that a suggestion is known to give a reading.
func (s *Scanner) firstThatWorks(queries []Query) (Query, bool) {
	again := s.rescan(2*s.window, nil, append([]Query{{Name: "wall"}}, queries...)...)
	for _, c := range again.collectors[1:] {
		if _, _, err := again.read(c); err == nil && !Builtin(c.Name) && c.Name == excerpt(c.Name) {
			return c.Query, true
		}
	}
	return Query{}, false
}

func (s *Scanner) adviseSeveral(c *collector, err *Error) {
	m := &c.found
	err.summary = fmt.Sprintf("%s fits %d numbers in the output", quote(c.Name), m.count)
	var better []Query
	for i, f := range m.shown {
		place := i + 1
		if place == len(m.shown) {
			place = m.count
		}
		line := f.line
		if f.subject != "" && !strings.Contains(line, f.subject) {
			line = f.subject + ": " + line
		}
		err.Candidates = append(err.Candidates, fmt.Sprintf("#%d %s", place, excerpt(line)))
		for _, name := range f.names() {
			if !same(name, c.name) {
				better = append(better, Query{Name: name})
			}
		}
	}
	switch {
	case c.pinned():
		err.advice = "The baseline was read without doubt. Keep the output in the form that it had then."
		return
	case c.nth > m.count:
		err.summary = fmt.Sprintf("%s asks for number %d of only %d", quote(c.Name), c.nth, m.count)
	case m.count == 1:
		err.summary = quote(c.Name) + " is printed before a log that goes on changing it"
	case len(m.groups) > 1 || m.shown[0].form == formTable:
		// A key alone may be the name of something else.
		better = slices.DeleteFunc(better, func(q Query) bool { return len(q.Name) <= len(c.name) })
		if q, ok := s.firstThatWorks(better); ok {
			err.advice, err.rename = "Say which one you mean, for example:", q.Name
			return
		}
	}
	suffix := strconv.Itoa(m.count)
	switch form := m.shown[0].form; {
	case len(m.groups) > 1:
	case form == formSummary && m.sum.finite():
		suffix = "sum"
	case m.count > 2 && form != formTable:
		suffix = "last"
	}
	err.advice = "Choose one by its #number, take the #last or the #sum, or give a narrower --pattern. For example:"
	err.rename = c.name + "#" + suffix
}

// suiteAdvice says how to judge all the numbers that fit, if they make a suite.
func (s *Scanner) suiteAdvice(c *collector) string {
	names := []Query{{Name: c.name + "#geomean"}, {Name: c.name + "#mean"}}
	if c != s.collectors[0] {
		names = []Query{{Name: c.name + "#sum"}}
	}
	if q, ok := s.firstThatWorks(names); ok && len(c.found.groups) > 1 && c.pattern == nil && !c.pinned() {
		return "To take them all together, write the name as " + quote(q.Name) + ".\n"
	}
	return ""
}

func (s *Scanner) adviseMissing(c *collector, err *Error) {
	err.summary = "the output has no number named " + quote(c.name)
	if c.pattern != nil {
		err.summary = "no line of the output matches --pattern " + quote(c.Pattern)
	}
	if err.Candidates = s.lastLines(c.needle); len(err.Candidates) > 0 {
		err.lead = "These lines come closest:"
	} else if err.Candidates = s.lastLines(""); len(err.Candidates) > 0 {
		err.lead = "It ends with:"
	} else {
		err.summary += ": the command printed nothing"
	}
	if (len(err.Candidates) == 0 || namesFault(c.name)) && !namesTime(c.name) {
		err.advice, err.Fix = "If the command leaves the number out when it is zero, add:", "--if-missing 0"
	}
	if c.pinned() {
		return
	}
	var names []string
	for _, other := range s.others() {
		names = append(names, other.name)
	}
	similar := slices.IndexFunc(names, func(name string) bool {
		return c.needle != "" && strings.Contains(strings.ToLower(name), c.needle)
	})
	name := regexp.QuoteMeta(excerpt(c.name))
	patterns := []Query{
		{Name: c.name, Pattern: `(?i)\b` + name + `[\s:=>"]+(-?\d[\d.,]*\d|-?\d)`},
		{Name: c.name, Pattern: `(?i)(-?\d[\d.,]*)\W*` + name},
		{Name: c.name, Pattern: `^\s*(-?\d\S*)\s*$`},
		{Name: c.name, Pattern: `^\s*(-?\d[\d.,]*)\s`},
	}
	if similar >= 0 && c.pattern == nil {
		err.advice, err.rename = "The closest name is:", names[similar]
	} else if q, ok := s.firstThatWorks(patterns); ok {
		err.advice, err.Fix = "This reads a number; check that it is the right one:", "--pattern "+quote(q.Pattern)
	} else if err.Fix == "" {
		err.advice = "Print a line such as " + quote("METRIC "+c.name+"=1.5") + `, or give --pattern with the number in a group, such as 'score: (\S+)'.`
	}
	const namesShown = 12
	if len(names) > 0 {
		err.advice = "Names that can be read: " + strings.Join(names[:min(len(names), namesShown)], ", ") + ".\n" + err.advice
	}
}

// namesFault reports whether name counts something that tools stop mentioning at zero.
func namesFault(name string) bool {
	faults := []string{"fail", "error", "problem", "warning", "issue", "violation", "offen", "skip", "vulnerab", "finding"}
	return slices.ContainsFunc(faults, func(fault string) bool { return strings.Contains(strings.ToLower(name), fault) })
}

// lastLines returns the last few lines of output that contain needle.
func (s *Scanner) lastLines(needle string) []string {
	const most = 5
	var lines []string
	for _, text := range []string{s.stdout.tail, s.stderr.tail} {
		for line := range strings.FieldsFuncSeq(text[max(0, len(text)-othersTail):], func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line = excerpt(line); line != "" && strings.Contains(strings.ToLower(line), needle) {
				lines = append(lines[max(0, len(lines)-most+1):], line)
			}
		}
	}
	return lines
}
