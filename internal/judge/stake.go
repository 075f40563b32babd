package judge

import (
	"math"
	"slices"
)

// A stake is the evidence that a candidate is better, as the capital of some
// gamblers who share a capital of 1 and bet on the candidate in every pair.
//
// Each gambler has a belief about a pair's gain, and divides its money between
// "this much better" and "this much worse" by that belief. If the change does
// nothing, random order makes the two equally likely, so the game is fair
// whatever the noise is like, and by Ville's inequality the capital reaches N at
// most once in N trials. A poor estimate of the noise then costs time or a missed
// gain, never a false keep.
type stake struct {
	// growth is the logarithm of what each gambler has made of its money. The
	// last two are the followers'.
	growth [len(sizes) + 2]float64
	// peak is the logarithm of the most that they have had together.
	peak float64
}

// Most gamblers each expect a gain of a fixed size, in units of a pair's noise.
// Two more, the followers, expect what the trial's earlier pairs showed. One wins
// quickly on a gain that is huge, and the other on one that is steady in most
// pairs, however wild the rest are.
var (
	sizes  = [...]float64{0.12, 0.3, 0.7, 1.5, 3}
	purses = [...]float64{0.10, 0.12, 0.14, 0.13, 0.09, 0.30, 0.12}
)

// capital returns the logarithm of what the gamblers have now.
func (s *stake) capital() float64 {
	most, sum := slices.Max(s.growth[:]), 0.0
	for i, growth := range s.growth {
		sum += purses[i] * math.Exp(growth-most)
	}
	return most + math.Log(sum)
}

// A fair bet on the sign of a pair can at best double the money, so it needs a
// dozen pairs to prove anything.
const fairOdds = 2

// odds is the most that one pair may multiply a gambler's money by. Where few
// pairs are affordable it is above fairOdds, and the gamblers also win on a gain
// being larger than noise ever was. That leans on the run's record of the noise,
// and only as far as the budget makes it necessary.
func (e *evidence) odds() float64 {
	const room = 64_000 // what a full trial can reach, well above what it needs
	return max(fairOdds, math.Pow(room, 1/float64(max(e.firstLimit, fewestPairs))))
}

// bet settles the gamblers' bets on the trial's newest pair. Call it before the
// model has learnt from that pair, because a bet must not know its outcome.
func (e *evidence) bet(s *stake) {
	const followed = 9 // pairs
	recent := e.surpluses(e.pairs[max(0, len(e.pairs)-followed-1):])
	gain, earlier := recent[len(recent)-1], recent[:len(recent)-1]
	narrow, unit := e.pairNoise(), e.pairNoise()
	if e.m.Seeded {
		unit = e.widestNoise().sd
	}
	lean, chance := e.leaning(gain)

	for i, size := range sizes {
		belief := func(x float64) float64 {
			const surprise = 0.03 // so that a spike draws next to no bet
			return (1-surprise)*normal(x, size*unit, unit) + surprise*cauchy(x, 5*unit)
		}
		if size < 1 {
			// A gain this small looks like noise in any one pair, so its size tells nothing.
			s.growth[i] += payout(belief, gain, 0, 0)
		} else {
			s.growth[i] += payout(belief, gain, lean, chance)
		}
	}
	if len(earlier) == 0 && e.m.Seeded {
		lean = 0 // the first gain may be of any size, far below the seed's effect too
	}
	s.growth[len(sizes)] += payout(follow(earlier, narrow, unit), gain, lean, chance)
	// This one's belief may be narrower than the record of the noise, so it must not lean on that.
	s.growth[len(sizes)+1] += payout(follow(earlier, e.steadiest(earlier), unit), gain, 0, 0)
	s.peak = max(s.peak, s.capital())
}

// payout returns the logarithm of the factor by which a gambler's money changes.
// With no lean, it is the belief in this gain against the belief in a gain or a
// loss of this size. The lean shifts weight to chance, the density of the gain
// under noise alone. By Jensen's inequality the mix is fair if both parts are.
func payout(belief func(float64) float64, gain, lean, chance float64) float64 {
	won, lost := belief(gain), belief(-gain)
	factor := won / ((1-lean)*(won+lost)/2 + lean*chance)
	if !(factor > 0) || math.IsInf(factor, 0) {
		return 0 // the numbers are beyond floating point, so no bet was made
	}
	return math.Log(factor)
}

// leaning returns how far the bets rely on the record of the noise, and how
// likely noise alone is to produce this gain.
func (e *evidence) leaning(gain float64) (lean, chance float64) {
	const mostDegrees = 15 // real noise has heavier tails than any record shows
	if e.odds() == fairOdds {
		return 0, 0
	}
	wide := e.widestNoise()
	if wide.df == 0 {
		return 0, 0
	}
	// Of all the amounts of noise that the record allows, take the one that explains the gain best.
	scale := clamp(math.Abs(gain), e.pairNoise(), wide.sd)
	return 1 - fairOdds/e.odds(), student(gain, scale, min(wide.df, mostDegrees))
}

// steadiest is the scatter of some gains with their outliers left out, or the usual noise if that is less.
func (e *evidence) steadiest(gains []float64) float64 {
	if len(gains) < fewestPairs {
		return e.pairNoise()
	}
	return clamp(1.5*scatterOf(gains), e.atLeastTick(0)/2, e.pairNoise())
}

// follow returns a follower's belief. It does not know how steady the gain is,
// so it hedges between the usual noise, the trial's own scatter and a third of the gain.
func follow(earlier []float64, narrow, unit float64) func(float64) float64 {
	const surprise = 0.07
	if len(earlier) == 0 {
		return func(x float64) float64 {
			return (1 + math.Copysign(1-surprise, x)) * cauchy(x, 4*unit)
		}
	}
	centre := max(median(earlier), 0)
	least := narrow * math.Sqrt(1+1/float64(len(earlier)))
	widths := [...]float64{least, max(least, 1.2*spreadOf(earlier).sd), max(least, centre/3)}
	return func(x float64) float64 {
		density := surprise * cauchy(x, centre+4*narrow)
		for _, width := range widths {
			density += (1 - surprise) / float64(len(widths)) * normal(x, centre, width)
		}
		return density
	}
}

// PairsToProve is about how many pairs it takes to prove a gain of that size,
// for a trial that is still short of its threshold by that factor's logarithm.
func (m *Model) PairsToProve(c Config, gain, short float64) float64 {
	const (
		hedging = 1.2 // the logarithm of what spreading the money over gamblers costs
		skill   = 0.8 // the share of an all-knowing gambler's growth that they reach
	)
	e := m.weigh(c, Trial{})
	z, ceiling := max(gain, 0)/e.pairNoise(), math.Log(e.odds())
	growth := skill * ceiling * -math.Expm1(-z*z/2/ceiling)
	return finite((max(short, 0) + hedging) / growth)
}
