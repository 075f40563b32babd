package judge

import "math"

func (e *evidence) judgePlain() finding {
	if e.c.clears(e.faceValue()) {
		return finding{reason: Improved, note: "unconfirmed, from one sample"}
	}
	return e.notBetter()
}

// faceValue is the latest comparison, with a stored value if no pair was taken.
func (e *evidence) faceValue() pair {
	if n := len(e.pairs); n > 0 {
		return e.pairs[n-1]
	}
	return pair{mean(e.candidate), e.reference()}
}

func (e *evidence) notBetter() finding {
	if e.c.MinGain.Value > 0 && e.effect().Gain > 0 {
		return finding{reason: NotBetter, note: "not shown to reach the minimum gain"}
	}
	return finding{reason: NotBetter}
}

func (e *evidence) inconclusive() finding {
	return finding{reason: Inconclusive, note: "too few samples to tell from noise"}
}

func (e *evidence) judgeExact() finding {
	if !e.c.clears(e.faceValue()) {
		return e.notBetter()
	}
	return e.confirm(finding{reason: Improved})
}

// confirm returns f once each side has given its value twice. The incumbent's
// stored value counts as one of the two unless the environment has shifted it.
func (e *evidence) confirm(f finding) finding {
	const twice = 2
	switch {
	case len(e.pairs) >= twice, len(e.pairs) > 0 && len(e.candidate) >= twice && !e.shifted():
		return f
	case len(e.candidate) > e.limit:
		return e.inconclusive()
	default:
		return onePair()
	}
}

// shifted reports whether the incumbent's sample in this trial's only pair,
// which Observe has stored by now, differs from the one before it.
func (e *evidence) shifted() bool {
	if e.base == nil || e.c.PairsOnly || e.base.Seen < 2 {
		return true
	}
	return e.base.Ring[(e.base.Seen-2)%len(e.base.Ring)] != e.pairs[0].incumbent
}

// repeatsAgree reports whether the trial is consistent with an exact metric.
// Across machines, only the difference between the sides has to repeat.
func (e *evidence) repeatsAgree() bool {
	if !e.c.PairsOnly {
		return constant(e.candidate) && constant(e.incumbent)
	}
	for _, p := range e.pairs {
		first := e.pairs[0]
		if p.candidate-p.incumbent != first.candidate-first.incumbent && !nearly(e.gain(p), e.gain(first)) {
			return false
		}
	}
	return true
}

// The betting rule. Gains are in units of a pair's noise.
const (
	// jackpot is the factor by which the stake must grow. A change that does
	// nothing gets there less than once in that many trials.
	jackpot  = 1000
	boldness = 0.8 // the size of a bet is tanh(boldness × gain) ...
	mostBet  = 0.9 // ... up to this share of the stake, so that one spike is not ruin
	// patience is how many pairs a candidate that wins most of them gets to make up for a bad mean.
	patience = 20
)

// judgeByBetting stakes a share of its capital on the candidate in every pair.
// If the change does nothing, random order makes a gain and a loss of any size
// equally likely, so the game is fair whatever the noise is like, and Ville's
// inequality bounds the chance of the jackpot. A poor estimate of the noise
// costs time or a missed gain, never a false keep.
func (e *evidence) judgeByBetting() finding {
	noise, capital, hope := e.pairNoise(), 1.0, newHope(e.limit)
	for _, p := range e.pairs {
		z := e.surplus(p) / noise
		if capital *= 1 + clamp(math.Tanh(boldness*z), -mostBet, mostBet); capital >= jackpot {
			return e.checkMean()
		}
		if hope.lost(z) {
			return e.notBetter()
		}
	}
	if e.spent() {
		return e.inconclusive()
	}
	return onePair()
}

// checkMean holds back a candidate that wins most pairs but loses a few so badly
// that its mean is no better.
func (e *evidence) checkMean() finding {
	r := ratioOf(e.c, e.pairs)
	switch {
	case r.gain > r.spread.errorOfMean(len(e.pairs)):
		return finding{reason: Improved}
	case r.gain <= 0 && (len(e.pairs) >= patience || e.spent()):
		return finding{reason: NotBetter, note: "most runs are better, but a few are so bad that the mean is not"}
	case e.spent():
		return e.inconclusive()
	default:
		return onePair()
	}
}

