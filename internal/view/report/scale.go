package report

import (
	"cmp"
	"math"
	"slices"
)

// scale maps the values from low to high onto 0 to 1.
type scale struct {
	low, high float64
	log       bool
}

// logFrom is the ratio between values beyond which late gains would vanish on a linear scale.
const logFrom = 30

// fit returns a scale that shows all of must, and those of may that are near
// enough not to flatten it. must is not empty.
func fit(must, may []float64) scale {
	s := scale{low: slices.Min(must), high: slices.Max(must)}
	s.log = s.low > 0 && s.high > logFrom*s.low
	low, high := s.forward(s.low), s.forward(s.high)
	reach := 0.75 * (high - low)
	var distances []float64
	for _, v := range may {
		if at := s.forward(v); !math.IsInf(at, 0) {
			distances = append(distances, max(low-at, at-high, 0))
		}
	}
	if slices.Sort(distances); len(distances) > 0 {
		// However little was gained, the typical attempt belongs in the picture.
		reach = max(reach, 2*distances[(len(distances)-1)/2])
	}
	from, to := low, high
	for _, v := range may {
		if at := s.forward(v); at >= low-reach && at <= high+reach {
			from, to = min(from, at), max(to, at)
		}
	}
	margin := 0.08 * (to - from)
	if margin == 0 {
		margin = cmp.Or(0.05*math.Abs(from), 1)
	}
	s.low, s.high = max(s.back(from-margin), -math.MaxFloat64), min(s.back(to+margin), math.MaxFloat64)
	return s
}

func (s scale) forward(v float64) float64 {
	if s.log {
		return math.Log10(max(v, 0))
	}
	return v
}

func (s scale) back(v float64) float64 {
	if s.log {
		return math.Pow(10, v)
	}
	return v
}

// at returns where v lies, moved to the nearer end if it is outside.
func (s scale) at(v float64) float64 {
	at := (s.forward(v) - s.forward(s.low)) / (s.forward(s.high) - s.forward(s.low))
	if math.IsNaN(at) { // the range overflowed
		return 0.5
	}
	return min(max(at, 0), 1)
}

func (s scale) holds(v float64) bool { return v >= s.low && v <= s.high }

// ticks returns round values within the scale, no more than most+1 of them.
func (s scale) ticks(most int) []float64 {
	low, high := s.forward(s.low), s.forward(s.high)
	step := roundStep((high - low) / float64(most))
	if s.log {
		step = math.Ceil(step)
	}
	var ticks []float64
	for i := range most + 1 {
		// Adding zero turns -0 into 0.
		if at := (math.Ceil(low/step)+float64(i))*step + 0; at <= high && !math.IsInf(s.back(at), 0) {
			ticks = append(ticks, s.back(at))
		}
	}
	return ticks
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}
