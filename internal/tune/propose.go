package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A point holds one number for each parameter: its value, or the index of its choice.
type point []float64

// Propose returns the next values to try: never the current ones, a tried point or a pending one.
// It is deterministic in its arguments, and reports false when a finite space is used up.
func (s Space) Propose(history []Trial, pending []Values, seed int64) (v Values, ok bool) {
	if len(s.Params) == 0 {
		return nil, false
	}
	q := newSearch(s, history, pending, seed)
	p := q.next()
	if p == nil {
		p = q.anyFree()
	}
	if p == nil {
		return nil, false
	}
	return s.values(p), true
}

// An observation is a trial in the unit cube. A failed one has an infinite loss.
type observation struct {
	at   []float64
	loss float64
}

// A search is what is known while one proposal is made.
type search struct {
	Space
	rng     *rand.Rand
	seen    []observation // best first
	pending [][]float64
	taken   map[string]bool // by point.id
}

func newSearch(s Space, history []Trial, pending []Values, seed int64) *search {
	now := s.current()
	q := &search{
		Space: s,
		rng:   rand.New(rand.NewPCG(uint64(seed), uint64(len(history)+len(pending)))),
		taken: map[string]bool{now.id(): true},
	}
	// Before a value was marked it most likely was what the first trial to record it says.
	unmarked := slices.Clone(now)
	for i, param := range s.Params {
		for _, t := range history {
			if x, ok := param.domain.read(t.Values[param.Key]); ok && param.domain.contains(x) {
				unmarked[i] = x
				break
			}
		}
	}
	index := map[string]int{}
	for _, t := range history {
		p, ok := s.point(t.Values, unmarked)
		if !ok {
			continue
		}
		loss := t.Loss
		if t.Failed || math.IsNaN(loss) || math.IsInf(loss, 0) {
			loss = math.Inf(1)
		}
		// Trials at one point differ by an agent's edits, and the best of those is the one that was kept.
		id := p.id()
		if i, again := index[id]; again {
			q.seen[i].loss = min(q.seen[i].loss, loss)
			continue
		}
		index[id], q.taken[id] = len(q.seen), true
		q.seen = append(q.seen, observation{at: s.unit(p), loss: loss})
	}
	slices.SortStableFunc(q.seen, func(a, b observation) int { return cmp.Compare(a.loss, b.loss) })
	for _, v := range pending {
		if p, ok := s.point(v, now); ok {
			q.taken[p.id()] = true
			q.pending = append(q.pending, s.unit(p))
		}
	}
	return q
}

// anyFree returns the first point that is not taken, if there is one. Among
// any len(taken)+1 points one is free, so the walk is short however large the space.
func (q *search) anyFree() point {
	for n := range len(q.taken) + 1 {
		p, rest := make(point, len(q.Params)), float64(n)
		for i, param := range q.Params {
			d := param.domain
			if size := d.size(); size > 0 {
				p[i], rest = d.nth(math.Mod(rest, size)), math.Floor(rest/size)
			} else {
				p[i], rest = d.at(math.Mod(rest, 1/resolution)*resolution), math.Floor(rest*resolution)
			}
		}
		if !q.taken[p.id()] {
			return p
		}
	}
	return nil
}

// Fit returns v for today's parameters. It reports false if a value lies outside its range.
func (s Space) Fit(v Values) (Values, bool) {
	p, ok := s.point(v, s.current())
	if !ok {
		return nil, false
	}
	return s.values(p), true
}

func (s Space) current() point {
	p, _ := s.point(s.Current(), nil)
	return p
}

// point reads v, taking what it lacks from rest. It reports false if v lies outside today's space.
func (s Space) point(v Values, rest point) (point, bool) {
	p := make(point, len(s.Params))
	copy(p, rest)
	for i, param := range s.Params {
		if text, ok := v[param.Key]; ok {
			p[i], ok = param.domain.read(text)
			if !ok || !param.domain.contains(p[i]) {
				return nil, false
			}
		}
	}
	return p, true
}

// values writes p, keeping the spelling of each value that does not change.
func (s Space) values(p point) Values {
	v, now := s.Current(), s.current()
	for i, param := range s.Params {
		if p[i] != now[i] {
			v[param.Key] = param.domain.write(p[i], param.site.text)
		}
	}
	return v
}

func (s Space) unit(p point) []float64 {
	u := make([]float64, len(p))
	for i, x := range p {
		u[i] = s.Params[i].domain.unit(x)
	}
	return u
}

func (s Space) round(u []float64) point {
	p := make(point, len(u))
	for i := range u {
		p[i] = s.Params[i].domain.at(u[i])
	}
	return p
}

func (p point) id() string {
	var id []byte
	for _, x := range p {
		if x != 0 { // so that -0 equals 0
			id = strconv.AppendUint(id, math.Float64bits(x), 36)
		}
		id = append(id, ',')
	}
	return string(id)
}
