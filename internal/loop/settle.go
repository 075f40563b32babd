package loop

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
)

// settle closes a stint with the rows that it has changed.
func (m *Machine) settle(s *stint, result stintResult) Action {
	var rows []run.Row
	for _, out := range s.leftOut {
		switch h := m.shelf.find(out.Iteration); {
		case !out.Alone:
		case out.Empty:
			rows = append(rows, m.release(h, run.Duplicate, "the same change was kept meanwhile"))
		default:
			rows = append(rows, m.release(h, run.Inconclusive, "it conflicts with a change that was kept meanwhile, and would have to be made again"))
		}
	}
	if s.lineup == nil {
		return m.settling(s.phase, s.members, rows)
	}
	if result.won != nil {
		a := m.settling(s.phase, s.members, append(rows, m.lateKeeps(s, *result.won)...))
		a.Durable, a.Estimates = true, m.estimatesAfter(s.metric)
		return a
	}
	for i, belief := range m.beliefsAfter(s) {
		h := m.shelf.find(s.links[i].Iteration)
		row := m.measuredRow(s, h)
		switch {
		case h.dossier.review.veto != "":
			row.Held, row.Reason, row.Detail = false, run.Vetoed, h.dossier.review.veto
		case result.fault != nil && i == result.culprit:
			row.Held, row.Reason, row.Detail = false, result.fault.Reason, result.fault.Detail
			if row.Reason == run.GuardFailed {
				row.Guard = run.Fail
			}
			if len(s.links) == 1 {
				row.Holdout = m.HoldoutScore(s.holdout.Rounds)
			}
		case m.Model.Prospect(m.Terms.Judge, belief).Refuted():
			row.Held, row.Reason, row.Detail = false, run.NotBetter, row.Effect.String()
		case m.pairsLeft(h.pairs+s.taken()) <= 0:
			row.Held, row.Detail = false, row.Effect.String()+"; --max-samples allows no more pairs"
		case len(s.links) > 1 || s.taken() == 0:
			continue
		}
		rows = append(rows, row)
	}
	return m.settling(s.phase, s.members, rows)
}

func (m *Machine) settling(phase Phase, members []int, rows []run.Row) Action {
	a := m.heldWork(Settle, phase, members)
	a.Rows, a.Estimates = rows, m.estimatesOf(&m.Model)
	return a
}

// taken counts the pairs of this stint.
func (s *stint) taken() int { return s.metric.Pairs() - s.metric.Resumed }

// fresh returns the rounds of this stint in which h ran alone.
func (s *stint) fresh() []judge.Round {
	if len(s.links) > 1 {
		return nil
	}
	return s.metric.Rounds[s.metric.Resumed:]
}

// revision returns h's row without its samples. They are in the journal already,
// and applySettle puts them back.
func (m *Machine) revision(h *held) run.Row {
	row := m.rows[h.row]
	row.Candidate, row.Incumbent = nil, nil
	charge(&row, h.spent)
	return row
}

func (m *Machine) release(h *held, reason run.Reason, why string) run.Row {
	row := m.revision(h)
	row.Held, row.Reason, row.Detail = false, reason, row.Effect.String()+"; "+why
	return row
}

// measuredRow returns h's row with the estimate that all of its own pairs give.
func (m *Machine) measuredRow(s *stint, h *held) run.Row {
	row := m.revision(h)
	if fresh := s.fresh(); len(fresh) > 0 {
		value, effect := m.Model.Estimate(m.Terms.Judge, slices.Concat(h.rounds, fresh))
		row.Value, row.Effect, row.Detail = &value, &effect, heldDetail(effect)
		row.Cases = judge.CompareCases(m.Terms.Judge, slices.Concat(h.rounds, fresh))
	}
	return row
}

func heldDetail(effect judge.Effect) string {
	return effect.String() + "; held, neither proven nor refuted"
}

