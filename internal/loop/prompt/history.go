package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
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
	unit string
	m    *loop.Machine
}

func newHistory(m *loop.Machine) history { return history{m.Rows(), m.Unit(), m} }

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
	return h.latest(keptRows, func(run.Row) bool { return true }, h.describe)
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

// steps lists the attempts of a line.
func (h history) steps(line string) string {
	return h.latest(recentRows, func(r run.Row) bool { return r.Step != nil && r.Step.Line == line && r.Status != run.Rework }, h.describe)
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
	return h.latest(keptRows, func(r run.Row) bool { return r.Reason == run.Dropped }, func(r run.Row) string {
		return fmt.Sprintf("- Iteration %d: %s (%s)", r.Iteration, text.Line(r.Description, descriptionRunes), r.Detail)
	})
}

// failed reports whether a row is one of the agent's ideas that was shown not to
// work. The tuner's misses would crowd out the agent's own.
func failed(r run.Row) bool {
	return r.Status == run.Discard && !r.Tuned && r.Reason != run.Inconclusive && r.Reason != run.Dropped && r.Step == nil
}

func (h history) recent() string { return h.latest(recentRows, failed, h.describe) }

// deadEnds lists the failed ideas that are older than the recent ones.
func (h history) deadEnds() string {
	listed, newer := map[string]bool{}, 0
	match := func(r run.Row) bool {
		if !failed(r) {
			return false
		}
		newer++
		// A duplicate says nothing of its idea: the first of its kind has a row of its own.
		if r.Reason == run.NoChange || r.Reason == run.Duplicate || listed[r.Description] && r.Reason != run.Vetoed {
			return false
		}
		listed[r.Description] = true
		return newer > recentRows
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
	if moved := h.moved(r); moved != "" {
		line += "\n  Moved: " + moved
	}
	return line
}

// moved names the cases that an attempt moved most, either way, and the exact side metrics that it changed.
func (h history) moved(r run.Row) string {
	const most = 4
	cases := slices.DeleteFunc(slices.Clone(r.Cases), func(c judge.Case) bool { return !c.Moved })
	slices.SortStableFunc(cases, func(a, b judge.Case) int { return cmp.Compare(b.Effect.Gain, a.Effect.Gain) })
	omitted := max(len(cases)-most, 0)
	if omitted > 0 {
		cases = slices.Delete(cases, most/2, len(cases)-most/2)
	}
	var moves []string
	for _, c := range cases {
		moves = append(moves, text.Line(c.Name, 60)+" "+c.Effect.Words().Claim)
	}
	if omitted > 0 {
		moves = append(moves, text.Count(omitted, "other case"))
	}
	before := h.m.Sight(r.Base).Sample.Others
	for _, name := range h.m.Model.Profile(h.m.Terms.Judge).ExactOthers {
		was, known := before[name]
		now, read := r.Others[name]
		if known && read && now != was && name != h.m.Contract.Metric && !slices.Contains(h.m.Terms.Judge.Cases, name) && len(moves) < 2*most {
			moves = append(moves, fmt.Sprintf("%s from %s to %s", text.Line(name, 60), metric.Format(was, ""), metric.Format(now, "")))
		}
	}
	return strings.Join(moves, "; ")
}
