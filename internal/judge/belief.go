package judge

import "math"

// A Belief sums up what samples have said about the gain of one change, against
// whichever incumbents. It chooses what to measure next and what to test together.
// It has no part in a keep, so it may be rough. The zero value knows nothing.
type Belief struct {
	// precision is one over the variance of gain.
	gain, precision float64
}

// With adds independent evidence.
func (b Belief) With(other Belief) Belief {
	precision := b.precision + other.precision
	if precision == 0 {
		return b
	}
	return Belief{finite(b.gain + (other.gain-b.gain)*other.precision/precision), finite(precision)}
}

// Stale loosens a belief after a change to the same files was kept, which may
// have taken some of the gain.
func (b Belief) Stale() Belief {
	const overlap = 0.2
	return Belief{b.gain, 1 / (1/b.precision + square(overlap*b.gain))}
}

// Share returns what a belief about a group says of one member, given the
// prospects of the others.
func (b Belief) Share(others []Prospect) Belief {
	gain, variance := b.gain, 1/b.precision
	for _, p := range others {
		gain, variance = gain-p.Gain, variance+p.variance
	}
	return Belief{finite(gain), 1 / variance}
}

// Belief returns what the pairs of t say, from the one with that index on.
func (m *Model) Belief(c Config, t Trial, from int) Belief {
	e := m.weigh(c, t)
	return e.belief(from)
}

func (e *evidence) belief(from int) Belief {
	const enoughAlone, clip = 5, 2.2
	if len(e.pairs) == 0 && len(e.candidate) > 0 && from == 0 {
		lead, noise := e.screening()
		if e.m.Seeded && lead > 0 {
			noise = e.widestNoise().sd // the change may only have reshuffled the seed
		}
		return Belief{lead, 1 / square(noise)}
	}
	gains := e.surpluses(e.pairs[min(from, len(e.pairs)):])
	n := float64(len(gains))
	if len(gains) < enoughAlone {
		noise := max(e.rawNoise(), spreadOf(gains).sd)
		if e.m.Seeded && len(gains) < fewestPairs && mean(gains) > 0 {
			noise = e.widestNoise().sd
		}
		return Belief{mean(gains), n / square(noise)}
	}

	// Spikes would drown a small gain, so no pair counts for more than the usual noise allows.
	// Where most pairs agree far better than that, the usual noise is itself made of spikes.
	const farBetter = 3
	scatter := scatterOf(gains)
	usual := clamp(farBetter*scatter, e.pairNoise()/farBetter, e.pairNoise())
	centre, reach := median(gains), clip*max(usual, scatter)
	var clipped moments
	inside := 0.0
	for _, gain := range gains {
		clipped.add(clamp(gain-centre, -reach, reach))
		if math.Abs(gain-centre) < reach {
			inside += 1 / n
		}
	}
	// A few pairs can agree by luck, so the usual noise counts as a few more.
	own := clipped.spread()
	own.sd /= inside
	noise := own.with(spread{usual, enoughAlone})
	return Belief{finite(centre + clipped.mean/inside), finite(n / square(noise.sd))}
}

// A Prospect is what a change is likely to be worth. Gains are shares of the
// metric, beyond the minimum gain.
type Prospect struct {
	// Gain is the expected one. It lies nearer to zero than the samples do, which
	// takes off what picking the lucky changes adds.
	Gain float64
	// Helps and Harms are chances. The rest is the chance of no effect.
	Helps, Harms float64
	// Urgency ranks changes by what one more pair may win. The pairs needed fall
	// with the square of a gain, so it is the expected cube of the gain.
	Urgency float64

	variance float64
}

// Prospect weighs a belief against what changes are usually like: about a third
// each help, harm and do nothing, and small effects are far commoner than large.
func (m *Model) Prospect(c Config, b Belief) Prospect {
	const (
		idle    = 0.3
		step    = 1.6  // between the sizes of effect that are considered
		width   = 0.25 // of each size, so that together they leave no gap
		typical = 0.03 // sizes above this are ever rarer
	)
	type outcome struct{ size, weight, gain, variance float64 }
	e := m.weigh(c, Trial{})
	outcomes, total := append(make([]outcome, 0, 48), outcome{}), 0.0
	// A very quiet metric is usually moved by very small steps.
	for size := clamp(e.pairNoise()/3, 1e-5, 0.003); size < 2; size *= step {
		weight := 1 / (1 + size/typical)
		outcomes, total = append(outcomes, outcome{size: size, weight: weight}, outcome{size: -size, weight: weight}), total+2*weight
	}
	outcomes[0].weight = total * idle / (1 - idle)

	likeliest := math.Inf(-1)
	for i := range outcomes {
		o := &outcomes[i]
		prior := square(width * o.size)
		kept := 1 / (1 + prior*b.precision) // how much of the prior the samples leave
		o.gain, o.variance = b.gain+(o.size-b.gain)*kept, prior*kept
		o.weight = finite(math.Log(o.weight*math.Sqrt(kept)) - square(b.gain-o.size)*b.precision*kept/2)
		likeliest = max(likeliest, o.weight)
	}
	var p Prospect
	total = 0
	for i := range outcomes {
		outcomes[i].weight = math.Exp(outcomes[i].weight - likeliest)
		total += outcomes[i].weight
	}
	for _, o := range outcomes {
		chance := o.weight / total
		p.Gain += chance * o.gain
		p.variance += chance * (o.variance + square(o.gain))
		if o.size > 0 {
			p.Helps += chance
			p.Urgency += chance * o.gain * square(o.gain)
		} else if o.size < 0 {
			p.Harms += chance
		}
	}
	p.variance = max(p.variance-square(p.Gain), 0)
	return p
}

// Refuted reports whether the change is so unlikely to help that it can be let go.
func (p Prospect) Refuted() bool { return p.Helps < 0.15 }

// Likely reports whether the change may join a group. A group is proven as a
// whole, so this alone limits how many of its members do nothing or harm.
func (p Prospect) Likely() bool { return p.Helps >= 0.8 && p.Harms <= 0.06 }

// Promising reports whether the change may join the last group, after which no more will be learnt of it.
func (p Prospect) Promising() bool { return p.Helps >= 0.6 }

// Plausible reports whether the change may join a group where the noise hides which ones help.
func (p Prospect) Plausible() bool { return p.Harms < 0.5 }
