package judge

import "math"

// The betting rule. Gains are in units of a pair's noise.
const (
	// jackpot is the factor by which the stake must grow. A change that does
	// nothing gets there less than once in that many trials.
	jackpot  = 1000
	boldness = 0.8 // the size of a bet is tanh(boldness × gain) ...
	mostBet  = 0.9 // ... up to this share of the stake, so that one spike is not ruin
	steadier = 4   // times
	// patience is how many pairs a candidate that wins most of them gets to make up for a bad mean.
	patience = 15
)

// judgeByBetting stakes a share of its capital on the candidate in every pair.
// If the change does nothing, random order makes a gain and a loss of any size
// equally likely, so the game is fair whatever the noise is like, and Ville's
// inequality bounds the chance of the jackpot. A poor estimate of the noise
// costs time or a missed gain, never a false keep.
func (e *evidence) judgeByBetting() finding {
	capital, hope := 1.0, newHope(e.limit)
	expected, floor := e.pairNoise(), math.Sqrt2*e.atLeastTick(0)
	var earlier moments
	for _, p := range e.pairs {
		// Pairs far steadier than the pool foretold deserve bolder bets.
		noise, surplus := expected, e.surplus(p)
		if earlier.n >= fewestPairs {
			noise = clamp(steadier*earlier.spread().sd, floor, expected)
		}
		earlier.add(surplus)
		z := surplus / noise
		if capital *= 1 + clamp(math.Tanh(boldness*z), -mostBet, mostBet); capital >= jackpot {
			return e.checkMean()
		}
		if hope.lost(z) {
			return e.notBetter()
		}
	}
	switch {
	case len(e.pairs) >= patience && e.c.sign()*(mean(e.candidate)-mean(e.incumbent)) <= 0:
		return e.notBetter()
	case e.spent():
		return e.inconclusive()
	default:
		return onePair()
	}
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
type hope struct{ sought, sum float64 }

// provable is the gain, in standard errors, that a trial of full length usually proves.
const provable = 4

func newHope(pairLimit int) hope {
	const smallestSought = 0.8 // a gain a little above the noise of one sample
	return hope{sought: max(smallestSought, provable/math.Sqrt(float64(pairLimit)))}
}

// lost adds one pair's gain and reports whether to give up. The clip is such
// that in a long trial a single spike is not enough.
func (h *hope) lost(z float64) bool {
	const clip, floor = 1.35, -1.12 // in units of the gain sought
	h.sum += h.sought * clamp(z-h.sought/2, -clip*h.sought, clip*h.sought)
	return h.sum <= floor*h.sought
}
