package loop

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/run"
)

// reviseRows makes the log tell of the branch and the baseline as an amendment
// leaves them. It is called before the machine adopts either.
func (m *Machine) reviseRows(a Amendment) {
	if !m.Baseline.Done {
		m.rows = append(m.rows, *a.Baseline)
		return
	}
	m.reviseHeld(a)
	if a.Incomparable {
		for i := range m.rows {
			m.revise(i, m.retire)
		}
	}
	if a.Baseline != nil {
		m.revise(0, func(row *run.Row) {
			former := row.Former
			*row = *a.Baseline
			if a.Incomparable {
				row.Former = former
			}
		})
	}
	m.reviseKeeps(a)
	m.markFailing(a.Failing)
	m.restateMisgivings()
}

// markFailing says on the row of each keep how it fails the contract, and clears what no longer holds.
func (m *Machine) markFailing(failing []Failing) {
	details := map[int]string{}
	for _, f := range slices.Backward(failing) { // so that the first about a keep stands
		if !f.ByHand() {
			details[f.Iteration] = f.Detail
		}
	}
	for i, row := range m.rows {
		if fails := details[row.Iteration]; row.Status != run.Rework && fails != row.Fails {
			m.revise(i, func(row *run.Row) { row.Fails = fails })
		}
	}
}

// restateMisgivings leaves only those about the keeps that remain, and adds the groups that have been broken up.
func (m *Machine) restateMisgivings() {
	m.misgivings = nil
	for _, row := range m.rows {
		if row.Status == run.Keep {
			m.noteMisgivings(row)
		}
		if row.Completes() && !m.whole(row.Group) {
			m.misgivings = append(m.misgivings, fmt.Sprintf(
				"Iterations %s were proven only together, and not all are still on the branch, so the figure in their rows no longer holds.", row.Group.Names()))
		}
	}
}

// whole reports whether every member of a group is still a keep.
func (m *Machine) whole(g *run.Group) bool { return len(g.Members(m.rows)) == len(g.Iterations) }

func (m *Machine) revise(i int, change func(*run.Row)) {
	if i >= 0 {
		change(&m.rows[i])
		m.revised = append(m.revised, i)
	}
}

// retire takes a row's readings out of every view that would set them beside today's.
// Its effect stays, because that is against the incumbent of its own time.
func (m *Machine) retire(row *run.Row) {
	if value, _ := row.Judged(); value != nil {
		row.Former = &run.Former{Value: *value, Unit: m.Unit()}
	}
	row.Value, row.Candidate, row.Incumbent, row.Others, row.Cases = nil, nil, nil, nil, nil
	if row.Step != nil {
		step := *row.Step
		step.Value, row.Step = nil, &step
	}
}

// reviseHeld lets go the held attempts that the new scope bars, and all of them if
// their gains were on another metric.
func (m *Machine) reviseHeld(a Amendment) {
	for _, h := range slices.Clone(m.shelf.held) {
		why, barred := a.Barred[h.Iteration]
		switch {
		case barred:
			m.revise(h.row, func(row *run.Row) { row.Held, row.Reason, row.Detail = false, run.OutOfScope, why })
		case !m.Contract.SameMetric(a.Contract):
			m.revise(h.row, func(row *run.Row) {
				row.Held, row.Detail = false, row.Effect.String()+"; let go undecided when the metric was changed"
			})
		case a.Incomparable:
			h.rounds = nil // what is believed of its gain still holds
			continue
		default:
			continue
		}
		m.shelf.remove(h)
	}
}

// retireAbove retires the rows whose values have the gain of a dropped keep in them.
func (m *Machine) retireAbove(dropped []Dropped) {
	first := slices.IndexFunc(m.chain, func(l Link) bool {
		return !l.ByHand() && slices.ContainsFunc(dropped, func(d Dropped) bool { return d.Iteration == l.Iteration })
	})
	if first < 0 {
		return
	}
	for _, link := range m.chain[first+1:] {
		if !link.ByHand() {
			m.revise(m.rowOf(link.Iteration), m.retire)
		}
	}
	for i, row := range m.rows {
		// A held attempt will be measured again, and gets a new value then.
		lost := row.Status == run.Discard && !row.Held && row.Value != nil
		if lost && slices.ContainsFunc(m.chain[first:], func(l Link) bool { return l.Commit == row.Base }) {
			m.revise(i, m.retire)
		}
	}
}

func (m *Machine) reviseKeeps(a Amendment) {
	m.retireAbove(a.Dropped)
	for _, d := range a.Dropped {
		m.leaveGroup(d.Iteration)
		m.revise(m.rowOf(d.Iteration), func(row *run.Row) {
			if row.Status == run.Keep {
				m.counts.keeps, m.counts.discards = m.counts.keeps-1, m.counts.discards+1
			}
			row.Status, row.Reason, row.Detail, row.Group, row.Late = run.Discard, run.Dropped, d.Why, nil, nil
			row.Absorbed = d.Absorbed
		})
	}
	order := 0
	for i, link := range a.Chain {
		if link.ByHand() {
			continue
		}
		order++
		m.revise(m.rowOf(link.Iteration), func(row *run.Row) {
			row.Commit, row.Base = link.Commit, link.Parent
			if row.Late != nil {
				row.Late = &run.Late{After: row.Late.After, Order: order}
			}
			// Of the keeps that lost their values, only the tip has been measured again.
			if i == len(a.Chain)-1 && row.Former != nil && len(a.Rounds) > 0 && a.Estimates != nil {
				row.Value = &a.Estimates.Best
			}
		})
	}
}

// leaveGroup takes the value of its group from the keeps that were proven with a
// dropped one. That one is put first, so that one of them still completes the group.
func (m *Machine) leaveGroup(dropped int) {
	row, _ := m.Row(dropped)
	if row.Group == nil {
		return
	}
	g := *row.Group
	rest := slices.DeleteFunc(slices.Clone(g.Iterations), func(n int) bool { return n == dropped })
	g.Iterations = slices.Concat([]int{dropped}, rest)
	for _, n := range rest {
		if member, _ := m.Row(n); member.Group != nil {
			m.revise(m.rowOf(n), func(row *run.Row) {
				m.retire(row)
				row.Group = &g
			})
		}
	}
}
