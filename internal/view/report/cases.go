package report

import (
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run/narrate"
)

// caseList is the cases of a suite, ready to be drawn.
type caseList struct {
	Tally string
	// Moved are shown at once, and Others behind a fold.
	Moved, Others []caseLine
}

type caseLine struct {
	Name, Value, Tone string
	judge.Words
	Drawn *interval
}

func casesOf(cases []judge.Case, unit string) *caseList {
	if len(cases) == 0 {
		return nil
	}
	cases = narrate.ByEffect(cases)
	effects := make([]*judge.Effect, len(cases))
	for i := range cases {
		effects[i] = &cases[i].Effect
	}
	list, drawn := &caseList{Tally: narrate.Tally(cases)}, intervals(effects...)
	for i, c := range cases {
		line := caseLine{Name: c.Name, Value: metric.Format(c.Value, unit), Words: narrate.CaseEffect(c), Drawn: drawn[i]}
		switch {
		case !c.Moved:
			list.Others = append(list.Others, line)
			continue
		case c.Effect.Gain > 0:
			line.Tone = "good"
		default:
			line.Tone = "bad"
		}
		list.Moved = append(list.Moved, line)
	}
	return list
}
