package task

import (
	"fmt"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

const (
	// patience is how many rounds in a row may bring no progress.
	patience = 2
	// reviewTries is how often a reviewer is asked for a grade that can be read.
	reviewTries = 2
)

// Ready returns the next action, if one is due.
func (m *Machine) Ready() []Action {
	if m.Ended != nil || m.running != nil {
		return nil
	}
	ending := m.ending()
	// Work that has been paid for is judged even when the task is ending, unless
	// that would mean waiting for an agent that is down.
	if r := m.Open; r != nil && r.Work != nil && (ending == nil || m.failure == nil || m.usedUp() != "") {
		return []Action{m.judging(r)}
	}
	if ending != nil {
		a := m.action(End, 0, m.Head())
		a.Ending = ending
		return []Action{a}
	}
	a := m.action(Do, len(m.Rounds)+1, m.Spec.Start)
	if last := m.Last(); last != nil {
		a.Base, a.Mend = last.Commit(), last.Work.Refused != ""
	}
	return []Action{a}
}

// judging returns the next step of a round whose work is done.
func (m *Machine) judging(r *Round) Action {
	recorded := r.Work.Refused == ""
	switch {
	case recorded && len(r.Checks) < len(m.Spec.Checks) && !m.timeIsUp():
		return m.action(RunChecks, r.Number, r.Commit())
	case m.reviewable(r) && !r.Reviewed() && r.reviews < reviewTries && m.usedUp() == "":
		return m.action(Review, r.Number, r.Commit())
	}
	a := m.action(Record, r.Number, r.Commit())
	a.Verdict, a.Row = m.judge(r)
	a.Durable = true
	return a
}

func (m *Machine) reviewable(r *Round) bool {
	return m.Spec.Review && r.Work.Refused == "" && len(r.Work.Result.Problems) == 0
}

func (m *Machine) action(kind Kind, round int, base sha.Commit) Action {
	a := Action{Header: run.Header{ID: fmt.Sprintf("%d.%d-%s", round, m.actions+1, kind), Base: base}, Kind: kind, Round: round}
	switch kind {
	case Do, Review:
		a.Left, a.NotBefore = m.Caps.Left(m.Spent, m.Elapsed), m.retries.At
		if wait := m.retries.At.Sub(m.Now); a.Left.Duration > 0 && wait > 0 {
			a.Left.Duration -= wait
		}
	case RunChecks:
		a.Left = run.Caps{Duration: m.Caps.Duration}.Left(m.Spent, m.Elapsed)
	default:
	}
	return a
}

func (m *Machine) timeIsUp() bool { return m.Caps.Duration > 0 && m.Elapsed >= m.Caps.Duration }

// usedUp names the budget that leaves no room for another agent call, if any.
func (m *Machine) usedUp() string {
	// An agent may name a reset so far off that the sum would overflow.
	wait := min(max(0, m.retries.At.Sub(m.Now)), m.Caps.Duration)
	return m.Caps.Reached(m.Spent, m.Elapsed+wait)
}

// ending returns why no further round may start, or nil. Where several reasons
// hold, the one that tells the user most comes first.
func (m *Machine) ending() *run.Ending {
	partial := func(s run.Status, format string, args ...any) *run.Ending {
		return &run.Ending{Status: s, Reason: "partial: " + fmt.Sprintf(format, args...)}
	}
	switch {
	case m.Accepted():
		return &run.Ending{Status: run.GoalMet, Reason: fmt.Sprintf("accepted in round %d", m.Best.Number)}
	case m.halted != nil:
		return m.halted
	case m.usedUp() != "" && m.failure != nil:
		return partial(run.BudgetReached, "the %s budget ends before the agent can be tried again (%s)", m.usedUp(), m.failure.Message)
	case m.usedUp() != "":
		return partial(run.BudgetReached, "the %s budget is used up", m.usedUp())
	case len(m.Rounds) >= m.Cap:
		return partial(run.CapReached, "not accepted by round %d, the last", m.Cap)
	case m.stalled >= patience:
		return partial(run.CapReached, "%d rounds in a row brought no progress", m.stalled)
	case m.unmetered != "":
		return &run.Ending{Status: run.Blocker, Reason: "the agent reported no " + m.unmetered + ", so that budget cannot be held",
			Detail: run.UnmeteredAdvice(m.unmetered)}
	}
	return m.Stopping
}

// Resumable says why resuming with these additions would do nothing, or returns
// "" when the task can go on.
func (m *Machine) Resumable(rounds int, more run.Caps) string {
	switch reached := m.Caps.Reached(m.Spent, m.Elapsed); {
	case m.Accepted():
		return "it was accepted"
	case len(m.Rounds) >= m.Cap+rounds:
		return "all its rounds are done; add more with `hone resume --iterations N`"
	case reached != "" && more == run.Caps{}:
		return "its " + reached + " budget is used up; add more with `hone resume` and --duration, --max-cost or --max-tokens"
	}
	return ""
}
