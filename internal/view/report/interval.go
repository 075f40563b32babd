package report

import (
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
)

// interval is an effect drawn on a line that includes zero. Places are in percent.
type interval struct{ Zero, Low, Gain, High float64 }

// intervals draws effects on one scale. A nil effect gives a nil interval.
func intervals(effects ...*judge.Effect) []*interval {
	bounds := func(e *judge.Effect) (low, high float64) {
		if e.Bounded {
			return e.Low, e.High
		}
		return e.Gain, e.Gain
	}
	var s scale
	for _, e := range effects {
		if e != nil {
			low, high := bounds(e)
			s.low, s.high = min(s.low, low), max(s.high, high)
		}
	}
	drawn := make([]*interval, len(effects))
	for i, e := range effects {
		if e != nil {
			low, high := bounds(e)
			drawn[i] = &interval{share(s.at(0), 1), share(s.at(low), 1), share(s.at(e.Gain), 1), share(s.at(high), 1)}
		}
	}
	return drawn
}

// strip is the samples of one side of a comparison, on the scale of both.
type strip struct {
	Name, Class string
	Samples     []label
}

// strips returns the samples behind a row, and the ends of their scale.
func strips(row run.Row, unit string) (sides []strip, ends []string) {
	all := slices.Concat(row.Candidate, row.Incumbent)
	if len(all) == 0 {
		return nil, nil
	}
	s := scale{low: slices.Min(all), high: slices.Max(all)}
	add := func(name, class string, values []float64) {
		side := strip{Name: name, Class: class}
		for _, v := range values {
			side.Samples = append(side.Samples, label{share(s.at(v), 1), metric.Format(v, unit)})
		}
		if len(values) > 0 {
			sides = append(sides, side)
		}
	}
	add("This attempt", "candidate", row.Candidate)
	opponent := "Best before it"
	if row.Reason == run.Explored {
		opponent = "What it built on"
	}
	add(opponent, "incumbent", row.Incumbent)
	return sides, slices.Compact([]string{metric.Format(s.low, unit), metric.Format(s.high, unit)})
}
