package judge

import (
	"cmp"
	"math"
)

// A rule is a way to judge the main metric.
type rule int

const (
	plainRule   rule = iota // one sample against the best so far, because the user asked for that
	exactRule               // one sample, and a second look at winners
	bettingRule             // pairs, for a metric with noise
)

const (
	fewestPairs = 3  // allowed however slow verify is
	manyPairs   = 20 // from here on, rare spikes no longer decide a trial
)

func (c Config) measureSeconds() float64 { return cmp.Or(c.MeasureTime, DefaultMeasureTime).Seconds() }

// pairLimit is how many pairs a first verdict may take, and whether they overrun its allowance.
func (c Config) pairLimit(verifySeconds float64) (limit int, slow bool) {
	limit = c.MaxPairs
	if limit <= 0 {
		limit = DefaultMaxPairs
	}
	fit := c.measureSeconds() / (2 * max(verifySeconds, rounding))
	return int(min(float64(limit), max(fit, fewestPairs))), fit < fewestPairs
}

func (m *Model) rule(c Config) (r rule, pairLimit int) {
	switch limit, _ := c.pairLimit(m.Seconds); {
	case limit == 1:
		return plainRule, limit
	case !m.Noisy:
		return exactRule, limit
	default:
		return bettingRule, limit
	}
}

// FirstPairs is the most pairs that a first verdict takes.
func (m *Model) FirstPairs(c Config) int {
	_, limit := m.rule(c)
	return limit
}

// sign turns a difference of values into a gain.
func (c Config) sign() float64 {
	if c.Higher {
		return 1
	}
	return -1
}

// hurdle is the value that beats incumbent by just the minimum gain.
func (c Config) hurdle(incumbent float64) float64 {
	step := c.MinGain.Value
	if c.MinGain.Relative {
		step *= math.Abs(incumbent)
	}
	return incumbent + c.sign()*step
}

// clears compares two values that are taken at face value.
func (c Config) clears(p pair) bool {
	hurdle := c.hurdle(p.incumbent)
	return c.sign()*(p.candidate-p.incumbent) > 0 &&
		(c.sign()*(p.candidate-hurdle) >= 0 || nearly(p.candidate, hurdle))
}

type pair struct{ candidate, incumbent float64 }

// readings are the values of some rounds, by side.
type readings struct {
	candidate, incumbent []float64
	pairs                []pair
	tick, seconds        float64
}

func read(rounds []Round) (r readings) {
	for _, round := range rounds {
		r.add(round)
		r.pair(round)
	}
	return r
}

func (r *readings) add(round Round) {
	note := func(side *[]float64, s *Sample) {
		if s != nil {
			*side = append(*side, s.Value)
			r.tick = finerTick(r.tick, s.Tick)
			r.seconds += s.Seconds
		}
	}
	note(&r.candidate, round.Candidate)
	note(&r.incumbent, round.Incumbent)
}

func (r *readings) pair(round Round) {
	if round.Candidate != nil && round.Incumbent != nil {
		r.pairs = append(r.pairs, pair{round.Candidate.Value, round.Incumbent.Value})
	}
}

