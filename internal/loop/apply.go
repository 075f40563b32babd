package loop

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
)

// Apply folds one event into the run.
func (m *Machine) Apply(e Event) error {
	m.Track(e.Time, e.Control)
	switch {
	case e.Started != nil:
		return m.start(*e.Started)
	case e.Finished != nil:
		return m.finish(e.Finished.ID, e.Finished.Outcome)
	case e.Control == nil:
	case e.Control.Kind == run.Resume:
		m.resume(e.Control.Iterations)
	case e.Control.Kind == run.Opened:
		m.reopen()
	case e.Control.Kind == run.Abandon:
		return m.abandon()
	case e.Control.Kind == run.Amend:
		return m.applyAmendment(e.Control.Amendment)
	}
	return nil
}

func (m *Machine) start(action Action) error {
	if (action.Kind == Record && action.Row == nil) || (action.Kind == End && action.Ending == nil) {
		return fmt.Errorf("action %s lacks its decision", action.ID)
	}
	if action.Kind == Graft && action.Iteration > m.started && len(m.offers) == 0 {
		return fmt.Errorf("action %s tries a change that nobody offered", action.ID)
	}
	if action.Line != "" && len(action.Lines) == 0 && m.exploration.find(action.Line) == nil {
		return fmt.Errorf("action %s is on a line that was never opened", action.ID)
	}
	if action.Kind == Review && m.reviewed(action) == nil {
		return fmt.Errorf("action %s reviews an attempt that is not on trial", action.ID)
	}
	switch {
	case len(action.Members) > 0:
		if err := m.startHeld(action); err != nil {
			return err
		}
	case action.Kind == Combine || action.Kind == Settle:
		return fmt.Errorf("action %s names no held attempt", action.ID)
	case action.Iteration > 0:
		a := m.Attempt(action.Iteration)
		if a == nil && action.Iteration == m.started+1 {
			a = m.open(action)
		}
		if a == nil || a.busy {
			return fmt.Errorf("action %s starts while iteration %d is not waiting for one", action.ID, action.Iteration)
		}
		a.busy = true
		a.inLane = a.inLane || action.Kind.Measures() && action.Kind != Profile || action.Kind == Reapply
	}
	if action.Kind.CallsAgent() {
		m.notebook.lend(action.ID)
	}
	m.actions++
	m.running[action.ID] = action
	return nil
}

func (m *Machine) open(first Action) *Attempt {
	a := &Attempt{Iteration: first.Iteration, Parent: first.Base, Tuned: first.Kind == Tune, Mends: map[run.Reason]int{}}
	m.started++
	m.shelf.lastTrials = 0
	m.Open = append(m.Open, a)
	switch {
	case a.Tuned:
		m.tuning.inARow++
	case first.Kind == Graft:
		m.takeOffer(a)
	case first.Line != "":
		m.tuning.inARow = 0
		m.join(a, first)
	default:
		m.tuning.inARow = 0
		m.direct(a)
	}
	return a
}

// direct says what an agent's attempt is to try: the user's next idea, or else what the ladder calls for.
func (m *Machine) direct(a *Attempt) {
	if m.ideaWaits() {
		a.Idea, m.ideasTaken = m.ideas[m.ideasTaken], m.ideasTaken+1
		return
	}
	a.Stance = m.Ladder.stance(m.slots())
}

func (m *Machine) close(a *Attempt) {
	m.Open = slices.DeleteFunc(m.Open, func(other *Attempt) bool { return other == a })
}

func (m *Machine) finish(id string, o Outcome) error {
	action, ok := m.running[id]
	if !ok {
		return fmt.Errorf("action %s finishes without having started", id)
	}
	if err := o.fits(action); err != nil {
		return err
	}
	delete(m.running, id)
	m.Spent = m.Spent.Plus(o.Spend)
	a := m.Attempt(action.Iteration)
	if a != nil {
		a.busy, a.spent = false, a.spent.Plus(o.Spend)
		m.exploration.charge(a, o)
	}
	if action.Estimates != nil {
		m.estimates = action.Estimates
	}
	m.notebook.takeBack(id, o.Notes)
	m.noteOutput(action, o)
	switch {
	case action.Kind == Review:
		m.applyReview(action, o)
	case len(action.Members) > 0:
		return m.finishHeld(action, o)
	case o.Cut && action.Phase == PhaseReport:
		m.headline.abandoned = true
	case o.Cut:
		m.outOfTime = true
	case action.Kind == End:
		m.applyEnd(action)
	case action.Kind == Ask:
		m.Ladder.asked, m.Ladder.granted = true, o.Granted
	case action.Kind == Record:
		m.applyRow(a, *action.Row)
	case action.Phase == PhaseReport:
		m.applyHeadline(action, o)
	case a == nil:
		m.applyBaseline(action, o)
	case action.Kind.CallsAgent():
		m.applyCall(a, action, o)
	case action.Kind == Profile: // noteOutput has all that it leaves
	case action.Kind.Measures():
		m.applyMeasurement(a, action, o)
	case action.Early && o.Fault != nil && o.Fault.Reason == run.Conflict:
		a.clashes = true
	case action.Kind == Tune && o.Proposal == nil && a.Proposal == nil:
		m.tunerSpent(a, action, o.Text)
	default:
		m.applyProposal(a, action, o)
	}
	return nil
}

func (m *Machine) applyMeasurement(a *Attempt, action Action, o Outcome) {
	if fault := m.observe(&a.contest, action, o, judge.FirstTrial); fault != nil {
		a.Fault = fault
	}
}

func (m *Machine) applyRow(a *Attempt, row run.Row) {
	row.Unstated = a != nil && a.stated() == ""
	m.rows = append(m.rows, row)
	switch {
	case a == nil:
		m.Baseline.Done, m.holdout = true, row.Holdout
		return
	case row.Status == run.Rework:
		a.Mends[row.Reason]++
		a.Mending, a.inLane = true, false
		// The row is the decision, even where today's rules would have repeated the run first.
		a.Fault = cmp.Or(a.Fault, a.contest.failure, &run.Fault{Reason: row.Reason, Detail: row.Detail})
		return
	case row.Held && (a.Proposal == nil || row.Effect == nil):
		m.rows[len(m.rows)-1].Held = false // no hone writes such a row, and there is nothing to hold
		row.Held = false
	}

	m.learnFromTrial(a, row)
	m.noteDraft(a, row)
	m.exploration.note(a, row, m.Loss)
	m.deposit(a.thought)
	if row.Status == run.Keep {
		m.crown(a.metric, []run.Row{row})
	} else {
		m.counts.discards++
	}
	if row.Held {
		m.hold(a)
	} else if row.Status != run.Keep && a.climbs() {
		m.Ladder.climb(row)
	}
	a.Verdict, a.inLane = &row, false
	if !m.Stepping || !a.byAgent() {
		m.close(a)
	}
}
