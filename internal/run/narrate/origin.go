package narrate

import (
	"fmt"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Reading returns the value that a row was judged by. One that an amendment has
// put out of date reads like "was 490 ms", in the unit of its own time.
func Reading(r run.Row, unit string) string {
	value, _ := r.Judged()
	if value == nil && r.Former != nil {
		return "was " + metric.Format(r.Former.Value, r.Former.Unit)
	}
	return Value(value, unit)
}

// Offer says that the user asked for the attempt, or returns "".
func Offer(r run.Row) string {
	switch {
	case r.RetryOf > 0:
		return fmt.Sprintf("your retry of attempt %d", r.RetryOf)
	case r.Offered:
		return "your own change"
	}
	return ""
}

// Steps returns the hypotheses of a line that was judged as one change of several steps, or nil.
func Steps(r run.Row) []string {
	if r.Step == nil || len(r.Step.Path) < 2 {
		return nil
	}
	return r.Step.Path
}

// Origin says where an attempt came from, and what amendments have made of it.
// A clause that does not apply has no text.
func Origin(r run.Row) []run.Clause {
	var line, former string
	if s := r.Step; s != nil {
		line = fmt.Sprintf("%s (%s), building on %s", s.Line, s.Strategy, Parent(s.From))
	}
	if f := r.Former; f != nil {
		former = metric.Format(f.Value, f.Unit) + ", before the run was amended; it does not compare with today's values"
	}
	var steps []string
	for i, step := range Steps(r) {
		steps = append(steps, fmt.Sprintf("%d. %s", i+1, text.Line(step, 300)))
	}
	return []run.Clause{
		{Label: "Offered", Text: Offer(r)},
		{Label: "Line", Text: line},
		{Label: "Steps", Text: strings.Join(steps, "\n")},
		{Label: "Now fails", Text: r.Fails},
		{Label: "Formerly", Text: former},
	}
}

// Parent names the iteration that a step built on.
func Parent(iteration int) string {
	if iteration == 0 {
		return "the start"
	}
	return fmt.Sprint("attempt ", iteration)
}

// Effect words a row's own effect, with what it was measured against if that was not the incumbent.
func Effect(r run.Row) string {
	switch {
	case r.Held:
		return Estimate(r.Effect).String()
	case r.Group != nil:
		return Estimate(r.Effect).String() + " alone; not proven, and flattered by being chosen"
	case r.Effect == nil:
		return ""
	case r.Reason == run.Explored && r.Step != nil:
		return r.Effect.String() + ", against " + Parent(r.Step.From)
	case r.Reason == run.Dropped:
		return r.Effect.String() + ", as measured before it was dropped"
	}
	return r.Effect.String()
}

// Loss words the size of what a discard lost by. It reports false for any other row.
func Loss(r run.Row) (words judge.Words, measured bool) {
	if r.Reason != run.NotBetter || r.Effect == nil {
		return words, false
	}
	words = r.Effect.Words()
	if r.Effect.Gain > 0 { // which was too small to count, or too unsure
		words.Claim = "only " + words.Claim
	}
	return words, true
}

// ideas reads like "1 kept (iteration 3), 2 discarded (iterations 1 and 2), 4 not tried".
func ideas(all *run.Ideas) string {
	if all == nil {
		return ""
	}
	var parts []string
	add := func(fate string, iterations []int) {
		const named = 6
		switch n := len(iterations); {
		case n > named:
			parts = append(parts, fmt.Sprintf("%d %s", n, fate))
		case n > 0:
			parts = append(parts, fmt.Sprintf("%d %s (%s)", n, fate, text.Numbered("iteration", iterations)))
		}
	}
	add("kept", all.Kept)
	add("held", all.Held)
	add("discarded", all.Discarded)
	if all.Untried > 0 {
		parts = append(parts, fmt.Sprintf("%d not tried", all.Untried))
	}
	return strings.Join(parts, ", ")
}
