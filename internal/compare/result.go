package compare

import (
	"fmt"
	"io"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Result is the answer, as --json prints it.
type Result struct {
	// Verdict is better, worse, same or inconclusive, of Other.
	Verdict string       `json:"verdict"`
	Effect  judge.Effect `json:"effect"`
	Pairs   int          `json:"pairs"`
	Cases   []judge.Case `json:"cases"`

	Base      Side   `json:"base"`
	Other     Side   `json:"other"`
	Metric    string `json:"metric"`
	Direction string `json:"direction"`
	Unit      string `json:"unit,omitempty"`
	// Margin is the effect that passes for none.
	Margin float64 `json:"margin"`
	Gate   *Gate   `json:"gate,omitempty"`
	// Broken says which constraint Other does not hold to, if any.
	Broken   string   `json:"constraint_failed,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Gate is what came of --fail-if-worse.
type Gate struct {
	Limit  string `json:"limit"`
	Passed bool   `json:"passed"`
	// Loss is the largest that the samples do not rule out. It is null if they rule out none.
	Loss *float64 `json:"largest_loss"`
}

func (r *Result) take(a judge.Answer, limit string) {
	r.Verdict, r.Effect, r.Pairs, r.Margin = a.Verdict, a.Effect, a.Pairs, a.Margin
	r.Base.Value, r.Other.Value, r.Cases = a.Incumbent, a.Candidate, append([]judge.Case{}, a.Cases...)
	if limit == "" {
		return
	}
	r.Gate = &Gate{Limit: limit, Passed: !a.TooWorse}
	if a.Effect.Exact || a.Effect.Bounded {
		r.Gate.Loss = new(max(-a.Effect.Low, 0))
	}
}

// verdict is the answer in one sentence.
func (r Result) verdict() string {
	switch {
	case r.Verdict == judge.Alike && r.Margin > 0:
		return fmt.Sprintf("the same, to within %s: %s", r.Effect.Format(r.Margin), r.Effect)
	case r.Verdict == judge.Alike:
		return "the same"
	case r.Verdict == judge.Inconclusive:
		return fmt.Sprintf("inconclusive: %s. More --measure-time would narrow that", r.Effect)
	}
	return r.Effect.String()
}

func (r Result) gate() string {
	switch g := r.Gate; {
	case g == nil:
		return ""
	case !g.Passed:
		return "failed: it is shown to be worse by more than " + g.Limit
	case g.Loss == nil:
		return "passed, but the pairs were too few to rule out any loss"
	case *g.Loss == 0:
		return "passed, and any loss is ruled out"
	default:
		return fmt.Sprintf("passed: it is not shown to be worse by more than %s. The largest loss not ruled out is %s", g.Limit, r.Effect.Format(*g.Loss))
	}
}

func (r Result) values() string {
	return fmt.Sprintf("%s, from %s to %s, over %s", r.Metric, metric.Format(r.Base.Value, r.Unit), metric.Format(r.Other.Value, r.Unit), text.Count(r.Pairs, "pair"))
}

// Print gives the answer for a terminal or a log.
func (r Result) Print(w io.Writer) {
	clauses := []run.Clause{
		{Label: "Verdict", Text: r.verdict()},
		{Label: "Metric", Text: r.values()},
		{Label: "Base", Text: r.Base.String()},
		{Label: "Other", Text: r.Other.String()},
		{Label: "Gate", Text: r.gate()},
		{Label: "Constraint", Text: r.Broken},
		{Label: "Cases", Text: narrate.Cases(r.Cases, r.Unit)},
	}
	for _, warning := range r.Warnings {
		clauses = append(clauses, run.Clause{Label: "Warning", Text: warning})
	}
	narrate.Clauses(w, clauses)
}

// Markdown gives it for a pull request's comment or a job's summary. Names from
// the repository are escaped, so that they cannot add markup or mention anyone.
func (r Result) Markdown(w io.Writer) {
	fmt.Fprintf(w, "**hone compare: %s**\n\n", r.verdict())
	fmt.Fprintf(w, "%s against %s: %s.\n", markdown.Inline(r.Other.String(), 200), markdown.Inline(r.Base.String(), 200), markdown.Inline(r.values(), 300))
	for _, line := range [][2]string{{"Gate", r.gate()}, {"Constraint", r.Broken}, {"Warning", strings.Join(r.Warnings, " ")}} {
		if line[1] != "" {
			fmt.Fprintf(w, "\n**%s:** %s\n", line[0], markdown.Inline(line[1], 600))
		}
	}
	fmt.Fprint(w, narrate.CasesMarkdown(r.Cases, r.Unit))
}
