package loop

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Summary returns the run as it stands.
func (m *Machine) Summary() run.Summary {
	s, c := m.Life.Summary(), m.Contract
	s.Goal, s.Metric, s.Direction, s.Unit, s.Target = c.Goal, c.Metric, c.Direction, m.Unit(), m.Terms.Target
	s.Start, s.Head, s.IterationCap = c.Start, m.Head, m.Cap
	s.Keeps, s.Discards, s.Pivots = m.counts.keeps, m.counts.discards, m.Ladder.Total
	s.Iterations = s.Keeps + s.Discards
	s.Phase, s.Stage = m.activity()
	s.Pairs = m.heldPairs()
	if !m.Baseline.Done {
		return s
	}
	estimates := m.reported()
	s.Baseline, s.Best, s.Noise, s.Held = m.rows[0].Value, m.rows[0].Value, estimates.Noise, m.Held()
	s.Holdout = m.holdout
	if len(m.chain) > 0 {
		s.Best = &estimates.Best
	}
	if m.headline.Candidate == m.Head && m.headline.result != nil {
		// Both or neither: the machine's speed may have changed since the baseline.
		s.Headline = m.headline.result
		s.Baseline, s.Best = &s.Headline.Start, &s.Headline.Final
	}
	s.Warnings = slices.Concat(m.BaselineWarnings(), m.misgivings, m.amendmentWarnings())
	if m.Ended != nil {
		s.Lesson = m.KeyLesson()
	}
	if e := m.Ending(); e != nil && e.Status != run.Waiting {
		s.Warnings = append(s.Warnings, m.closingWarnings(s.Headline)...)
		for _, advice := range []string{m.whyBarren(*e), m.StallAdvice()} {
			if advice != "" && m.estimates != nil { // a format 1 run reads as it always did
				s.Warnings = append(s.Warnings, advice)
			}
		}
		if len(m.ideas) > 0 {
			s.Ideas = run.TallyIdeas(m.rows, len(m.UntriedIdeas()))
		}
		if len(s.Held) > 0 {
			s.Warnings = append(s.Warnings, m.Advice()...)
		}
	}
	return s
}

// activity describes the oldest work under way.
func (m *Machine) activity() (string, run.Stage) {
	if m.Ended != nil {
		return "", run.Working
	}
	for _, a := range m.Open {
		if a.failure != nil && !a.busy && m.halted == nil {
			return fmt.Sprintf("waiting until %s to try the agent again: %s", a.retries.At.UTC().Format("2006-01-02 15:04:05 MST"), a.failure.Message), run.Pausing
		}
	}
	oldest := m.oldestAction()
	switch {
	case oldest == nil || oldest.Kind == End:
		return "", run.Working
	case oldest.Phase == PhaseInit:
		return "measuring the baseline", run.Gauging
	case oldest.Kind == Review:
		return fmt.Sprintf("iteration %d: review", oldest.Reviewed), run.Working
	case len(oldest.Members) > 0:
		return describeHeldWork(*oldest, m.shelf.stint), run.Working
	case oldest.Phase == PhaseReport:
		return "measuring the result afresh", run.Gauging
	case oldest.Kind == Sample:
		return fmt.Sprintf("iteration %d: verify", oldest.Iteration), run.Working
	}
	return fmt.Sprintf("iteration %d: %s", oldest.Iteration, oldest.Kind), run.Working
}

func (m *Machine) oldestAction() (oldest *Action) {
	for _, a := range m.running {
		if oldest == nil || a.Iteration < oldest.Iteration {
			oldest = &a
		}
	}
	return oldest
}

// heldPairs counts the pairs of a trial of held attempts, if activity describes one.
// Such a trial can go on for minutes without a row.
func (m *Machine) heldPairs() int {
	s, oldest := m.shelf.stint, m.oldestAction()
	if s == nil || s.lineup == nil || oldest != nil && len(oldest.Members) == 0 {
		return 0
	}
	return len(s.metric.Rounds)
}

func describeHeldWork(a Action, s *stint) string {
	what := fmt.Sprintf("held iteration %d", a.Members[0])
	if len(a.Members) > 1 {
		what = fmt.Sprintf("%d held attempts together", len(a.Members))
	}
	switch {
	case s == nil || s.Purpose == Sort:
		return "more pairs for " + what
	case s.Purpose == LastTrial:
		return "a last trial of " + what
	}
	return "a trial of " + what
}

