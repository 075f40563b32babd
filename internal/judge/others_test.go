package judge

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

// withOther also prints "other", with the given relative noise.
func withOther(value, other, noise float64) commit {
	return func(b *bench, _ int64) Sample {
		return Sample{Value: value, Others: map[string]float64{"other": b.speed * gaussian(noise)(b, other)}}
	}
}

func bounded(op string, bound Amount) func(*Config) {
	return func(c *Config) { c.Constraints = []Constraint{{Name: "other", Op: op, Bound: bound}} }
}

func tieOn(name string) func(*Config) { return func(c *Config) { c.TieBreak = name } }

func TestExactConstraints(t *testing.T) {
	fivePercent := Amount{Value: 0.05, Relative: true}
	for _, row := range []struct {
		op           string
		bound        Amount
		within, past float64
	}{
		{"<=", Amount{Value: 120}, 120, 121},
		{"<", Amount{Value: 120}, 119, 120},
		{">=", Amount{Value: 80}, 80, 79},
		{">", Amount{Value: 80}, 81, 80},
		{"==", Amount{Value: 100}, 100, 99},
		{"<=", fivePercent, 105, 106},
		{">=", Amount{Value: -0.05, Relative: true}, 95, 94},
	} {
		b := exact.set(bounded(row.op, row.bound)).from(withOther(100, 100, 0)).calibrated(0)
		expect(t, b.try(withOther(90, row.past, 0)), ConstraintFailed, 1)
		expect(t, b.try(withOther(90, row.within, 0)), Improved, 3)
		// Still against the baseline, not the new incumbent.
		expect(t, b.try(withOther(80, row.past, 0)), ConstraintFailed, 1)
		if v := b.try(reads(70)); v.Reason != ConstraintFailed || !strings.Contains(v.Detail, "other is missing") {
			t.Errorf("without the value: %+v", v)
		}
	}
}

func TestNoisyConstraints(t *testing.T) {
	for name, s := range map[string]setup{"noisy metric": fast, "exact metric": exact} {
		for _, bound := range []Amount{{Value: 110}, {Value: 0.1, Relative: true}} {
			s := s.set(bounded("<=", bound)).from(withOther(100, 100, 0.03))
			bartest.AtLeast(t, name+": well within, kept", s.power(100, withOther(70, 102, 0.03)), 0.95)
			bartest.AtMost(t, name+": beyond, kept", s.power(100, withOther(70, 116, 0.03)), 0.02)
		}
	}
}

func TestRelativeConstraintFollowsTheMachine(t *testing.T) {
	s := fast.with(twoMachines).set(bounded("<=", Amount{Value: 0.1, Relative: true})).from(withOther(100, 100, 0.01))
	bartest.AtLeast(t, "kept", s.power(50, withOther(70, 100, 0.01)), 1)
}

func TestTieBreakOnAnExactMetric(t *testing.T) {
	b := exact.set(tieOn(TieBreakLines)).calibrated(0)
	expect(t, b.tryLines(reads(100), 0), NotBetter, 1)
	expect(t, b.tryLines(reads(100.001), -50), NotBetter, 1)
	expect(t, b.tryLines(reads(100), -1), TieBreak, 3)
	expect(t, b.tryLines(reads(99), 10), Improved, 3)

	b = exact.set(tieOn("other")).from(withOther(100, 7, 0)).calibrated(0)
	expect(t, b.noOp(), NotBetter, 1)
	expect(t, b.try(reads(100)), NotBetter, 1)
	expect(t, b.try(withOther(100, 6, 0)), TieBreak, 3)
	expect(t, b.noOp(), NotBetter, 1)
}

func TestTieBreakOnANoisyMetric(t *testing.T) {
	t.Parallel()
	s := fast.set(tieOn("other")).from(withOther(100, 7, 0))
	if got := s.calibrated(0).model.Profile(s.config).ExactOthers; !slices.Equal(got, []string{"other"}) {
		t.Errorf("exact others: %v", got)
	}
	bartest.AtLeast(t, "equal metric, kept", s.power(200, withOther(100, 6, 0)), 0.9)
	bartest.AtMost(t, "6% worse, kept", s.power(200, withOther(106, 6, 0)), 0)
	bartest.AtMost(t, "no-ops kept", s.null(10).kept, 0.003)

	noisy := s.from(withOther(100, 7, 0.03))
	bartest.AtLeast(t, "noisy value fell, kept", noisy.power(100, withOther(100, 6, 0.03)), 0.85)
	bartest.AtMost(t, "noisy value unchanged, kept", noisy.null(20).kept, 0.006)

	steady := slow.on(gaussian(0.002)).set(tieOn(TieBreakLines))
	bartest.AtLeast(t, "slow and steady, kept", steady.share(100, func(b *bench) bool { return b.tryLines(reads(100), -1).Keep }), 0.85)
	bartest.AtMost(t, "slow and noisy, 8% worse, kept", slow.set(tieOn(TieBreakLines)).share(300, func(b *bench) bool {
		return b.tryLines(reads(108), -1).Keep
	}), 0.02)
}

func TestTieBreakLossesDoNotAddUp(t *testing.T) {
	t.Parallel()
	for _, loss := range []float64{0.005, 0.01, 0.02} {
		var total moments
		for n := range 20 {
			b, level := fast.set(tieOn(TieBreakLines)).calibrated(n), 100.0
			for range 100 {
				if b.tryLines(reads(level*(1+loss)), -1).Keep {
					level *= 1 + loss
				}
			}
			total.add(level/100 - 1)
		}
		bartest.AtMost(t, "mean total loss after 100 offers of "+number(loss), total.mean, mostMargin)
	}
}

func TestRealGainMakesRoomForTieBreaks(t *testing.T) {
	b := fast.set(tieOn(TieBreakLines)).calibrated(0)
	for range 60 {
		b.tryLines(reads(100), -1)
	}
	expect(t, b.tryLines(reads(100), -1), Inconclusive, anySamples)
	expect(t, b.try(reads(70)), Improved, anySamples)
	expect(t, b.tryLines(reads(70), -1), TieBreak, anySamples)
}
