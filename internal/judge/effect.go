package judge

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// An Effect is how much better the candidate's mean is than the incumbent's.
type Effect struct {
	Gain float64 `json:"gain"` // positive is better
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Relative makes the numbers fractions of the incumbent. They are in the
	// metric's unit when the incumbent's values touch zero.
	Relative bool `json:"relative,omitempty"`
	Exact    bool `json:"exact,omitempty"`
	Bounded  bool `json:"bounded,omitempty"` // Low to High is a 95% interval
	// PercentOf is the incumbent's value, if the metric is a percentage. A share of
	// that would be misread, so the text gives points.
	PercentOf float64 `json:"percent_of,omitempty"`
}

// Words are a claim and what qualifies it, kept apart because each view joins them in its own way.
type Words struct{ Claim, Caveat string }

// String puts the caveat in brackets.
func (w Words) String() string {
	if w.Caveat == "" {
		return w.Claim
	}
	return w.Claim + " (" + w.Caveat + ")"
}

// Inline is for words that stand in brackets themselves.
func (w Words) Inline() string {
	if w.Caveat == "" {
		return w.Claim
	}
	return w.Claim + ", " + w.Caveat
}

// String reads like "12.3% better (95% interval 9.1% to 15.4%)".
func (e Effect) String() string { return e.Words().String() }

// Words gives the interval as the caveat. It runs in the direction named, so
// "2.0% worse" may have one of "-1.0% to 5.0%".
func (e Effect) Words() Words {
	text, low, high := e.Format(e.Gain)+" better", e.Low, e.High
	switch {
	case e.Gain == 0:
		text = "no change"
	case e.Gain < 0:
		text, low, high = e.Format(-e.Gain)+" worse", -e.High, -e.Low
	}
	if !e.Bounded {
		return Words{Claim: text}
	}
	return Words{text, "95% interval " + e.Format(low) + " to " + e.Format(high)}
}

// Format writes an amount on the effect's own scale.
func (e Effect) Format(x float64) string {
	percent := 100 * x
	switch {
	case e.PercentOf != 0:
		return fmt.Sprintf("%.3g points", x*e.PercentOf+0)
	case x == 0 && e.Relative:
		return "0%"
	case !e.Relative:
		return number(x)
	case math.Abs(percent) < 0.1:
		return strconv.FormatFloat(percent, 'f', min(1-int(math.Floor(math.Log10(math.Abs(percent)))), 12), 64) + "%"
	default:
		return strconv.FormatFloat(percent, 'f', 1, 64) + "%"
	}
}

// number prints a value briefly, and without an exponent where people expect none.
func number(x float64) string {
	if a := math.Abs(x); a >= 1000 && a < 1e15 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.4g", x+0)
}

// in completes an effect on an incumbent at that level.
func (e Effect) in(c Config, level float64) Effect {
	if c.Percent && e.Relative {
		e.PercentOf = math.Abs(level)
	}
	return e
}

// A ratio is the mean gain of some pairs and the scatter of a single pair around it.
type ratio struct {
	gain     float64
	spread   spread
	unit     float64 // what both were divided by
	relative bool
	// floored means that the metric is a positive amount to be lowered, so no gain exceeds 100%.
	floored bool
	config  Config
}

// ratioOf is the ratio estimator: the difference of the means over the
// incumbent's mean. Unlike a median or a mean of logarithms, it feels rare bad runs in full.
func ratioOf(c Config, pairs []pair) ratio {
	var level, difference float64
	for i, p := range pairs {
		level += (p.incumbent - level) / float64(i+1)
		difference += (p.candidate - p.incumbent - difference) / float64(i+1)
	}
	r, slope := ratio{unit: 1, config: c}, 0.0
	r.relative = len(pairs) > 0 && !c.absolute && !slices.ContainsFunc(pairs, func(p pair) bool { return !(p.incumbent/level > 0) || level == 0 })
	if r.relative {
		r.unit, slope = math.Abs(level), difference/level
		r.floored = !c.Higher && level > 0 && !slices.ContainsFunc(pairs, func(p pair) bool { return p.candidate < 0 })
	}
	residuals := make([]float64, len(pairs))
	for i, p := range pairs {
		residuals[i] = (p.candidate - p.incumbent - slope*p.incumbent) / r.unit
	}
	r.gain, r.spread = finite(c.sign()*difference/r.unit)+0, spreadOf(residuals)
	return r
}

