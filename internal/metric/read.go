package metric

import (
	"cmp"
	"fmt"
	"strings"
)

// Read answers query i and returns the pin for later runs, which is the query's
// own if it had one. The error is an *Error.
func (s *Scanner) Read(i int) (Reading, Pin, error) {
	c := s.collectors[i]
	reading, pin, err := s.read(c)
	if err == nil {
		err = s.unsteady(c, reading, pin)
	}
	if err == nil {
		return reading, pin, nil
	}
	err.Name = c.Name
	switch {
	case err.Problem == Missing:
		s.adviseMissing(c, err)
	case err.Problem == Ambiguous && err.summary == "":
		s.adviseSeveral(c, err)
	}
	s.suggest(c, err)
	return Reading{}, c.Pin, err
}

func (s *Scanner) read(c *collector) (Reading, Pin, *Error) {
	if reading, ok := s.usage.readings()[c.Name]; ok && c.pattern == nil {
		return reading, Pin{Form: formUsage, Unit: reading.Unit}, s.replayed(c)
	}
	if c.found.count == 0 || s.unconvincing(c) || c.found.count == 1 && c.isSize(&c.found.shown[0]) {
		return s.absent(c)
	}
	f, count, ok := s.choose(c)
	if !ok {
		return Reading{}, Pin{}, &Error{Problem: Ambiguous}
	}
	cases, badCases := c.listCases()
	comma, badMark := s.settleMark(c, &f)
	if err := cmp.Or(badCases, s.distrust(c, &f), badMark); err != nil {
		return Reading{}, Pin{}, err
	}
	pin := f.pin()
	pin.Unit, pin.Count, pin.Comma, pin.Thousands = f.unit, count, comma, f.notation == eitherComma && !c.comma
	for _, one := range cases {
		pin.Cases += one.Name + "\n"
	}
	var err *Error
	if c.pinned() {
		err, pin = c.departure(&f, pin), c.Pin
	}
	reading := Reading{Value: f.value, Unit: f.unit, Tick: f.tick, Line: excerpt(f.line)}
	switch {
	case c.averages():
		reading.Line = excerpt(fmt.Sprintf("%d cases, the last being %s", len(cases), f.line))
	case c.sum:
		reading.Line = excerpt(fmt.Sprintf("sum of %d, the last being %s", count, f.line))
	case f.form == formBenchmark && count > 1 && c.nth == 0:
		reading.Line = excerpt(fmt.Sprintf("median of %d, the last being %s", count, f.line))
	}
	if pin.Cases != "" { // a sum that was pinned without its cases goes on without them
		reading.Cases = cases
	}
	return reading, pin, err
}

// unsteady refuses a first reading that its own pin would not repeat on the same output.
// A pin to "ms" also admits seconds, since the next run may rescale, and so can take in other numbers.
func (s *Scanner) unsteady(c *collector, first Reading, pin Pin) *Error {
	if c.pinned() || !c.byName || s.evicted {
		return nil
	}
	later := c.Query
	later.Pin = pin
	again := s.rescan(2*s.window, nil, c.main, s.collectors[0].Query, later)
	second, _, err := again.read(again.collectors[1])
	if err == nil && second.Value == first.Value {
		return nil
	}
	return &Error{
		Problem: Ambiguous, Candidates: []string{first.Line},
		summary: "later runs could not tell " + quote(c.Name) + " from other numbers in the output",
		advice:  `Name what is measured rather than its unit, or give --pattern with the number in a group, such as 'score: (\S+)'.`,
	}
}

// unconvincing reports whether all that was found is a number without a name
// that is not plainly the result: alone, last, and among no named numbers.
func (s *Scanner) unconvincing(c *collector) bool {
	from, picked := s.results(), c.nth > 0 || c.last || c.suite()
	return c.found.shown[0].form == formBare && !c.pinned() && !picked && (!from.endsBare || from.labelled)
}

// mainSubject is what the main metric is about. A suite is about no one thing,
// so there another name must say which it means.
func (s *Scanner) mainSubject() string {
	if len(s.collectors) > 0 && !s.collectors[0].suite() {
		if f, _, ok := s.choose(s.collectors[0]); ok {
			return f.subject
		}
	}
	return ""
}

func (s *Scanner) absent(c *collector) (Reading, Pin, *Error) {
	switch {
	case c.stray != nil:
		return Reading{}, Pin{}, changed(c.stray, "%s is not printed the way it was at the baseline (%s)", quote(c.Name), c.Pin.describe())
	case c.skipped:
		return Reading{}, Pin{}, &Error{
			Problem: TooLarge,
			summary: quote(c.Name) + " may be inside a line that is too long to read",
			advice:  "Print it on a line of its own, or filter the output in the command.",
		}
	case c.IfMissing == nil:
		return Reading{}, Pin{}, &Error{Problem: Missing}
	case c.Pin.Form == formBenchmark && s.failed != "":
		return Reading{}, Pin{}, s.failure()
	}
	pin := c.Pin
	pin.Form = cmp.Or(pin.Form, formAbsent)
	return Reading{Value: *c.IfMissing, Unit: pin.Unit}, pin, nil
}

