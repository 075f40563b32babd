package loop

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// An attempt on a line begins as a step: a few pairs set it against the line's tip, and
// the line's value moves by that ratio. Such a value is too rough to keep anything by, and
// is biased, because the line follows the steps that looked best. So when it passes the
// incumbent's, the same attempt becomes the line's trial. All the steps are grafted onto the
// branch as one change, which meets the judge and the gates afresh, as any attempt does.
// If that merely loses, the attempt ends as the step that it was, and the line goes on.

// line is a strand of attempts that build on each other, away from the branch.
type line struct {
	Start
	// fork is the incumbent when it began, and level that one's value.
	fork  sha.Commit
	level float64
	// tip is what its next attempt builds on.
	tip position
	// lowest is the value of its worst step, from which its recovery is counted.
	lowest float64

	attempts     int
	busy, closed bool
}

// position is a commit on a line.
type position struct {
	iteration int
	commit    sha.Commit
	value     float64
	// path has the hypotheses of the steps that lead to it.
	path []string
}

func (m *Machine) newLine(s Start) *line {
	return &line{Start: s, fork: m.Head, level: m.Model.Best(), tip: position{s.Iteration, s.Commit, s.Value, nil}, lowest: s.Value}
}

// onLine reports whether the attempt is still a step, and not yet its line's trial.
func (a *Attempt) onLine() bool { return a.line != nil && a.step == nil }

// Theme returns what names the attempt's change as a whole. That of a line is its first step, which states its idea.
func (a *Attempt) Theme() string {
	switch {
	case a.line != nil && len(a.line.tip.path) > 0:
		return a.line.tip.path[0]
	case a.step != nil:
		return a.step.Description
	}
	return a.Hypothesis()
}

// promise is how far ahead the line may be after so many more attempts, if it goes on recovering as it has.
func (l *line) promise(attempts int, loss func(float64) float64) float64 {
	recovery := (loss(l.lowest) - loss(l.tip.value)) / float64(max(l.attempts-1, 1))
	return loss(l.level) - loss(l.tip.value) + recovery*float64(attempts)
}

// follows reports whether a step of that value becomes the tip. The first two always
// do, since laying the ground for a gain is what a line is for. Later ones must beat its best since.
func (l *line) follows(value float64, loss func(float64) float64) bool {
	const groundwork = 2
	return len(l.tip.path) < groundwork || loss(value) < loss(l.tip.value)
}

func (l *line) follow(row run.Row, loss func(float64) float64) {
	step := row.Step
	if step == nil || !step.Followed || step.Value == nil {
		return
	}
	description := row.Description
	if n := len(step.Path); n > 0 { // it went on trial, so its row may be named for the whole line
		description = step.Path[n-1]
	}
	l.tip = position{row.Iteration, step.Commit, *step.Value, append(slices.Clip(l.tip.path), description)}
	if loss(l.tip.value) > loss(l.lowest) {
		l.lowest = l.tip.value
	}
}

// stepPairs is enough to rank steps. A line that seems to lead gets a whole trial.
func (m *Machine) stepPairs() int {
	const pairs = 6
	if !m.Model.Noisy {
		return 1
	}
	return min(pairs, m.Model.FirstPairs(m.Terms.Judge))
}

// measureStep sets an attempt against the step that it built on. If that puts its
// line ahead of the incumbent, the whole line goes on trial.
func (m *Machine) measureStep(a *Attempt) (Action, bool) {
	if t := &a.contest.step; len(t.Rounds) < m.stepPairs() {
		round := t.Round(m.Rules(), m.headlinePair())
		inspect(round)
		return m.measuring(a, check{kind: Sample, round: round, step: true})
	}
	row := m.stepRow(a)
	if !row.Step.Followed {
		return m.record(row, PhaseDecide), true
	}
	// A line that is fast because it is broken would waste all its attempts.
	if next := m.guardCheck(&a.contest); next != nil {
		return m.measuring(a, *next)
	}
	if m.Loss(*row.Value) >= m.Loss(a.line.level) {
		return m.record(row, PhaseDecide), true
	}
	action, free := m.grafting(a.Iteration, Change{Commit: a.Proposal.Commit, Parent: a.line.fork})
	action.Phase, action.Whole = PhaseVerify, true
	return action, free
}

