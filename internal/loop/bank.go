package loop

import (
	"math"
	"time"
)

// bank is the measuring time that attempts have earned beyond their first
// verdicts. An idea that took an agent minutes is worth minutes of measuring, but
// not always its own: the time goes to whichever held attempt may win most by it.
type bank struct {
	// balance and earned are in seconds. earned never falls.
	balance, earned float64
	// lastCall is how long the newest attempt's agent took.
	lastCall float64
}

// deposit credits an attempt whose agent calls took so many seconds.
func (m *Machine) deposit(seconds float64) {
	// Savings are bounded, so that they cannot turn into hours of measuring at the end.
	const mostSaved = 10
	most := m.Contract.Measuring.Time.Seconds()
	b := &m.bank
	b.lastCall = seconds
	b.earned += min(seconds, most)
	b.balance = min(b.balance+min(seconds, most), mostSaved*most)
}

func (b *bank) withdraw(seconds float64) { b.balance = max(b.balance-seconds, 0) }

// savings is the part of the balance that sorting leaves for trials that can end in a keep.
func (m *Machine) savings() float64 {
	return min(2*m.Contract.Measuring.Time.Seconds(), m.bank.earned/3)
}

// pace is how long a pair takes, with its share of checkouts and builds.
type pace struct {
	seconds float64
	pairs   int
}

func (p *pace) note(a Action, o Outcome) {
	const memory = 32
	if len(a.Takes) == 2 && o.Seconds > 0 {
		p.pairs = min(p.pairs+1, memory)
		p.seconds += (o.Seconds - p.seconds) / float64(p.pairs)
	}
}

func (m *Machine) pairSeconds() float64 {
	if m.pace.pairs == 0 {
		return max(2*m.Model.Seconds, time.Millisecond.Seconds())
	}
	return m.pace.seconds
}

// pairsIn returns how many whole pairs fit in so many seconds.
func (m *Machine) pairsIn(seconds float64) int {
	return int(min(max(seconds, 0)/m.pairSeconds(), math.MaxInt32))
}

// pairsLeft returns how many more pairs an attempt may be in, after so many. Only
// an explicit --max-samples limits that.
func (m *Machine) pairsLeft(taken int) int {
	if most := m.Contract.Measuring.MaxPairs; most > 0 {
		return most - taken
	}
	return math.MaxInt32
}

// lastTrialReserve is the part of a time budget that is kept for the held attempts.
func (m *Machine) lastTrialReserve() time.Duration {
	if len(m.shelf.held) == 0 {
		return 0
	}
	// A little more for combining them, and for the gates.
	const margin = 1.25
	pairs := float64(m.Model.FirstPairs(m.Terms.Judge)) * m.pairSeconds()
	seconds := 1 + margin*(pairs+min(m.bank.balance, m.savings())+m.Baseline.guardSeconds)
	return min(time.Duration(seconds*float64(time.Second)), m.Caps.Duration/5)
}
