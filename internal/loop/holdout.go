package loop

import (
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/trial"
)

// holdoutFailed is all that is ever said of the holdout in words: those reach the agent.
var holdoutFailed = run.Fault{Reason: run.HoldoutFailed, Detail: "the gain did not carry over to inputs that were held back"}

func (m *Machine) holdoutCheck(c *contest) (*check, *run.Fault) {
	if m.Contract.Holdout == "" {
		return nil, nil
	}
	more, pass := len(c.holdout.Rounds) == 0, true
	if m.holdoutScores() {
		more, pass = judge.Holdout(m.holdoutConfig(), c.holdout.Rounds)
	}
	switch {
	case more:
		return &check{kind: Holdout, round: c.holdout.Round(m.Rules(), trial.Pair)}, nil
	case !pass:
		return nil, new(holdoutFailed)
	}
	return nil, nil
}

// holdoutScores reports whether there is a holdout that prints the metric.
func (m *Machine) holdoutScores() bool {
	return m.Baseline.HoldoutForm != nil && len(m.Baseline.HoldoutForm.Pins) > 0
}

func (m *Machine) holdoutConfig() judge.Config {
	main := m.Terms.Judge
	return judge.Config{Higher: main.Higher, MaxPairs: main.MaxPairs, MeasureTime: main.MeasureTime, Timing: main.Timing}
}

func (m *Machine) holdoutUnit() string { return m.Baseline.HoldoutForm.Units[m.Contract.Metric] }

// HoldoutScore sums up some pairs of holdout runs. It is nil if they give no score.
func (m *Machine) HoldoutScore(rounds []judge.Round) *run.Holdout {
	if !m.holdoutScores() || len(rounds) == 0 {
		return nil
	}
	return run.HoldoutOf(judge.Compare(m.holdoutConfig(), rounds), m.holdoutUnit())
}

func (m *Machine) baselineHoldout() *run.Holdout {
	if !m.holdoutScores() {
		return nil
	}
	return &run.Holdout{Value: m.Baseline.holdout, Unit: m.holdoutUnit()}
}

// sinceBaseline sets a keep's score beside the baseline's. They were not measured
// in pairs, so no effect is claimed.
func sinceBaseline(keep, baseline *run.Holdout) *run.Holdout {
	if keep == nil {
		return nil
	}
	score := &run.Holdout{Value: keep.Value, Unit: keep.Unit}
	if baseline != nil {
		score.Before = &baseline.Value
	}
	return score
}
