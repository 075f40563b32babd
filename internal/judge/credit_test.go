package judge

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

// The chance of any false keep is at most the sum of one over each threshold.
func TestCreditNeverSpendsMoreThanItHasEarned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Credit{Attempts: rapid.IntRange(0, 100).Draw(t, "attempts")}
		spent, discoveries := 0.0, 0.0
		for _, weight := range rapid.SliceOfN(rapid.SampledFrom([]float64{FirstTrial, FirstTrial, ChosenTrial, LastTrial, 0}), 1, 400).Draw(t, "trials") {
			if weight == 0 {
				before := c.Threshold(FirstTrial)
				c.Earn()
				discoveries++
				if after := c.Threshold(FirstTrial); after > before {
					t.Fatalf("a discovery raised the threshold from %g to %g", before, after)
				}
				continue
			}
			threshold := c.Threshold(weight)
			c.Pay(threshold)
			spent += 1 / threshold
			if math.IsInf(threshold, 0) || threshold < 20 || spent > falseKeeps*(1+discoveries) {
				t.Fatalf("a threshold of %g has spent %g after %g discoveries", threshold, spent, discoveries)
			}
		}
	})
}

// With enough pairs a bet must be fair whatever the noise is like: over a gain and
// the loss of the same size, which random order makes equally likely, it pays nothing.
func TestBetsAreFair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := fast.set(untimed).calibrated(0)
		values := rapid.Float64Range(1, 300)
		trial := Trial{Threshold: 1000}
		for range rapid.IntRange(0, 12).Draw(t, "earlier pairs") {
			b.model.Observe(b.config, &trial, Round{Candidate: &Sample{Value: values.Draw(t, "candidate")}, Incumbent: &Sample{Value: 100}})
		}
		x, y := &Sample{Value: values.Draw(t, "x")}, &Sample{Value: values.Draw(t, "y")}
		after := func(r Round) float64 {
			model, copied := b.model, trial
			model.Observe(b.config, &copied, r)
			return math.Exp(copied.stake.capital() - trial.stake.capital())
		}
		if expected := (after(Round{Candidate: x, Incumbent: y}) + after(Round{Candidate: y, Incumbent: x})) / 2; expected > 1+1e-9 {
			t.Fatalf("the stake is expected to grow by a factor of %g", expected)
		}
	})
}
