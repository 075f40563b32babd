package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

const (
	recentRows       = 8
	keptRows         = 15
	deadEndRows      = 40
	descriptionRunes = 200
	deadEndRunes     = 110
)

type history struct {
	rows []run.Row
	m    *loop.Machine
}

func newHistory(m *loop.Machine) history { return history{m.Rows(), m} }

// drifts reports whether values from different moments cannot be compared, so that only paired effects should be shown.
func drifts(m *loop.Machine) bool { return m.Model.Noisy && m.Terms.Judge.MaxPairs != 1 }

// latest describes the newest rows that match, oldest first, and says when
// there were more.
func (h history) latest(limit int, match func(run.Row) bool, describe func(run.Row) string) string {
	var lines []string
	for _, row := range slices.Backward(h.rows) {
		if !match(row) {
			continue
		}
		if len(lines) == limit {
			lines = append(lines, "- (earlier ones are left out)")
			break
		}
		lines = append(lines, describe(row))
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

func (h history) keeps() string {
	h.rows = run.Keeps(h.rows)
	return h.latest(keptRows, everyRow, h.describe)
}

// held lists the attempts that hone is still measuring, the most promising first.
func (h history) held(attempts []run.Held) string {
	var lines []string
	for _, a := range attempts {
		// A figure from a pair or two is mostly noise, and an agent would take it for a finding.
		estimate := "too few samples to tell"
		if a.Effect.Bounded {
			estimate = "so far " + a.Effect.String()
		}
		row, _ := h.m.Row(a.Iteration)
		lines = append(lines, fmt.Sprintf("- Iteration %d, %s: %s", a.Iteration, estimate, text.Line(a.Description, deadEndRunes))+filesOf(row)+h.movedLine(row))
	}
	return strings.Join(lines, "\n")
}

// undecided lists the ideas that looked like gains, but that hone had to let go unproven.
func (h history) undecided() string {
	return h.latest(recentRows, func(r run.Row) bool {
		return r.Reason == run.Inconclusive && !r.Held && !r.Tuned && (r.Effect == nil || r.Effect.Gain > 0)
	}, h.describe)
}

// steps lists the attempts of a line.
func (h history) steps(line string) string {
	return h.latest(recentRows, func(r run.Row) bool { return r.Step != nil && r.Step.Line == line && r.Status != run.Rework }, func(r run.Row) string {
		// To the log every step is a discard, and its detail speaks of the run as a whole.
		if r.Reason == run.Explored && r.Effect != nil && len(r.Step.Path) == 0 {
			r.Detail = r.Effect.String() + ", against the line as it stood"
		}
		switch {
		case r.Step.Followed:
			return h.describeAs(r, "in your working folder")
		case r.Reason == run.Explored:
			return h.describeAs(r, "left out of the line")
		}
		return h.describe(r)
	})
}

// pastLines lists the ideas that earlier lines began with and did not bring home.
func (h history) pastLines(current string) string {
	firsts, promoted := map[string]int{}, map[string]bool{current: true}
	for _, r := range slices.Backward(h.rows) {
		if r.Step != nil && r.Step.Followed {
			firsts[r.Step.Line], promoted[r.Step.Line] = r.Iteration, promoted[r.Step.Line] || r.Status == run.Keep
		}
	}
	return h.latest(recentRows, func(r run.Row) bool {
		return r.Step != nil && r.Step.Followed && firsts[r.Step.Line] == r.Iteration && !promoted[r.Step.Line]
	}, func(r run.Row) string {
		return fmt.Sprintf("- Line %s: %s", r.Step.Line, text.Line(r.Description, descriptionRunes))
	})
}

// dropped lists the keeps that the user has taken off the branch.
func (h history) dropped() string {
	return h.latest(keptRows, func(r run.Row) bool { return r.Reason == run.Dropped && !r.Absorbed }, func(r run.Row) string {
		return fmt.Sprintf("- Iteration %d: %s (%s)", r.Iteration, text.Line(r.Description, descriptionRunes), r.Detail)
	})
}

// failed reports whether a row is one of the agent's ideas that was shown not to
// work. The tuner's misses would crowd out the agent's own.
func failed(r run.Row) bool {
	return r.Status == run.Discard && !r.Tuned && r.Reason != run.Inconclusive && r.Reason != run.Dropped && r.Step == nil
}

// failures returns the newest ideas that failed, and the older ones, each oldest first.
// A repeat says nothing of its idea, so only the newest of those is listed.
func (h history) failures() (recent, older []run.Row) {
	listed, repeats := map[string]bool{}, map[run.Reason]bool{}
	for _, r := range slices.Backward(h.rows) {
		repeat := r.Reason == run.Duplicate || r.Reason == run.NoChange && r.Idea == ""
		switch {
		case !failed(r), repeat && repeats[r.Reason]:
			continue
		case len(recent) < recentRows:
			recent = append(recent, r)
		case !repeat && (!listed[r.Description] || r.Reason == run.Vetoed):
			older = append(older, r)
		}
		if repeat {
			repeats[r.Reason] = true
		} else {
			listed[r.Description] = true
		}
		if len(older) > deadEndRows {
			break
		}
	}
	slices.Reverse(recent)
	slices.Reverse(older)
	return recent, older
}

func everyRow(run.Row) bool { return true }

func (h history) recent() string {
	h.rows, _ = h.failures()
	return h.latest(recentRows, everyRow, h.describe)
}

// deadEnds lists the failed ideas that are older than the recent ones.
func (h history) deadEnds() string {
	_, h.rows = h.failures()
	return h.latest(deadEndRows, everyRow, func(r run.Row) string {
		reason := string(r.Reason)
		// The word alone says nothing, and a held attempt may be vetoed long after it was recent.
		if r.Reason == run.Vetoed {
			reason += ": " + text.Line(r.Detail, descriptionRunes)
		}
		return fmt.Sprintf("- %s (%s)%s", text.Line(r.Description, deadEndRunes), reason, whose(r))
	})
}

func (h history) describe(r run.Row) string {
	return h.describeAs(r, fmt.Sprintf("%s (%s)", r.Status, r.Reason))
}

func (h history) describeAs(r run.Row, fate string) string {
	line := fmt.Sprintf("- Iteration %d, %s%s", r.Iteration, fate, whose(r))
	if value := valueOf(h.m, r); value != "" {
		line += ", " + value
	}
	line += ": " + text.Line(r.Description, descriptionRunes) + filesOf(r)
	if r.Commit != "" {
		line += fmt.Sprintf(" commit %.10s", r.Commit)
	}
	if r.Detail != "" {
		line += "\n  Result: " + text.Line(r.Detail, descriptionRunes)
	}
	return line + h.movedLine(r)
}

func (h history) movedLine(r run.Row) string {
	if moves := briefly(movesOf(h.m, r)); moves != "" {
		return "\n  Moved: " + moves
	}
	return ""
}

// valueOf is empty unless the row has a value of its own that can be set beside others.
func valueOf(m *loop.Machine, r run.Row) string {
	if r.Value == nil || r.Group != nil || drifts(m) {
		return ""
	}
	return metric.Format(*r.Value, m.Unit())
}

func whose(r run.Row) string {
	if r.Idea == "" && (!r.Offered || r.RetryOf != 0) {
		return ""
	}
	return ", the user's idea"
}

func filesOf(r run.Row) string {
	if len(r.Files) == 0 {
		return ""
	}
	return " [" + text.Line(strings.Join(r.Files, ", "), 80) + "]"
}
