package narrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// These are verdicts that people are shown where programs see a discard.
const (
	Held     run.Verdict = "held"
	Dropped              = run.Verdict(run.Dropped)
	Explored             = run.Verdict(run.Explored)
)

// maxHeld is how many held attempts a summary names. The log has them all.
const maxHeld = 5

// Verdict returns a row's status, or else Held, Dropped or Explored.
func Verdict(r run.Row) run.Verdict {
	switch {
	case r.Held:
		return Held
	case r.Reason == run.Dropped, r.Reason == run.Explored:
		return run.Verdict(r.Reason)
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
	if e.Bounded && e.Low < 0 && e.High > 0 {
		// A sign would mean one thing after "better" and the opposite after "worse".
		words.Caveat = fmt.Sprintf("95%% interval %s worse to %s better", e.Format(-e.Low), e.Format(e.High))
	}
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

// Proof says what the group of a row was kept on.
func Proof(r run.Row, unit string) string {
	g, pairs := r.Group, text.Count(r.Group.Pairs, "fresh pair")
	if !r.Together() {
		return fmt.Sprintf("%s, on %s", g, pairs)
	}
	return fmt.Sprintf("%s, at %s, on %s", g, Value(&g.Value, unit), pairs)
}

// Revision announces what became of a held attempt, of all members of a group, or of a keep that was amended.
func Revision(rows []run.Row, unit string) string {
	r := rows[0]
	idea := text.Line(r.Description, 100)
	switch {
	case r.Reason == run.Dropped:
		return fmt.Sprintf("Dropped %d: %s (%s)", r.Iteration, idea, why(r))
	case r.Fails != "":
		return fmt.Sprintf("Keep %d %s: %s", r.Iteration, FailsNow, text.Line(r.Fails, 200))
	case r.Group != nil:
		lines := []string{"Kept as a group: " + Proof(r, unit)}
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
