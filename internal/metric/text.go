package metric

import (
	"math"
	"slices"
	"strings"
)

const maxPhrase = 4 // words of a name that no colon marks

// A sentence is a line of free text that is being read. Each number takes its
// name from a label with a colon, or else from the words on either side of it.
type sentence struct {
	line       string
	tokens     []token
	facts      []fact
	subject    string // a leading label with no number of its own: "Tests:"
	subjectEnd int
	step       position
	counter    bool // the line has a step or an epoch
	// heading is the position on the last line that had nothing else: Keras's "Epoch 2/10".
	heading position
}

// read returns the facts of line. They are valid until the next call.
func (s *sentence) read(line string) []fact {
	*s = sentence{line: line, tokens: tokenize(s.tokens[:0], line), facts: s.facts[:0], heading: s.heading}
	s.readCounters()
	counters := len(s.facts)
	for i := range s.tokens {
		if s.tokens[i].kind == colon {
			s.readLabel(i)
		}
	}
	for i := range s.tokens {
		if t := &s.tokens[i]; t.kind == value && !t.claimed {
			s.readNeighbours(i)
		}
	}
	switch first := &s.tokens[1]; {
	case s.counter && len(s.facts) == counters:
		s.heading = s.step
	case !s.counter && s.heading != position{} && first.kind == value && strings.Contains(first.text, "/"): // its progress bar
		s.counter, s.step = true, s.heading
	}
	if s.counter && len(s.facts) > counters {
		phase := s.phase()
		for i := range s.facts {
			s.facts[i].form, s.facts[i].subject, s.facts[i].step = formStep, phase, s.step
		}
	}
	s.readCase()
	s.flagCaveats()
	return s.facts
}

// counterAxis says which part of a position a name counts, or -1.
func counterAxis(name string) int {
	switch {
	case same(name, "epoch"):
		return 0
	case oneOf(name, "step", "global_step", "iter", "iteration"):
		return 1
	}
	return -1
}

func (s *sentence) readCounters() {
	for i := 1; i < len(s.tokens)-2; i++ {
		name := &s.tokens[i]
		axis := counterAxis(name.text)
		if s.counter && same(name.text, "batch") && s.step[1] == 0 {
			axis = 1
		}
		if axis < 0 {
			continue
		}
		at := i + 1
		for s.tokens[at].kind == colon || s.tokens[at].text == "[" {
			at++
		}
		if t := &s.tokens[at]; t.kind == value && t.unit == "" && t.finite() {
			s.counter, s.step[axis], t.claimed = true, t.value, true
			s.add(fact{form: formLabel, key: name.text}, t)
		}
	}
}

// phase tells a log's training lines from its evaluation lines.
func (s *sentence) phase() string {
	for _, t := range s.tokens {
		if name := strings.Trim(t.text, "[]()"); oneOf(name, "train", "training", "val", "valid", "validation", "eval", "test") {
			return name
		}
	}
	return ""
}

func (s *sentence) add(f fact, t *token) {
	f.number, f.line, f.at = t.number, s.line, t.start
	if t.start >= s.subjectEnd {
		f.subject = s.subject
	}
	if name, u := splitUnit(f.key); name != f.key {
		f.alias, f.key, f.number = f.key, name, f.assume(u)
	}
	if f.hint == "" && strings.Contains(t.text, "/") && f.unit != "" {
		f.hint = t.printedUnit()
	}
	if strings.HasSuffix(f.key, "/sec") || strings.HasSuffix(f.key, "/s") { // Requests/sec: 6890
		f.number = f.assume(unitOf(lastWord(f.key)))
	}
	s.facts = append(s.facts, f)
}

// addRun adds the value at i and any that follow it without a name of their
// own, so that "TOTAL 8 3 62%" is three candidates and not the number 8.
func (s *sentence) addRun(f fact, i int) {
	for {
		s.add(f, &s.tokens[i])
		if next := s.tokens[i+1:]; next[0].kind == aside && next[1].kind == value && strings.Contains(s.line[s.tokens[i].end():next[0].start], ">") {
			s.add(f, &next[1]) // [old] 5 ms -> [new] 3 ms
		}
		if i++; s.tokens[i].kind == comma {
			i++
		}
		if s.tokens[i].kind != value || s.tokens[i+1].kind == word || s.tokens[i+1].kind == colon {
			return
		}
		s.tokens[i].claimed = true
	}
}

