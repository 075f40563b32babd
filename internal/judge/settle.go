package judge

import "math"

// The verdicts of a comparison that keeps nothing. Inconclusive is the fourth.
const (
	Better = "better"
	Worse  = "worse"
	Alike  = "same"
)

// A Question is what a comparison of two commits is to find out.
type Question struct {
	// Loss, if set, also asks whether the candidate is worse by more than this.
	Loss *Amount
	// Last means that there will be no further pair.
	Last bool
}

// An Answer is how a comparison stands.
type Answer struct {
	Comparison
	Verdict string
	// Known means that further pairs are not needed.
	Known bool
	// Margin is the effect that passes for none, on the scale of the Effect.
	Margin float64
	// TooWorse means that the loss is shown to be beyond the Question's.
	TooWorse bool
}

// Settle compares two commits on pairs that go on until the answer is known.
// Stopping on a lucky streak would make an ordinary interval lie, so it looks only
// when the pairs have grown by half, and each look has a small share of the risk.
func (m *Model) Settle(c Config, q Question, rounds []Round) Answer {
	const eachLook, lastLook, firstLook, usualMargin = 0.002, 0.006, 4, 0.01
	c = m.scaled(c)
	a := Answer{Verdict: Inconclusive}
	n, look := len(rounds), firstLook
	for look < n {
		look += look / 2
	}
	if n != look && n != 2 && !q.Last {
		return a
	}
	a.Comparison = Compare(c, rounds)
	e := &a.Effect
	if r := ratioOf(c, read(rounds).pairs); e.Bounded && r.spread.sd > rounding {
		alpha := eachLook
		if q.Last {
			alpha = lastLook
		}
		*e = r.effect(finite(critical(n-1, alpha) * r.spread.errorOfMean(n)))
	}
	if !e.Exact && (!e.Bounded || n == 2 && !q.Last) {
		return a
	}

	a.Margin = e.scale(c.MinGain, a.Incumbent)
	if a.Margin == 0 && !e.Exact {
		a.Margin = e.scale(Amount{usualMargin, true}, a.Incumbent)
	}
	switch {
	case -a.Margin <= e.Low && e.High <= a.Margin:
		a.Verdict = Alike
	case e.Low > 0:
		a.Verdict = Better
	case e.High < 0:
		a.Verdict = Worse
	}
	a.Known = a.Verdict != Inconclusive && (a.Verdict != Alike || casesKnown(a.Cases, a.Margin))
	if q.Loss != nil {
		most := e.scale(*q.Loss, a.Incumbent)
		a.TooWorse = e.High < -most
		a.Known = a.Known && (a.TooWorse || e.Low >= -most)
	}
	return a
}

// casesKnown keeps a suite from passing for the same while one of its cases may have moved a lot.
func casesKnown(cases []Case, margin float64) bool {
	const forOneCase = 4
	for _, c := range cases {
		if e := c.Effect; !c.Moved && !e.Exact && e.Relative && (!e.Bounded || max(-e.Low, e.High) > forOneCase*margin) {
			return false
		}
	}
	return true
}

// scale puts an amount on the scale of an effect on an incumbent at that level.
func (e Effect) scale(a Amount, level float64) float64 {
	switch {
	case a.Relative == e.Relative:
		return a.Value
	case a.Relative:
		return a.Value * math.Abs(level)
	}
	return finite(a.Value / math.Abs(level))
}
