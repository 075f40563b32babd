package loop

import (
	"fmt"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

func (m *Machine) applyCall(a *Attempt, action Action, o Outcome) {
	if o.Failure != nil && o.Failure.Kind != run.TimedOut {
		a.failure = o.Failure
		if !a.retries.Fail(*o.Failure, &m.Life, m.Contract.Backoff) {
			m.halted = &run.Ending{Status: run.Blocker, Reason: "the agent failed: " + o.Failure.Message,
				Detail: text.Paragraphs(o.Failure.Output, o.Failure.Fix, "Once it works, run `hone resume`.")}
		}
		return
	}
	a.retries, a.failure = run.Retries{}, nil
	m.called, a.thought = true, a.thought+o.Seconds
	if o.Failure == nil {
		m.unmetered = m.Caps.Unmetered(o.Spend)
	}
	m.dearest = run.Spend{Tokens: max(m.dearest.Tokens, o.Spend.Tokens), USD: max(m.dearest.USD, o.Spend.USD)}
	switch {
	case action.Kind == Learn:
		if o.Text != "" {
			m.Analyses = append(m.Analyses, Analysis{*a.Verdict, o.Text})
		}
		m.close(a)
	case o.Failure != nil && o.Proposal != nil:
		m.applyProposal(a, action, o)
		a.unfinished = true
	case o.Failure != nil:
		a.Mending, a.evidence = false, evidence{}
		a.Fault = &run.Fault{Reason: run.Timeout, Detail: "the agent was ended at its timeout", Output: o.Failure.Output}
	case action.Kind == Plan:
		a.Plan, a.planned = o.Text, true
	case o.Proposal != nil:
		m.silence.note(o.Proposal, o.Proposal.Commit != "" || o.Fault != nil)
		m.applyProposal(a, action, o)
	}
}

func (m *Machine) applyProposal(a *Attempt, action Action, o Outcome) {
	if action.Kind == Graft && a.onLine() { // the step becomes its line's trial
		a.step, a.Proposal = new(m.stepRow(a)), nil
	}
	previous, p := a.Proposal, o.Proposal
	if p == nil {
		a.Fault = o.Fault
		return
	}
	a.Mending, a.unfinished = false, a.unfinished && action.Kind == Reapply
	if previous != nil && action.Kind != Tune {
		p.Hypothesis, p.Values, p.Replaced = previous.Hypothesis, previous.Values, previous.Replaced
		if action.Kind == Reapply {
			p.Files, p.Lines, p.Weakening = previous.Files, previous.Lines, previous.Weakening
		}
		if action.Kind == Rework && p.Tree == previous.Tree && action.Base == a.Parent && o.Fault == nil {
			// The same code on the same base has the same fault, unless the agent was
			// right to find nothing wrong with it and the guard passes this time.
			if a.Fault.Reason == run.GuardFailed {
				a.Fault = nil
			}
			return
		}
	}
	a.Proposal, a.Parent, a.Fault = p, action.Base, o.Fault
	if action.Kind != Reapply {
		a.dossier = dossier{weakening: p.Weakening, exempt: a.Tuned || a.Offer != nil && !a.Offer.Review}
	}
	if action.Kind == Tune && action.Commit != "" {
		m.buildOnDraft(a)
	}
	m.restart(a)
	if a.Fault == nil {
		m.refuseIfNotNew(a)
	}
}

// refuseIfNotNew finds fault with a proposal that there is no point in measuring.
func (m *Machine) refuseIfNotNew(a *Attempt) {
	twin, seen := m.seen[a.Proposal.Tree]
	switch {
	case a.Proposal.Commit == "":
		a.Fault = &run.Fault{Reason: run.NoChange, Detail: "nothing was changed"}
	case a.onLine(): // what lost to the incumbent may be just the step that a line needs
	case seen && twin != a.Iteration && a.Offer == nil:
		a.Fault = &run.Fault{Reason: run.Duplicate, Detail: fmt.Sprintf("the same change as in iteration %d", twin)}
		a.echo = m.shelf.find(twin) != nil
	default:
		m.seen[a.Proposal.Tree] = a.Iteration
	}
}

// restart forgets the evidence about an attempt, and sets its commit against its parent.
func (m *Machine) restart(a *Attempt) {
	a.revision++
	name := fmt.Sprintf("%d.%d", a.Iteration, a.revision)
	a.evidence = evidence{contest: m.newContest(name, a.Proposal.Commit, a.Parent), inLane: a.inLane}
	a.metric.Lines = a.Proposal.Lines
	a.links = []Change{{Iteration: a.Iteration, Commit: a.Proposal.Commit, Parent: a.Parent}}
}
