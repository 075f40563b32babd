package judge

import (
	"fmt"
	"math"
	"slices"
)

// A Profile tells the user what measuring will cost and what it can find.
type Profile struct {
	Exact bool    `json:"exact"`
	Slow  bool    `json:"slow"`  // fewer than three pairs fit in the time allowed
	Noise float64 `json:"noise"` // the relative standard deviation of one sample
	// SeedNoise is the same from seed to seed, if that is far more.
	SeedNoise float64 `json:"seed_noise,omitempty"`
	// Detectable is the gain that a run's first verdict proves about four times in
	// five, even if the change reshuffles the seed. It is a share of the metric, like Noise.
	Detectable    float64 `json:"detectable"`
	VerifySeconds float64 `json:"verify_seconds"`
	MaxRuns       int     `json:"max_runs"`     // verify runs for one candidate, at most
	TypicalRuns   float64 `json:"typical_runs"` // and on average, for one that changes nothing
	// ExactOthers are values that never varied while the metric did, and so could break ties.
	ExactOthers []string `json:"exact_others,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Profile describes a calibrated model.
func (m *Model) Profile(c Config) Profile {
	e := m.weigh(c, Trial{})
	p := Profile{Exact: e.rule == exactRule, Slow: e.slow, VerifySeconds: m.Seconds, MaxRuns: 2 * e.limit, TypicalRuns: 1}
	if c.PairsOnly {
		p.TypicalRuns = 2
	}
	if e.rule == plainRule {
		p.MaxRuns = int(p.TypicalRuns)
		p.Warnings = []string{"each candidate gets one sample, so noise can pass for a gain; raise --max-samples to confirm keeps"}
		return p
	}
	if !p.Exact {
		e.profileNoise(&p)
	}
	// A quick verify is not slow for the few pairs that fit in a very short --measure-time, as long as one does.
	if e.slow && m.Seconds >= min(1, c.measureSeconds()/2) && !c.Timing && !m.Seeded {
		p.Warnings = append(p.Warnings, "HONE_SEED has no visible effect on this slow metric; "+
			"if verify uses random numbers, seed them from it, or a lucky seed will pass for a gain")
	}
	if m.TreeBias > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the same commit measures %.1f%% apart in the two trees, "+
			"so only larger gains are kept; look for a path or a cache that verify depends on", 100*m.TreeBias))
	}
	return p
}

// SampleNoise is the relative standard deviation of one sample, or 0 if the rule in use knows of none.
func (m *Model) SampleNoise(c Config) float64 {
	e := m.weigh(c, Trial{})
	switch {
	case e.rule != bettingRule:
		return 0
	case e.limit >= manyPairs:
		return finite(e.atLeastTick(m.Noise) * m.toShare())
	}
	return finite(e.pooled().sd * m.toShare())
}

// toShare turns a distance into a share of the baseline.
func (m *Model) toShare() float64 {
	if level := math.Abs(m.Baseline()); level > 0 {
		return m.scale(level) / level
	}
	return 1
}

// profileNoise fills in what depends on the noise. Its constants are fitted to
// the simulation, and a test holds them to it.
func (e *evidence) profileNoise(p *Profile) {
	const fourInFive = 1.1 // times the pairs that it takes on average
	pairs := float64(e.limit)
	p.TypicalRuns = min(3+pairs/3, 11)
	switch {
	case e.screened():
		p.TypicalRuns = 2.2
	case e.slow:
		p.TypicalRuns = 3
	}
	detectable, needed := e.pairNoise(), math.Log(Credit{}.Threshold(FirstTrial))
	for detectable < 5*e.pairNoise() && fourInFive*e.m.PairsToProve(e.c, detectable, needed) > pairs {
		detectable *= 1.05
	}
	if e.m.Seeded {
		// Sharing a seed cancels its effect only if the change gains alike on every seed, and few do.
		detectable *= max(e.widestNoise().sd/e.pairNoise(), 1)
		if e.limit <= fewestPairs {
			detectable *= 2 // the first pair of a seeded metric wins little, which leaves only two
		}
		p.SeedNoise = finite(e.pooled().sd * e.m.toShare())
	}
	level := math.Abs(e.m.Baseline())
	p.Noise = e.m.SampleNoise(e.c)
	p.Detectable = finite((detectable + e.m.TreeBias + math.Abs(e.m.distance(e.c.hurdle(level), level))) * e.m.toShare())
	for name, values := range e.m.Start.Others {
		if len(values) == len(e.m.Start.Values) && constant(values) {
			p.ExactOthers = append(p.ExactOthers, name)
		}
	}
	slices.Sort(p.ExactOthers)
}
