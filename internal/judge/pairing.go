package judge

import (
	"fmt"
	"math"
	"slices"
)

// Running both sides of a pair at once on one core gives them the same machine,
// moment by moment. That suits work with a single thread that keeps its core busy.
const (
	mostCores  = 1.25
	leastCores = 0.25
	// worthPairing is the noise above which small gains get lost.
	worthPairing = 0.015
)

// UnfitTogether says why pairs that run together would mislead, or returns "".
func (m *Model) UnfitTogether() string {
	cores := slices.Sorted(slices.Values(m.Start.Cores))
	if len(cores) < 2 {
		return ""
	}
	// Other work only ever lowers these, so the high ones tell. The highest may include a build.
	switch used := cores[len(cores)-2]; {
	case used > mostCores:
		return fmt.Sprintf("verify uses %.1f cores, and confined to one it would measure something else", used)
	case used < leastCores:
		return fmt.Sprintf("verify computes for only %.0f%% of its time, so the two sides would compete for whatever it waits on", 100*used)
	}
	return ""
}

// GainsByTogether reports whether running pairs together is likely to quieten the
// metric. It goes by the runs in turns: verify is never run beside itself unasked.
func (m *Model) GainsByTogether(c Config) bool {
	s := &m.Start
	if c.Together || c.MaxPairs == 1 || !m.Noisy || m.Seeded || len(s.Cores) < 2 || m.UnfitTogether() != "" || m.SameSeed.raw().sd < worthPairing {
		return false
	}
	return c.Timing || s.followsTheClock()
}

// followsTheClock reports whether a number without a unit is a time after all: it
// rises and falls with verify's own, on the wall or on the processor, and more closely than a few samples do by chance.
func (s *calibration) followsTheClock() bool {
	const related, byChance = 0.5, 0.0005
	if len(s.Values) <= slowRounds || len(s.Cores) != len(s.Values) {
		return false
	}
	busy := make([]float64, len(s.Cores))
	for i, cores := range s.Cores {
		busy[i] = cores * s.Seconds[i]
	}
	r, df := max(math.Abs(correlation(s.Values, s.Seconds)), math.Abs(correlation(s.Values, busy))), len(s.Values)-2
	return r > related && significant(r*math.Sqrt(float64(df)/max(1-r*r, rounding)), df, byChance)
}

// WantsTogether reports whether the model needs another pair of the baseline, run together.
func (m *Model) WantsTogether(c Config) bool {
	const mostPairs = 10
	limit, _ := c.pairLimit(m.Seconds)
	return c.Together && m.Noisy && limit > 1 && len(m.Start.Together) < clamp(limit/3, fewestBaselinePairs, mostPairs)
}

// CalibrateTogether learns from such a pair. From then on the noise is that of
// these pairs, while the baseline's value remains that of the runs in turns.
func (m *Model) CalibrateTogether(r Round) {
	s := &m.Start
	if len(s.Together) == 0 {
		m.SameSeed, m.TreeBias = pool{}, 0
	}
	s.Together = append(slices.Clip(s.Together), [2]float64{r.Candidate.Value, r.Incumbent.Value})
	m.SameSeed.add(m.distance(r.Candidate.Value, r.Incumbent.Value) / math.Sqrt2)
	m.Noise = m.SameSeed.typical()
}

// Diluted reports whether pairs that run together read the wall clock. Each side
// then also counts the other's time, so a gain shows at about half its size.
func (m *Model) Diluted() bool {
	const slowed = 1.4
	var values []float64
	for _, p := range m.Start.Together {
		values = append(values, p[0], p[1])
	}
	ratio := mean(values) / m.Baseline()
	return len(values) > 0 && (ratio > slowed || ratio < 1/slowed)
}

// noiseInTurns is the noise of a sample for the comparisons that never run together.
func (m *Model) noiseInTurns(c Config) float64 {
	if c.Together {
		return finite(m.AnySeed.raw().sd * m.toShare())
	}
	return m.SampleNoise(c)
}
