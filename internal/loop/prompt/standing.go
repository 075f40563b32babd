package prompt

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
)

// standing says how far the run has come. A noisy metric's values follow the
// machine's load, so there it gives one only where nothing else would do.
func standing(m *loop.Machine) string {
	baseline, best, target := metric.Format(m.Model.Baseline(), m.Unit()), metric.Format(m.Model.Best(), m.Unit()), ""
	if m.Contract.Target != "" {
		target = "; target " + m.Contract.Target
	}
	gain, known := pairedGain(m)
	switch {
	case !drifts(m):
		return fmt.Sprintf("Baseline %s; best so far %s%s.", baseline, best, target)
	case len(m.Chain()) == 0:
		return fmt.Sprintf("Baseline roughly %s; nothing is kept yet%s.", baseline, target)
	case !known:
		return fmt.Sprintf("Baseline roughly %s; best so far roughly %s%s.", baseline, best, target)
	case target != "":
		target = ". It reads roughly " + best + target
	}
	return fmt.Sprintf("The best so far is about %s than the baseline%s.", gain.Words().Claim, target)
}

// pairedGain compounds the effects of the keeps, if they alone lead from the baseline to the best and are on one scale.
func pairedGain(m *loop.Machine) (gain judge.Effect, known bool) {
	if m.Model.Diluted() || m.Model.Baseline() <= 0 || slices.ContainsFunc(m.Chain(), loop.Link.ByHand) {
		return gain, false
	}
	level := m.Model.Baseline()
	for _, row := range run.Keeps(m.Rows()) {
		switch _, effect := row.Judged(); {
		case effect == nil || !effect.Relative || row.Former != nil:
			return gain, false
		case row.Group == nil || row.Completes():
			level *= 1 - m.Loss(effect.Gain)
		}
	}
	gain = judge.Between(m.Terms.Judge, m.Model.Baseline(), level)
	return gain, gain.Gain > 0
}

// lineStanding sets a line beside the best so far.
func lineStanding(m *loop.Machine, b *loop.Bearing) string {
	gap := judge.Between(m.Terms.Judge, b.Level, b.Value)
	switch {
	case gap.Gain == 0:
		return "level with the best so far"
	case drifts(m):
		return "about " + gap.Words().Claim + " than the best so far"
	}
	return "at " + metric.Format(b.Value, m.Unit()) + ", which is " + gap.Words().Claim + " than the best so far"
}
