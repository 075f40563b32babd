package metric

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hone/hone/internal/text"
)

// A layout is a line that a well-known tool prints. The first group of its pattern is the name of
// what was measured, and the others are its figures. Without figures, the line is no result.
type layout struct {
	mark    string // a part of every such line, which spares the others the pattern
	pattern func() *regexp.Regexp
	figures []figure
	unnamed nameSource
	tool    string // whose report the line must be in
	shared  bool   // the line can be read as a table's row or as text too
}

// A figure says what a group of a layout's pattern holds.
type figure struct {
	key, alias, hint string
	unit             string // when none is printed
	primary          bool
	grouped          bool // its separators mark thousands in every locale
}

// A nameSource is where a line without a name of its own takes one from.
type nameSource int

const (
	lineAbove  nameSource = iota + 1
	latestName            // of the last line that had one
	unusedName            // the same, but only once
)

var layouts = []layout{
	// hyperfine
	{mark: "Benchmark ", pattern: shape(`Benchmark #?\d[^:]*:(.*)`)},
	{
		mark: "Time (", pattern: shape(`()Time \((?:mean ±|abs )[^:]*:([^±\[]+)(?:±([^\[]+))?(?:\[User:(.+)System:(.+))?`), unnamed: latestName,
		figures: []figure{{key: "mean", alias: "time", primary: true}, {key: "stddev"}, {key: "user"}, {key: "system"}},
	},
	{mark: "Range (", pattern: shape(`()Range \(min [^:]*:([^…]+)(?:…(.+))?`), unnamed: latestName, figures: []figure{{key: "min"}, {key: "max"}}},
	// criterion, whose progress and percentages are no results
	{mark: "Benchmarking ", pattern: shape(`()Benchmarking (?:[^:]* \d+$|.*: (?:Warming up|Collecting|Analyzing))`)},
	{mark: "%]", pattern: shape(`()(?:time|thrpt|change): *\[\S+% \S+% \S+%\]`)},
	{mark: "time:", pattern: shape(`(.* )?time: *\[# (#) #\]$`), unnamed: lineAbove, figures: []figure{{key: "time", primary: true}}},
	{mark: "thrpt:", pattern: shape(`(.* )?thrpt: *\[# (#) #\]$`), unnamed: latestName, figures: []figure{{key: "thrpt"}}},
	// libtest, and cargo's report on a target without tests
	{mark: " bench:", pattern: shape(`test (.*) \.\.\. bench:(.+)`), figures: []figure{{key: "ns/iter", alias: "time", hint: "bench", primary: true, grouped: true}}},
	{mark: "test result:", pattern: shape(`()test result: ok\. 0 passed; 0 failed; 0 ignored`)},
	// GNU time
	{
		mark: "maxresident)k", pattern: shape(`().*?([\d.,]+)user (\S+)system (\S+)elapsed .* (\d+)maxresident`),
		figures: []figure{{key: "user", unit: "s"}, {key: "system", unit: "s"}, {key: "elapsed"}, {key: "maxresident", unit: "KiB"}},
	},
	// Catch2: a name with an estimate of the run's length, a row of means, and a row of deviations
	{tool: catch2, pattern: shape(`(.*?) +\d+ +\d+ +#$`)},
	{tool: catch2, pattern: shape(`().*?(#) +# +#$`), unnamed: unusedName, figures: []figure{{key: "mean", alias: "time", primary: true}}},
	// Ruby's benchmark-ips, and the end of its standard library's rehearsal
	{mark: "i/s", pattern: shape(`(.+?) +(\S+) +\(± *\S+%\) i/s`), shared: true, figures: []figure{{key: "i/s", alias: "ips", unit: "i/s", primary: true}}},
	{mark: "- total: ", pattern: shape(`()-{3,} total: \S+sec$`)},
	// Benchmark.js, mitata, pyperf and IPython's %timeit
	{mark: " ops/sec", pattern: shape(`(.+) x (\S+ ops/sec)`), shared: true, figures: []figure{{key: "hz", alias: "ops/sec", primary: true}}},
	{mark: "s/iter", pattern: shape(`(\pL.*?) +(\S+ \S?s/iter) +(#)`), shared: true, figures: []figure{{key: "avg", alias: "time", primary: true}, {key: "p75"}}},
	{mark: ": Mean +-", pattern: shape(`(.+): Mean \+- std dev: (#)`), shared: true, figures: []figure{{key: "mean", primary: true}}},
	{mark: "per loop (", pattern: shape(`()(#) ± # per loop \(mean`), shared: true, figures: []figure{{key: "mean", alias: "time"}}},
	// benny, whose ranking comes only with the last of its redrawn reports
	{mark: " ops/s, ±", pattern: shape(`()([\d. ]+ ops/s), \S+ +\|`), shared: true, unnamed: lineAbove, figures: []figure{{key: "ops/s", primary: true, grouped: true}}},
	// redis-benchmark, whose progress is no result
	{mark: " (overall: ", pattern: shape(`().+: rps=`)},
	{mark: " requests per second", pattern: shape(`(.+): (\S+) requests per second`), shared: true, figures: []figure{{key: "rps", alias: "requests per second", primary: true}}},
}

// The lines that open the reports which need rules of their own.
const (
	catch2 = "benchmark name  "
	tap    = "TAP version "  // its indented figures belong to single tests
	wrk    = "Thread Stats " // its KB and MB are powers of 1024
)

// shape makes the pattern for the start of a line. In it, # is a number with a unit.
func shape(pattern string) func() *regexp.Regexp {
	return text.LazyRegexp("^" + strings.NewReplacer("#?", "#?", "#", `\d[\d.,]* *[\pL/]+`).Replace(pattern))
}

// recognise returns the facts of a line that has a known layout, and whether it has no others.
func (r *reader) recognise(line, trimmed, previous string) (facts []fact, whole bool) {
	for i := range layouts {
		l := &layouts[i]
		if l.tool != "" && l.tool != r.tool || !strings.Contains(trimmed, l.mark) {
			continue
		}
		groups := l.pattern().FindStringSubmatch(trimmed)
		if groups == nil {
			continue
		}
		name := strings.TrimSpace(groups[1])
		if _, _, isValue := scanValue(name); isValue && l.figures == nil && l.tool == "" {
			continue // "Benchmark 1: 12 ms" names no command
		}
		sources := [...]string{lineAbove: strings.TrimSuffix(strings.TrimSpace(previous), ":"), latestName: r.name, unusedName: r.name}
		name = cmp.Or(name, sources[l.unnamed])
		r.name = cmp.Or(name, r.name)
		if l.unnamed == unusedName {
			r.name = ""
		}
		for j, g := range l.figures {
			n, _, ok := scanValue(strings.TrimSpace(groups[j+2]))
			n = n.assume(unitOf(g.unit))
			if g.grouped {
				n.notation = plain
			}
			if ok && (name != "" || l.unnamed != unusedName) {
				facts = append(facts, fact{number: n, form: formReport, subject: name, key: g.key, alias: g.alias, hint: g.hint, primary: g.primary, line: line})
			}
		}
		return facts, !l.shared
	}
	facts = r.goTest.read(line, trimmed)
	return facts, facts != nil
}
