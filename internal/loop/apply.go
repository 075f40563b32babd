package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/budget"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/text"
)

// UnmarshalText refuses an action that this hone does not know.
func (k *Kind) UnmarshalText(name []byte) error {
	return event.ReadKind(k, name, "action", Plan, Modify, Rework, Learn, Tune, Ask, Sample, Guard, Holdout, Probe, Reapply, Record, End)
}

// Apply folds one event into the run.
func (m *Machine) Apply(e Event) error {
	m.Track(e.Time, e.Control)
	switch {
	case e.Started != nil:
		return m.start(*e.Started)
	case e.Finished != nil:
		return m.finish(e.Finished.ID, e.Finished.Outcome)
	case e.Control == nil:
	case e.Control.Kind == event.Resume:
		m.resume(e.Control.Iterations)
	case e.Control.Kind == event.Opened:
		m.reopen()
	}
	return nil
}

func (m *Machine) reopen() {
	if m.Baseline.Done {
		m.Model.Resume() // the environment may have moved meanwhile
	}
	if !m.Stepping { // only steps have an analyst
		m.Open = slices.DeleteFunc(m.Open, func(a *Attempt) bool { return a.Verdict != nil && !a.busy })
	}
}

func (m *Machine) resume(more int) {
	if more > 0 {
		m.Cap = max(m.Cap, m.started) + more
	}
	if m.plateaued() {
		m.Ladder.reset()
	}
	m.halted, m.outOfTime, m.incumbentFaults, m.silence = nil, false, 0, silence{heard: m.silence.heard}
	m.headline.abandoned, m.unmetered = false, ""
	for _, a := range m.Open {
		a.retries, a.failure = budget.Retries{}, nil
	}
}

func (m *Machine) start(action Action) error {
	if (action.Kind == Record && action.Row == nil) || (action.Kind == End && action.Ending == nil) {
		return fmt.Errorf("action %s lacks its decision", action.ID)
	}
	if action.Iteration > 0 {
		a := m.Attempt(action.Iteration)
		if a == nil && action.Iteration == m.started+1 {
			a = m.open(action)
		}
		if a == nil || a.busy {
			return fmt.Errorf("action %s starts while iteration %d is not waiting for one", action.ID, action.Iteration)
		}
		a.busy = true
		a.inLane = a.inLane || action.Kind.Measures() || action.Kind == Reapply
	}
	m.actions++
	m.running[action.ID] = action
	return nil
}

func (m *Machine) open(first Action) *Attempt {
	a := &Attempt{Iteration: first.Iteration, Base: first.Base, Tuned: first.Kind == Tune, Mends: map[status.Reason]int{}}
	m.started++
	m.Open = append(m.Open, a)
	if m.tuning.inARow++; !a.Tuned {
		m.tuning.inARow, a.Stance = 0, m.Ladder.stance(m.slots())
	}
	return a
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
	}
	switch {
	case o.Cut && action.Phase == PhaseReport:
		m.headline.abandoned = true
	case o.Cut:
		m.outOfTime = true
	case action.Kind == End:
		m.End(action.Ending)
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
	case action.Kind.Measures():
		m.applyMeasurement(a, action, o)
	case action.Early && o.Fault != nil && o.Fault.Reason == status.Conflict:
		a.clashes = true
	case action.Kind == Tune && o.Proposal == nil && a.Proposal == nil:
		m.tunerSpent(a, action.Base, o.Text)
	default:
		m.applyProposal(a, action, o)
	}
	return nil
}

func (o Outcome) fits(a Action) error {
	if (a.Kind == Sample || a.Kind == Holdout) && !o.Cut && o.Fault == nil && len(o.Readings) != len(a.Takes) {
		return fmt.Errorf("action %s has %d readings for %d takes", a.ID, len(o.Readings), len(a.Takes))
	}
	return nil
}

func (m *Machine) applyCall(a *Attempt, action Action, o Outcome) {
	if o.Failure != nil && o.Failure.Kind != budget.TimedOut {
		a.failure = o.Failure
		if !a.retries.Fail(*o.Failure, m.Now, m.Contract.Backoff) {
			m.halted = &status.Ending{Status: status.Blocker, Reason: "the agent failed: " + o.Failure.Message,
				Detail: text.Paragraphs(o.Failure.Output, o.Failure.Fix, "Once it works, run `hone resume`.")}
		}
		return
	}
	a.retries, a.failure = budget.Retries{}, nil
	m.called = true
	if o.Failure == nil {
		m.unmetered = m.Caps.Unmetered(o.Spend)
	}
	m.dearest = budget.Spend{Tokens: max(m.dearest.Tokens, o.Spend.Tokens), USD: max(m.dearest.USD, o.Spend.USD)}
	switch {
	case action.Kind == Learn:
		if o.Text != "" {
			m.Analyses = append(m.Analyses, Analysis{*a.Verdict, o.Text})
		}
		m.close(a)
	case o.Failure != nil:
		a.Mending, a.evidence = false, evidence{}
		a.Fault = &Fault{Reason: status.Timeout, Detail: "the agent was ended at its timeout", Output: o.Failure.Output}
	case action.Kind == Plan:
		a.Plan, a.planned = o.Text, true
	case o.Proposal != nil:
		m.silence.note(o.Proposal, o.Proposal.Commit != "" || o.Fault != nil)
		m.applyProposal(a, action, o)
	}
}