// distrust refuses a fact that was printed but does not measure this run.
func (s *Scanner) distrust(c *collector, f *fact) *Error {
	switch {
	case !f.finite():
		err := &Error{Problem: NotANumber, Candidates: []string{excerpt(f.line)}, summary: quote(c.Name) + " is not a finite number"}
		err.advice = "Make the command print a number there."
		if c.pattern != nil {
			err.advice = `The group of --pattern must hold one whole number: (\S+) or ([\d.,]+) usually does.`
		}
		return err
	case f.form == formBenchmark && s.failed != "":
		return s.failure()
	case f.form != formBenchmark && (Timing(f.unit) || namesTime(c.name)):
		return s.replayed(c)
	}
	return nil
}

func namesTime(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune(" _-./", r) }) {
		if Timing(word) && word != "min" || oneOf(word, "time", "latency", "duration", "elapsed") {
			return true
		}
	}
	return false
}

func (s *Scanner) replayed(c *collector) *Error {
	if s.cached == "" {
		return nil
	}
	return &Error{
		Problem: Cached, Candidates: []string{s.cached},
		summary: "go test replayed a cached result, so " + quote(c.Name) + " does not measure the tests",
		advice:  "Add -count=1 to go test.",
	}
}

func (s *Scanner) failure() *Error {
	return &Error{
		Problem: Failed, Candidates: []string{s.failed},
		summary: "go test reported a failure, so its benchmark results do not count",
		advice:  "Fix it, or leave it out with go test's -run and -bench.",
	}
}

// settleMark decides whether the decimal mark is a comma, and corrects f if so.
// 1,234 is a thousand and more unless something suggests otherwise; then the user must say.
func (s *Scanner) settleMark(c *collector, f *fact) (comma bool, err *Error) {
	told := c.comma || c.point
	comma = c.comma || !c.point && (c.Pin.Comma || f.notation == commaMark)
	suspect := !told && !c.Pin.Comma && s.notations[commaMark] && !s.notations[pointMark]
	var doubtful bool
	switch f.notation {
	case plain:
	case pointMark:
		doubtful = comma
	case commaMark:
		doubtful = c.point || c.Pin.Thousands // a baseline of 12,345 that is followed by 0,987 may have been misread
	case eitherComma:
		// Seconds and percentages are printed to three places far more often than in thousands.
		fractional := f.unit == percent || f.unit == seconds && f.tick == 1
		doubtful = suspect || fractional && !told && !c.pinned() && !s.notations[pointMark]
		if comma {
			f.number = f.in(unit{f.unit, -3, 1})
		}
	case eitherPoint:
		doubtful = suspect || comma && !told
		if c.comma {
			f.number = f.in(unit{f.unit, 3, 1})
		}
	case dotted:
		doubtful = !c.comma
	case spaced:
		doubtful = !told
	}
	if !doubtful {
		return comma, nil
	}
	name := strings.NewReplacer("#comma", "", "#point", "").Replace(c.Name)
	err = &Error{
		Problem: Ambiguous, Candidates: []string{excerpt(f.line)},
		summary: "the separators in " + quote(c.Name) + " can be read in two ways",
		advice:  "Name the decimal mark, or run the command with LC_ALL=C.",
		names:   []string{name + "#point", name + "#comma"},
	}
	if c.pinned() {
		err.advice = "Print it with the separators that the baseline had, or with none."
	}
	return false, err
}

// departure compares the way f was read with the baseline's.
func (c *collector) departure(f *fact, now Pin) *Error {
	name := quote(c.Name)
	switch was := c.Pin; {
	case !was.admits(now) && was.Cases == "":
		return changed(f, "%s is not printed the way it was at the baseline (%s)", name, was.describe())
	case was.Unit != now.Unit:
		return changed(f, "%s was %s at the baseline and is now %s", name, kind(was.Unit), kind(now.Unit))
	case was.Count != now.Count:
		return changed(f, "%s had %d results at the baseline and now has %d", name, was.Count, now.Count)
	}
	return nil
}

func changed(f *fact, format string, args ...any) *Error {
	return &Error{
		Problem: Changed, Candidates: []string{excerpt(f.line)},
		summary: fmt.Sprintf(format, args...),
		advice:  "Keep the output in the form that it had at the baseline.",
	}
}

func (p Pin) describe() string {
	return excerpt(p.Form + " " + p.Subject + " " + p.Key)
}
