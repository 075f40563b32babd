package loop

import (
	"fmt"

	"github.com/hone/hone/internal/budget"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/status"
)

// mendsAllowed is how often an attempt goes back to its agent, by fault.
func mendsAllowed(reason status.Reason) int {
	switch reason {
	case status.GuardFailed, status.Conflict:
		return 2
	case status.Crash:
		return 1
	default:
		return 0
	}
}

// advance returns the next action of an attempt that has none under way. It
// returns false while the attempt waits for a slot, a lane or the budget.
func (m *Machine) advance(a *Attempt) (Action, bool) {
	switch {
	case a.Verdict != nil:
		return m.call(a, Learn, PhaseLearn)
	case a.Mending:
		return m.call(a, Rework, PhaseModify)
	case a.Fault != nil:
		return m.afterFault(a)
	case a.Proposal != nil:
		return m.measure(a)
	case a.Tuned:
		return m.tune(a)
	case !a.planned && (m.Contract.Plan || m.Stepping):
		return m.call(a, Plan, PhasePlan)
	}
	return m.call(a, Modify, PhaseModify)
}

func (m *Machine) call(a *Attempt, kind Kind, phase Phase) (Action, bool) {
	slot, free := m.freeSlot()
	left, affordable := m.allowance()
	action := m.action(kind, phase, a.Iteration, m.Head)
	action.Slot, action.Left, action.Reserve, action.NotBefore = slot, left, budget.Spend{USD: left.USD, Tokens: left.Tokens}, a.retries.At
	action.Web = kind != Learn && m.webOpen()
	action.Cheap = kind == Modify && a.Plan != ""
	// After a conflict the change is made afresh, on the new incumbent.
	if kind == Rework && a.Fault.Reason != status.Conflict {
		action.Base, action.Commit = a.Base, a.Proposal.Commit
	}
	return action, free && affordable
}

func (m *Machine) afterFault(a *Attempt) (Action, bool) {
	reason := a.Fault.Reason
	if m.needsRecheck(a) {
		action := m.measuring(a, Sample)
		if reason == status.GuardFailed {
			action.Kind = Guard
		}
		action.Recheck = true
		action.Seed, action.Takes = m.round(judge.Request{Incumbent: true, Seed: judge.Home}, draw{action.Trial, 0}, "", a.Base)
		return action, m.laneFree(a)
	}
	row := m.row(a, status.Discard, reason, a.Fault.Detail)
	if !a.Tuned && a.Mends[reason] < mendsAllowed(reason) {
		row.Status, row.Pivot = status.Rework, false
	} else if reason == status.Conflict {
		row.Reason = status.Inconclusive
	}
	return m.record(row, PhaseDecide), true
}

// needsRecheck says whether to run the incumbent before blaming the candidate.
// That costs a run, so a slow verify is rechecked only when faults repeat.
func (m *Machine) needsRecheck(a *Attempt) bool {
	if a.rechecked || !a.inLane || !mayBeEnvironment(a.Fault.Reason) || a.Mends[a.Fault.Reason] > 0 {
		return false
	}
	if a.Fault.Reason == status.GuardFailed || !m.profile().Slow {
		return true
	}
	last := m.rows[len(m.rows)-1]
	return last.Status == status.Discard && mayBeEnvironment(last.Reason)
}

func mayBeEnvironment(reason status.Reason) bool {
	return reason == status.Crash || reason == status.Timeout || reason == status.NoMetric || reason == status.GuardFailed
}

// measure takes a proposal through the judge, the guard and the holdout.
func (m *Machine) measure(a *Attempt) (Action, bool) {
	verdict := m.Model.Judge(m.Terms.Judge, m.trial(a))
	action := m.measuring(a, Sample)
	switch {
	case a.Base != m.Head && a.Tuned && (verdict.Keep || len(a.Rounds) == 0):
		return m.tune(a) // trials edit the same lines, so merging them would conflict
	case a.Base != m.Head && (verdict.Keep || verdict.Next != nil && m.worthMovingEarly(a)):
		action = m.action(Reapply, PhaseVerify, a.Iteration, m.Head)
		action.Commit, action.Early = a.Proposal.Commit, verdict.Next != nil
	case verdict.Next != nil:
		action.Seed, action.Takes = m.round(*verdict.Next, draw{action.Trial, len(a.Rounds)}, a.Proposal.Commit, a.Base)
		// Most candidates lose their first round, and what they changed is moot.
		inspect(action.Takes, len(a.Rounds) > 0 || m.Terms.Judge.MaxPairs == 1 || !m.profile().Exact)
	case !verdict.Keep:
		return m.record(m.row(a, status.Discard, status.Reason(verdict.Reason), verdict.Detail), PhaseDecide), true
	case m.Contract.Guard != "" && a.guard != status.Pass:
		action.Kind = Guard
		action.Seed, action.Takes = m.round(judge.Request{Candidate: true, Seed: judge.Home}, draw{action.Trial, len(a.Rounds) - 1}, a.Proposal.Commit, "")
		inspect(action.Takes, true)
	default:
		return m.confirm(a, verdict)
	}
	return action, m.laneFree(a)
}

