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
	Fix        string   // a flag to add, quoted for sh; empty when no flag helps

	summary string
	lead    string // a line that introduces the candidates, if the summary does not
	advice  string // leads up to Fix, or stands alone
	rename  string // a name that would be read; Read makes the Fix of it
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
	var lines []string
	if e.lead != "" {
		lines = append(lines, e.lead)
	}
	for _, line := range e.Candidates {
		lines = append(lines, "    "+line)
	}
	if last := strings.TrimSpace(e.advice + " " + e.Fix); last != "" {
		lines = append(lines, last)
	}
	return strings.Join(lines, "\n")
}

// quote makes s one word for sh.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
