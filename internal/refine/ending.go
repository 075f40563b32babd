package refine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/refine/harvest"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
)

// The reasons for which a run ends, besides the statuses of a single refinement.
// A loop that reaches its cap ends with RoundCapReached.
const (
	ConvergenceClean    = "convergence_clean"
	OscillationDetected = "oscillation_detected"
	BudgetCapReached    = "budget_cap_reached"
	EvidenceBasedStop   = "evidence_based_stop"
	OperatorStop        = "operator_stop"
	IterationError      = "iteration_error"
	NeedsApproval       = "needs_approval"
	PathViolation       = "path_violation"
	NoDispatcher        = "no_dispatcher"
)

// endings puts each reason in words, for people.
var endings = map[string]string{
	ConvergenceClean: "nothing is left to do", OscillationDetected: "going round in circles", BudgetCapReached: "the budget is used up",
	EvidenceBasedStop: "the report says to stop", OperatorStop: "stopped by the user", IterationError: "an iteration failed",
	NeedsApproval: "needs approval", PathViolation: "a forbidden path was named", NoDispatcher: "nothing to hand off to",
	HandoffFailed: "the handoff failed", RoundCapReached: "the cap was reached", Degraded: "completed, but a lens cut the prompt down",
}

func ending(s run.Status, reason, format string, args ...any) *run.Ending {
	return &run.Ending{Status: s, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// Refused reports whether the run ended for want of something that only the
// operator can give: approval, another path, or a target.
func (m *Machine) Refused() bool {
	return m.Ended != nil && slices.Contains([]string{NeedsApproval, PathViolation, NoDispatcher}, m.Ended.Reason)
}

// StoppedByFlag reports whether the run ended at autospec's stop flag, and told
// the user so. A stop that was sent to the run itself is told of instead.
func (m *Machine) StoppedByFlag() bool {
	return m.flagged && m.Stopping == nil && m.Ended != nil && m.Ended.Reason == OperatorStop
}

// obstacle returns why no further work may start.
func (m *Machine) obstacle() *run.Ending {
	switch reached := m.limits().Reached(m.Spent, m.Elapsed); {
	case m.Stopping != nil && m.Stopping.Status == run.UserStop:
		return ending(run.UserStop, OperatorStop, "Stopped by the user. `hone resume` goes on.")
	case m.Stopping != nil:
		return m.Stopping
	case reached != "":
		flag := map[string]string{"time": "--duration", "cost": "--max-cost", "tokens": "--max-tokens"}[reached]
		return ending(run.BudgetReached, BudgetCapReached, "The cap on %s is used up. `hone resume %s MORE` goes on.", reached, flag)
	case m.escaped != "":
		return ending(run.Blocker, m.either(Aborted, IterationError),
			"The agent reported no %s, so that cap cannot hold. %s", m.escaped, run.UnmeteredAdvice(m.escaped))
	}
	return nil
}

// either picks the word for a single refinement or for a loop.
func (m *Machine) either(single, loop string) string {
	if m.Spec.Continue {
		return loop
	}
	return single
}

// explainHalt prefers the run's own account of a stop that it passed on to a task.
func (m *Machine) explainHalt() *run.Ending {
	if why := m.obstacle(); why != nil && m.halt.Status != run.Blocker {
		return why
	}
	return m.halt
}

func (m *Machine) handoffFailed(why string) *run.Ending {
	return ending(run.Blocker, m.either(HandoffFailed, IterationError), "%s", why)
}

func (m *Machine) unapproved(q *Question) *run.Ending {
	if m.answer == No {
		return ending(run.UserStop, m.either(Aborted, OperatorStop), "Not approved, so the prompt was not handed off. `hone resume` asks again.")
	}
	why := "The handoff needs your approval."
	if len(q.Findings) > 0 {
		why = "The autonomy gate holds this prompt:"
		for _, f := range q.Findings {
			why += "\n  " + f.String()
		}
	}
	return ending(run.Waiting, NeedsApproval, "%s\nRead the prompt with `hone show %d`, then approve it with `hone resume --yes`.", why, len(m.rows)-1)
}

func (m *Machine) finished(it *Iteration) *run.Ending {
	if word := m.Status(it); word != RoundCapReached {
		return &run.Ending{Status: run.GoalMet, Reason: word}
	}
	return &run.Ending{Status: run.CapReached, Reason: RoundCapReached}
}

// handedOff reports whether the iteration has no part left to hand off. Later
// children build on earlier ones, so they wait for one that failed or said stop.
func (m *Machine) handedOff(it *Iteration) bool {
	if len(it.Handoffs) == 0 {
		return false
	}
	last := it.Handoffs[len(it.Handoffs)-1]
	return last.Partial || last.Harvest != nil && last.Harvest.Verdict == harvest.Stop || len(it.Handoffs) >= len(m.Parts(it))
}

// Harvest returns what an iteration leaves to do, or nil if that is not known.
// Children that were not reached are added to what the last report asks for.
func (m *Machine) Harvest(it *Iteration) *harvest.Result {
	if !m.handedOff(it) || it.Handoffs[len(it.Handoffs)-1].Harvest == nil {
		return nil
	}
	result := *it.Handoffs[len(it.Handoffs)-1].Harvest
	if _, children := lens.Split(it.Final()); result.Verdict == harvest.Next && m.Spec.Target == Task {
		for _, child := range children[min(len(children), len(it.Handoffs)):] {
			result.Text += "\n\nThen: " + child.Title + "\n\n" + child.Body
		}
	}
	return &result
}

func (m *Machine) afterHandoff(it *Iteration) Action {
	last, next := it.Handoffs[len(it.Handoffs)-1], m.Harvest(it)
	switch {
	case last.Partial && next == nil && m.obstacle() != nil:
		return end(m.obstacle())
	case last.Partial && (next == nil || next.Verdict == harvest.Converged):
		return end(m.handoffFailed(fmt.Sprintf("Task %s was not accepted. Its report is %s", last.RunID, last.Report)))
	case next == nil:
		return end(m.finished(it))
	case next.Verdict == harvest.Stop:
		return end(ending(run.CapReached, EvidenceBasedStop, "The report says to stop: %s", next.Text))
	case next.Verdict == harvest.Converged:
		return end(ending(run.GoalMet, ConvergenceClean, "The last report leaves nothing to do."))
	}
	// Only harvests are compared: a first report may well repeat the request.
	for _, earlier := range m.Iterations[1:] {
		if slices.Equal(strings.Fields(earlier.Prompt), strings.Fields(next.Text)) {
			return end(ending(run.CapReached, OscillationDetected, "The last report asks again for what iteration %d was given.", earlier.Number))
		}
	}
	if it.Number >= m.Cap && m.obstacle() == nil {
		return end(ending(run.CapReached, RoundCapReached, "Work is left after %d iterations. `hone resume --iterations N` goes on.", it.Number))
	}
	return Action{Kind: Survey, Iteration: it.Number + 1, Prompt: next.Text}
}
