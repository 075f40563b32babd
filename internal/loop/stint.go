package loop

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// stint is one spell of measuring held attempts. A Combine opens it, it has the
// use of the measuring trees throughout, and a Settle closes it.
type stint struct {
	Stint
	phase Phase
	// tip is the commit that the members are put on and compared with.
	tip     sha.Commit
	members []int
	busy    bool

	// lineup is nil until the Combine has finished, and if nothing could be combined.
	*lineup
	leftOut []LeftOut
	// fault is what the whole lineup failed on. probes then find the member to
	// blame, by the commits of the lineup's chain.
	fault  *run.Fault
	probes map[sha.Commit]*probe
	// cut means that the run's time ran out under it.
	cut bool
}

// heldAction returns the next action for the held attempts while the run goes on.
// waiting means that an attempt is ready to be measured.
func (m *Machine) heldAction(ending *run.Ending, waiting bool) (Action, bool) {
	if s := m.shelf.stint; s != nil {
		if s.busy {
			return Action{}, false
		}
		return m.continueStint(s, m.interrupts(s, waiting))
	}
	if len(m.shelf.held) > mostHeld {
		weakest := m.shelf.held[len(m.shelf.held)-1]
		row := m.release(weakest, run.Inconclusive, "let go undecided, to make room for more promising attempts")
		return m.settling(PhaseDecide, []int{weakest.Iteration}, []run.Row{row}), !m.deciding()
	}
	if ending != nil || len(m.shelf.held) == 0 || !m.laneFree(false) || m.deciding() {
		return Action{}, false
	}

	sortingSeconds := m.bank.balance - m.savings()
	switch {
	case !m.overlaps() && slices.ContainsFunc(m.Open, func(a *Attempt) bool { return a.Verdict == nil || a.busy }):
		return Action{}, false
	case !m.overlaps():
	case waiting || !m.agentAtWork():
		sortingSeconds = 0
	case m.pairSeconds() < m.bank.lastCall:
		// These pairs cost no time, and they end when an attempt needs the trees.
		sortingSeconds = float64(m.Model.FirstPairs(m.Terms.Judge)) * m.pairSeconds()
	}
	c, ok := m.choose(sortingSeconds)
	return m.combining(c, PhaseDecide), ok
}

// overlaps reports whether held attempts are measured while agents work.
func (m *Machine) overlaps() bool {
	return !m.Stepping && (m.Contract.Measuring.Overlap || m.Contract.Parallel > 1)
}

// lastAction opens a stint for what is still held once the run is ending.
func (m *Machine) lastAction(ending *run.Ending) (Action, bool) {
	if ending == nil || ending.Status == run.GoalMet || m.Stopping != nil || m.usual.Stopped() || m.Unfit() != nil || len(m.shelf.held) == 0 {
		return Action{}, false
	}
	pairsInTime := m.pairsIn(1 << 30)
	if m.Caps.Duration > 0 {
		const share = 0.85 // the rest is for combining, and for the gates
		pairsInTime = m.pairsIn(share*m.closingTime().Seconds() - m.Baseline.guardSeconds)
	}
	c, ok := m.chooseAtEnd(pairsInTime)
	return m.combining(c, PhaseReport), ok
}

func (m *Machine) combining(c choice, phase Phase) Action {
	if len(c.members) == 0 {
		return Action{}
	}
	a := m.heldWork(Combine, phase, iterations(c.members))
	a.Stint = &c.terms
	for _, h := range c.members {
		a.Changes = append(a.Changes, h.Change)
	}
	return a
}

// heldWork returns an action for some held attempts. Its logs go with the newest of them.
func (m *Machine) heldWork(kind Kind, phase Phase, members []int) Action {
	a := m.action(kind, phase, slices.Max(members), m.Head)
	a.Iteration, a.Members = 0, members
	if a.Within > 0 && phase == PhaseReport {
		a.Within = m.closingTime()
	}
	return a
}

// interrupts reports whether s must close without its verdict. Its lineup keeps
// the evidence, so a later stint loses nothing.
func (m *Machine) interrupts(s *stint, waiting bool) bool {
	switch {
	case s.cut, s.tip != m.Head, m.Stopping != nil, m.usual.Stopped():
		return true
	case s.phase == PhaseReport:
		return false
	}
	return m.timeIsUp() || s.Purpose == Sort && waiting
}

func (m *Machine) continueStint(s *stint, interrupted bool) (Action, bool) {
	next, result := m.stintCheck(s)
	if next == nil || interrupted {
		if next != nil || s.tip != m.Head {
			result = stintResult{}
		}
		return m.settle(s, result), !m.deciding()
	}
	if next.kind == Review {
		return m.reviewing(s.stamp(m.heldWork(Review, s.phase, []int{next.link.Iteration}), *next), *next)
	}
	action := s.stamp(m.heldWork(next.kind, s.phase, s.members), *next)
	action.Base = s.tip
	return action, m.calmEnough(*next)
}

// stintResult is how a stint came out. With no field set, it decided nothing.
type stintResult struct {
	// won is the verdict of a lineup that has passed every gate.
	won *judge.Verdict
	// fault is the fault of the member at culprit, an index into the lineup.
	fault   *run.Fault
	culprit int
}

