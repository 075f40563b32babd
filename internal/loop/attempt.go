package loop

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/run"
)

// mendsAllowed is how often an attempt goes back to its agent, by fault.
func mendsAllowed(reason run.Reason) int {
	switch reason {
	case run.GuardFailed, run.Conflict:
		return 2
	case run.Crash:
		return 1
	default:
		return 0
	}
}

// advance returns the next action of an attempt that has none under way. It
// returns false while the attempt waits for a slot, a lane or the budget.
func (m *Machine) advance(a *Attempt) (Action, bool) {
	action, free := m.next(a)
	if a.line != nil && action.Kind == Record {
		m.markStep(a, action.Row)
	}
	return action, free
}

func (m *Machine) next(a *Attempt) (Action, bool) {
	switch {
	case a.Verdict != nil:
		return m.call(a, Learn, PhaseLearn)
	case a.Mending:
		return m.call(a, Rework, PhaseModify)
	case a.Fault != nil:
		return m.afterFault(a)
	case a.Proposal != nil && a.onLine():
		return m.measureStep(a)
	case a.Proposal != nil:
		return m.measure(a)
	case a.Tuned:
		return m.tune(a)
	case a.Offer != nil:
		return m.grafting(a.Iteration, a.Offer.Change)
	case !a.planned && (m.Contract.Plan || m.Stepping):
		return m.call(a, Plan, PhasePlan)
	}
	return m.call(a, Modify, PhaseModify)
}

func (m *Machine) call(a *Attempt, kind Kind, phase Phase) (Action, bool) {
	base := m.Head
	if a.onLine() && kind != Learn {
		base = a.line.tip.commit
	}
	if (kind == Plan || kind == Modify) && m.needsProfile(base) {
		return m.profiling(a, base, phase)
	}
	slot, free := m.freeSlot()
	left, affordable := m.allowance()
	action := m.action(kind, phase, a.Iteration, base)
	action.Slot, action.Left, action.Reserve, action.NotBefore = slot, left, run.Spend{USD: left.USD, Tokens: left.Tokens}, a.retries.At
	action.Web = kind != Learn && m.webOpen()
	action.Cheap = kind == Modify && a.Plan != ""
	// After a conflict the change is made afresh, on the new incumbent.
	if kind == Rework && a.Fault.Reason != run.Conflict {
		action.Base, action.Commit = a.Parent, a.Proposal.Commit
	}
	return action, free && affordable && !m.wantsQuiet()
}

func (m *Machine) afterFault(a *Attempt) (Action, bool) {
	reason := a.Fault.Reason
	if m.needsRecheck(a) {
		return m.measuring(a, m.recheck(&a.contest, reason))
	}
	row := m.row(a, run.Discard, reason, a.Fault.Detail)
	if a.unfinished && (reason == run.Crash || reason == run.NoMetric) {
		row.Reason, row.Detail = run.Timeout, "the agent was ended at its timeout, and with its edits "+row.Detail
		return m.record(row, PhaseDecide), true
	}
	if a.byAgent() && a.Mends[reason] < mendsAllowed(reason) {
		row.Status, row.Pivot = run.Rework, false
	} else if reason == run.Conflict {
		row.Reason = run.Inconclusive
	}
	return m.record(row, PhaseDecide), true
}

// needsRecheck says whether to run the incumbent before blaming the candidate.
// That costs a run, so a slow verify is rechecked only when faults repeat.
func (m *Machine) needsRecheck(a *Attempt) bool {
	if a.rechecked || !a.inLane || !mayBeEnvironment(a.Fault.Reason) || a.Mends[a.Fault.Reason] > 0 {
		return false
	}
	if a.Fault.Reason == run.GuardFailed || !m.profile().Slow {
		return true
	}
	last := m.rows[len(m.rows)-1]
	return last.Status == run.Discard && mayBeEnvironment(last.Reason)
}

// measure takes a proposal through the judge and the gates.
func (m *Machine) measure(a *Attempt) (Action, bool) {
	verdict := a.metric.Judge(m.Rules())
	switch stale := a.Parent != m.Head; {
	case stale && a.Tuned && (verdict.Keep || len(a.metric.Rounds) == 0):
		return m.tune(a) // trials edit the same lines, so merging them would conflict
	case stale && (verdict.Keep || verdict.Next != nil && m.worthMovingEarly(a)):
		action := m.action(Reapply, PhaseVerify, a.Iteration, m.Head)
		action.Commit, action.Early = a.Proposal.Commit, verdict.Next != nil
		return action, m.laneFree(a.inLane)
	case verdict.Next != nil:
		return m.measuring(a, *m.sampleCheck(&a.contest, *verdict.Next))
	case !verdict.Keep:
		row := m.row(a, run.Discard, run.Reason(verdict.Reason), verdict.Detail)
		// One that clashes with the tip could never be put on it.
		if verdict.Open && m.mayHold(a) && !a.clashes {
			row.Held, row.Pivot, row.Detail = true, false, heldDetail(verdict.Effect)
		}
		return m.record(row, PhaseDecide), true
	}

	next, fault := m.gates(&a.contest, verdict)
	switch {
	case next != nil:
		return m.measuring(a, *next)
	case fault != nil:
		return m.record(m.row(a, run.Discard, fault.Reason, fault.Detail), PhaseDecide), true
	}
	row := m.row(a, run.Keep, run.Reason(verdict.Reason), verdict.Detail+m.slack(&a.contest))
	m.markKeep(&row, &a.contest, a.links[0], verdict)
	action := m.record(row, PhaseDecide)
	action.Estimates = m.estimatesAfter(a.metric)
	return action, true
}