// hope is Wald's log likelihood ratio of the smallest gain that a trial has room
// to prove against no gain. It only ever discards, so it cannot cause a false keep.
type hope struct{ sought, sum, floor float64 }

const (
	smallestSought = 0.72
	provable       = 4 // standard errors: the gain that a trial of full length usually proves
	hopeless       = -0.95
)

func newHope(pairLimit int) hope {
	sought := max(smallestSought, provable/math.Sqrt(float64(pairLimit)))
	return hope{sought: sought, floor: hopeless * sought / smallestSought}
}

// lost adds one pair's gain and reports whether to give up.
func (h *hope) lost(z float64) bool {
	const outlier = 2.5
	h.sum += h.sought * clamp(z-h.sought/2, -outlier, outlier)
	return h.sum <= h.floor
}

// pooledAlpha is the chance of a false keep at each look of the pooled rule.
const pooledAlpha = 0.0005

// judgePooled is a t test for when too few pairs fit for betting.
func (e *evidence) judgePooled(pairs []pair) finding {
	surpluses := e.surpluses(pairs)
	if len(pairs) >= min(fewestPairs, e.limit) && e.provenByPairs(surpluses) {
		return e.checkMean()
	}
	hope := newHope(e.limit)
	for _, s := range surpluses {
		if hope.lost(s / e.pairNoise()) {
			return e.giveUp(mean(surpluses))
		}
	}
	if e.spent() {
		return e.giveUp(mean(surpluses))
	}
	return onePair()
}

func (e *evidence) provenByPairs(surpluses []float64) bool {
	n, gain, own := len(surpluses), mean(surpluses), spreadOf(surpluses)
	alpha := pooledAlpha
	if e.rule == screenRule {
		alpha = screenAlpha
	}
	// The trial's own scatter overrules a pool that has not caught up with the machine.
	noise := e.pooled()
	noise.sd = max(math.Sqrt2*noise.sd, own.sd)
	if significant(gain/noise.errorOfMean(n), noise.df, alpha) {
		return true
	}
	// A gain far below the seed's effect still counts if it is the same on every seed.
	own.sd = max(own.sd, rounding)
	return e.m.Seeded && gain > e.pairNoise() && significant(gain/own.errorOfMean(n), own.df, alpha)
}

// giveUp ends a small trial, which cannot rule out a gain that it did not prove.
func (e *evidence) giveUp(surplus float64) finding {
	if surplus > 0 {
		return e.inconclusive()
	}
	return e.notBetter()
}

// The screening rule, in standard errors.
const (
	promising   = 1.15 // to earn a first pair
	stillLikely = 1.5  // to earn another
	freshLead   = 1.7  // over this trial's own incumbent samples, in case the stored ones have drifted
	screenAlpha = 0.007
)

// judgeScreened spends one run on most candidates and at most three on any.
func (e *evidence) judgeScreened() finding {
	if e.base == nil || e.m.Seeded {
		return e.judgePooled(e.withScreening())
	}
	noise, n, value := e.pooled(), len(e.candidate), mean(e.candidate)
	lead := func(incumbent []float64) float64 {
		standardError := noise.sd * math.Sqrt(1/float64(n)+1/float64(len(incumbent)))
		return e.surplus(pair{value, mean(incumbent)}) / standardError
	}
	z := lead(e.base.stored())
	switch {
	case z < promising, n > 1 && z < stillLikely:
		return e.giveUp(z)
	case !e.spent():
		return onePair()
	case len(e.pairs) > 0 && significant(z, noise.df, screenAlpha) && lead(e.incumbent) > freshLead:
		return finding{reason: Improved}
	default:
		return e.inconclusive()
	}
}

// withScreening returns the pairs, led by the screening run and the stored value that it met.
func (e *evidence) withScreening() []pair {
	if e.base == nil || len(e.pairs) == len(e.candidate) {
		return e.pairs
	}
	return append([]pair{{e.candidate[0], e.reference()}}, e.pairs...)
}