// effect puts an interval of the given half-width around the gain, or none if that is zero.
func (r ratio) effect(halfWidth float64) Effect {
	e := Effect{
		Gain: r.gain, Low: finite(r.gain - halfWidth), High: finite(r.gain + halfWidth),
		Relative: r.relative, Bounded: halfWidth > 0,
	}
	if r.floored {
		e.High = max(e.Gain, min(e.High, 1))
	}
	return e.in(r.config, r.unit)
}

// halfWidth is that of a 95% interval from n pairs. Readings that never vary
// still leave a tick of doubt.
func (r ratio) halfWidth(n int, tick float64) float64 {
	if r.spread.sd <= rounding {
		return finite(tick / r.unit)
	}
	return finite(t95(r.spread.df) * r.spread.errorOfMean(n))
}

// Between is the effect of going from one value to another, both taken at face value.
func Between(c Config, from, to float64) Effect {
	return ratioOf(c, []pair{{candidate: to, incumbent: from}}).effect(0)
}

// Estimate returns the value and the effect of a candidate from rounds, which
// may have been taken against several incumbents in turn.
func (m *Model) Estimate(c Config, rounds []Round) (value float64, effect Effect) {
	e := m.weigh(c, Trial{Rounds: rounds})
	// The incumbents differ, so only the newest says anything about the value now.
	return rebase(pair{mean(e.candidate), mean(e.incumbent)}, m.Best()), e.effect()
}

// effect is the estimate that goes with a verdict. One or two pairs cannot tell a
// spike from an effect, so they get no interval. A few more are not trusted to be
// steadier than the run's record of the noise.
func (e *evidence) effect() Effect {
	const enoughAlone, borrowedDegrees = 8, 4
	c, n := e.m.scaled(e.c), len(e.pairs)
	if e.rule != bettingRule || n == 0 {
		effect := ratioOf(c, []pair{e.faceValue()}).effect(0)
		effect.Exact = e.rule == exactRule
		return effect
	}
	r := ratioOf(c, e.pairs)
	switch {
	case n < fewestPairs:
		return r.effect(0)
	case n < enoughAlone:
		recorded := e.rawNoise() * e.m.scale(mean(e.incumbent)) / r.unit
		r.spread = spread{max(r.spread.sd, recorded), r.spread.df + borrowedDegrees}
	}
	return r.effect(r.halfWidth(n, e.tick))
}

// AroundZero reports whether the metric is noisy and so near zero that a
// percentage of it would mean nothing. A time never is, however it scatters.
func (m *Model) AroundZero(c Config) bool {
	const near = 2.5 // standard deviations
	values := m.Start.Values
	return m.Noisy && !c.Timing && len(values) > 0 && (m.Unit != 0 || math.Abs(median(values)) < near*scatterOf(values))
}

// scaled returns c with effects in the metric's own unit, if it lies around zero.
func (m *Model) scaled(c Config) Config {
	c.absolute = m.AroundZero(c)
	return c
}

// tooGood says why the gain of v looks too good to be true, or returns "".
func (m *Model) tooGood(c Config, v Verdict) string {
	const suspectFactor = 100
	gain := v.Effect.Gain
	switch {
	case gain <= 0:
		return ""
	case v.Value == 0:
		return "the metric went straight to zero; check that verify still does its work"
	case !v.Effect.Relative:
		return ""
	}
	// An improving value moves away from zero or towards it, depending on its sign.
	grew := c.sign()*v.Value > 0
	if crossed := grew && v.Value*m.Best() < 0 && gain > 1; crossed && !c.Higher {
		return "the metric fell below zero; check that verify still does its work"
	}
	if grew && 1+gain >= suspectFactor || !grew && (1-gain)*suspectFactor <= 1+rounding {
		return "one change improved the metric a hundredfold or more; check that verify still does its work"
	}
	return ""
}