// worthMovingEarly says whether to reapply an undecided change whose base has
// moved, so that a winner need not win twice. That wastes nothing before the first
// sample, or after an exact one that leads.
func (m *Machine) worthMovingEarly(a *Attempt) bool {
	return !a.Tuned && !a.clashes && (len(a.metric.Rounds) == 0 || !m.Model.Noisy)
}

func (m *Machine) measuring(a *Attempt, next check) (Action, bool) {
	action := a.stamp(m.action(next.kind, PhaseVerify, a.Iteration, a.Parent), next)
	if next.kind == Review {
		return m.reviewing(action, next)
	}
	return action, m.laneFree(a.inLane) && m.calmEnough(next)
}

// calmEnough reports whether a check can start beside the agents that are at work.
func (m *Machine) calmEnough(next check) bool {
	return !next.quiet || len(m.Terms.Judge.Constraints) == 0 || !m.agentAtWork()
}

// wantsQuiet reports whether a winner is waiting for the agents to pause, so that
// it can be held to the constraints. No new call starts until it has been.
func (m *Machine) wantsQuiet() bool {
	if len(m.Terms.Judge.Constraints) == 0 {
		return false
	}
	if s := m.shelf.stint; s != nil {
		if next, _ := m.stintCheck(s); next != nil && next.quiet {
			return true
		}
	}
	return slices.ContainsFunc(m.Open, func(a *Attempt) bool {
		if !a.inLane || a.Fault != nil || a.Parent != m.Head {
			return false
		}
		verdict := a.metric.Judge(m.Rules())
		if !verdict.Keep {
			return false
		}
		next, _ := m.gates(&a.contest, verdict)
		return next != nil && next.quiet
	})
}

func (m *Machine) row(a *Attempt, verdict run.Verdict, reason run.Reason, detail string) run.Row {
	row := run.Row{
		Iteration:   a.Iteration,
		Status:      verdict,
		Reason:      reason,
		Detail:      detail,
		Description: a.Hypothesis(),
		Base:        a.Parent,
		Guard:       run.Skip,
		Tuned:       a.Tuned,
		Idea:        a.Idea,
		Pivot:       verdict == run.Discard && a.climbs() && m.Ladder.pivotDue() && !m.outOfPivots(),
		Holdout:     m.HoldoutScore(a.holdout.Rounds),
	}
	if a.Offer != nil {
		row.Offered, row.RetryOf = true, a.Offer.Iteration
	}
	charge(&row, a.spent)
	if a.guard != "" {
		row.Guard = a.guard
	}
	if a.Proposal != nil {
		row.Commit, row.Files = a.Proposal.Commit, a.Proposal.Files
	}
	row.Candidate, row.Incumbent = values(a.metric.Rounds)
	row.Samples = len(row.Candidate) + len(row.Incumbent)
	if len(row.Candidate) > 0 {
		// A fault can come before the judge has decided; then there is no estimate.
		if v := m.Model.Judge(m.Terms.Judge, a.metric.Trial); v.Next == nil {
			row.Value, row.Effect, row.Others, row.Cases = &v.Value, &v.Effect, v.Others, v.Cases
		}
	}
	return row
}

// byAgent is false for a trial of the tuner's and for a change that the user has offered.
func (a *Attempt) byAgent() bool { return !a.Tuned && a.Offer == nil }

// climbs reports whether the attempt's failure says that the agent is running out of ideas.
func (a *Attempt) climbs() bool {
	return a.byAgent() && !a.echo && a.Idea == "" && a.line == nil
}

// Hypothesis returns what the attempt is trying, in one line.
func (a *Attempt) Hypothesis() string { return cmp.Or(a.stated(), "no hypothesis stated") }

func (a *Attempt) stated() string {
	if a.Proposal != nil && a.Proposal.Hypothesis != "" {
		return a.Proposal.Hypothesis
	}
	if a.Offer != nil {
		return a.Offer.Hypothesis
	}
	if a.step != nil {
		return a.Theme()
	}
	return HypothesisIn(a.Plan)
}

// charge puts on a row what its attempt's calls have spent.
func charge(row *run.Row, spent run.Spend) {
	row.Tokens, row.CostUSD = spent.Tokens, 0
	if !spent.Unpriced {
		row.CostUSD = spent.USD
	}
}
