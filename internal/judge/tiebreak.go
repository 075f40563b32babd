package judge

import (
	"math"
	"strconv"
)

const (
	// The most that all tie-breaks together may cost a noisy metric, against the
	// best incumbent so far, lies between these fractions.
	leastMargin = 0.01
	mostMargin  = 0.05
	// mostAtOnce is the most that a single one may cost.
	mostAtOnce = 0.032
	// noWorse is the one-sided 95% bound, in standard errors.
	noWorse = 1.65
	// surcharge, in standard errors, is added to what a tie-break was measured to
	// cost: the ones that get kept are those whose samples were lucky.
	surcharge = 0.4
	// A noisy tie-break value gets this many pairs to prove itself at this level.
	tiePairs = 12
	tieAlpha = 0.001
)

// breakTie gives a candidate that lost on the metric its second chance.
func (e *evidence) breakTie(lost finding) finding {
	won := e.tieImproves()
	if won.next == nil && !won.keeps() {
		return lost
	}
	steady := e.metricHolds(won)
	switch {
	case steady.next != nil, steady.keeps():
		return steady
	case won.keeps() && steady.note != "":
		// The pairs that it has had since may have made it worth holding, or no longer.
		steady.open = e.giveUp().open
		return steady
	default:
		return lost
	}
}

// tieImproves judges the tie-break value alone.
func (e *evidence) tieImproves() finding {
	name := e.c.TieBreak
	if name == TieBreakLines {
		if e.trial.Lines >= 0 {
			return finding{}
		}
		return finding{reason: TieBreak, note: "net lines fell by " + strconv.Itoa(-e.trial.Lines)}
	}
	values, ok := e.otherValues(name, false)
	if !ok {
		return finding{}
	}
	var savings []float64
	for _, r := range e.trial.Rounds {
		if r.Candidate != nil && r.Incumbent != nil {
			if incumbent, ok := r.Incumbent.Others[name]; ok {
				savings = append(savings, incumbent-r.Candidate.Others[name])
			}
		}
	}
	if level, known := e.baseOther(name); known && len(e.pairs) == 0 {
		savings = append(savings, level-mean(values))
	}
	n, saving, own := len(savings), mean(savings), spreadOf(savings)
	won := finding{reason: TieBreak, note: name + " fell by " + number(saving)}
	exact := constant(e.m.Start.Others[name]) && constant(values) && constant(savings)
	switch {
	case n == 0, saving <= 0 && (exact || n >= fewestPairs || e.screened()):
		return finding{}
	case exact, n >= fewestPairs && significant(saving/own.errorOfMean(n), own.df, tieAlpha):
		return won
	case n >= tiePairs || e.spent():
		return finding{}
	default:
		return onePair()
	}
}

// metricHolds returns then if the metric is shown to be no worse. An exact metric
// gets no margin. A noisy one gets a number of pairs fixed in advance, so that
// stopping on a lucky streak does not hide a loss from the debt.
func (e *evidence) metricHolds(then finding) finding {
	if e.rule == plainRule || e.rule == exactRule {
		switch {
		case e.gain(e.faceValue()) < 0:
			return finding{}
		case e.rule == plainRule:
			return then
		default:
			return e.confirm(then)
		}
	}
	if e.base == nil {
		return finding{}
	}
	noise := e.pairNoise()
	margin := clamp(provable*noise/math.Sqrt(float64(e.limit)), leastMargin, mostMargin)
	room := min(margin-e.base.Debt-e.m.TreeBias, mostAtOnce)
	coarseness := provable * noise / margin
	needed := int(clamp(math.Ceil(coarseness*coarseness), tiePairs, math.MaxInt32))
	unproven := finding{reason: Inconclusive, note: "better on " + e.c.TieBreak + ", but the metric is not shown to be no worse"}
	gain, standardError := e.meanGain()
	switch {
	case gain <= standardError && room < noWorse*noise/math.Sqrt(float64(min(needed, e.limit))):
		return unproven // only a change that looks better can still show that it costs nothing
	case gain+2*noWorse*standardError < 0:
		return finding{}
	case len(e.pairs) < needed && !e.spent():
		return onePair()
	case gain-noWorse*standardError < -max(room, 0):
		return unproven
	default:
		return then
	}
}

// meanGain is the mean gain of the pairs, and its standard error.
func (e *evidence) meanGain() (gain, standardError float64) {
	if len(e.pairs) == 0 {
		return e.screening()
	}
	gains := e.gains(e.pairs)
	noise := spreadOf(gains)
	if len(gains) < tiePairs {
		noise.sd = max(noise.sd, e.pairNoise())
	}
	return mean(gains), noise.errorOfMean(len(gains))
}

// debtAfterKeep is how far a kept candidate may lie behind the best so far. Only
// a clear gain pays debt off.
func (e *evidence) debtAfterKeep() float64 {
	if e.base == nil || e.c.TieBreak == "" || !e.m.Noisy {
		return 0
	}
	const clearGain = 3 // standard errors
	gain, standardError := e.meanGain()
	if gain > clearGain*standardError {
		return finite(max(0, e.base.Debt-gain+noWorse*standardError))
	}
	return finite(e.base.Debt + max(-gain, 0) + surcharge*standardError)
}
