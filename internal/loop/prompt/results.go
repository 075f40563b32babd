package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/text"
)

const (
	shownCases = 40
	// Output beyond searchedBytes is not searched for cases, and a line is cut at lineBytes.
	searchedBytes, lineBytes = 256 << 10, 300
	casesBytes, outputBytes  = 4 << 10, 3 << 10
)

// results is one run of verify, in three parts that do not repeat each other.
type results struct {
	// Cases are as many of a suite's as there is room for, and Which says which they are.
	Cases, Which string
	// Output is the rest of what verify printed, and Others the side metrics that it does not show.
	Output, Others string

	// all has the lines of each case that is worth showing.
	all []string
}

func resultsOf(m *loop.Machine, sample judge.Sample, output string) results {
	names := m.Terms.Judge.Cases
	if len(names) != len(sample.Cases) {
		names = nil
	}
	byCase, rest := sortLines(text.Ends(output, searchedBytes), names)
	r := results{Output: excerpt(rest)}

	var chosen []int
	chosen, r.Which = chooseCases(m, sample.Cases[:len(names)])
	for _, i := range chosen {
		own := byCase[i]
		// A row of a table has its unit in the header, and does not say which column is the metric.
		if len(own) == 0 || !strings.Contains(own[0], m.Unit()) {
			own = slices.Insert(own, 0, text.Line(names[i], 100)+": "+metric.Format(sample.Cases[i], m.Unit()))
		}
		r.all = append(r.all, text.Head(strings.Join(own, "\n"), 2*lineBytes))
	}

	var others []string
	for _, name := range sideMetrics(m, sample.Others) {
		if !shows(r.Output, name) {
			others = append(others, text.Line(name, 60)+" "+metric.Format(sample.Others[name], m.Baseline.Form.Units[name]))
		}
	}
	r.Others = strings.Join(others, ", ")
	return r
}

// chooseCases returns the cases that are worth showing, in order, and the words that introduce them.
func chooseCases(m *loop.Machine, values []float64) (chosen []int, which string) {
	for i := range values {
		chosen = append(chosen, i)
	}
	all := text.Count(len(values), "case")
	if len(values) == 0 || metric.Geometric(m.Contract.Metric) {
		return chosen, "Its " + all + ". Each weighs the same, so 10% on one with a small value is worth as much as 10% on the largest"
	}
	slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(m.Loss(values[b]), m.Loss(values[a])) })
	// Several cases that share the best value have most likely passed, and leave nothing to gain.
	best := values[chosen[len(chosen)-1]]
	short := slices.IndexFunc(chosen, func(i int) bool { return values[i] == best })
	if passed := len(values) - short; short > 0 && passed > 1 {
		return chosen[:short], fmt.Sprintf("Of its %s, %d share the best value, %s. The other %d, the worst first", all, passed, metric.Format(best, m.Unit()), short)
	}
	return chosen, "Its " + all + ", the worst first"
}

// cases returns the first cases that fit in so many bytes, and says how many that leaves out.
func (r *results) cases(room int) string {
	n := 0
	for n < min(len(r.all), shownCases) && len(r.all[n]) < room {
		n, room = n+1, room-len(r.all[n])-1
	}
	if n == len(r.all) {
		return strings.Join(r.all, "\n")
	}
	return strings.Join(append(r.all[:n:n], fmt.Sprintf("(and %d more, in verify.log)", len(r.all)-n)), "\n")
}

// sideMetrics returns the names of the numbers that are about the run as a whole, or
// that the contract sets a bound on. The rest are columns of a case's own line.
func sideMetrics(m *loop.Machine, others map[string]float64) []string {
	named := m.Contract.Metrics()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(others)), func(name string) bool {
		return name == m.Contract.Metric || !slices.Contains(named, name) && caseIn(name, m.Terms.Judge.Cases) >= 0
	})
}

// shows reports whether one line of output has all the words of a name, which may join a row and a column.
func shows(output, name string) bool {
	for line := range strings.Lines(output) {
		words := text.Words(line)
		if !slices.ContainsFunc(text.Words(name), func(word string) bool { return !slices.Contains(words, word) }) {
			return true
		}
	}
	return false
}

// sortLines gives each line of output to the case that it names, and with it the
// indented lines that follow. The rest name no case, or several.
func sortLines(output string, names []string) (byCase map[int][]string, rest []string) {
	byCase = map[int][]string{}
	owner, depth := -1, 0
	for line := range strings.Lines(output) {
		line = text.Head(strings.TrimRight(line, " \t\n"), lineBytes)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if named := caseIn(line, names); named >= 0 || indent <= depth {
			owner, depth = named, indent
		}
		switch {
		case line == "":
		case owner >= 0:
			byCase[owner] = append(byCase[owner], line)
		default:
			rest = append(rest, line)
		}
	}
	return byCase, rest
}

// caseIn returns the one case that a line names, or -1. A name that is only a part
// of a longer one on the line, as Parse is of Parse/large, does not count.
func caseIn(line string, names []string) int {
	var named []int
	for i, name := range names {
		if hasWord(line, name) {
			named = append(named, i)
		}
	}
	if len(named) == 0 {
		return -1
	}
	longest := slices.MaxFunc(named, func(a, b int) int { return len(names[a]) - len(names[b]) })
	if slices.ContainsFunc(named, func(i int) bool { return !strings.Contains(names[longest], names[i]) }) {
		return -1
	}
	return longest
}

func hasWord(line, word string) bool {
	before, after, found := strings.Cut(line, word)
	return found && len(text.Words(before[max(len(before)-1, 0):]+after[:min(len(after), 1)])) == 0
}

var trouble = text.LazyRegexp(`(?i)\b(fail|error|wrong|mismatch|expected|miss|uncovered|not ok|panic|warn)|[✗✘×❌]|\s\d{1,2}(\.\d+)?\s?%`)

// excerpt returns all the lines if they fit. Otherwise it takes the last few, which
// usually sum up, and then those that report a failure or a share short of 100%.
func excerpt(lines []string) string {
	const summing = 6
	taken, room := make([]bool, len(lines)), outputBytes
	take := func(i int) {
		if !taken[i] && len(lines[i]) < room {
			taken[i], room = true, room-len(lines[i])-1
		}
	}
	for i := len(lines) - 1; i >= max(len(lines)-summing, 0); i-- {
		take(i)
	}
	for i, line := range lines {
		if trouble().MatchString(line) {
			take(i)
		}
	}
	for i := len(lines) - 1; i >= 0 && room > lineBytes; i-- {
		take(i)
	}
	var shown []string
	for i, line := range lines {
		if taken[i] {
			shown = append(shown, line)
		} else if i == 0 || taken[i-1] {
			shown = append(shown, "…")
		}
	}
	return strings.Join(shown, "\n")
}
