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
	shownCases = 12
	// Output beyond searchedBytes is not searched for cases, and a line is cut at lineBytes.
	searchedBytes, lineBytes = 256 << 10, 300
	outputBytes              = 3 << 10
	profileBytes             = 5 << 10
)

// results is one run of verify, in three parts that do not repeat each other.
type results struct {
	// Cases are the worst of a suite, and Which says how many of how many.
	Cases, Which string
	// Output is the rest of what verify printed, and Others the numbers that neither part shows.
	Output, Others string
}

func resultsOf(m *loop.Machine, sample judge.Sample, output string) results {
	names := m.Terms.Judge.Cases
	if len(names) != len(sample.Cases) {
		names = nil
	}
	byCase, rest := sortLines(text.Ends(output, searchedBytes), names)
	r := results{Output: excerpt(rest)}

	worst := make([]int, len(names))
	for i := range worst {
		worst[i] = i
	}
	slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(m.Loss(sample.Cases[b]), m.Loss(sample.Cases[a])) })
	var lines []string
	for _, i := range worst[:min(len(worst), shownCases)] {
		if own := byCase[i]; len(own) > 0 {
			lines = append(lines, text.Head(strings.Join(own, "\n"), 2*lineBytes))
		} else {
			lines = append(lines, text.Line(names[i], 100)+": "+metric.Format(sample.Cases[i], m.Unit()))
		}
	}
	r.Cases, r.Which = strings.Join(lines, "\n"), "Its cases, the worst first"
	if len(names) > shownCases {
		r.Which = fmt.Sprintf("The worst %d of its %d cases", shownCases, len(names))
	}

	var others []string
	for _, name := range slices.Sorted(maps.Keys(sample.Others)) {
		if name != m.Contract.Metric && !slices.Contains(names, name) && !strings.Contains(r.Cases+r.Output, name) {
			others = append(others, text.Line(name, 60)+" "+metric.Format(sample.Others[name], m.Baseline.Form.Units[name]))
		}
	}
	r.Others = strings.Join(others, ", ")
	return r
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

// excerptProfile takes the start, because profilers put the costliest first.
func excerptProfile(profile string) string {
	var lines []string
	for line := range strings.Lines(text.Head(profile, 16*profileBytes)) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			lines = append(lines, text.Head(line, lineBytes))
		}
	}
	return text.Head(strings.Join(lines, "\n"), profileBytes)
}
