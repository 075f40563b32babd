package narrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Held is the verdict that people are shown for a held row. Programs see a discard.
const Held run.Verdict = "held"

// maxHeld is how many held attempts a summary names. The log has them all.
const maxHeld = 5

// Verdict returns a row's status, or Held.
func Verdict(r run.Row) run.Verdict {
	if r.Held {
		return Held
	}
	return r.Status
}

// Discards counts the attempts that are out for good.
func Discards(s run.Summary) int { return s.Discards - len(s.Held) }

// Estimate words an effect that has not been proven. It may be nil or empty.
func Estimate(e *judge.Effect) judge.Words {
	if e == nil || *e == (judge.Effect{}) {
		return judge.Words{Claim: "no estimate yet"}
	}
	words := e.Words()
	return judge.Words{Claim: "perhaps " + words.Claim, Caveat: cmp.Or(words.Caveat, "too few pairs for an interval")}
}

// Evidence words the measurement that a row was kept or held on, if there is one.
func Evidence(r run.Row) (judge.Words, bool) {
	switch {
	case r.Held:
		return Estimate(r.Effect), true
	case r.Group != nil:
		return r.Group.Words(), true
	case r.Reason == run.Improved && r.Effect != nil:
		return r.Effect.Words(), true
	}
	return judge.Words{}, false
}

// Proof says what a group was kept on.
func Proof(g run.Group, unit string) string {
	return fmt.Sprintf("%s, at %s, on %s", g, Value(&g.Value, unit), text.Count(g.Pairs, "fresh pair"))
}

// Revision announces what became of a held attempt, or of all members of a group.
func Revision(rows []run.Row, unit string) string {
	r := rows[0]
	idea := text.Line(r.Description, 100)
	switch {
	case r.Group != nil:
		lines := []string{"Kept as a group: " + Proof(*r.Group, unit)}
		for _, member := range rows {
			lines = append(lines, fmt.Sprintf("  %d  %s", member.Iteration, text.Line(member.Description, 100)))
		}
		return strings.Join(lines, "\n")
	case r.Status == run.Keep:
		return fmt.Sprintf("Kept %d after all, at %s: %s (%s)", r.Iteration, Value(r.Value, unit), idea, why(r))
	case r.Held:
		return fmt.Sprintf("Holding %d: %s (%s)", r.Iteration, idea, why(r))
	}
	return fmt.Sprintf("Let go of %d: %s (%s)", r.Iteration, idea, why(r))
}

// held lists the most promising of the undecided attempts.
func held(s run.Summary) string {
	var lines []string
	for _, h := range s.Held[:min(len(s.Held), maxHeld)] {
		lines = append(lines, fmt.Sprintf("%d: %s (%s)", h.Iteration, text.Line(h.Description, 100), Estimate(&h.Effect).Inline()))
	}
	if more := len(s.Held) - maxHeld; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which `hone log` lists", more))
	}
	return strings.Join(lines, "\n")
}
