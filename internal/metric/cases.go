package metric

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
)

// MaxCases is the most cases that a suite may have.
const MaxCases = maxGroups - 1

// A Case is one benchmark, row or entry of a suite.
type Case struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Suite reports whether a name asks for every number that fits it.
func Suite(name string) bool {
	_, c := splitName(name)
	return c.suite()
}

// Geometric reports whether a name asks for a geometric mean, in which every case weighs the same.
func Geometric(name string) bool {
	_, c := splitName(name)
	return c.geomean
}

func (c choice) suite() bool { return c.sum || c.averages() }

func (c choice) averages() bool { return c.mean || c.geomean }

// CaseNames lists the cases that a pin holds a suite to, in the order of a Reading's.
func (p Pin) CaseNames() []string {
	return strings.FieldsFunc(p.Cases, func(r rune) bool { return r == '\n' })
}

// member reports whether f is a case of a suite by a part of its name: a
// sub-benchmark, or a METRIC line such as parse_ms for the name ms.
func (f *fact) member(name string) bool {
	if f.form == formBenchmark {
		parent, _, nested := strings.Cut(f.subject, "/")
		return nested && f.primary && (same(name, parent) || same("Benchmark"+name, parent))
	}
	return f.form == formMetric && withoutWord(f.key, name) != f.key
}

// withoutWord takes word off either end of key, if it is there.
func withoutWord(key, word string) string {
	const marks = " _-./:[]"
	if rest := cmp.Or(before(key, word, marks), after(key, word, marks)); rest != "" {
		return strings.Trim(rest, marks)
	}
	return key
}

// summarises reports whether f is computed from the cases, and so is not one.
func (f *fact) summarises() bool {
	name := cmp.Or(f.label, f.subject)
	// Google Benchmark adds these after a benchmark's repetitions. The mean stands in if there are none.
	spread := strings.HasSuffix(name, "_median") || strings.HasSuffix(name, "_stddev") || strings.HasSuffix(name, "_cv")
	return f.form == formTable && !f.partial || strings.HasPrefix(name, "BM_") && spread || strings.Contains(f.subject, ".secondaryMetrics.")
}

// cases returns one fact for each case, with its name as the label.
func (c *collector) cases() []fact {
	groups := c.found.groups
	// A summary, such as Google Benchmark's "Run on (2 X 2445 MHz CPU s)", yields to the rows below it.
	first := max(slices.IndexFunc(groups, func(g *group) bool { return g.last.form != formSummary }), 0)
	form := cmp.Or(c.Pin.Form, groups[first].last.form)
	packages := slices.ContainsFunc(groups, func(g *group) bool { return g.last.scope != groups[first].last.scope })
	var cases []fact
	for _, g := range groups {
		f, single := g.result()
		if f.form != form && !c.sum { // the same results again, as when hyperfine prints JSON too
			continue
		}
		name := withoutWord(cmp.Or(f.label, g.pin.Subject, g.pin.Key, c.name), c.name)
		if f.form == formBenchmark {
			name = withoutProcs(f.subject)
		}
		if packages {
			name = path.Base(f.scope) + "." + name
		}
		f.label = excerpt(strings.TrimPrefix(name, "· ")) // vitest's bullet
		if single {
			cases = append(cases, f)
			continue
		}
		for _, value := range g.values {
			f.value = value
			cases = append(cases, f)
		}
	}
	numberNamesakes(cases)
	return cases
}

func numberNamesakes(cases []fact) {
	all, seen := map[string]int{}, map[string]int{}
	for _, f := range cases {
		all[f.label]++
	}
	for i, f := range cases {
		if all[f.label] > 1 {
			seen[f.label]++
			cases[i].label = fmt.Sprintf("%s #%d", f.label, seen[f.label])
		}
	}
}

// average returns the fact that stands for all the cases of a #mean or a #geomean.
func (c *collector) average() fact {
	cases := c.cases()
	if len(cases) == 0 {
		return fact{number: notANumber}
	}
	all, n := cases[len(cases)-1], float64(len(cases))
	var sum, ticks float64
	for _, f := range cases {
		if !f.finite() || !f.addsTo(all.unit) {
			f.value = math.NaN()
			return f
		}
		if c.geomean {
			f.value, f.tick = math.Log(f.value), f.tick/f.value
		}
		sum, ticks = sum+f.value, ticks+f.tick*f.tick
	}
	// The errors of rounding are independent, so they add up like noise.
	all.value, all.tick, all.notation = sum/n, math.Sqrt(ticks)/n, plain
	if c.geomean {
		all.value = math.Exp(all.value)
		all.tick *= all.value
	}
	return all
}

// listCases returns a suite's cases. If they are pinned they must all be there,
// and come in the pin's order.
func (c *collector) listCases() ([]Case, *Error) {
	if !c.suite() {
		return nil, nil
	}
	facts := c.cases()
	if len(c.found.groups) > MaxCases || len(facts) > MaxCases {
		if c.sum {
			return nil, nil // a sum can do without its cases
		}
		return nil, &Error{Problem: TooLarge, summary: fmt.Sprintf("%s has over %d cases", quote(c.Name), MaxCases), advice: "Have the command run fewer, or give a narrower name."}
	}
	pinned := c.Pin.CaseNames()
	var cases []Case
	for _, f := range facts {
		switch {
		case c.geomean && f.value <= 0:
			return nil, &Error{
				Problem: NotANumber, Candidates: []string{excerpt(f.line)}, summary: "a geometric mean needs every case above zero, and " + quote(f.label) + " is not",
				advice: "For scores and counts, take the mean.", names: []string{c.name + "#mean"},
			}
		case len(pinned) > 0 && !slices.Contains(pinned, f.label):
			return nil, changed(&f, "the case %s was not there at the baseline", quote(f.label))
		}
		cases = append(cases, Case{f.label, f.value})
	}
	for i, name := range pinned {
		at := slices.IndexFunc(cases, func(one Case) bool { return one.Name == name })
		if at < i {
			return nil, changed(&c.found.shown[0], "the case %s was there at the baseline, and is missing", quote(name))
		}
		cases[i], cases[at] = cases[at], cases[i]
	}
	return cases, nil
}
