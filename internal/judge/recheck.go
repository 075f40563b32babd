package judge

import (
	"cmp"
	"math"
)

// Constraints holds the candidate of a finished trial to the constraints alone.
// It says which is broken or too close to call, or returns "".
func (m *Model) Constraints(c Config, t Trial) string {
	t.Limit = len(t.Rounds)
	_, problem := m.Bounds(c, t)
	return cmp.Or(problem, m.Each(c, t.Rounds, true).Broken)
}

// Tolerance returns a loss, as a share of the metric, that is small enough to
// pass for none, and the pairs that usually let Compare rule out a larger one.
// An exact metric gets no margin. A margin above zero replaces the default.
func (m *Model) Tolerance(c Config, margin float64) (_ float64, pairs int) {
	// In standard errors: the 95% interval, and room for nine true ties in ten.
	const resolvable, fewest = 3.4, 8
	rule, limit := m.rule(c)
	if rule == exactRule {
		return margin, m.HeadlinePairs(c)
	}
	noise := resolvable * math.Sqrt2 * m.noiseInTurns(c)
	if margin == 0 {
		margin = clamp(noise/math.Sqrt(float64(limit)), leastMargin, mostMargin)
	}
	return margin, int(min(max(math.Ceil(noise*noise/(margin*margin)), fewest), float64(limit)))
}
