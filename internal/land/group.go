package land

import (
	"fmt"
	"math"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// groups returns the groups that the rows were proven in, each once.
func groups(rows []run.Row) (found []*run.Group) {
	for _, row := range rows {
		if g := row.Group; g != nil && !slices.ContainsFunc(found, func(other *run.Group) bool { return slices.Equal(other.Iterations, g.Iterations) }) {
			found = append(found, g)
		}
	}
	return found
}

// proof words what is known of a group. It is never said of one member.
func proof(g *run.Group) string {
	said := fmt.Sprintf("Only as a group were %s proven: together, %s.", text.Numbered("attempt", slices.Sorted(slices.Values(g.Iterations))), evidence(judge.Comparison{Effect: g.Effect, Pairs: g.Pairs}))
	if len(g.Lost) > 0 {
		said += fmt.Sprintf(" That was before the drop of %s.", text.Numbered("attempt", g.Lost))
	}
	return said
}

// unit is the strands that pruning takes out at once.
type unit []strand

func (u unit) keeps() (rows []run.Row) {
	for _, s := range u {
		rows = append(rows, s.keeps...)
	}
	return rows
}

func (u unit) iterations() []int { return iterationsOf(u.keeps()) }

func (u unit) has(s strand) bool {
	return slices.ContainsFunc(u, func(own strand) bool { return own.numbers[0] == s.numbers[0] })
}

func (u unit) brokeTie() bool { return slices.ContainsFunc(u, strand.brokeTie) }

// sharesGroup reports whether a keep of each was proven together with one of the other.
func (u unit) sharesGroup(other unit) bool {
	theirs := other.iterations()
	return slices.ContainsFunc(groups(u.keeps()), func(g *run.Group) bool {
		return slices.ContainsFunc(g.Iterations, func(member int) bool { return slices.Contains(theirs, member) })
	})
}

// units returns what pruning may try, in the order of the last strand of each.
// A person's commit is not among it. Noise hides each member of a group, so there
// they go together or not at all; an exact metric can tell them apart.
func units(strands []strand, exact bool) (all []unit) {
	for _, s := range strands {
		// A strand that undoes itself stays in the weave, where others may need it.
		if s.void() || len(s.keeps) == 0 {
			continue
		}
		// Folding can put members of two groups in one strand, which joins the groups.
		var joined unit
		var apart []unit
		for _, u := range all {
			if !exact && u.sharesGroup(unit{s}) {
				joined = append(joined, u...)
			} else {
				apart = append(apart, u)
			}
		}
		all = slices.Concat(apart, []unit{append(joined, s)})
	}
	return all
}

// provenGain returns the largest gain that a unit was kept for, as a share of
// the metric, or 0 if it was kept for none.
func (u unit) provenGain() (share float64) {
	for _, row := range u.keeps() {
		effect, value := row.Effect, row.Value
		if g := row.Group; g != nil {
			effect, value = &g.Effect, &g.Value
		}
		switch {
		case effect == nil || row.Reason == run.TieBreak:
		case effect.Relative:
			share = max(share, effect.Gain)
		case value != nil && *value != 0:
			share = max(share, effect.Gain/math.Abs(*value))
		}
	}
	return share
}

// pairsToProve returns the pairs that it took to prove the plainest of the keeps,
// or 0 if one needed no more than its first verdict. A gain that only hundreds of
// pairs could show would otherwise fail the gate for want of them.
func pairsToProve(changes []change) int {
	var taken []int
	for _, c := range changes {
		for _, row := range c.keeps {
			switch {
			case row.Group != nil:
				taken = append(taken, row.Group.Pairs)
			case row.Late != nil:
				taken = append(taken, len(row.Candidate))
			case row.Reason != run.TieBreak:
				return 0
			}
		}
	}
	if len(taken) == 0 {
		return 0
	}
	return slices.Min(taken)
}
