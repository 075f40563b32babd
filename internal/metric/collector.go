package metric

import (
	"math"
	"regexp"
	"slices"
)

const (
	maxGroups  = 1024 // distinct things that answer to one name
	maxRepeats = 4096 // results of one benchmark
	maxShown   = 8
)

// A collector gathers the best-ranked facts that answer one query.
type collector struct {
	Query
	choice
	name    string // without the choice
	main    bool   // the metric itself, which a number without a name may be
	byName  bool   // neither a pattern nor a built-in
	pattern *regexp.Regexp
	needle  string
	unit    string // when the name is a unit, which the next run may rescale

	found   matches
	stray   *fact     // answers to the name but not to the pin
	sizes   []float64 // the numbers that follow the name in those of benchmarks
	skipped bool      // output beyond the limits mentioned the name
}

// matches are the facts of one rank.
type matches struct {
	rank   int
	count  int
	shown  []fact // the first few and the last
	nth    fact
	sum    number
	groups []*group
	byID   map[groupID]*group
}

type groupID struct {
	Pin
	scope string
}

// A group is the facts that are printed in the same way under the same name.
type group struct {
	pin      Pin
	count    int
	last     fact
	values   []float64 // of a benchmark run with -count, or of cases that have one name
	early    bool      // a training log follows, so this is a starting value and not the result
	restarts bool      // the step went backwards
	repeats  bool      // the latest step has two values
}

func (c *collector) pinned() bool { return c.Pin.Form != "" && c.Pin.Form != formAbsent }

// offer adds f if it answers to the name.
func (c *collector) offer(f *fact) {
	if f.primary && f.sized(c.name) && len(c.sizes) < maxGroups {
		size, _, _ := scanNumber(after(f.subject, c.name, " "))
		c.sizes = append(c.sizes, size.value)
	}
	switch how := f.fit(c.name); {
	case c.isSize(f):
	case how != unrelated:
		c.add(f, how)
	case c.suite() && f.member(c.name), c.unit != "" && c.unit == f.unit && c.unit == unitOf(f.hint).base:
		c.add(f, loose)
	}
}

// isSize recognises a benchmark's name on a line of its own, as in a summary: "parse 300".
func (c *collector) isSize(f *fact) bool {
	return len(c.sizes) > 0 && (f.form == formLabel || f.form == formProse) && f.unit == "" && slices.Contains(c.sizes, f.value)
}

func (c *collector) add(f *fact, how fit) {
	// NAME#2 counts each number that fits once, even a doubtful one, so that its meaning never shifts.
	if c.averages() && f.summarises() || c.nth == 0 && !f.caveat.allows(c.name) || c.nth > 0 && f.form == formCase {
		return
	}
	f.fitted = how
	if f.form == formStep && how == exact {
		for _, g := range c.found.groups {
			g.early = g.last.form == formLabel
		}
	}
	id, rank := f.pin(), f.rank(how)
	if f.superseded && c.nth == 0 { // kept for the runs that are pinned to it
		rank = weakest
	}
	switch {
	case c.pinned() && c.nth == 0 && !c.suite() && !c.Pin.admits(id), c.pinned() && (c.averages() || f.form == formCase) && c.Pin.Form != id.Form:
		if c.stray == nil && f.form != formBare {
			c.stray = new(*f)
		}
		return
	case c.Pin.Form == formAbsent && f.form != formDetail && f.form != formBare:
		rank = 1 // the baseline showed no form, so none may outrank another
	}
	m := &c.found
	if m.count == 0 || rank < m.rank {
		*m = matches{rank: rank, byID: map[groupID]*group{}, sum: number{unit: f.unit}}
	}
	if rank > m.rank {
		return
	}
	if m.count++; m.count == c.nth {
		m.nth = *f
	}
	m.shown = append(m.shown[:min(len(m.shown), maxShown-1)], *f)
	m.addToSum(f.number)
	key := groupID{id, f.scope}
	if c.suite() {
		key.scope += f.label // the lines of JSON Lines differ in nothing else
	}
	g := m.byID[key]
	if g == nil && len(m.groups) < maxGroups {
		g = &group{pin: id}
		m.groups, m.byID[key] = append(m.groups, g), g
	}
	if g != nil {
		g.add(f)
	}
}

func (m *matches) addToSum(n number) {
	m.sum.value += n.value
	m.sum.tick = max(m.sum.tick, n.tick)
	if !n.addsTo(m.sum.unit) {
		m.sum.value = math.NaN()
	}
}

func (g *group) add(f *fact) {
	if g.count > 0 {
		switch order := slices.Compare(f.step[:], g.last.step[:]); {
		case order < 0:
			g.restarts = true
		case order > 0:
			g.repeats = false
		case !g.last.redrawn && f.value != g.last.value:
			g.repeats = true
		}
	}
	if len(g.values) < maxRepeats {
		g.values = append(g.values, f.value)
	}
	g.count, g.last, g.early = g.count+1, *f, false
}

// result is the one fact that a group stands for: its only member, the last
// step of a training log, or the median of a benchmark's repetitions.
func (g *group) result() (fact, bool) {
	f := g.last
	switch {
	case f.form == formStep:
		return f, !g.restarts && !g.repeats
	case f.form == formBenchmark && g.count == len(g.values):
		sorted := slices.Sorted(slices.Values(g.values))
		f.value = sorted[len(sorted)/2]/2 + sorted[(len(sorted)-1)/2]/2
		if math.IsNaN(sorted[0]) {
			f.value = sorted[0]
		}
		return f, true
	}
	return f, g.count == 1
}

// choose picks the fact that answers the query, and says how many lines it rests
// on when that must not change.
func (s *Scanner) choose(c *collector) (f fact, count int, ok bool) {
	m := &c.found
	if m.count == 0 {
		return f, 0, false
	}
	last := m.shown[len(m.shown)-1]
	switch {
	case c.nth > 0:
		return m.nth, m.count, c.nth <= m.count
	case c.averages():
		f = c.average()
		for _, g := range m.groups {
			if g.last.form == f.form { // a pinned run sees no other
				count += g.count
			}
		}
		return f, count, true
	case c.sum:
		last.number = m.sum
		return last, m.count, true
	case c.last:
		return last, 0, true
	}
	groups := m.groups
	if !c.main {
		subject := s.mainSubject()
		elsewhere := func(g *group) bool { return g.last.subject != subject }
		if near := slices.DeleteFunc(slices.Clone(groups), elsewhere); subject != "" && len(near) > 0 {
			groups = near
		}
	}
	forms := map[string]bool{}
	for i, g := range groups {
		next, ok := g.result()
		form := next.form
		if form == formCase { // benchmark-ips prints its results again, in a comparison
			form += next.key
		}
		if !ok || g.early && !c.pinned() || forms[form] || i > 0 && !agree(f.number, next.number) {
			return f, 0, false
		}
		forms[form] = true
		if i == 0 || next.tick < f.tick {
			f, count = next, 0
			if f.form == formBenchmark {
				count = g.count
			}
		}
	}
	return f, count, true
}

// agree reports whether one number is the other, rounded.
func agree(a, b number) bool {
	return a.unit == b.unit && math.Abs(a.value-b.value) <= 0.51*max(a.tick, b.tick)
}