// readLabel reads around the colon at i.
func (s *sentence) readLabel(i int) {
	at := i + 1
	if s.tokens[at].kind == aside && s.tokens[at+1].kind == value { // total: (statements) 66.7%
		at++
	}
	first, t := s.labelStart(i), &s.tokens[at]
	if first == i || t.claimed {
		return
	}
	last := i - 1
	if joint := first - 1; oneOf(s.tokens[joint].text, "+-", "±", "+/-") && s.isName(joint-1) { // Mean +- std dev: 5 +- 1
		first, last = s.labelStart(joint), joint-1
	}
	label := s.span(first, last)
	glued := s.tokens[i].text == ":" && t.start == s.tokens[i].end()
	switch {
	case t.kind != value || s.startsTally(at) || s.isBucket(at):
		if s.subject == "" && !glued && s.tokens[i].text == ":" {
			s.subject, s.subjectEnd = label, t.start
		}
	case glued && (strings.ContainsAny(label, "./") || s.tokens[at+1].kind == colon || digitRun(label) == len(label)): // file.go:12
		t.claimed = true
	default:
		t.claimed = true
		f := fact{form: formLabel, key: label, alias: withoutAsides(s.tokens[first : last+1])}
		if lead := &s.tokens[first-1]; f.alias == "" && lead.kind == word && len(lead.text) <= 2 { // cachegrind pads "I   refs"
			f.alias = lead.text + " " + label
		}
		if s.tokens[at+1].text == "per" && s.isName(at+2) { // best of 5: 965 nsec per loop
			f.hint = s.span(at+1, at+2)
		}
		if s.quotesCode(i) {
			f.form = formDetail
		}
		s.addRun(f, at)
	}
}

// quotesCode recognises the "    errors = 0" that linters and tracebacks show.
func (s *sentence) quotesCode(i int) bool {
	t := &s.tokens[i]
	return t.text == "=" && strings.HasPrefix(s.line[t.start:], "= ") && s.tokens[max(i-2, 0)].kind != word &&
		s.tokens[i-1].wide && s.tokens[i-1].end() == t.start-1
}

func (s *sentence) labelStart(colonAt int) int {
	first := colonAt
	for first == colonAt || !s.tokens[first].wide {
		t, before := &s.tokens[first-1], &s.tokens[max(first-2, 0)]
		ordinal := t.kind == value && !t.claimed && (t.unit == "" && t.tick == 1 || first == colonAt)
		assigned := before.text == "=" && before.end() == t.start // the b of "a=b c=1"
		if t.kind != word && t.kind != aside && !ordinal || assigned {
			break
		}
		first--
	}
	for first < colonAt-1 && (s.tokens[first].kind == aside || oneOf(s.tokens[first].text, "info", "debug")) {
		first++
	}
	return first
}

// startsTally recognises the first number of "Tests: 1 failed, 2 passed".
func (s *sentence) startsTally(i int) bool {
	next := s.tokens[i+1:]
	if next[0].kind != word || s.tokens[i].unit != "" || next[1].kind == colon {
		return false
	}
	return oneOf(next[0].text, "passed", "failed", "skipped", "total") ||
		len(next) > 3 && next[1].kind == comma && next[2].kind == value && next[3].kind == word
}

// isBucket recognises the 50 of a histogram such as "lat: 50=83%".
func (s *sentence) isBucket(i int) bool {
	t := &s.tokens[i]
	return digitRun(t.text) == len(t.text) && strings.HasPrefix(s.line[t.end():], "=")
}

func (s *sentence) span(first, last int) string {
	return s.line[s.tokens[first].start:s.tokens[last].end()]
}

func withoutAsides(label []token) string {
	var words []string
	for _, t := range label {
		if t.kind != aside {
			words = append(words, t.text)
		}
	}
	if len(words) == len(label) {
		return ""
	}
	return strings.Join(words, " ")
}

