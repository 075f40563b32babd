package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
)

// finding is a line of the overview: a keep, or an attempt that is held.
type finding struct {
	run.Row
	judge.Words
	Title string
	// About is the small print below Title.
	About string
	Drawn *interval
}

// keptFindings gives a group's value and effect once, beside its first member.
func keptFindings(s run.Summary, kept []run.Row) []finding {
	list := make([]finding, len(kept))
	for i, row := range kept {
		value, effect := row.Judged()
		f := finding{Row: row, Title: title(row), Words: judge.Words{Claim: whyKept(s, row)}}
		f.About = reading(row, s.Unit)
		f.Effect = effect
		switch {
		case i > 0 && sameGroup(kept[i-1], row):
			f.Claim, f.Caveat, f.About, f.Effect = "", "in the same group", "", nil
		case row.Group != nil && len(row.Group.Lost) > 0:
			f.Words, f.Effect = judge.Words{Claim: briefEffect(row), Caveat: row.Group.Words().Claim}, nil
		case row.Group != nil:
			f.Words = effect.Words()
			f.Claim += " together"
			if value == nil || row.Together() {
				f.About += " for " + row.Group.Names() + " together"
			}
		case row.Reason == run.Improved && effect != nil:
			f.Words = effect.Words()
		}
		f.About = strings.TrimPrefix(f.About+smallPrint(row), " · ")
		list[i] = f
	}
	return drawn(list)
}

func smallPrint(row run.Row) (about string) {
	if offer := narrate.Offer(row); offer != "" {
		about += " · " + offer
	}
	if steps := narrate.Steps(row); steps != nil {
		about += fmt.Sprintf(" · %d steps of line %s", len(steps), row.Step.Line)
	}
	if row.Guard == run.Pass && row.Fails == "" {
		about += " · guard passed"
	}
	if row.Unreviewed != "" {
		about += " · not reviewed"
	}
	if len(row.Files) > 0 {
		about += " · " + row.Files[0]
	}
	if len(row.Files) > 1 {
		about += fmt.Sprintf(" and %d more", len(row.Files)-1)
	}
	return about
}

func heldFindings(s run.Summary) []finding {
	var list []finding
	for _, h := range s.Held[:min(len(s.Held), maxKept)] {
		f := finding{Row: run.Row{Iteration: h.Iteration, Description: h.Description}}
		f.Title = title(f.Row)
		f.Words = narrate.Estimate(&h.Effect)
		if h.Effect.Bounded { // a bare dot would look the surest of all
			f.Effect = &h.Effect
		}
		list = append(list, f)
	}
	return drawn(list)
}

// drawn puts the effects of a list on one scale.
func drawn(list []finding) []finding {
	effects := make([]*judge.Effect, len(list))
	for i, f := range list {
		effects[i] = f.Effect
	}
	for i, interval := range intervals(effects...) {
		list[i].Drawn = interval
	}
	return list
}

// largest returns the keeps that moved the value furthest, in their order on the branch.
func largest(s run.Summary, rows []run.Row) []run.Row {
	gains := map[int]float64{}
	var before *float64
	for _, row := range rows {
		value, effect := row.Judged()
		if !leads(row) {
			continue
		}
		if effect != nil {
			gains[row.Iteration] = effect.Gain
		} else if before != nil && value != nil {
			gains[row.Iteration] = gainOver(s, *before, *value)
		}
		before = cmp.Or(value, before)
	}
	kept := run.Keeps(rows)
	top := slices.SortedStableFunc(slices.Values(kept), func(a, b run.Row) int { return cmp.Compare(gains[b.Iteration], gains[a.Iteration]) })
	top = slices.CompactFunc(top, sameGroup)
	top = top[:min(len(top), maxKept)]
	// A group is one gain, and is listed whole.
	return slices.DeleteFunc(kept, func(row run.Row) bool {
		return !slices.ContainsFunc(top, func(t run.Row) bool { return t.Iteration == row.Iteration || sameGroup(t, row) })
	})
}
