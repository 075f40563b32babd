package judge

import (
	"cmp"
	"math"
	"slices"
)

// named lists the values in Sample.Others that c refers to.
func (c Config) named() []string {
	var names []string
	for _, k := range c.Constraints {
		names = append(names, k.Name)
	}
	if c.TieBreak != "" && c.TieBreak != TieBreakLines {
		names = append(names, c.TieBreak)
	}
	return names
}

// holds reports whether value is within bound.
func (k Constraint) holds(value, bound float64) bool {
	if nearly(value, bound) {
		return k.Op == "<=" || k.Op == ">=" || k.Op == "=="
	}
	switch k.Op {
	case "<=", "<":
		return value < bound
	case ">=", ">":
		return value > bound
	default:
		return false
	}
}

func (k Constraint) label() string { return cmp.Or(k.Text, k.Name+" "+k.Op+" its bound") }

// checkConstraints describes the first constraint that is broken, and names one
// that the samples do not yet show to hold.
func (e *evidence) checkConstraints() (broken, open string) {
	for _, k := range e.c.Constraints {
		values, ok := e.otherValues(k.Name, k.Bound.Relative)
		start := e.m.Start.Others[k.Name]
		if !ok {
			return k.Name + " is missing from the output, which breaks " + k.label(), ""
		}
		bound := k.Bound.Value
		if k.Bound.Relative {
			if start == nil {
				return k.Name + " is missing from the baseline's output, which breaks " + k.label(), ""
			}
			bound = mean(start) + bound*math.Abs(mean(start))
		}
		if e.c.Crowded && e.m.needsQuiet(e.c, k) {
			continue
		}
		value, doubt := mean(values), 0.0
		if k.Op == "==" {
			if i := slices.IndexFunc(values, func(v float64) bool { return !nearly(v, bound) }); i >= 0 {
				value = values[i]
			}
		} else {
			doubt = otherDoubt(values, start)
		}
		// Breaking takes twice the evidence before the last round, since it is tested after every one.
		const early = 2
		switch holds := k.holds(value, bound); {
		case !holds && (e.spent() || math.Abs(value-bound) >= early*doubt):
			return k.Name + " is " + number(value) + " against a bound of " + number(bound) + ", which breaks " + k.label(), ""
		case !holds || math.Abs(value-bound) < doubt:
			open = k.label()
		}
	}
	return "", open
}

// needsQuiet reports whether runs on a crowded machine would misjudge k. A bound
// that is relative to the incumbent's run holds up beside agents, but not beside
// that very run, which takes its share of the same core.
func (m *Model) needsQuiet(c Config, k Constraint) bool {
	return !constant(m.Start.Others[k.Name]) && (!k.Bound.Relative || c.Together)
}

// NeedsQuiet reports whether a winner has constraints left to pass in Bounds.
func (m *Model) NeedsQuiet(c Config) bool {
	return c.Crowded && slices.ContainsFunc(c.Constraints, func(k Constraint) bool { return m.needsQuiet(c, k) })
}

// Bounds holds a candidate to the constraints alone, on pairs that ran in turns
// with the machine to themselves. While more is true it wants another. Then it
// says which constraint is broken or too close to call, or returns "".
func (m *Model) Bounds(c Config, t Trial) (more bool, problem string) {
	c.Crowded = false
	e := m.weigh(c, t)
	if len(e.candidate) == 0 {
		return true, ""
	}
	broken, open := e.checkConstraints()
	switch {
	case broken != "":
		return false, broken
	case !e.spent() && (open != "" || len(e.pairs) < fewestPairs):
		return true, ""
	case open != "":
		return false, "the samples are too close to call on " + open
	}
	return false, ""
}

// otherDoubt is the half-width of a 95% interval for the mean of values, helped
// by the baseline's samples of the same quantity.
func otherDoubt(values, start []float64) float64 {
	own := spreadOf(values)
	noise := own.with(spreadOf(start))
	noise.sd = max(noise.sd, own.sd)
	return t95(noise.df) * noise.errorOfMean(len(values))
}

// otherValues returns the candidate's readings of name, and whether every sample
// had one. If rebased, each is corrected by the incumbent's reading in the same
// round, which makes it comparable with the baseline however the machine has changed.
func (e *evidence) otherValues(name string, rebased bool) (values []float64, complete bool) {
	level, known := e.baseOther(name)
	for _, r := range e.trial.Rounds {
		if r.Candidate == nil {
			continue
		}
		value, ok := r.Candidate.Others[name]
		if !ok {
			return nil, false
		}
		if rebased && known && r.Incumbent != nil {
			if incumbent, ok := r.Incumbent.Others[name]; ok {
				value = rebase(pair{value, incumbent}, level)
			}
		}
		values = append(values, value)
	}
	return values, true
}

// baseOther returns the base's level of another value. The model remembers only
// its latest incumbents, but it always has the baseline's own samples.
func (e *evidence) baseOther(name string) (level float64, known bool) {
	if e.base != nil {
		level, known = e.base.Others[name]
		return level, known
	}
	start := e.m.Start.Others[name]
	return mean(start), e.trial.Base == "" && start != nil
}

// otherLevels is what a kept candidate hands on to the trials against it.
func (e *evidence) otherLevels() map[string]float64 {
	levels := map[string]float64{}
	for _, name := range e.c.named() {
		if values, ok := e.otherValues(name, true); ok {
			levels[name] = mean(values)
		}
	}
	return levels
}

// otherMeans is the candidate's mean of every other value that it printed.
func (e *evidence) otherMeans() map[string]float64 {
	series := map[string][]float64{}
	for _, r := range e.trial.Rounds {
		if r.Candidate != nil {
			for name, value := range r.Candidate.Others {
				series[name] = append(series[name], value)
			}
		}
	}
	if len(series) == 0 {
		return nil
	}
	means := make(map[string]float64, len(series))
	for name, values := range series {
		means[name] = mean(values)
	}
	return means
}
