package refine

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/refine/autonomy"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
)

// Ready returns the one action that comes next, or none.
func (m *Machine) Ready() []Action {
	if m.underWay != nil || m.Ended != nil {
		return nil
	}
	a := m.next()
	// What costs nothing goes ahead, so that no finished work is left unrecorded.
	if a.Kind != Settle && a.Kind != End {
		if why := m.obstacle(); why != nil {
			a = end(why)
		}
	}
	a.ID = fmt.Sprintf("%d.%s-%d", len(m.rows), a.Kind, m.started+1)
	a.Base = m.Head
	if a.Kind == Call || a.Kind == Hand {
		a.Left = m.left()
	}
	return []Action{a}
}

func end(why *run.Ending) Action { return Action{Kind: End, Ending: why} }

func (m *Machine) next() Action {
	it := m.Current()
	switch {
	case m.halt != nil:
		return end(m.explainHalt())
	case it == nil:
		return Action{Kind: Survey, Iteration: 1, Prompt: m.Spec.Prompt}
	case it.Failed != nil:
		return end(m.handoffFailed(it.Failed.Error))
	case m.handedOff(it):
		return m.afterHandoff(it)
	}
	if q := m.question(it); q != nil {
		return m.ask(it, q)
	}
	switch {
	case !m.Refined(it):
		return m.refine(it)
	case m.Spec.Mode == DryRun:
		return end(m.finished(it))
	}
	parts := m.Parts(it)
	a := Action{Kind: Hand, Iteration: it.Number, Prompt: parts[len(it.Handoffs)], Part: len(it.Handoffs) + 1, Parts: len(parts)}
	a.Durable = true
	return m.retry(a)
}

func (m *Machine) refine(it *Iteration) Action {
	number := len(it.Rounds) + 1
	a := Action{Kind: Call, Iteration: it.Number, Round: number, Lens: lens.ForRound(m.Spec.Lenses, number)}
	r := m.round
	if n := len(r.replies); n > 1 || n == 1 && len(r.replies[0].Problems) == 0 {
		before, after := it.Final(), r.replies[n-1].Prompt
		// Both compare rounds, so the first is exempt: the other lenses have yet to look.
		a.Kind = Settle
		a.Converged = number > 1 && after == before
		a.Degraded = number > 1 && 4*lens.Words(after) < 3*lens.Words(before)
		return a
	}
	a.Checks = append(slices.DeleteFunc(held(it), func(name lens.Name) bool { return name == a.Lens }), a.Lens)
	return m.retry(a)
}

// held returns the lenses whose checks the prompt passes. A later lens must not undo them.
func held(it *Iteration) []lens.Name {
	var names []lens.Name
	for _, r := range it.Rounds {
		if !slices.Contains(names, r.Lens) {
			names = append(names, r.Lens)
		}
		names = slices.DeleteFunc(names, func(name lens.Name) bool {
			return slices.ContainsFunc(r.Problems, func(p lens.Problem) bool { return p.Lens == name })
		})
	}
	return names
}

// question returns what the operator must answer before the iteration goes on.
func (m *Machine) question(it *Iteration) *Question {
	if m.Spec.Mode == DryRun || len(it.Handoffs) > 0 {
		return nil
	}
	q := Question{Handoff: m.Refined(it) && !m.Approved, Again: m.asked != nil}
	for _, f := range m.findings(it) {
		if !slices.Contains(it.Cleared, f) && !slices.Contains(q.Findings, f) {
			q.Findings = append(q.Findings, f)
		}
	}
	if !q.Handoff && len(q.Findings) == 0 {
		return nil
	}
	return &q
}

// findings applies the autonomy gate to all that the operator did not write: a
// harvested prompt as soon as it is known, and what the lenses made of any prompt.
func (m *Machine) findings(it *Iteration) []autonomy.Finding {
	gate := m.Spec.Gate
	var given, found []autonomy.Finding
	var tokensPerPart int64
	if it.Number == 1 {
		given = gate.Intent(it.Prompt)
	} else {
		last := m.Iterations[it.Number-2]
		found, tokensPerPart = gate.Intent(it.Prompt), last.Tokens/int64(max(1, len(last.Handoffs)))
	}
	if m.Refined(it) {
		_, children := lens.Split(it.Final())
		found = append(found, gate.Intent(it.Final())...)
		found = append(found, gate.Cost(len(children), len(m.Parts(it)), tokensPerPart)...)
	}
	return slices.DeleteFunc(found, func(f autonomy.Finding) bool { return slices.Contains(given, f) })
}

func (m *Machine) ask(it *Iteration, q *Question) Action {
	if m.answer != "" && m.Stopping == nil {
		return end(m.unapproved(q))
	}
	return Action{Kind: Ask, Iteration: it.Number, Question: q}
}

// limits returns the caps as budget compares them. Here the token cap may be
// used to the last token.
func (m *Machine) limits() run.Caps {
	caps := m.Caps
	if caps.Tokens > 0 {
		caps.Tokens++
	}
	return caps
}

func (m *Machine) left() run.Caps {
	left := m.limits().Left(m.Spent, m.Elapsed)
	if m.Spec.TokensAssumed && !m.metered && len(m.rows) > 1 {
		left.Tokens = 0 // a task would refuse a cap that its agent cannot be held to
	}
	return left
}