// stepRow returns the row of a step that has been measured.
func (m *Machine) stepRow(a *Attempt) run.Row {
	l, rounds := a.line, a.contest.step.Rounds
	c := m.Model.Compare(m.Terms.Judge, rounds)
	if !m.Model.Noisy && len(rounds) > 0 {
		// Compare calls an effect exact once a second pair agrees, and this one would.
		c = m.Model.Compare(m.Terms.Judge, []judge.Round{rounds[0], rounds[0]})
	}
	value := chained(l.tip.value, c)
	row := m.row(a, run.Discard, run.Explored, "")
	row.Value, row.Effect, row.Cases = &value, &c.Effect, c.Cases
	row.Candidate, row.Incumbent = values(rounds)
	row.Samples = len(row.Candidate) + len(row.Incumbent)
	row.Step = &run.Step{Commit: row.Commit, Value: &value, Followed: l.follows(value, m.Loss)}
	fate := "the line goes on from here"
	if !row.Step.Followed {
		fate = "the line goes on without it"
	}
	row.Detail = fmt.Sprintf("%s on line %s, which puts it at %s against the incumbent's %s; %s",
		c.Effect, l.Name, metric.Format(value, m.Unit()), metric.Format(l.level, m.Unit()), fate)
	return row
}

// chained returns a candidate's value on the scale on which its opponent has that
// level, so that a machine which has changed its speed does not pass for progress.
func chained(level float64, c judge.Comparison) float64 {
	if level == c.Incumbent {
		return c.Candidate
	}
	if min(level, c.Candidate, c.Incumbent) > 0 {
		return level * c.Candidate / c.Incumbent
	}
	return level + c.Candidate - c.Incumbent
}

// markStep completes the row of an attempt on a line, however it has ended.
func (m *Machine) markStep(a *Attempt, row *run.Row) {
	l := a.line
	if a.step != nil && row.Status != run.Rework {
		m.markPromotion(a, row)
	}
	step := run.Step{}
	if row.Step != nil {
		step = *row.Step
	}
	step.Line, step.Strategy, step.From = l.Name, string(l.Strategy), l.tip.iteration
	row.Step = &step
}

// markPromotion writes down how a line's trial went. One that merely lost is a step
// like any other, whose line now knows better where it stands.
func (m *Machine) markPromotion(a *Attempt, row *run.Row) {
	l, step := a.line, *a.step.Step
	step.Path = append(slices.Clip(l.tip.path), a.step.Description)
	if c := m.Model.Compare(m.Terms.Judge, a.metric.Rounds); c.Pairs > 0 && a.Parent == l.fork {
		step.Value = new(chained(l.level, c))
	}
	lost := []run.Reason{run.NotBetter, run.Inconclusive, run.Duplicate, run.NoChange}
	switch {
	case row.Status == run.Keep || row.Held:
		if n := len(step.Path); n > 1 {
			row.Detail += fmt.Sprintf("; line %s as one change of %s", l.Name, text.Count(n, "step"))
		}
	case slices.Contains(lost, row.Reason):
		trial := *row
		*row = *a.step
		row.Time, row.Tokens, row.CostUSD, row.Value = trial.Time, trial.Tokens, trial.CostUSD, step.Value
		row.Detail = fmt.Sprintf("%s on line %s, which was not shown to beat the incumbent (%s); the line goes on from here", row.Effect, l.Name, trial.Detail)
	default:
		step.Followed = false // a gate has found fault with it
	}
	row.Step = &step
}

// Bearing is what an agent on a line is told of it.
type Bearing struct {
	Start
	// Value is the line's as it stands, and Path the steps that it consists of.
	Value float64
	Path  []string
	// Level is the incumbent's value, on the same scale.
	Level float64
	// Left is how many attempts it is sure of, this one included, and More how many it may earn.
	Left, More int
}

// Bearing returns where an attempt stands, or nil if it is not working on a line.
func (m *Machine) Bearing(a *Attempt) *Bearing {
	if !a.onLine() {
		return nil
	}
	e, l := &m.exploration, a.line
	b := &Bearing{Start: l.Start, Value: l.tip.value, Path: l.tip.path, Level: l.level}
	after := min(e.left, m.roomToExplore())
	b.Left = 1 + min(max(openingAttempts-l.attempts, 0), after)
	b.More = min(after-(b.Left-1), furtherAttempts)
	return b
}
