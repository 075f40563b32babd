package tune

import (
	"cmp"
	"math"
	"slices"
)

const (
	maxModelled = 100 // trials in one model; fitting it takes cubic time
	maxMoved    = 6   // values that a candidate moves, on average: in many dimensions, moving all is hopeless
	restless    = 10  // one proposal in so many ignores the model, which may be wrong

	wholeSpace = 1 // the reach of a search that has no bounds
)

// next opens with points far from one another. Then it alternates between a model of the whole
// space, which finds the right valley, and one of the best point's neighbours, which descends it.
// It returns nil if every candidate was taken.
func (q *search) next() point {
	dims, turn := len(q.Params), len(q.seen)+len(q.pending)
	opening := min(max(dims+2, 4), 8)
	if len(q.seen) < opening || q.seen[0].loss == q.seen[len(q.seen)-1].loss || turn > 2*restless && turn%restless == 0 {
		return q.explore()
	}
	if near := 4*dims + 2; turn%2 == 1 && len(q.seen) > near {
		neighbours := q.nearest(min(near, maxModelled))
		if p := q.exploit(neighbours, q.distance(q.seen[0].at, neighbours[len(neighbours)/2].at)); p != nil {
			return p
		}
	}
	return q.exploit(q.overview(), wholeSpace)
}

// explore returns a point that keeps its distance from the known ones. It picks among
// a few only, because the farthest of many is always a corner.
func (q *search) explore() point {
	centre := q.unit(q.current())
	known := append([][]float64{centre}, q.pending...)
	for _, o := range q.overview() {
		known = append(known, o.at)
	}
	if len(q.seen) > 0 && !math.IsInf(q.seen[0].loss, 1) {
		centre = q.seen[0].at
	}
	var best point
	widest := -1.0
	for tries, found := 0, 0; tries < 200 && found < 4; tries++ {
		p := q.round(q.jump(centre))
		if q.taken[p.id()] {
			continue
		}
		found++
		gap, u := math.Inf(1), q.unit(p)
		for _, k := range known {
			gap = min(gap, q.distance(u, k))
		}
		if gap > widest {
			best, widest = p, gap
		}
	}
	return best
}

// exploit returns the point of highest expected improvement under a model of trials, within about reach of the best.
func (q *search) exploit(trials []observation, reach float64) point {
	model, ok := fit(trials, q.pending, q.categorical(), reach)
	if !ok {
		return nil
	}
	var best point
	centre, highest := q.seen[0].at, math.Inf(-1)
	consider := func(u []float64) {
		p := q.round(u)
		if score := model.expectedImprovement(q.unit(p)); score > highest && !q.taken[p.id()] {
			best, highest = p, score
		}
	}
	for i := range 300 {
		if reach == wholeSpace && i%3 == 0 {
			consider(q.jump(centre))
		} else {
			consider(q.nudge(centre, reach/2))
		}
	}
	for i := 0; i < 200 && best != nil; i++ {
		u := q.nudge(q.unit(best), reach/4)
		if reach == wholeSpace || q.distance(u, centre) <= reach {
			consider(u)
		}
	}
	return best
}

// jump redraws some of u's coordinates from their whole range.
func (q *search) jump(u []float64) []float64 {
	u = slices.Clone(u)
	for _, i := range q.rng.Perm(len(u))[:min(len(u), maxMoved)] {
		u[i] = q.rng.Float64()
	}
	return u
}

// nudge moves some of u's coordinates, by a step between reach and a thirtieth of it.
func (q *search) nudge(u []float64, reach float64) []float64 {
	u = slices.Clone(u)
	step := reach * math.Pow(30, -q.rng.Float64())
	for _, i := range q.rng.Perm(len(u))[:1+q.rng.IntN(min(len(u), 2*maxMoved))] {
		switch d := q.Params[i].domain; {
		case d.choices != nil:
			u[i] = q.rng.Float64()
		case d.size() > 0:
			u[i] += q.rng.NormFloat64() * max(step, 0.7/d.size())
		default:
			u[i] += q.rng.NormFloat64() * step
		}
	}
	return u
}

// overview returns the trials for a model of the whole space: the best, and an even spread of the rest.
func (q *search) overview() []observation {
	if len(q.seen) <= maxModelled {
		return q.seen
	}
	const half = maxModelled / 2
	trials, rest := slices.Clone(q.seen[:half]), q.seen[half:]
	for i := range half {
		trials = append(trials, rest[i*len(rest)/half])
	}
	return trials
}

// nearest returns the best trial and its neighbours, n in all, nearest first.
func (q *search) nearest(n int) []observation {
	type neighbour struct {
		observation
		distance float64
	}
	all := make([]neighbour, len(q.seen))
	for i, o := range q.seen {
		all[i] = neighbour{o, q.distance(q.seen[0].at, o.at)}
	}
	slices.SortStableFunc(all, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
	trials := make([]observation, n)
	for i := range trials {
		trials[i] = all[i].observation
	}
	return trials
}

func (q *search) distance(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += squaredGap(a[i], b[i], q.Params[i].domain.choices != nil)
	}
	return math.Sqrt(sum)
}

func (s Space) categorical() []bool {
	flags := make([]bool, len(s.Params))
	for i, p := range s.Params {
		flags[i] = p.domain.choices != nil
	}
	return flags
}
