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
	// Detectable is the relative gain that is kept about four times in five.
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
	_, slow := c.pairLimit(m.Seconds)
	p := Profile{Exact: e.rule == exactRule, Slow: slow, VerifySeconds: m.Seconds, MaxRuns: 2 * e.limit, TypicalRuns: 1}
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
	if slow && !c.Timing && !m.Seeded {
		p.Warnings = append(p.Warnings, "HONE_SEED has no visible effect on this slow metric; "+
			"if verify uses random numbers, seed them from it, or a lucky seed will pass for a gain")
	}
	if m.TreeBias > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the same commit measures %.1f%% apart in the two trees, "+
			"so only larger gains are kept; look for a path or a cache that verify depends on", 100*m.TreeBias))
	}
	return p
}

// profileNoise fills in what depends on the noise. Its constants are fitted to
// the simulation, and a test holds them to it.
func (e *evidence) profileNoise(p *Profile) {
	const fourInFive = 1.55 // standard errors, allowing for early discards and a rough noise estimate
	noise, pairs := e.pooled(), float64(e.limit)
	df := max(noise.df, 1) + e.limit
	var detectable float64
	switch e.rule {
	case bettingRule:
		noise.sd = e.atLeastTick(e.m.Noise)
		detectable, p.TypicalRuns = e.pairNoise()*max(0.96, 6.3/math.Sqrt(pairs)), 11
	case screenRule:
		detectable, p.TypicalRuns = noise.sd*math.Sqrt(0.5)*(critical(df, screenAlpha)+fourInFive), 1.3
	default:
		detectable = noise.sd * math.Sqrt(2/pairs) * (critical(df, e.pairedAlpha()) + fourInFive)
		p.TypicalRuns = 2 + pairs/2
	}
	level := math.Abs(e.m.Baseline())
	relative := 1.0
	if level > 0 {
		relative = e.m.scale(level) / level
	}
	p.Noise = finite(noise.sd * relative)
	p.Detectable = finite((detectable + e.m.TreeBias + math.Abs(e.m.distance(e.c.hurdle(level), level))) * relative)
	for name, values := range e.m.Start.Others {
		if len(values) == len(e.m.Start.Values) && constant(values) {
			p.ExactOthers = append(p.ExactOthers, name)
		}
	}
	slices.Sort(p.ExactOthers)
}
