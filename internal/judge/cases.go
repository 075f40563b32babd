package judge

import (
	"fmt"
	"math"
	"slices"
)

// A Case is what a trial says about one case of a suite.
type Case struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// Effect has an interval that holds for all the suite's cases at once.
	Effect Effect `json:"effect"`
	// Moved means that the effect is beyond noise, even with so many cases to choose from.
	Moved bool `json:"moved,omitempty"`
}

// shift is by how much the candidate's readings of one case lie above the incumbent's.
type shift struct {
	value, level float64
	// size is the logarithm of a ratio if relative, and otherwise a difference.
	size     float64
	relative bool
	// doubt is its standard error. df is 0 if the pairs are too few to have one.
	doubt spread
	exact bool
}

// shifts sums up each case over the pairs among rounds.
func shifts(c Config, rounds []Round) []shift {
	rounds = slices.DeleteFunc(slices.Clone(rounds), func(r Round) bool {
		return r.Candidate == nil || r.Incumbent == nil || len(r.Candidate.Cases) != len(c.Cases) || len(r.Incumbent.Cases) != len(c.Cases)
	})
	if len(rounds) == 0 {
		return nil
	}
	all := make([]shift, len(c.Cases))
	for i := range all {
		pairs := make([]pair, len(rounds))
		for n, r := range rounds {
			pairs[n] = pair{r.Candidate.Cases[i], r.Incumbent.Cases[i]}
		}
		all[i] = shiftOf(pairs, c.Timing)
	}
	return all
}

// shiftOf trims a time's ratios, because a single case is short enough for one
// hiccup to double it. The error of a trimmed mean is Yuen's.
func shiftOf(pairs []pair, timing bool) shift {
	candidate, incumbent := sides(pairs)
	s := shift{value: mean(candidate), level: mean(incumbent), relative: min(slices.Min(candidate), slices.Min(incumbent)) > 0}
	sizes := make([]float64, len(pairs))
	for i, p := range pairs {
		sizes[i] = finite(p.candidate - p.incumbent)
		if s.relative {
			sizes[i] = math.Log(p.candidate) - math.Log(p.incumbent)
		}
	}
	slices.Sort(sizes)
	n, cut := len(sizes), 0
	if timing {
		cut = n / 5
	}
	s.size, s.exact = mean(sizes[cut:n-cut]), !timing && n > 1 && constant(candidate) && constant(incumbent)
	for i := range sizes {
		sizes[i] = clamp(sizes[i], sizes[cut], sizes[n-1-cut])
	}
	if kept := n - 2*cut; kept >= fewestPairs {
		s.doubt = spread{finite(spreadOf(sizes).sd * math.Sqrt(float64(n-1)/float64(kept*(kept-1)))), kept - 1}
	}
	if timing && s.relative {
		s.doubt.sd = max(s.doubt.sd, layoutFloor)
	}
	return s
}

// bounds returns the limits of the shift that chance alone passes with probability alpha on each side.
func (s shift) bounds(alpha float64) (low, high float64) {
	switch {
	case s.exact:
		return s.size, s.size
	case s.doubt.df == 0:
		return math.Inf(-1), math.Inf(1)
	}
	reach := critical(s.doubt.df, alpha) * s.doubt.sd
	return s.size - reach, s.size + reach
}

// share turns a size into a share of the incumbent's value.
func (s shift) share(size float64) float64 {
	switch {
	case s.relative:
		return math.Expm1(size)
	case size == 0:
		return 0
	}
	return size / math.Abs(s.level)
}