// SlowStart warns, from the first sample on, when measuring the baseline will
// take most of the time budget.
func (m *Machine) SlowStart() string {
	const baselineRuns = 4 // the fewest that calibration and the probe take
	if m.Caps.Duration == 0 || len(m.Baseline.rounds) == 0 {
		return ""
	}
	verify := time.Duration(m.Baseline.rounds[0].Candidate.Seconds * float64(time.Second))
	if baselineRuns*verify < m.Caps.Duration/2 {
		return ""
	}
	return fmt.Sprintf("Verify takes %s, so the baseline alone will use %s or more of the %s time budget. Raise --duration, or make verify quicker.",
		text.Duration(verify), text.Duration(baselineRuns*verify), text.Duration(m.Caps.Duration))
}

// BaselineWarnings returns what the baseline revealed about the contract.
func (m *Machine) BaselineWarnings() []string {
	b, p := m.Baseline, m.profile()
	warnings := m.probeWarnings()
	if stated := m.Terms.Baseline; stated != nil && !m.resemblesBaseline(*stated) && math.Abs(*stated-m.Model.Baseline()) > 0.005*math.Abs(*stated) {
		warnings = append(warnings, fmt.Sprintf("The stated baseline is %s, but hone measured %s and goes by that.",
			m.Contract.Baseline, metric.Format(m.Model.Baseline(), m.Unit())))
	}
	for _, c := range m.Terms.Judge.Constraints {
		if value, read := m.rows[0].Others[c.Name]; read && !c.Bound.Relative && !satisfies(value, c.Op, c.Bound.Value) {
			warnings = append(warnings, fmt.Sprintf("The baseline itself breaks the constraint %s, so only a change that mends that can be kept.", c.Text))
		}
	}
	if len(b.Rewrites) > 0 {
		warnings = append(warnings, "The commands rewrite tracked files, so hone cannot tell when a change tampers with these: "+strings.Join(b.Rewrites, ", ")+".")
	}
	return append(warnings, p.Warnings...)
}

func satisfies(value float64, op string, bound float64) bool {
	return (value < bound && op[0] == '<') || (value > bound && op[0] == '>') || (value == bound && strings.HasSuffix(op, "="))
}

func (m *Machine) closingWarnings(h *run.Headline) []string {
	switch {
	case len(m.chain) == 0:
		return nil
	case m.Terms.Judge.MaxPairs == 1:
		return []string{"The keeps are unconfirmed: with --max-samples 1 each rests on one sample, and noise can pass for a gain."}
	case h == nil:
		return []string{"The final commit was not measured afresh, so the best value comes from the samples that won and may flatter it."}
	case h.Effect.Gain < 0 || (h.Effect.Bounded && !h.Effect.Exact && h.Effect.Low <= 0):
		return []string{"Fresh samples do not show the final commit to be better than the start."}
	case m.targetMet() && m.Loss(h.Final) > m.Loss(*m.Terms.Target):
		return []string{"The samples that won met the target, but the fresh ones do not. The machine's speed may have changed."}
	}
	return nil
}

// KeyLesson returns the most useful thing that the run found out.
func (m *Machine) KeyLesson() string {
	var best *run.Row
	var group *run.Group
	for i, row := range m.rows {
		if row.Completes() && m.whole(row.Group) && (group == nil || row.Group.Effect.Gain > group.Effect.Gain) {
			group = row.Group
		}
		if row.Status == run.Keep && row.Reason == run.Improved && row.Effect != nil && (best == nil || row.Effect.Gain > best.Effect.Gain) {
			best = &m.rows[i]
		}
	}
	switch {
	case group != nil && (best == nil || group.Effect.Gain > best.Effect.Gain):
		return fmt.Sprintf("the largest gain came from %d small changes together, %s", len(group.Iterations), group.Effect)
	case best != nil:
		return fmt.Sprintf("the largest gain came in iteration %d, %s: %s", best.Iteration, best.Effect, best.Description)
	case slices.ContainsFunc(m.rows, run.Row.Completes):
		return "the keeps were proven only together with one that was dropped"
	case m.counts.keeps > 0:
		return "no change was shown to improve the metric; the keeps won on the tie-break"
	case len(m.shelf.held) > 0:
		return fmt.Sprintf("nothing was kept, and the noise leaves %d of %s undecided", len(m.shelf.held), text.Count(m.counts.discards, "attempt"))
	case m.counts.discards > 0:
		return fmt.Sprintf("none of %d attempts was kept", m.counts.discards)
	}
	return ""
}

// BlockerRow returns the row that stands for an iteration which a blocker left
// open. It is not among Rows, because a resume gives that iteration its real end.
func (m *Machine) BlockerRow() (run.Row, bool) {
	e := m.Ending()
	if e == nil || e.Status != run.Blocker {
		return run.Row{}, false
	}
	row := run.Row{Status: run.Blocked, Description: e.Reason, Time: m.Now, Guard: run.Skip}
	for _, a := range m.Open {
		if a.Verdict == nil {
			row.Iteration = a.Iteration
			return row, true
		}
	}
	return row, !m.Baseline.Done
}