func (m *Machine) applyProposal(a *Attempt, action Action, o Outcome) {
	previous, p := a.Proposal, o.Proposal
	if p == nil {
		a.Fault = o.Fault
		return
	}
	a.Mending = false
	if previous != nil && action.Kind != Tune {
		p.Hypothesis, p.Values, p.Replaced = previous.Hypothesis, previous.Values, previous.Replaced
		if action.Kind == Reapply {
			p.Files, p.Lines = previous.Files, previous.Lines
		}
		if action.Kind == Rework && p.Tree == previous.Tree && action.Base == a.Base && o.Fault == nil {
			return // the same code on the same base has the same fault
		}
	}
	a.Proposal, a.Base, a.Fault = p, action.Base, o.Fault
	a.evidence = evidence{inLane: a.inLane}
	a.revision++
	if a.Fault != nil {
		return
	}
	if p.Commit == "" {
		a.Fault = &Fault{Reason: status.NoChange, Detail: "nothing was changed"}
	} else if twin, seen := m.seen[p.Tree]; seen && twin != a.Iteration {
		a.Fault = &Fault{Reason: status.Duplicate, Detail: fmt.Sprintf("the same change as in iteration %d", twin)}
	} else {
		m.seen[p.Tree] = a.Iteration
	}
}

func (m *Machine) applyMeasurement(a *Attempt, action Action, o Outcome) {
	if o.Fault != nil && o.Fault.Incumbent {
		m.incumbentFailed(a, *o.Fault)
		return
	}
	if slices.ContainsFunc(action.Takes, func(t Take) bool { return t.Incumbent }) {
		m.incumbentFaults = 0
	}
	if action.Kind == Guard && !action.Recheck {
		a.guard = status.Pass
		if o.Fault != nil {
			a.guard = status.Fail
		}
	}
	tampered := slices.DeleteFunc(slices.Clone(o.Tampered), func(path string) bool { return slices.Contains(m.Baseline.Rewrites, path) })
	switch {
	case action.Recheck:
		a.rechecked = true
	case len(tampered) > 0:
		a.Fault = &Fault{Reason: status.OutOfScope, Detail: "while it was being measured, the change rewrote " + strings.Join(tampered, ", ")}
	case o.Fault != nil && action.Kind == Holdout:
		a.Fault = &Fault{Reason: status.HoldoutFailed, Detail: holdoutFailed}
	case o.Fault != nil:
		a.Fault = o.Fault
	case action.Kind == Holdout:
		a.holdout = append(a.holdout, o.Round(action))
	case action.Kind == Sample:
		a.Rounds = append(a.Rounds, o.Round(action))
		m.Model.Observe(m.Terms.Judge, m.trial(a))
	}
}

// incumbentFailed forgives one flake. After a second, nothing that was measured
// for the attempt means anything, and a resume starts its measuring over.
func (m *Machine) incumbentFailed(a *Attempt, f Fault) {
	if m.incumbentFaults++; m.incumbentFaults < 2 {
		return
	}
	a.Fault, a.evidence = nil, evidence{}
	a.revision++
	m.halted = &status.Ending{Status: status.Blocker, Reason: "the incumbent stopped working: " + f.Detail,
		Detail: text.Paragraphs(f.Output, "This commit worked earlier in the run, so something around it has changed. Fix that, then run `hone resume`.")}
}

func (m *Machine) applyRow(a *Attempt, row status.Row) {
	m.rows = append(m.rows, row)
	switch {
	case a == nil:
		m.Baseline.Done = true
		return
	case row.Status == status.Rework:
		a.Mends[row.Reason]++
		a.Mending, a.inLane = true, false
		return
	}
	m.learnFromTrial(a, row)
	m.Ladder.climb(row)
	if row.Status == status.Keep {
		m.Model.Keep(m.Terms.Judge, m.trial(a), row.Commit)
		m.Head = row.Commit
		m.counts.keeps++
	} else {
		m.counts.discards++
	}
	if row.Suspect != "" {
		m.suspects = append(m.suspects, fmt.Sprintf("Iteration %d looks too good to be true: %s. Read it with `hone diff %d`.",
			row.Iteration, strings.TrimSuffix(row.Suspect, "."), row.Iteration))
	}
	a.Verdict, a.inLane = &row, false
	if !m.Stepping || a.Tuned {
		m.close(a)
	}
}
