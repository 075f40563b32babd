package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// moves are what an attempt changed besides the metric. Cases come with the largest move first.
type moves struct{ better, worse, others []string }

func movesOf(m *loop.Machine, r run.Row) (found moves) {
	for _, c := range byMove(r.Cases) {
		switch {
		case !c.Moved:
		case c.Effect.Gain > 0:
			found.better = append(found.better, caseMove(m, c, c.Effect.Words().Claim))
		default:
			found.worse = append(found.worse, caseMove(m, c, c.Effect.Words().Claim))
		}
	}
	before := m.Sight(r.Base).Sample.Others
	for _, name := range m.Model.Profile(m.Terms.Judge).ExactOthers {
		was, known := before[name]
		now, read := r.Others[name]
		if known && read && now != was && name != m.Contract.Metric && !slices.Contains(m.Terms.Judge.Cases, name) {
			found.others = append(found.others, Move(name, was, now, ""))
		}
	}
	return found
}

// byMove puts the cases that moved first: those that gained and then those that lost, each by size.
func byMove(cases []judge.Case) []judge.Case {
	rank := func(c judge.Case) (group int, size float64) {
		switch {
		case !c.Moved:
			return 2, 0
		case c.Effect.Gain > 0:
			return 0, -c.Effect.Gain
		}
		return 1, c.Effect.Gain
	}
	return slices.SortedStableFunc(slices.Values(cases), func(a, b judge.Case) int {
		groupA, sizeA := rank(a)
		groupB, sizeB := rank(b)
		return cmp.Or(groupA-groupB, cmp.Compare(sizeA, sizeB))
	})
}

// caseMove gives both values of an exact case, and for any other those words.
func caseMove(m *loop.Machine, c judge.Case, effect string) string {
	if !c.Effect.Exact || !c.Moved {
		return text.Line(c.Name, 60) + " " + effect
	}
	rise := -m.Loss(c.Effect.Gain)
	was := c.Value - rise
	if c.Effect.Relative {
		was = c.Value / (1 + rise)
	}
	return Move(c.Name, was, c.Value, m.Unit())
}

// Move reads like "case_16 0 → 1".
func Move(name string, was, now float64, unit string) string {
	return text.Line(name, 60) + " " + metric.Format(was, unit) + " → " + metric.Format(now, unit)
}

// briefly names a few moves of each kind. A count stands in only for several, since one name is no longer.
func briefly(found moves) string {
	const most = 4
	var parts []string
	for _, kind := range []struct {
		moves []string
		rest  string
	}{{found.better, "more cases better"}, {found.worse, "more cases worse"}, {found.others, "more side metrics"}} {
		if n := len(kind.moves); n > most+1 {
			kind.moves = append(kind.moves[:most:most], fmt.Sprint(n-most, " ", kind.rest))
		}
		parts = append(parts, kind.moves...)
	}
	return strings.Join(parts, "; ")
}