// CompareCases estimates the effect on each case. It returns nil if there is no suite or no pair.
func CompareCases(c Config, rounds []Round) []Case {
	const shown, moved = 0.025, 0.005
	all := shifts(c, rounds)
	var cases []Case
	for i, s := range all {
		gain := func(size float64) float64 {
			if s.relative {
				size = math.Expm1(size)
			}
			return finite(c.sign()*size) + 0
		}
		e := Effect{Gain: gain(s.size), Low: gain(s.size), High: gain(s.size), Relative: s.relative, Exact: s.exact}
		low, high := s.bounds(shown / float64(len(all)))
		// An interval from a third to thrice the estimate says no more than none.
		if useless := math.IsInf(high, 0) || s.relative && high-s.size > math.Log(3); !s.exact && !useless {
			e.Low, e.High, e.Bounded = min(gain(low), gain(high)), max(gain(low), gain(high)), true
		}
		low, high = s.bounds(moved / float64(len(all)))
		cases = append(cases, Case{c.Cases[i], s.value, e.in(c, s.level), low > 0 || high < 0})
	}
	return cases
}

// cases is CompareCases for a trial. An exact metric may have been judged by a
// single run, which is then set beside the incumbent's stored cases.
func (e *evidence) cases() []Case {
	rounds := e.trial.Rounds
	if e.rule == exactRule && e.base != nil {
		stored := Round{Candidate: rounds[0].Candidate, Incumbent: &Sample{Cases: e.base.Cases}}
		if n := len(e.pairs); n > 0 {
			stored = rounds[len(rounds)-1]
		}
		rounds = []Round{stored, stored}
	}
	return CompareCases(e.c, rounds)
}

// A Bounded is how the cases of a suite stand against Config.Each.
type Bounded struct {
	// More asks for another pair. The other fields are then empty.
	More bool
	// Broken names the case that is shown to break the bound, if one is.
	Broken string
	// Slack says otherwise how large a loss the pairs leave possible.
	Slack string
}

// Each holds every case to the bound, over pairs of a candidate and the starting
// commit. A case fails only on evidence: the risk of blaming any of them wrongly is
// 2.5%, however many there are and however often this looks. last means that there will be no further pair.
func (m *Model) Each(c Config, rounds []Round, last bool) Bounded {
	const falseBlame, shown = 0.025, 0.05
	looks := []int{5, 10, 20, 40}
	if c.Each == nil {
		return Bounded{}
	}
	rule, limit := m.rule(c)
	if rule == exactRule {
		limit = 2
	}
	all, n := shifts(c, rounds), len(read(rounds).pairs)
	last = last || n >= limit
	if !last && !slices.Contains(looks, n) {
		return Bounded{More: true}
	}

	// towards is the direction in which a case breaks the bound.
	towards := 1.0
	if c.Each.Op[0] == '>' {
		towards = -1
	}
	bound, slack, worst := towards*c.Each.Bound.Value, math.Inf(-1), -1
	for i, s := range all {
		if rule == plainRule {
			s.exact = true
		}
		losses := func(alpha float64) (least, most float64) {
			low, high := s.bounds(alpha)
			low, high = towards*s.share(low), towards*s.share(high)
			return min(low, high), max(low, high)
		}
		least, _ := losses(falseBlame / float64((len(looks)+1)*len(all)))
		if least > bound && !nearly(least, bound) && (worst < 0 || towards*s.share(s.size) > towards*all[worst].share(all[worst].size)) {
			worst = i
		}
		_, most := losses(shown)
		slack = max(slack, most)
	}
	switch {
	case worst >= 0:
		named := CompareCases(c, rounds)[worst]
		return Bounded{Broken: fmt.Sprintf("%s is %s than at the start, which breaks %s", named.Name, named.Effect.Words().Claim, c.Each.label())}
	case slack > bound && !last:
		return Bounded{More: true}
	case slack <= max(bound, 0):
		return Bounded{Slack: "every case is shown to hold to " + c.Each.label()}
	case math.IsInf(slack, 1):
		return Bounded{Slack: "the pairs were too few to hold any case to " + c.Each.label()}
	}
	return Bounded{Slack: fmt.Sprintf("no case is shown to break %s, but a loss of up to %.1f%% could have slipped through", c.Each.label(), 100*slack)}
}
