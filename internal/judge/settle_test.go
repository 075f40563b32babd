package judge

import (
	"math"
	"slices"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

// settle compares a candidate with the incumbent as hone compare does, within 60 pairs.
func (b *bench) settle(candidate commit, q Question) Answer {
	var rounds []Round
	for {
		rounds = append(rounds, b.round(freshPair, candidate))
		q.Last = len(rounds) == 60
		if a := b.model.Settle(b.config, q, rounds); a.Known || q.Last {
			return a
		}
	}
}

func TestTheVerdictsOfAComparison(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		noise, value float64
		verdicts     []string
		least, most  float64
	}{
		{0.05, 100, []string{Better, Worse}, 0, 0.04},
		{0.05, 100, []string{Alike}, 0, 0.01},
		{0.005, 100, []string{Alike}, 0.95, 1},
		{0.005, 101.5, []string{Alike}, 0, 0.01},
		{0.05, 95, []string{Better}, 0.95, 1},
		{0.05, 105, []string{Worse}, 0.95, 1},
	} {
		share := fast.on(gaussian(row.noise)).share(400, func(b *bench) bool {
			return slices.Contains(row.verdicts, b.settle(reads(row.value), Question{}).Verdict)
		})
		if share < row.least || share > row.most {
			t.Errorf("%+v: in %g of comparisons", row, share)
		}
	}
}

func TestAComparisonsIntervalAllowsForStoppingEarly(t *testing.T) {
	t.Parallel()
	for _, gain := range []float64{0, 0.03, 0.2} {
		bartest.AtLeast(t, "covered", fast.share(400, func(b *bench) bool {
			e := b.settle(reads(100*(1-gain)), Question{}).Effect
			return e.Low <= gain && gain <= e.High
		}), 0.95)
	}
}

func TestAGateFailsOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	fails := func(value float64) float64 {
		return fast.share(400, func(b *bench) bool { return b.settle(reads(value), Question{Loss: &Amount{0.02, true}}).TooWorse })
	}
	bartest.AtMost(t, "2% worse", fails(102), 0.025)
	bartest.AtLeast(t, "8% worse", fails(108), 0.95)
}

func TestAnExactComparisonTakesTwoPairs(t *testing.T) {
	for value, want := range map[float64]string{100: Alike, 99.9: Better, 100.1: Worse} {
		if a := exact.calibrated(0).settle(reads(value), Question{}); a.Verdict != want || a.Pairs != 2 {
			t.Errorf("%g: %+v", value, a)
		}
	}
}

func TestAPercentageMovesInPoints(t *testing.T) {
	b := exact.set(func(c *Config) { c.Higher, c.Percent = true, true }).from(reads(92.63)).calibrated(0)
	if v := b.try(reads(95.27)); v.Detail != "2.64 points better" || math.Abs(v.Effect.Gain-0.0285) > 1e-4 || !v.Effect.Relative {
		t.Errorf("%+v", v)
	}
}