// worthMovingEarly says whether to reapply an undecided change whose base has
// moved, so that a winner need not win twice. That wastes nothing before the first
// sample, or after an exact one that leads.
func (m *Machine) worthMovingEarly(a *Attempt) bool {
	return !a.Tuned && !a.clashes && (len(a.Rounds) == 0 || m.profile().Exact)
}

// confirm is the last gate: the holdout, then the keep.
func (m *Machine) confirm(a *Attempt, verdict judge.Verdict) (Action, bool) {
	if m.Contract.Holdout != "" {
		more, pass := m.judgeHoldout(a)
		if more {
			action := m.measuring(a, Holdout)
			action.Seed, action.Takes = m.round(pair, draw{action.Trial + " holdout", len(a.holdout)}, a.Proposal.Commit, a.Base)
			return action, m.laneFree(a)
		}
		if !pass {
			return m.record(m.row(a, status.Discard, status.HoldoutFailed, holdoutFailed), PhaseDecide), true
		}
	}
	row := m.row(a, status.Keep, status.Reason(verdict.Reason), verdict.Detail)
	row.Suspect = m.Model.TooGood(m.Terms.Judge, verdict)
	return m.record(row, PhaseDecide), true
}

// holdoutFailed is all that is ever said of the holdout: rows reach the agent.
const holdoutFailed = "the gain did not carry over to inputs that were held back"

func (m *Machine) judgeHoldout(a *Attempt) (more, pass bool) {
	form := m.Baseline.HoldoutForm
	if len(form.Pins) == 0 {
		return len(a.holdout) == 0, true
	}
	c := m.Terms.Judge
	return judge.Holdout(judge.Config{Higher: c.Higher, MaxPairs: c.MaxPairs, MeasureTime: c.MeasureTime, Timing: c.Timing}, a.holdout)
}

func (m *Machine) measuring(a *Attempt, kind Kind) Action {
	action := m.action(kind, PhaseVerify, a.Iteration, a.Base)
	action.Trial = fmt.Sprintf("%d.%d", a.Iteration, a.revision)
	return action
}

func inspect(takes []Take, wanted bool) {
	for i := range takes {
		takes[i].Inspect = wanted && !takes[i].Incumbent
	}
}

func (m *Machine) row(a *Attempt, verdict status.Verdict, reason status.Reason, detail string) status.Row {
	row := status.Row{
		Iteration:   a.Iteration,
		Status:      verdict,
		Reason:      reason,
		Detail:      detail,
		Description: a.Hypothesis(),
		Base:        a.Base,
		Guard:       status.Skip,
		Tuned:       a.Tuned,
		Pivot:       verdict == status.Discard && !a.Tuned && m.Ladder.pivotDue() && !m.plateaued(),
		Tokens:      a.spent.Tokens,
	}
	if !a.spent.Unpriced {
		row.CostUSD = a.spent.USD
	}
	if a.guard != "" {
		row.Guard = a.guard
	}
	if a.Proposal != nil {
		row.Commit, row.Files = a.Proposal.Commit, a.Proposal.Files
	}
	row.Candidate, row.Incumbent = values(a.Rounds)
	row.Samples = len(row.Candidate) + len(row.Incumbent)
	if len(row.Candidate) > 0 {
		// A fault can come before the judge has decided; then there is no estimate.
		if v := m.Model.Judge(m.Terms.Judge, m.trial(a)); v.Next == nil {
			row.Value, row.Effect, row.Others = &v.Value, &v.Effect, v.Others
		}
	}
	return row
}

// Hypothesis returns what the attempt is trying, in one line.
func (a *Attempt) Hypothesis() string {
	if a.Proposal != nil && a.Proposal.Hypothesis != "" {
		return a.Proposal.Hypothesis
	}
	if line := HypothesisIn(a.Plan); line != "" {
		return line
	}
	return "no hypothesis stated"
}
