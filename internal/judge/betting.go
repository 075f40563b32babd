package judge

import (
	"math"
	"slices"
)

// patience is how many pairs a candidate that wins most of them gets to make up for a bad mean.
const patience = 15

// judgeByBetting is the rule for every noisy metric. Only the stake can keep a
// candidate. All else here ends a trial early, so none of it can cause a false keep.
func (e *evidence) judgeByBetting() finding {
	switch {
	case e.trial.Short() <= 0:
		return e.checkMean()
	case e.spent():
		return e.giveUp()
	case !e.trial.Patient && e.hopeless():
		return e.giveUp()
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
	case e.spent(), r.gain <= 0 && len(e.pairs) >= patience && e.erratic():
		return e.giveUp()
	}
	return onePair()
}

// giveUp ends a trial without a keep. Unless the samples refute the candidate,
// it is worth holding on to.
func (e *evidence) giveUp() finding {
	switch {
	case e.erratic():
		return finding{reason: NotBetter, note: "most runs are better, but a few are so bad that the mean is not", erratic: true}
	case e.m.Prospect(e.c, e.belief(0)).Refuted():
		return e.notBetter()
	}
	return finding{reason: Inconclusive, note: "neither proven nor refuted", open: true}
}

// erratic reports whether the candidate is usually better, but has runs so much
// worse than this machine's noise that its mean is not.
func (e *evidence) erratic() bool {
	const beyondNoise = 6
	if len(e.pairs) < 2 || e.c.sign()*(mean(e.candidate)-mean(e.incumbent)) > 0 {
		return false
	}
	gains := e.gains(e.pairs)
	return median(gains) > e.pairNoise() && -slices.Min(gains) > beyondNoise*e.trial.ordinary
}

// provable is the gain, in standard errors, that a trial of full length usually proves.
const provable = 4

// hopeless is Wald's sequential test of no gain against the smallest gain that
// the trial has room to prove. It looks only at the pairs since the trial was
// last taken up, and clips them so that in a long trial one spike is not enough.
func (e *evidence) hopeless() bool {
	const (
		clip, floor = 1.35, -1.0 // in units of the gain sought
		// A first verdict is quick: it looks for a gain a little above the noise of one sample.
		smallestAtFirst = 0.8
		// A candidate that was chosen on earlier evidence gets far more benefit of the doubt.
		chosenFloor = -2.5
	)
	pairs := e.pairs[min(e.trial.Resumed, len(e.pairs)):]
	if len(pairs) == 0 || len(pairs) == 1 && !e.slow {
		return false
	}
	sought := provable / math.Sqrt(float64(max(e.limit-e.trial.Resumed, 1)))
	lost := min(floor*sought, chosenFloor)
	if e.trial.Limit == 0 {
		sought = max(sought, smallestAtFirst)
		lost = floor * sought
	}
	noise, sum := e.pairNoise(), 0.0
	for _, p := range pairs {
		sum += sought * clamp(e.surplus(p)/noise-sought/2, -clip*max(sought, 1), clip*max(sought, 1))
	}
	return sum <= lost
}