// finerTick prefers the finer of two known ticks: a tool that drops trailing
// zeros makes some readings look coarser than its timer is.
func finerTick(a, b float64) float64 {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

// evidence is a trial set beside the model.
type evidence struct {
	readings
	m     *Model
	c     Config
	trial Trial
	base  *incumbent // nil if the model has forgotten it
	rule  rule
	// limit is the most pairs of this trial, and firstLimit of a first verdict.
	limit, firstLimit int
	// slow means that even fewestPairs overrun the time allowed.
	slow bool
}

func (m *Model) weigh(c Config, t Trial) evidence {
	c.MinGain.Value *= float64(max(t.Changes, 1))
	e := evidence{readings: t.readings, m: m, c: c, trial: t, base: m.find(t.Base)}
	if len(e.candidate) == 0 {
		e.readings = read(t.Rounds) // the caller has gathered them itself
	}
	e.rule, e.firstLimit = m.rule(c)
	e.limit = cmp.Or(t.Limit, e.firstLimit)
	_, e.slow = c.pairLimit(m.Seconds)
	return e
}

// screened reports whether noisy candidates run alone at first, to save time.
func (e *evidence) screened() bool { return e.rule == bettingRule && e.slow && !e.c.PairsOnly }

// screens reports whether a single run can be compared with what is stored about the base.
func (e *evidence) screens() bool {
	switch {
	case e.rule == plainRule:
		return !e.c.PairsOnly
	case e.c.PairsOnly || e.base == nil:
		return false
	default:
		return (e.rule == exactRule || e.screened()) && !e.base.Stale
	}
}

// screensAtHome reports whether trials open on the home seed, where a gain
// that is small beside the seed's effect still shows.
func (e *evidence) screensAtHome() bool { return e.screened() && e.m.Seeded }

// reference is the stored value that a single run is compared with.
func (e *evidence) reference() float64 {
	switch {
	case e.base == nil:
		return e.m.Best()
	case e.rule == plainRule || e.rule == exactRule:
		return e.base.Level
	case e.screensAtHome() && e.base.Home != nil:
		return *e.base.Home
	default:
		return mean(e.base.stored())
	}
}

// spent reports whether the trial may take no further round. The clock matters
// only for a candidate much slower than the incumbent that the limit was set by.
func (e *evidence) spent() bool {
	const overrun = 1.5
	n := len(e.candidate)
	allowed := overrun * e.c.measureSeconds()
	if e.trial.Limit > 0 {
		allowed = max(allowed, 2*overrun*float64(e.limit)*2*e.m.Seconds)
	}
	return n >= e.limit || n >= e.trial.Resumed+fewestPairs && e.seconds > allowed
}

// gain is positive when the candidate did better.
func (e *evidence) gain(p pair) float64 { return e.c.sign() * e.m.distance(p.candidate, p.incumbent) }

func (e *evidence) gains(pairs []pair) []float64 { return mapPairs(pairs, e.gain) }

func mapPairs(pairs []pair, value func(pair) float64) []float64 {
	values := make([]float64, len(pairs))
	for i, p := range pairs {
		values[i] = value(p)
	}
	return values
}

// layoutFloor is the gain in a time that is put down to where code and data
// happen to lie in memory. Hundreds of pairs would otherwise prove it.
const layoutFloor = 0.001

// surplus is the gain beyond the minimum, and beyond what the choice of tree or a
// lucky layout could explain.
func (e *evidence) surplus(p pair) float64 {
	bias := e.m.TreeBias
	if e.c.Timing {
		bias = max(bias, layoutFloor)
	}
	return e.gain(pair{p.candidate, e.c.hurdle(p.incumbent)}) - bias
}

func (e *evidence) surpluses(pairs []pair) []float64 { return mapPairs(pairs, e.surplus) }

// atLeastTick raises the noise of one sample to the resolution of the reading.
func (e *evidence) atLeastTick(sd float64) float64 {
	var level float64
	if len(e.incumbent) > 0 {
		level = e.incumbent[0]
	} else {
		level = e.m.Best()
	}
	return max(sd, finite(finerTick(e.tick, e.m.Tick)/e.m.scale(level)), rounding)
}

// pairNoise is the standard deviation of an ordinary pair's gain. Rounding both
// readings to a tick adds about half of one.
func (e *evidence) pairNoise() float64 {
	noise := e.m.Noise
	if e.screened() && !e.m.Seeded {
		noise = e.m.AnySeed.typical() // few pairs have been taken, but more repeats
	}
	return max(math.Sqrt2*noise, e.atLeastTick(0)/2)
}

// rawNoise is pairNoise with every spike counted in full.
func (e *evidence) rawNoise() float64 {
	p := &e.m.SameSeed
	if e.screened() && !e.m.Seeded {
		p = &e.m.AnySeed
	}
	return max(math.Sqrt2*p.raw().sd, e.pairNoise())
}

// widestNoise is the most scatter that the record allows in the pairs of a change that does nothing.
func (e *evidence) widestNoise() spread {
	s := e.repeats().spread()
	s.sd = max(math.Sqrt2*s.sd, e.rawNoise())
	return s
}

// repeats is the pool that includes the seed's share of the noise, because a
// change may do no more than reshuffle the seed.
func (e *evidence) repeats() *pool {
	if e.c.PairsOnly && !e.m.Seeded {
		return &e.m.SameSeed
	}
	return &e.m.AnySeed
}

// pooled is the noise of one sample, from run to run.
func (e *evidence) pooled() spread {
	s := e.repeats().spread()
	s.sd = e.atLeastTick(s.sd)
	return s
}

// value is the candidate's estimate. Where machines differ, it is the base's
// estimate moved by the effect, so that it stays comparable with the baseline.
func (e *evidence) value() float64 {
	if !e.c.PairsOnly || e.base == nil || len(e.pairs) == 0 {
		return mean(e.candidate)
	}
	return rebase(pair{mean(e.candidate), mean(e.incumbent)}, e.base.Level)
}

// rebase is what the candidate would have read, had the incumbent read level.
func rebase(p pair, level float64) float64 {
	switch {
	case p.incumbent == level:
		return p.candidate
	case p.incumbent*level > 0:
		return finite(p.candidate / p.incumbent * level)
	default:
		return finite(p.candidate - p.incumbent + level)
	}
}
