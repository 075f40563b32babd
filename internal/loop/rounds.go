package loop

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"

	"github.com/hone/hone/internal/judge"
)

// draw names a random choice. Choices depend on the run's seed and on their
// name alone, so an interrupted run makes the same ones as an undisturbed one.
type draw struct {
	series string
	index  int
}

func (m *Machine) random(d draw) *rand.Rand {
	name := fnv.New64a()
	fmt.Fprintf(name, "%s#%d", d.series, d.index)
	return rand.New(rand.NewPCG(uint64(m.Contract.Seed), name.Sum64()))
}

// seedFrom stays below 2^31, which every language's generator accepts.
func seedFrom(r *rand.Rand) int64 { return 1 + r.Int64N(1<<31-2) }

func (m *Machine) homeSeed() int64 { return seedFrom(m.random(draw{series: "home"})) }

// PairsPerTree is too few for a keep, and enough to make the builds worthwhile.
const PairsPerTree = 4

var pair = judge.Request{Candidate: true, Incumbent: true, Seed: judge.Fresh}

// round turns the judge's request into a seed and takes in random order.
func (m *Machine) round(request judge.Request, d draw, candidate, incumbent string) (int64, []Take) {
	r := m.random(d)
	seed := seedFrom(r)
	if request.Seed == judge.Home {
		seed = m.homeSeed()
	}
	// Size can depend on the path, so an exact metric is measured at one path.
	// Otherwise the sides change trees now and then, so that neither is favoured.
	var candidateTree, incumbentTree int
	if m.Baseline.Done && !m.profile().Exact {
		candidateTree = (m.random(draw{d.series, -1}).IntN(2) + d.index/PairsPerTree) % 2
		incumbentTree = 1 - candidateTree
	}
	var takes []Take
	if request.Candidate {
		takes = append(takes, Take{Commit: candidate, Tree: candidateTree})
	}
	if request.Incumbent {
		takes = append(takes, Take{Commit: incumbent, Tree: incumbentTree, Incumbent: true})
	}
	r.Shuffle(len(takes), func(i, j int) { takes[i], takes[j] = takes[j], takes[i] })
	return seed, takes
}

// Round sorts the readings of an action without a fault by side.
func (o Outcome) Round(a Action) judge.Round {
	round := judge.Round{Seed: a.Seed}
	for i, take := range a.Takes {
		if take.Incumbent {
			round.Incumbent = &o.Readings[i].Sample
		} else {
			round.Candidate = &o.Readings[i].Sample
		}
	}
	return round
}

func values(rounds []judge.Round) (candidate, incumbent []float64) {
	for _, r := range rounds {
		if r.Candidate != nil {
			candidate = append(candidate, r.Candidate.Value)
		}
		if r.Incumbent != nil {
			incumbent = append(incumbent, r.Incumbent.Value)
		}
	}
	return candidate, incumbent
}

func either(second bool) int {
	if second {
		return 1
	}
	return 0
}
