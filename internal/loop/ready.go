package loop

import (
	"strconv"

	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/status"
)

// Ready returns the actions that may start now, older iterations first.
func (m *Machine) Ready() []Action {
	if m.Ended != nil || m.underWay(End) {
		return nil
	}
	ending := m.ending()
	var ready []Action
	if m.Baseline.Done {
		ready = m.iterationActions(ending)
	} else if ending == nil && len(m.running) == 0 {
		ready = []Action{m.baselineAction()}
	}
	if len(ready) > 0 || len(m.running) > 0 {
		return ready
	}
	return []Action{m.closingAction(ending)}
}

func (m *Machine) iterationActions(ending *status.Ending) []Action {
	var ready []Action
	for _, a := range m.Open {
		if a.busy {
			continue
		}
		if action, ok := m.advance(a); ok && m.allowed(action, a, ending) {
			ready = append(ready, action)
		}
	}
	if ending != nil || !m.roomForAnother() {
		return ready
	}
	if m.mustAsk() {
		if !m.underWay(Ask) {
			ready = append(ready, m.action(Ask, PhasePlan, 0, m.Head))
		}
		return ready
	}
	next := &Attempt{Iteration: m.started + 1, Base: m.Head, Tuned: m.tunerIsNext()}
	if action, ok := m.advance(next); ok {
		ready = append(ready, action)
	}
	return ready
}

// allowed holds an action back. Once the run is ending, a change that has been
// paid for is still measured and recorded; whatever is left waits for a resume.
func (m *Machine) allowed(action Action, a *Attempt, ending *status.Ending) bool {
	switch {
	case action.Kind == Record:
		return !m.underWay(Record) // a verdict rests on the head and the ladder, which the other may move
	case ending == nil:
		return true
	case m.halted != nil || m.timeIsUp():
		return false
	case action.Kind == Rework:
		return a.failure == nil && m.capReached() == ""
	}
	return !action.Kind.CallsAgent() && (action.Kind != Tune || a.Proposal != nil)
}

// roomForAnother lets each agent propose again while its last change waits to
// be measured, but no further, because changes go stale.
func (m *Machine) roomForAnother() bool {
	if m.Cap > 0 && m.started >= m.Cap || m.Contract.TunerOnly() && m.tuning.spentAt == m.Head {
		return false
	}
	for _, a := range m.Open {
		if a.failure != nil {
			return false // the agent is down, and would fail a new call too
		}
	}
	if m.slots() == 1 {
		return len(m.Open) == 0
	}
	return len(m.Open) < 2*m.slots()
}

func (m *Machine) slots() int {
	if m.Stepping {
		return 1
	}
	return m.Contract.Parallel
}

func (m *Machine) freeSlot() (int, bool) {
	taken := map[int]bool{}
	for _, a := range m.running {
		if a.Kind.CallsAgent() || a.Kind == Tune {
			taken[a.Slot] = true
		}
	}
	for slot := range m.slots() {
		if !taken[slot] {
			return slot, true
		}
	}
	return 0, false
}

// laneFree reports whether a may measure. A machine has one lane, and an attempt
// holds it to its verdict, so measurements never overlap.
func (m *Machine) laneFree(a *Attempt) bool {
	held := 0
	for _, other := range m.Open {
		if other.inLane {
			held++
		}
	}
	return a.inLane || held < max(1, m.Contract.Machines)
}

func (m *Machine) underWay(kind Kind) bool {
	for _, a := range m.running {
		if a.Kind == kind {
			return true
		}
	}
	return false
}

func (m *Machine) mustAsk() bool {
	return m.Contract.Research == contract.ResearchOnApproval && m.Ladder.Pivots >= pivotsToResearch && !m.Ladder.asked
}

func (m *Machine) webOpen() bool {
	return m.Ladder.Pivots >= pivotsToResearch && (m.Contract.Research == contract.ResearchAuto || m.Ladder.granted)
}

func (m *Machine) action(kind Kind, phase Phase, iteration int, base string) Action {
	id := strconv.Itoa(iteration) + "." + strconv.Itoa(m.actions+1) + "-" + string(kind)
	a := Action{Header: event.Header{ID: id, Base: base}, Kind: kind, Phase: phase, Iteration: iteration}
	if kind.CallsAgent() || kind.Measures() {
		a.Within = m.timeLeft()
	}
	return a
}

func (m *Machine) record(row status.Row, phase Phase) Action {
	a := m.action(Record, phase, row.Iteration, row.Base)
	row.Time = m.Now
	a.Row, a.Durable = &row, row.Status == status.Keep
	return a
}
