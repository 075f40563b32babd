package judge

import (
	"cmp"
	"math"
	"slices"
)

// The statistics can only be as true as their samples. What follows looks in a
// winner's samples for signs that something passed from one run to the next.

// Doubts returns what is odd about the samples of a winner. first holds the first
// round of each attempt in it, which may be from an earlier trial. Call it before Keep.
func (m *Model) Doubts(c Config, t Trial, v Verdict, first []Round) (doubts []string) {
	e := m.weigh(c, t)
	for _, doubt := range []string{m.tooGood(c, v), e.missingAtFirst(first), e.turnedConstant(), e.incumbentSlowed()} {
		if doubt != "" {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

// usualGain is the gain of the trial's middle pair, which one odd run cannot move.
func (e *evidence) usualGain() float64 {
	if len(e.pairs) == 0 {
		return 0
	}
	return median(e.gains(e.pairs))
}

// plain reports whether a gain is so large that it should show in any single pair.
func (e *evidence) plain(gain float64) bool {
	const large, beyondNoise = 0.25, 4
	return gain >= max(large, beyondNoise*e.trial.ordinary)
}

// missingAtFirst finds a candidate that ran like the incumbent once, and far better
// ever after. A first run that is worse than the incumbent's has built something
// instead, and so has one on a benchmark whose baseline warmed up too.
func (e *evidence) missingAtFirst(first []Round) string {
	start := e.m.Start.Values
	if len(e.pairs) < 2 || len(first) == 0 || len(start) == 0 {
		return ""
	}
	// One stray run must not look like this. A slow verify has had too few runs to
	// show its spikes, so there the gain must be beyond any likely spike.
	const threefold = 1
	best := slices.MaxFunc(e.incumbent, func(a, b float64) int { return cmp.Compare(e.c.sign()*a, e.c.sign()*b) })
	gain := e.gain(pair{median(e.candidate[1:]), best})
	if gain < threefold && (e.firstLimit < manyPairs || !e.plain(gain)) || -e.gain(pair{start[0], median(start)}) > gain/2 {
		return ""
	}
	// However wide the noise, a run that shows much of the gain is not like the incumbent's.
	alike := min(3*max(e.pairNoise(), 0.02), gain/4)
	for _, round := range first {
		incumbent := median(e.incumbent)
		if round.Candidate == nil || math.Abs(e.gain(pair{round.Candidate.Value, incumbent})) > alike {
			return ""
		}
	}
	return "the gain is missing from its first run, so it may store its answer for the next"
}

// turnedConstant finds a candidate whose readings no longer vary, although with
// the usual noise they would hardly ever agree to the tick.
func (e *evidence) turnedConstant() string {
	const byChance = 0.002
	if !e.m.Noisy || len(e.candidate) < 2 || !constant(e.candidate) || constant(e.incumbent) {
		return ""
	}
	scatter := e.m.Noise * e.m.scale(e.candidate[0])
	agree := finerTick(e.tick, e.m.Tick) / (math.Sqrt(2*math.Pi) * scatter)
	if !(math.Pow(agree, float64(len(e.candidate)-1)) < byChance) {
		return ""
	}
	return "the metric used to vary, and now reads " + number(e.candidate[0]) + " every time, so it may no longer be measured"
}

// shift returns how much worse the incumbent reads in this trial than it did before.
func (e *evidence) shift() float64 {
	if e.trial.before == nil || len(e.incumbent) == 0 {
		return 0
	}
	return -e.gain(pair{median(e.incumbent), *e.trial.before})
}

// incumbentSlowed finds a gain that lies wholly in the incumbent having got worse.
// If that passes when the incumbent follows itself, Apart has ended the trial already.
func (e *evidence) incumbentSlowed() string {
	gain := e.usualGain()
	if e.c.PairsOnly || !e.plain(gain) || math.Abs(e.shift()-gain) > gain/8 {
		return ""
	}
	return "it reads as the incumbent used to, and the incumbent has read worse ever since it first ran, so it may have spoilt something that they share"
}

// Apart checks a winner beside which the incumbent read much worse than before.
// The machine may have slowed down, or the candidate may spoil what the incumbent
// reads. rounds tell the two apart: in each, a side runs twice and only its second
// run counts. While more is true it wants another. Then it returns the problem, or "".
func (m *Model) Apart(c Config, t Trial, rounds []Round) (more bool, problem string) {
	const worthChecking, mostPairs = 0.05, 8
	e := m.weigh(c, t)
	gain := ratioOf(c, e.pairs).gain
	if e.rule == plainRule || len(e.pairs) == 0 || e.usualGain() < worthChecking || e.shift() < e.usualGain()/2 {
		return false, ""
	}
	wanted := min(len(e.pairs), mostPairs)
	if len(rounds) < min(wanted, fewestPairs) {
		return true, ""
	}
	// The verdict was proven, so only a clear contradiction overturns it.
	effect := Compare(c, rounds).Effect
	switch {
	case effect.Gain >= gain/2:
		return false, ""
	case len(rounds) < wanted && e.rule != exactRule:
		return true, ""
	case effect.High >= gain/2:
		return false, ""
	}
	return false, "the incumbent reads worse only after this change has run. When each side follows itself, the change is " + effect.String()
}