// lateKeeps returns the rows of a lineup that has won, in the order of its commits.
func (m *Machine) lateKeeps(s *stint, won judge.Verdict) []run.Row {
	var rows []run.Row
	for i, link := range s.links {
		row := m.revision(m.shelf.find(link.Iteration))
		row.Status, row.Held, row.Commit, row.Base = run.Keep, false, link.Commit, link.Parent
		row.Late = &run.Late{After: len(m.rows), Order: m.counts.keeps + i + 1}
		m.markKeep(&row, &s.contest, link, won)
		if s.guard != "" {
			row.Guard = s.guard
		}
		if len(s.links) == 1 {
			row.Reason, row.Detail = run.Improved, won.Detail+m.slack(&s.contest)
			row.Value, row.Effect, row.Others, row.Cases = &won.Value, &won.Effect, won.Others, won.Cases
		} else {
			row.Group = &run.Group{Iterations: iterations(s.links), Value: won.Value, Effect: won.Effect, Pairs: s.metric.Pairs(), Cases: won.Cases}
			row.Reason, row.Detail = run.InGroup, fmt.Sprintf("one of %d attempts that together are %s", len(s.links), won.Effect)+m.slack(&s.contest)
		}
		rows = append(rows, row)
	}
	return rows
}

// beliefsAfter returns what is believed of each link of the lineup, with this
// stint's pairs counted in. A group's shortfall falls most on its least certain members.
func (m *Machine) beliefsAfter(s *stint) []judge.Belief {
	measured := m.Model.Belief(m.Terms.Judge, s.metric.Trial, s.metric.Resumed)
	var prospects []judge.Prospect
	var beliefs []judge.Belief
	for _, link := range s.links {
		h := m.shelf.find(link.Iteration)
		prospects, beliefs = append(prospects, h.prospect), append(beliefs, h.belief)
	}
	for i := range beliefs {
		beliefs[i] = beliefs[i].With(measured.Share(slices.Concat(prospects[:i], prospects[i+1:])))
	}
	return beliefs
}

// applySettle closes s, which is nil if the rows only let attempts go.
func (m *Machine) applySettle(s *stint, rows []run.Row) error {
	m.shelf.stint = nil
	if s != nil {
		m.learnFromStint(s)
	}
	var kept []run.Row
	for _, row := range rows {
		h := m.shelf.find(row.Iteration)
		if h == nil || row.Effect == nil || row.Status == run.Keep && (s == nil || s.lineup == nil) {
			return fmt.Errorf("iteration %d cannot be revised so", row.Iteration)
		}
		row.Candidate, row.Incumbent = values(h.rounds)
		row.Samples, row.Unstated = len(row.Candidate)+len(row.Incumbent), m.rows[h.row].Unstated
		m.rows[h.row], m.revised = row, append(m.revised, h.row)
		if !row.Held {
			m.shelf.remove(h)
		}
		if row.Status == run.Keep {
			kept = append(kept, row)
		}
	}
	if len(kept) > 0 {
		m.counts.discards -= len(kept)
		m.crown(s.metric, kept)
	} else if s != nil && s.Purpose == LastTrial && !slices.ContainsFunc(rows, failedAGate) {
		m.shelf.lastTrials++
	}
	m.shelf.sort()
	return nil
}

// failedAGate reports whether a revised row was let go for anything but its
// samples, so that the rest of its group deserves another trial.
func failedAGate(row run.Row) bool { return !row.Held && row.Reason != run.NotBetter }

func (m *Machine) learnFromStint(s *stint) {
	for _, out := range s.leftOut {
		m.shelf.find(out.Iteration).clashes = true
	}
	if s.lineup == nil {
		return
	}
	for i, belief := range m.beliefsAfter(s) {
		h := m.shelf.find(s.links[i].Iteration)
		m.believe(h, belief)
		h.rounds, h.pairs = append(h.rounds, s.fresh()...), h.pairs+s.taken()
		if s.Free > 0 {
			h.freeStints++
		}
		if len(s.links) == 1 {
			h.Change = s.links[0] // it has been moved to the tip, and need not be again
		}
	}
	if s.Purpose != Sort {
		s.stints++
	}
	if s.fault != nil {
		delete(m.shelf.contests, lineupKey(iterations(s.links)))
	}
}
