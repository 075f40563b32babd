// Package refine is the state machine of `hone refine`. An iteration surveys the
// repository, passes a prompt through lenses, asks for approval and hands the
// result off. With --continue, the report of that work gives the next prompt.
//
// It does no I/O and reads no clock, and keeps these invariants:
//   - One action is under way at a time.
//   - Nothing is handed off in a dry run, before the operator has approved, or
//     while the autonomy gate has a finding that the operator has not cleared.
//   - A lens is sent its reply back at most once, and a failed call is retried once.
//     An outage is waited out instead.
//   - Each handoff starts from the commit that the one before it left.
package refine

import (
	"slices"

	"github.com/hone/hone/internal/refine/autonomy"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// Event is a line of a refinement's journal.
type Event = run.Event[Action, Outcome]

// Machine is a refinement.
type Machine struct {
	run.Life
	Spec Spec
	// Cap is the most iterations, as raised by resumes.
	Cap        int
	Iterations []*Iteration
	// Head is the newest commit that a task has left, or the start.
	Head sha.Commit
	// Approved is set once the operator has approved the handoff.
	Approved bool
	// PartSpent is what has been counted so far of the part being handed off.
	PartSpent run.Spend

	underWay *Action
	started  int
	round    openRound
	setback  setback
	halt     *run.Ending
	// flagged means that the last survey found a stop flag.
	flagged bool
	// answer is the last one, unless that was yes. asked outlasts a resume.
	answer Answer
	asked  *Question
	// metered is set once a call has reported tokens. escaped names a cap that
	// the last call did not report against.
	metered bool
	escaped string

	rows      []run.Row
	documents [][]run.Document
	warnings  []string
}

// Iteration is one prompt, from its survey to its harvest.
type Iteration struct {
	Number  int
	Prompt  string
	Context Context
	Rounds  []Round
	// Converged is the lens that changed nothing. Its round is not in Rounds.
	Converged lens.Name
	// Warnings hold the survey's, and what the lenses left wrong.
	Warnings []string
	// Cleared are the gate's findings that the operator let pass.
	Cleared []autonomy.Finding
	// Handoffs are the parts that were carried out, and Failed the one that was not.
	Handoffs []Handoff
	Failed   *Handoff
	// Tokens is what the handoffs used.
	Tokens int64
}

// Round is a lens's accepted reply.
type Round struct {
	Reply
	Lens lens.Name
	// SentBack is what was wrong with the lens's first reply.
	SentBack []lens.Problem
	Degraded bool
}

// openRound is the round that has no verdict yet.
type openRound struct {
	replies []Reply
	spend   run.Spend
}

// New returns a refinement that has not begun.
func New(spec Spec) *Machine {
	m := &Machine{Spec: spec, Cap: spec.Iterations, Head: spec.Start, Approved: spec.Approved && spec.Mode != DryRun}
	m.Caps = spec.Caps
	return m
}

// Current returns the newest iteration, or nil before the first.
func (m *Machine) Current() *Iteration {
	if len(m.Iterations) == 0 {
		return nil
	}
	return m.Iterations[len(m.Iterations)-1]
}

// Rejected returns the reply that the open round is sending back, if any.
func (m *Machine) Rejected() *Reply {
	if len(m.round.replies) == 0 {
		return nil
	}
	return &m.round.replies[0]
}

// After returns the prompt as that many rounds left it.
func (it *Iteration) After(rounds int) string {
	if rounds == 0 {
		return it.Prompt
	}
	return it.Rounds[rounds-1].Prompt
}

// Final returns the prompt as it stands.
func (it *Iteration) Final() string { return it.After(len(it.Rounds)) }

// Refined reports whether the lenses are done with an iteration.
func (m *Machine) Refined(it *Iteration) bool {
	return it.Converged != "" || len(it.Rounds) >= len(m.Spec.Planned())
}

// Parts returns what an iteration hands off, in order. autospec takes a split
// prompt whole, because it makes issues of the children itself.
func (m *Machine) Parts(it *Iteration) []string {
	if m.Spec.Target == Autospec {
		return []string{it.Final()}
	}
	return lens.Parts(it.Final())
}

// The statuses of one refinement, strongest first.
const (
	HandoffFailed   = "handoff_failed"
	Aborted         = "aborted"
	Converged       = "converged"
	RoundCapReached = "round_cap_reached"
	Degraded        = "degraded"
	Approved        = "approved"
	Completed       = "completed"
)

// Status returns the word for an iteration's refinement. One that is unfinished
// is aborted until it is finished.
func (m *Machine) Status(it *Iteration) string {
	switch {
	case it.Failed != nil || slices.ContainsFunc(it.Handoffs, func(h Handoff) bool { return h.Partial }):
		return HandoffFailed
	case !m.Refined(it) || it == m.Current() && m.answer == No:
		return Aborted
	case it.Converged != "":
		return Converged
	case m.Spec.Rounds > m.Spec.RoundCap:
		return RoundCapReached
	case slices.ContainsFunc(it.Rounds, func(r Round) bool { return r.Degraded }):
		return Degraded
	case m.Approved && it.Number == 1:
		return Approved
	}
	return Completed
}
