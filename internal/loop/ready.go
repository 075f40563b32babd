package loop

import (
	"slices"
	"strconv"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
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
	if action, ok := m.lastAction(ending); ok {
		return []Action{action}
	}
	return []Action{m.closingAction(ending)}
}

func (m *Machine) iterationActions(ending *run.Ending) []Action {
	var ready []Action
	waiting := false
	for _, a := range m.Open {
		if a.busy {
			continue
		}
		action, free := m.advance(a)
		if !m.allowed(action, a, ending) {
			continue
		}
		waiting = waiting || !a.inLane && (action.Kind.Measures() || action.Kind == Reapply)
		if free {
			ready = append(ready, action)
		}
	}

	// Work on held attempts comes first. Unless it overlaps with the agents, it has the machine to itself.
	action, due := m.heldAction(ending, waiting)
	exclusive := !m.overlaps() && (due || m.shelf.stint != nil)
	if exclusive {
		ready = slices.DeleteFunc(ready, func(a Action) bool { return a.Kind.CallsAgent() })
	}
	if due {
		ready = slices.Insert(ready, 0, action)
	}
	// An attempt that waits for an agent which the run will not call again must not hold an offer up.
	if len(m.offers) > 0 && (len(ready)+len(m.running) == 0 || m.slots() > 1) {
		return append(ready, m.offerAction()...)
	}
	if ending != nil || len(m.offers) > 0 || !m.roomForAnother() || exclusive {
		return ready
	}
	if m.mustAsk() {
		if !m.underWay(Ask) {
			ready = append(ready, m.action(Ask, PhasePlan, 0, m.Head))
		}
		return ready
	}
	if action, ok := m.nextIteration(); ok {
		ready = append(ready, action)
	}
	return ready
}

// nextIteration opens one for the tuner, for a line that is waiting, or else for an agent on the tip.
func (m *Machine) nextIteration() (Action, bool) {
	next := &Attempt{Iteration: m.started + 1, Parent: m.Head, Tuned: m.tunerIsNext()}
	if next.Tuned {
		return m.advance(next)
	}
	var opened []Start
	next.line, opened = m.nextLine()
	action, free := m.advance(next)
	if next.line == nil {
		return action, free && (!m.outOfPivots() || m.ideaWaits())
	}
	action.Line, action.Lines = next.line.Name, opened
	return action, free
}

// allowed holds an action back. Once the run is ending, a change that has been
// paid for is still measured, reviewed and recorded; whatever is left waits for a resume.
func (m *Machine) allowed(action Action, a *Attempt, ending *run.Ending) bool {
	switch {
	case action.Kind == Record:
		return !m.deciding()
	case ending == nil:
		return true
	case m.cannotMeasure(), action.Kind == Profile:
		return false
	case action.Kind == Rework:
		return a.failure == nil && m.capReached() == ""
	}
	return action.Kind == Review || !action.Kind.CallsAgent() && (action.Kind != Tune || a.Proposal != nil)
}

// roomForAnother lets each agent propose again while its last change waits to
// be measured, but no further, because changes go stale.
func (m *Machine) roomForAnother() bool {
	if m.Cap > 0 && m.started >= m.Cap || m.exhausted() {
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
		if a.Kind.CallsAgent() || a.Kind == Tune || a.Kind == Graft {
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

// laneFree reports whether one more contest may measure, or true for one that is
// doing so already. A machine has one lane, and an attempt holds it to its verdict
// and a stint to its end, so measurements never overlap.
func (m *Machine) laneFree(inLane bool) bool {
	taken := 0
	if m.shelf.stint != nil {
		taken++
	}
	if m.underWay(Profile) {
		taken++
	}
	for _, other := range m.Open {
		if other.inLane {
			taken++
		}
	}
	return inLane || taken < max(1, m.Contract.Machines)
}

// deciding reports whether a verdict is being recorded. Another must wait, because
// it rests on the tip, the ladder and the shelf, which this one may change.
func (m *Machine) deciding() bool { return m.underWay(Record) || m.underWay(Settle) }

func (m *Machine) agentAtWork() bool { return m.anyRunning(Kind.CallsAgent) }

func (m *Machine) underWay(kind Kind) bool {
	return m.anyRunning(func(k Kind) bool { return k == kind })
}

func (m *Machine) anyRunning(matches func(Kind) bool) bool {
	for _, a := range m.running {
		if matches(a.Kind) {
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

func (m *Machine) action(kind Kind, phase Phase, iteration int, base sha.Commit) Action {
	id := strconv.Itoa(iteration) + "." + strconv.Itoa(m.actions+1) + "-" + string(kind)
	a := Action{Header: run.Header{ID: id, Base: base}, Kind: kind, Phase: phase, Iteration: iteration}
	if kind.CallsAgent() || kind.Measures() {
		a.Within = m.timeLeft()
	}
	return a
}

func (m *Machine) record(row run.Row, phase Phase) Action {
	a := m.action(Record, phase, row.Iteration, row.Base)
	row.Time = m.Now
	a.Row, a.Durable = &row, row.Status == run.Keep
	a.Estimates = m.estimatesOf(&m.Model)
	return a
}
