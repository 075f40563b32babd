package run

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/text"
)

// Judged returns the value and the effect that the row's verdict rests on. For
// a member of a group they are the whole group's, and must be shown as such.
func (r Row) Judged() (*float64, *judge.Effect) {
	switch {
	case r.Group == nil:
		return r.Value, r.Effect
	case r.Former != nil:
		return r.Value, &r.Group.Effect
	case len(r.Group.Lost) > 0:
		return nil, &r.Group.Effect
	}
	return &r.Group.Value, &r.Group.Effect
}

// Completes reports whether the row is the last commit of a group, so that the
// branch has the group's value from here on.
func (r Row) Completes() bool {
	if r.Group == nil {
		return false
	}
	for _, member := range slices.Backward(r.Group.Iterations) {
		if !slices.Contains(r.Group.Lost, member) {
			return member == r.Iteration
		}
	}
	return true
}

// Together reports whether the row's value is that of its whole group. An amendment can end that.
func (r Row) Together() bool { return r.Group != nil && r.Former == nil && len(r.Group.Lost) == 0 }

// WithLosses returns a log whose groups know which of their members were dropped, since
// a group's proof is not one of the rest. The result may be rows itself.
func WithLosses(rows []Row) []Row {
	dropped := map[int]bool{}
	for i := range rows {
		if rows[i].Reason == Dropped {
			dropped[rows[i].Iteration] = true
		}
	}
	if len(dropped) == 0 {
		return rows
	}
	rows = slices.Clone(rows)
	for i := range rows {
		if rows[i].Group != nil {
			g := *rows[i].Group
			g.Lost = slices.DeleteFunc(slices.Clone(g.Iterations), func(member int) bool { return !dropped[member] })
			rows[i].Group = &g
		}
	}
	return rows
}

// Names reads like "3, 5 and 7".
func (g Group) Names() string {
	return text.Series(text.Strings(slices.Sorted(slices.Values(g.Iterations))), "and")
}

// String reads like "3, 5 and 7 together are 3.1% better (95% interval 1.2% to 5.0%)".
func (g Group) String() string { return g.Words().String() }

// Words are the effect's, with the members named.
func (g Group) Words() judge.Words {
	words := g.Effect.Words()
	if len(g.Lost) > 0 {
		words.Claim = fmt.Sprintf("%s together were %s before the drop of %s", g.Names(), words.Claim, text.Series(text.Strings(g.Lost), "and"))
		return words
	}
	words.Claim = g.Names() + " together are " + words.Claim
	return words
}

// Members returns the rows that were kept as this group, in the order of their commits.
func (g Group) Members(rows []Row) []Row {
	return slices.DeleteFunc(Keeps(rows), func(row Row) bool { return !slices.Contains(g.Iterations, row.Iteration) })
}

// Timeline returns a whole log in the order in which things happened to the
// branch: each late keep is moved from its iteration's place to when it was kept.
// The caller must not change the result, which may be rows itself.
func Timeline(rows []Row) []Row {
	if !slices.ContainsFunc(rows, isLate) {
		return rows
	}
	late := slices.DeleteFunc(Keeps(rows), func(row Row) bool { return !isLate(row) })
	timeline := make([]Row, 0, len(rows))
	for i, row := range rows {
		for len(late) > 0 && late[0].Late.After <= i {
			timeline, late = append(timeline, late[0]), late[1:]
		}
		if !isLate(row) {
			timeline = append(timeline, row)
		}
	}
	return append(timeline, late...)
}

func isLate(row Row) bool { return row.Status == Keep && row.Late != nil }

// JudgedCases returns the cases that go with Judged: for a member of a group, the group's.
func (r Row) JudgedCases() []judge.Case {
	if r.Together() {
		return r.Group.Cases
	}
	return r.Cases
}
