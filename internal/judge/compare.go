package judge

import "math"

// A Comparison is the result of a number of pairs fixed in advance. Nothing
// selected its samples, so its interval means what it says.
type Comparison struct {
	Candidate float64 `json:"candidate"`
	Incumbent float64 `json:"incumbent"`
	Effect    Effect  `json:"effect"`
	Pairs     int     `json:"pairs"`
	Cases     []Case  `json:"cases,omitempty"`
}

// HeadlinePairs is how many fresh pairs to give Compare. A total gain that is
// small beside the noise gets more, so that the interval can show it.
func (m *Model) HeadlinePairs(c Config) int {
	const exactPairs, usualPairs, clearly = 2, 30, 6
	rule, limit := m.rule(c)
	if rule == exactRule {
		return exactPairs
	}
	// The starting commit runs again, and it may be far slower than the newest.
	startLimit, slow := c.pairLimit((m.Seconds + mean(m.Start.Seconds)) / 2)
	limit = min(limit, startLimit)
	most := limit
	if c.MaxPairs == 0 && !slow {
		most *= 2
	}
	wanted := 0.0
	if m.Gained > 0 {
		wanted = math.Ceil(square(clearly * math.Sqrt2 * m.noiseInTurns(c) / m.Gained))
	}
	return max(min(limit, usualPairs), int(min(wanted, float64(most))))
}

// Compare is the function of that name, for the metric that m describes.
func (m *Model) Compare(c Config, rounds []Round) Comparison { return Compare(m.scaled(c), rounds) }

// Compare estimates the effect from the rounds that hold both sides.
func Compare(c Config, rounds []Round) Comparison {
	all := read(rounds)
	n := len(all.pairs)
	candidate, incumbent := sides(all.pairs)
	r := ratioOf(c, all.pairs)
	result := Comparison{Candidate: mean(candidate), Incumbent: mean(incumbent), Effect: r.effect(0), Pairs: n, Cases: CompareCases(c, rounds)}
	switch {
	case n < 2:
	case !c.Timing && constant(candidate) && constant(incumbent):
		result.Effect.Exact = true
	default:
		result.Effect = r.effect(r.halfWidth(n, all.tick))
	}
	return result
}

func sides(pairs []pair) (candidate, incumbent []float64) {
	for _, p := range pairs {
		candidate, incumbent = append(candidate, p.candidate), append(incumbent, p.incumbent)
	}
	return candidate, incumbent
}

// MaxHoldoutPairs is the most pairs that Holdout asks for.
const MaxHoldoutPairs = 20

// Holdout judges a second metric, of unknown noise, that a keep must not worsen.
// While more is true it wants another pair, on a fresh seed.
func Holdout(c Config, rounds []Round) (more, pass bool) {
	const (
		earlyAlpha = 0.005 // to stop before the last pair
		finalAlpha = 0.1   // so about one unchanged, noisy holdout in ten fails
	)
	all := read(rounds)
	n := len(all.pairs)
	if n == 0 {
		return true, false
	}
	limit, _ := c.pairLimit(all.seconds / float64(2*n))
	r := ratioOf(c, all.pairs)
	steady := r.spread.sd <= rounding
	t := r.gain / max(r.spread.errorOfMean(n), rounding)
	switch {
	case limit == 1, steady && n >= 2 && !c.Timing:
		return false, r.gain >= 0
	case n >= min(limit, MaxHoldoutPairs):
		return false, !significant(-t, n-1, finalAlpha)
	case n >= fewestPairs && (steady || significant(max(t, -t), n-1, earlyAlpha)):
		return false, r.gain >= 0
	default:
		return true, false
	}
}
