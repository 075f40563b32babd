package prompt

import (
	"fmt"
	"slices"
	"strings"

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
	unit string
}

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
	return history{run.Keeps(h.rows), h.unit}.latest(keptRows, func(run.Row) bool { return true }, h.describe)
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
		lines = append(lines, fmt.Sprintf("- Iteration %d, %s: %s", a.Iteration, estimate, text.Line(a.Description, deadEndRunes)))
	}
	return strings.Join(lines, "\n")
}

// undecided lists the ideas that looked like gains, but that hone had to let go unproven.
func (h history) undecided() string {
	return h.latest(recentRows, func(r run.Row) bool {
		return r.Reason == run.Inconclusive && !r.Held && !r.Tuned && (r.Effect == nil || r.Effect.Gain > 0)
	}, h.describe)
}

// failed reports whether a row is one of the agent's ideas that was shown not to
// work. The tuner's misses would crowd out the agent's own.
func failed(r run.Row) bool {
	return r.Status == run.Discard && !r.Tuned && r.Reason != run.Inconclusive
}

func (h history) recent() string { return h.latest(recentRows, failed, h.describe) }

func (h history) deadEnds() string {
	listed := map[string]bool{}
	match := func(r run.Row) bool {
		// A duplicate says nothing of its idea: the first of its kind has a row of its own.
		if !failed(r) || r.Reason == run.NoChange || r.Reason == run.Duplicate || listed[r.Description] && r.Reason != run.Vetoed {
			return false
		}
		listed[r.Description] = true
		return true
	}
	return h.latest(deadEndRows, match, func(r run.Row) string {
		reason := string(r.Reason)
		// The word alone says nothing, and a held attempt may be vetoed long after it was recent.
		if r.Reason == run.Vetoed {
			reason += ": " + text.Line(r.Detail, descriptionRunes)
		}
		return fmt.Sprintf("- %s (%s)", text.Line(r.Description, deadEndRunes), reason)
	})
}

func (h history) describe(r run.Row) string {
	line := fmt.Sprintf("- Iteration %d, %s (%s)", r.Iteration, r.Status, r.Reason)
	if r.Value != nil && r.Group == nil {
		line += ", " + metric.Format(*r.Value, h.unit)
	}
	line += ": " + text.Line(r.Description, descriptionRunes)
	if len(r.Files) > 0 {
		line += " [" + text.Line(strings.Join(r.Files, ", "), 80) + "]"
	}
	if r.Commit != "" {
		line += fmt.Sprintf(" commit %.10s", r.Commit)
	}
	if r.Detail != "" {
		line += "\n  Result: " + text.Line(r.Detail, descriptionRunes)
	}
	return line
}