// stintCheck returns what to run next for s or, when that is nil, its result.
func (m *Machine) stintCheck(s *stint) (*check, stintResult) {
	// A veto needs no search for its member, and settle heeds it whatever the result.
	if s.lineup == nil || s.fault != nil && s.fault.Reason == run.Vetoed {
		return nil, stintResult{}
	}
	fault := s.fault
	if fault == nil {
		var next *check
		verdict := s.metric.Judge(m.Rules())
		switch {
		case verdict.Next != nil:
			return m.sampleCheck(&s.contest, *verdict.Next), stintResult{}
		case verdict.Keep:
			next, fault = m.gates(&s.contest, verdict)
		case verdict.Bound != "":
			fault = &run.Fault{Reason: run.Reason(verdict.Reason), Detail: verdict.Bound}
		case verdict.Erratic && len(s.links) == 1:
			return nil, stintResult{fault: &run.Fault{Reason: run.NotBetter, Detail: verdict.Detail}}
		default:
			return nil, stintResult{}
		}
		if next != nil {
			return next, stintResult{}
		}
		if fault == nil {
			return nil, stintResult{won: &verdict}
		}
	}
	if mayBeEnvironment(fault.Reason) && !s.rechecked {
		return new(m.recheck(&s.contest, fault.Reason)), stintResult{}
	}
	return m.blame(s, fault)
}

// startHeld folds the start of an action that has Members.
func (m *Machine) startHeld(action Action) error {
	s := m.shelf.stint
	switch {
	case slices.ContainsFunc(action.Members, func(n int) bool { return m.shelf.find(n) == nil }):
		return fmt.Errorf("action %s names an attempt that is not held", action.ID)
	case s != nil && (s.busy || action.Kind == Combine), s == nil && action.Kind.Measures(), action.Kind == Combine && action.Stint == nil:
		return fmt.Errorf("action %s starts out of turn", action.ID)
	case action.Kind == Combine:
		s = &stint{Stint: *action.Stint, phase: action.Phase, tip: action.Base, members: action.Members, probes: map[sha.Commit]*probe{}}
		m.shelf.stint = s
		// Emptying the shelf frees its reserve, and that little is not worth another attempt.
		m.outOfTime = m.outOfTime || action.Phase == PhaseReport && m.timeIsUp()
	case action.Kind.Measures() && s.lineup == nil:
		return fmt.Errorf("action %s measures attempts that were not combined", action.ID)
	}
	if s != nil {
		s.busy = true
	}
	return nil
}

// finishHeld folds the outcome of an action that has Members.
func (m *Machine) finishHeld(action Action, o Outcome) error {
	s := m.shelf.stint
	if action.Kind == Settle {
		return m.applySettle(s, action.Rows)
	}
	s.busy = false
	switch {
	case o.Cut:
		s.cut, m.outOfTime = true, true
	case action.Kind == Combine:
		return m.applyCombine(s, o)
	default:
		m.applyStintMeasurement(s, action, o)
	}
	return nil
}

func (m *Machine) applyCombine(s *stint, o Outcome) error {
	for _, n := range slices.Concat(iterations(o.Links), iterations(o.LeftOut)) {
		if !slices.Contains(s.members, n) {
			return fmt.Errorf("iteration %d was combined without having been chosen", n)
		}
	}
	s.leftOut = o.LeftOut
	if len(o.Links) == 0 {
		return nil
	}
	key := lineupKey(iterations(o.Links))
	s.lineup = m.shelf.contests[key]
	// Pairs that were taken for sorting helped to choose these members, so they cannot also prove them.
	if s.lineup == nil || s.tip != m.Head || s.Purpose != Sort && s.metric.Threshold == 0 {
		m.shelf.opened++
		name := fmt.Sprintf("held.%d", m.shelf.opened)
		s.lineup = &lineup{contest: m.newContest(name, o.Links[len(o.Links)-1].Commit, s.tip)}
		s.links = o.Links
	}
	if s.tip == m.Head {
		m.shelf.contests[key] = s.lineup
	}
	t := &s.metric
	t.Changes, t.Resumed, t.Limit, t.Patient = len(s.links), t.Pairs(), t.Pairs()+s.Pairs, s.Purpose == Sort
	return nil
}

func (m *Machine) applyStintMeasurement(s *stint, action Action, o Outcome) {
	if i := slices.IndexFunc(action.Takes, func(t Take) bool { return !t.Incumbent }); i >= 0 && action.Takes[i].Commit != s.metric.Candidate {
		commit := action.Takes[i].Commit
		p := m.probeOf(s, commit)
		s.probes[commit], p.fault = p, m.observe(&p.contest, action, o, 0)
		return
	}
	fault := m.observe(&s.contest, action, o, s.Purpose.weight())
	if s.confirms(fault) {
		s.fault = fault
	}
	if action.Kind == Sample && s.metric.Pairs()-s.metric.Resumed > s.Free {
		m.bank.withdraw(o.Seconds)
	}
}

func (p Purpose) weight() float64 {
	switch p {
	case Prove:
		return judge.ChosenTrial
	case LastTrial:
		return judge.LastTrial
	default:
		return 0
	}
}
