package judge

import "math"

// pairedAlpha is the chance of a false keep at each look of the pooled rule,
// which looks after every pair.
func (e *evidence) pairedAlpha() float64 { return 0.0015 / float64(max(e.limit, fewestPairs)) }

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
	alpha := e.pairedAlpha()
	if e.rule == screenRule {
		alpha = seededAlpha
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

// The screening rule: leads in standard errors, and chances of a false keep.
const (
	promising   = 1.1 // to earn a first pair
	stillLikely = 1.5 // to earn another
	freshLead   = 1.7 // over this trial's own incumbent samples, in case the stored ones have drifted
	screenAlpha = 0.01
	seededAlpha = 0.005 // lower, because a seeded metric has two tests to pass by
)

// judgeScreened spends one run on most candidates and at most three on any.
func (e *evidence) judgeScreened() finding {
	if e.base == nil || e.m.Seeded {
		pairs := e.withScreening()
		if first := e.surplus(pairs[0]); first < promising*e.pairNoise() {
			return e.giveUp(first)
		}
		return e.judgePooled(pairs)
	}
	noise, n, value := e.pooled(), len(e.candidate), mean(e.candidate)
	const chance = 1.3 // by this factor a trial's own scatter often exceeds the pool's for no reason
	noise.sd = max(noise.sd, spreadOf(e.candidate).sd/e.m.scale(value)/chance)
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

// machineChanged reports whether the trial's first incumbent sample, in last,
// lies so far from the stored ones that they had better be forgotten.
func (e *evidence) machineChanged(last Round) bool {
	const far = 4 // standard deviations
	if e.rule != screenRule || e.base == nil || last.Incumbent == nil || len(e.incumbent) > 1 || e.m.AnySeed.Seen == 0 {
		return false
	}
	return math.Abs(e.m.distance(last.Incumbent.Value, mean(e.base.stored()))) > far*e.pooled().sd
}

// withScreening returns the pairs, led by the screening run and the stored value that it met.
func (e *evidence) withScreening() []pair {
	if e.base == nil || len(e.pairs) == len(e.candidate) {
		return e.pairs
	}
	return append([]pair{{e.candidate[0], e.reference()}}, e.pairs...)
}
