package refine

import (
	"errors"
	"fmt"

	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
)

var errOutOfPlace = errors.New("it cannot follow the events before it")

// Apply folds an event in.
func (m *Machine) Apply(ev Event) error {
	m.Track(ev.Time, ev.Control)
	switch {
	case ev.Control != nil:
		m.control(*ev.Control)
	case ev.Started != nil:
		if m.underWay != nil {
			return fmt.Errorf("action %s: %w", ev.Started.ID, errOutOfPlace)
		}
		m.underWay = ev.Started
		m.started++
	case ev.Finished != nil:
		a := m.underWay
		m.underWay = nil
		if a == nil || a.ID != ev.Finished.ID || !m.finish(*a, ev.Finished.Outcome) {
			return fmt.Errorf("the outcome of %s: %w", ev.Finished.ID, errOutOfPlace)
		}
	}
	return nil
}

func (m *Machine) control(c run.Control) {
	switch c.Kind {
	case run.Resume:
		m.Cap += c.Iterations
		m.halt, m.answer, m.escaped, m.setback = nil, "", "", setback{}
		if it := m.Current(); it != nil {
			it.Failed = nil
		}
	case run.Spent:
		if m.underWay != nil && m.underWay.Kind == Hand {
			m.PartSpent = m.PartSpent.Plus(c.Spend)
		}
	default:
	}
}

// finish reports whether the outcome fits its action and the state.
func (m *Machine) finish(a Action, o Outcome) bool {
	m.Spent, m.halt = m.Spent.Plus(o.Spend), o.Halt
	if a.Kind == Survey {
		m.flagged = o.Halt != nil && o.Halt.Reason == OperatorStop
	}
	it := m.Current()
	switch {
	case a.Kind == End && a.Ending != nil:
		m.End(a.Ending)
	case a.Kind == Survey && o.Context != nil:
		m.open(a, *o.Context)
	case a.Kind == Survey || it == nil:
		return o.Halt != nil
	case a.Kind == Call:
		m.called(o)
	case a.Kind == Settle && len(m.round.replies) > 0:
		m.settle(it, a)
	case a.Kind == Ask && a.Question != nil && o.Answer == Yes:
		it.Cleared = append(it.Cleared, a.Question.Findings...)
		m.Approved, m.asked = m.Approved || a.Question.Handoff, nil
	case a.Kind == Ask && o.Handoff != nil:
		it.Failed = o.Handoff
	case a.Kind == Ask:
		m.answer, m.asked = o.Answer, a.Question
	case a.Kind == Hand:
		m.handed(it, a, o)
	default:
		return false
	}
	return true
}

func (m *Machine) open(a Action, c Context) {
	it := &Iteration{Number: len(m.Iterations) + 1, Prompt: a.Prompt, Context: c}
	m.Iterations = append(m.Iterations, it)
	for _, warning := range c.Warnings {
		m.warn(it, warning)
	}
	m.logPrompt(it)
}

func (m *Machine) called(o Outcome) {
	r := &m.round
	r.spend = r.spend.Plus(o.Spend)
	switch {
	case o.Failure != nil:
		m.failed(o.Failure)
	case o.Reply != nil:
		r.replies, m.setback = append(r.replies, *o.Reply), setback{}
		m.meter(o.Spend)
	}
}

func (m *Machine) meter(call run.Spend) {
	m.metered = m.metered || call.Tokens > 0
	caps := m.Caps
	if m.Spec.TokensAssumed {
		caps.Tokens = 0
		if !m.metered {
			m.warn(m.Current(), "The agent reports no tokens, so only time and iterations bound this loop.")
		}
	}
	m.escaped = caps.Unmetered(call)
}

func (m *Machine) settle(it *Iteration, a Action) {
	replies, before := m.round.replies, it.Final()
	r := Round{Reply: replies[len(replies)-1], Lens: a.Lens, Degraded: a.Degraded}
	if len(replies) > 1 {
		r.SentBack = replies[0].Problems
	}
	if a.Converged {
		it.Converged = a.Lens
	} else {
		it.Rounds = append(it.Rounds, r)
	}
	if a.Degraded {
		m.warn(it, fmt.Sprintf("degraded:%s: round %d cut the prompt from %d words to %d; check that no scope was lost.",
			a.Lens, a.Round, lens.Words(before), lens.Words(r.Prompt)))
	}
	for _, p := range r.Problems {
		m.warn(it, fmt.Sprintf("After round %d the %s check still fails: %s.", a.Round, p.Lens, p.Text))
	}
	m.logRound(a, r, before)
	m.round = openRound{}
}

func (m *Machine) handed(it *Iteration, a Action, o Outcome) {
	m.PartSpent = m.PartSpent.Plus(o.Spend)
	if o.Failure != nil {
		m.failed(o.Failure)
		return
	}
	m.setback = setback{}
	h := o.Handoff
	if h == nil {
		return // it was stopped, and goes on where it was
	}
	m.logHandoff(a, *h)
	if h.Error != "" {
		it.Failed = h
		return
	}
	m.meter(m.PartSpent)
	it.Handoffs, it.Tokens = append(it.Handoffs, *h), it.Tokens+m.PartSpent.Tokens
	m.PartSpent = run.Spend{}
	if h.Commit != "" {
		m.Head = h.Commit
	}
}