// readNeighbours names the value at i after the words beside it. Words between
// two numbers go to the one that the clause's shape implies ("loss 1 acc 2",
// "1 failed 2 passed"), and otherwise to both, which makes them ambiguous.
func (s *sentence) readNeighbours(i int) {
	opens, closes := s.clause(i)
	first, last := i, i
	for last-i < maxPhrase && s.isName(last+1) && (last == i || !s.tokens[last+1].wide) {
		last++
	}
	end := i
	for s.tokens[end-1].kind == word && isFiller(s.tokens[end-1].text) {
		end, first = end-1, end-1
	}
	for end-first < maxPhrase && (s.isName(first-1) || first == end && s.tokens[first-1].kind == aside) &&
		(first == end || !s.tokens[first].wide) {
		first--
	}
	t := &s.tokens[i]
	namesNext := s.tokens[last+1].kind == colon && s.tokens[last+2].kind == value ||
		s.tokens[last+1].kind == value && opens == word && closes == value
	namesPrevious := s.tokens[first-1].kind == value && !s.tokens[first-1].claimed && opens == value && closes == word
	switch {
	case last > i && !namesNext:
		s.addCount(i, last)
	case last == i && t.unit == percent && s.tokens[i+1].kind == value && s.leads(i, 0): // 99%  12ms
		s.tokens[i+1].claimed = true
		s.addRun(fact{form: formLabel, key: t.text, alias: "p" + strings.TrimSuffix(t.text, percent)}, i+1)
	case t.unit != "" && t.unit != percent && first == end:
		s.add(fact{form: formProse, key: t.unit, hint: t.printedUnit()}, t)
	}
	switch {
	case t.unit == seconds && end < i && oneOf(s.tokens[i-1].text, "in", "took"):
		s.add(fact{form: formProse, key: "time", hint: s.tokens[max(end-1, 0)].text}, t)
	case end < i && last > i && same(s.tokens[first].text, "no"): // "no issues found in 1 file" counts files
	case first < end && !namesPrevious && (end == i || s.tokens[first-1].kind != value):
		f := fact{form: formProse, key: s.span(first, end-1)}
		if end == i && last == i && s.leads(first, 0) {
			f.form = formLabel
		}
		if t.unit != "" && t.unit != percent {
			f.hint = t.printedUnit()
		}
		if s.line[s.tokens[last].end():] == ":" && t.unit == "" && t.tick == 1 { // "fib 20:" heads what follows
			f.caveat = partOfName
		}
		s.addRun(f, i)
	}
}

func (s *sentence) addCount(i, last int) {
	t := &s.tokens[i]
	f := fact{form: formProse, key: s.span(i+1, last), counted: true}
	if t.unit != "" {
		f.alias, f.hint = t.printedUnit()+" "+f.key, t.printedUnit()
	}
	explains := s.tokens[i-1].text == "(" && s.tokens[i-2].claimed // lines: 85% (17 of 20 lines)
	if !explains && s.leads(slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == value }), 2) {
		f.form = formSummary
	}
	// A count is whole: in "accuracy 0.93 test", the fraction is not a number of tests.
	if t.unit == "" && t.finite() && t.value != math.Trunc(t.value) && s.isName(i-1) {
		f.form = formDetail
	}
	s.add(f, t)
}

func (s *sentence) isName(i int) bool { return s.tokens[i].kind == word && !isFiller(s.tokens[i].text) }

// clause returns the kinds of the first and last tokens of the run of words and values around i.
func (s *sentence) clause(i int) (opens, closes tokenKind) {
	inside := func(t *token) bool { return t.kind == word || t.kind == value && !t.claimed }
	first, last := i, i
	for inside(&s.tokens[first-1]) {
		first--
	}
	for inside(&s.tokens[last+1]) {
		last++
	}
	return s.tokens[first].kind, s.tokens[last].kind
}

// leads reports whether at most so many words stand between the line's subject and token i.
func (s *sentence) leads(i, words int) bool {
	for i--; i > 0 && s.tokens[i].kind != colon && words >= 0; i-- {
		if kind := s.tokens[i].kind; kind == word || kind == value {
			words--
		}
	}
	return words >= 0
}
