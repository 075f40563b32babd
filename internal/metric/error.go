package metric

import (
	"cmp"
	"strings"
)

// A Problem is the reason why a query has no reading.
type Problem string

// The problems.
const (
	Missing    Problem = "missing"      // nothing answers to the name
	Ambiguous  Problem = "ambiguous"    // several numbers do, or one can be read in two ways
	NotANumber Problem = "not_a_number" // NaN, infinite or malformed
	Cached     Problem = "cached"       // a timing of results that go test replayed
	Failed     Problem = "failed"       // the benchmark run reported a failure
	Changed    Problem = "changed"      // not printed the way the baseline was
	TooLarge   Problem = "too_large"    // it may lie in output beyond the limits
)

// An Error explains why there is no reading and what to do about it.
type Error struct {
	Name       string
	Problem    Problem
	Candidates []string // lines of the output, cleaned and bounded
	// Suggestions were each tried on the same output. The likeliest comes first.
	Suggestions []Suggestion

	summary string
	lead    string // a line that introduces the candidates, if the summary does not
	advice  string
	names   []string // to try for suggestions
}

// A Suggestion is another way to ask, and what it reads.
type Suggestion struct {
	Query
	Reading
	words string // what to type, quoted for sh
}

// Summary says what is wrong, in one sentence.
func (e *Error) Summary() string {
	return cmp.Or(e.summary, "cannot read "+quote(e.Name)+": "+string(e.Problem))
}

func (e *Error) Error() string {
	summary := e.Summary()
	if len(e.Candidates) > 0 && e.lead == "" {
		summary += ":"
	}
	return strings.TrimSuffix(summary+"\n"+e.Help(), "\n")
}

// Help follows the summary: the lines in question, and what to do.
func (e *Error) Help() string {
	lines := []string{e.lead}
	for _, line := range e.Candidates {
		lines = append(lines, "    "+line)
	}
	lines = append(lines, e.advice)
	for _, s := range e.Suggestions {
		lines = append(lines, strings.TrimSuffix("    "+s.words+" reads "+Format(s.Value, s.Unit)+" from: "+s.Line, " from: "))
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// quote makes s one word for sh.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
