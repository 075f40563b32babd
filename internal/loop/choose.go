package loop

import (
	"math"
	"slices"

	"github.com/hone/hone/internal/judge"
)

// choice is which held attempts to measure next, and on what terms. Choosing may
// use any evidence, because only the fresh pairs of the stint can keep anything.
type choice struct {
	members []*held
	terms   Stint
}

// spare is how many times the expected number of pairs a trial must be able to afford.
const spare = 1.2

// choose picks the next stint while the run goes on: a group that is ripe for
// proof or, failing that, more pairs for the attempt whose fate matters most.
func (m *Machine) choose(sortingSeconds float64) (choice, bool) {
	if c, ok := m.ripe(m.eligible(judge.Prospect.Likely)); ok {
		return c, true
	}
	return m.sorting(sortingSeconds)
}

// chooseAtEnd spends what is left of the bank on sorting, and then stakes the rest on a last trial.
func (m *Machine) chooseAtEnd(pairsInTime int) (choice, bool) {
	const mostLastTrials = 2
	if m.shelf.lastTrials >= mostLastTrials {
		return choice{}, false
	}
	members := m.lastMembers()
	if m.shelf.lastTrials > 0 {
		// The first has failed, so its weaker half is left out.
		members = slices.DeleteFunc(members[:len(members)/2], func(h *held) bool { return !h.prospect.Promising() })
	}
	last := m.proof(members, LastTrial)

	// Sorting may use whatever the last trial is unlikely to need, in the bank and on the clock.
	needed := min(2*m.pairsToProve(members, judge.LastTrial), float64(last.terms.Free+m.pairsIn(m.savings()/2)))
	inBank := m.bank.balance - max(needed-float64(last.terms.Free), 0)*m.pairSeconds()
	onClock := (float64(pairsInTime) - max(needed, float64(last.terms.Free))) * m.pairSeconds()
	if c, ok := m.sorting(min(inBank, onClock)); ok && m.shelf.lastTrials == 0 {
		return c, true
	}
	last.terms.Pairs = min(last.terms.Pairs, pairsInTime)
	return last, len(members) > 0 && last.terms.Pairs > 0
}

// lastMembers returns the held attempts for the last trial. Where the noise has
// left far more undecided than kept, the samples cannot pick the good ones either,
// and one test of all that are plausible beats keeping next to nothing.
func (m *Machine) lastMembers() []*held {
	const farMore = 5
	plausible := m.eligible(judge.Prospect.Plausible)
	if len(plausible) > farMore*m.counts.keeps {
		return plausible
	}
	if promising := m.eligible(judge.Prospect.Promising); len(promising) > 0 {
		return promising
	}
	return plausible[:min(len(plausible), 1)]
}

// eligible returns the held attempts that can join a group and pass the test, the best first.
func (m *Machine) eligible(test func(judge.Prospect) bool) []*held {
	return slices.DeleteFunc(slices.Clone(m.shelf.held), func(h *held) bool { return h.clashes || !test(h.prospect) })
}

// ripe returns a trial of members if their gain is large enough to be proven
// cheaply. It is worth waiting for that, since twice the gain takes a quarter of
// the pairs, unless the gain is so large that the next attempts will add little
// to it. Of a group that has failed before, each half is considered too.
func (m *Machine) ripe(members []*held) (choice, bool) {
	const large = 0.07
	if len(members) == 0 {
		return choice{}, false
	}
	c, first := m.proof(members, Prove), m.Model.FirstPairs(m.Terms.Judge)
	cheap := spare*m.pairsToProve(members, judge.ChosenTrial) <= float64(min(c.terms.Pairs, 2*first))
	if cheap || expectedGain(members) >= large && c.terms.Pairs >= first {
		return c, true
	}
	if l := m.shelf.contests[lineupKey(iterations(members))]; l == nil || l.stints == 0 || len(members) == 1 {
		return choice{}, false
	}
	half := (len(members) + 1) / 2
	if c, ok := m.ripe(members[:half]); ok {
		return c, true
	}
	return m.ripe(members[half:])
}

// proof returns the terms of a trial that can keep members. Like an attempt, a
// group gets a first verdict for nothing, and the bank pays for the rest.
func (m *Machine) proof(members []*held, purpose Purpose) choice {
	// Without a limit, an attempt that can be neither proven nor refuted would be tried for ever.
	const mostFreeStints = 2
	c := choice{members, Stint{Purpose: purpose}}
	if purpose == LastTrial || slices.ContainsFunc(members, func(h *held) bool { return h.freeStints < mostFreeStints }) {
		c.terms.Free = m.Model.FirstPairs(m.Terms.Judge)
	}
	c.terms.Pairs = c.terms.Free + m.pairsIn(m.bank.balance)
	for _, h := range members {
		c.terms.Pairs = min(c.terms.Pairs, m.pairsLeft(h.pairs))
	}
	return c
}

func (m *Machine) pairsToProve(members []*held, weight float64) float64 {
	short := math.Log(m.credit.Threshold(weight))
	if l := m.shelf.contests[lineupKey(iterations(members))]; l != nil && l.metric.Threshold > 0 {
		short = l.metric.Short()
	}
	return m.Model.PairsToProve(m.Terms.Judge, expectedGain(members), short)
}

func expectedGain(members []*held) (gain float64) {
	for _, h := range members {
		gain += h.prospect.Gain
	}
	return gain
}

// sorting returns more pairs for the most urgent attempt that is not yet fit for
// a group, if they take no more than so many seconds.
func (m *Machine) sorting(seconds float64) (choice, bool) {
	var urgent *held
	for _, h := range m.shelf.held {
		if (!h.prospect.Likely() || h.clashes) && (urgent == nil || h.prospect.Urgency > urgent.prospect.Urgency) {
			urgent = h
		}
	}
	if urgent == nil {
		return choice{}, false
	}
	// Each stint costs a checkout and a build, so they grow with the evidence that they add to.
	first := m.Model.FirstPairs(m.Terms.Judge)
	pairs := min(max(urgent.pairs/2, min(first/3, 8), 1), first, m.pairsLeft(urgent.pairs))
	return choice{[]*held{urgent}, Stint{Purpose: Sort, Pairs: pairs}}, pairs > 0 && pairs <= m.pairsIn(seconds)
}
