// Package plan is the drafting of a yardstick as a pure state machine. The agent
// writes a draft, hone commits it, the user approves it, and hone rehearses it. A
// flaw at any of these steps sends it back to the agent.
//
// Invariants: one action is under way at a time; no more drafts are asked for
// than the spec allows; no commit is rehearsed before that very commit has been
// approved; and none that has failed is rehearsed again.
package plan

import (
	"fmt"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// RunKind is the kind in the header of a plan's journal.
const RunKind = "plan"

// Spec is what a plan was asked to do, as far as its course depends on that.
type Spec struct {
	// Start is the commit that the first draft builds on.
	Start sha.Commit `json:"start"`
	// Branch is set when Start is itself a draft, stored on that branch.
	Branch string `json:"branch,omitempty"`
	// Drafts bounds how often the agent is asked for one.
	Drafts  int           `json:"drafts"`
	Caps    run.Caps      `json:"caps,omitzero"`
	Backoff time.Duration `json:"backoff"`
}

// Machine is a plan. Its exported fields are for reading.
type Machine struct {
	run.Life
	Spec Spec
	// Drafts counts those that the agent was asked for.
	Drafts int
	// Head is the newest sound draft, or else the start.
	Head sha.Commit
	// Kept is the newest draft that is on Branch. Both are empty until there is one.
	Kept   sha.Commit
	Branch string
	// Remarks is the agent's last message, and Flaw why the last draft went back to it.
	Remarks string
	Flaw    *Flaw
	// Failed holds the commits whose rehearsal found a flaw.
	Failed map[string]*Flaw
	// Proof is the rehearsal that passed, which ends the plan.
	Proof *Outcome

	next     Kind
	running  *Action
	actions  int
	approved string

	retries run.Retries
	// failure is that of the last call. The next follows after pause, unless it is hopeless.
	failure  *run.Failure
	pause    time.Duration
	hopeless bool
}

// New returns a plan that has not started.
func New(s Spec) *Machine {
	m := &Machine{Life: run.Life{Caps: s.Caps}, Spec: s, Head: s.Start, Failed: map[string]*Flaw{}, next: Prepare}
	if s.Branch != "" {
		m.Kept, m.Branch = s.Start, s.Branch
	}
	return m
}

// Rows returns nothing, because a plan has no log.
func (m *Machine) Rows() []run.Row { return nil }

// Summary says what the plan has spent, and whether it is waiting for the agent.
func (m *Machine) Summary() run.Summary {
	s := m.Life.Summary()
	switch {
	case m.running != nil && m.running.Kind == Call:
		s.Phase = fmt.Sprintf("draft %d", m.Drafts)
	case m.failure != nil && m.ending() == nil:
		s.Stage, s.Phase = run.Pausing, fmt.Sprintf("waiting %s to try the agent again: %s", text.Duration(m.pause), m.failure.Message)
	}
	return s
}

// Asks reports whether the plan can go on only once the user has approved Head.
// It has no action ready meanwhile, so the session closes, and the time that the
// user takes to read is not charged to the budget.
func (m *Machine) Asks() bool { return m.next == Rehearse && m.approved != string(m.Head) }

// Approval is the control that opens the next session with a commit approved.
func Approval(commit sha.Commit) *run.Control {
	return &run.Control{Kind: run.Resume, Text: string(commit)}
}

// Apply folds one event into the plan.
func (m *Machine) Apply(e Event) error {
	m.Track(e.Time, e.Control)
	switch {
	case e.Started != nil:
		a := *e.Started
		if m.running != nil || m.Asks() || (a.Kind != m.next && a.Kind != End) {
			return fmt.Errorf("action %s is out of turn", a.ID)
		}
		m.running, m.Drafts = &a, a.Draft
		m.actions++
	case e.Finished != nil:
		if m.running == nil || m.running.ID != e.Finished.ID {
			return fmt.Errorf("action %s finishes without having started", e.Finished.ID)
		}
		m.finish(*m.running, e.Finished.Outcome)
	case e.Control != nil && e.Control.Kind == run.Resume:
		m.approved = e.Control.Text
	}
	return nil
}

func (m *Machine) finish(a Action, o Outcome) {
	m.running, m.Spent, m.failure = nil, m.Spent.Plus(o.Spend), o.Failure
	if o.Failure != nil {
		m.hopeless = !m.retries.Fail(*o.Failure, &m.Life, m.Spec.Backoff)
		m.pause = m.retries.At.Sub(m.Now)
		return
	}
	m.retries = run.Retries{}
	switch {
	case o.Flaw != nil:
		m.next, m.Flaw = Call, o.Flaw
		if a.Kind == Rehearse {
			m.Failed[string(m.Head)] = o.Flaw
		}
	case a.Kind == Prepare && m.Spec.Branch == "":
		m.next = Call
	case a.Kind == Prepare, a.Kind == Call:
		m.next, m.Remarks = Record, o.Remarks
	case a.Kind == Record:
		m.next, m.Head = Keep, o.Commit
	case a.Kind == Keep:
		m.next, m.Kept, m.Branch = Rehearse, m.Head, o.Branch
		if known := m.Failed[string(m.Head)]; known != nil {
			m.next, m.Flaw = Call, known
		}
	case a.Kind == Rehearse:
		m.Proof = &o
		m.End(&run.Ending{Status: run.GoalMet})
	default:
		m.End(a.Ending)
	}
}

// Ready returns the next action, if one is due.
func (m *Machine) Ready() []Action {
	if m.Ended != nil || m.running != nil || m.Asks() {
		return nil
	}
	a := Action{Kind: m.next, Draft: m.Drafts, Ending: m.ending()}
	switch {
	case a.Ending != nil:
		a.Kind = End
	case a.Kind == Call:
		if m.failure == nil {
			a.Draft++
		}
		a.Try, a.NotBefore = 1+m.retries.Faults+m.retries.Limits+m.retries.Outages, m.retries.At
		a.Left = m.Caps.Left(m.Spent, m.elapsedAtNextTry())
	case a.Kind == Rehearse:
		a.Left = m.timeCap().Left(m.Spent, m.Elapsed)
	}
	a.ID, a.Base, a.Durable = fmt.Sprintf("%d.%d-%s", a.Draft, m.actions+1, a.Kind), m.Head, a.Kind == Keep
	return []Action{a}
}

// elapsedAtNextTry counts no more of a wait than the budget holds, because an agent
// may name a reset so far off that the sum would overflow.
func (m *Machine) elapsedAtNextTry() time.Duration {
	return m.Elapsed + min(max(0, m.retries.At.Sub(m.Now)), m.Caps.Duration)
}

// timeCap is the only cap on a rehearsal. It calls no agent, so a draft that used
// up the money is still worth trying.
func (m *Machine) timeCap() run.Caps { return run.Caps{Duration: m.Caps.Duration} }

// ending returns why the next action may not start, or nil.
func (m *Machine) ending() *run.Ending {
	reached := m.Caps.Reached(m.Spent, m.Elapsed)
	switch {
	case m.next == Rehearse && m.timeCap().Reached(m.Spent, m.Elapsed) != "":
		return OutOf("time")
	case m.next != Call:
		return nil
	case m.hopeless:
		return &run.Ending{Status: run.Blocker, Reason: "the agent failed: " + m.failure.Explain()}
	case m.failure == nil && m.Drafts >= m.Spec.Drafts:
		return &run.Ending{Status: run.CapReached, Reason: fmt.Sprintf("no draft worked within --drafts %d. The last: %v", m.Spec.Drafts, m.Flaw)}
	case reached != "":
		return OutOf(reached)
	case m.Caps.Reached(m.Spent, m.elapsedAtNextTry()) != "":
		return &run.Ending{Status: run.BudgetReached, Reason: "the time budget ends before the agent can be tried again (" + m.failure.Message + ")"}
	}
	return nil
}

// OutOf is the ending for a budget that is used up: "time", "cost" or "tokens".
func OutOf(budget string) *run.Ending {
	flag := map[string]string{"time": "--duration", "cost": "--max-cost", "tokens": "--max-tokens"}[budget]
	return &run.Ending{Status: run.BudgetReached, Reason: fmt.Sprintf("the budget of %s ran out before a draft worked; raise %s", budget, flag)}
}
