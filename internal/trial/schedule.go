package trial

import (
	"hash/fnv"
	"math/rand/v2"
	"strconv"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/text/sha"
)

// Round is what a bench needs to run one round of a trial.
type Round struct {
	// Seed is HONE_SEED for the takes.
	Seed int64 `json:"seed,omitempty"`
	// Takes run back to back, in this order, on one machine.
	Takes []Take `json:"takes,omitempty"`
	// Together runs the two takes at once instead, on one core.
	Together bool `json:"together,omitempty"`
	// Padding is how many bytes to add to the environment of the takes. Its size
	// moves the stack, which would otherwise favour one commit in every pair.
	Padding int `json:"padding,omitempty"`
}

// Take is one run of a command on one commit.
type Take struct {
	Commit sha.Commit `json:"commit"`
	// Tree is which of the two measuring trees holds the commit.
	Tree      int  `json:"tree,omitempty"`
	Incumbent bool `json:"incumbent,omitempty"`
	// Inspect asks which tracked files the command changed.
	Inspect bool `json:"inspect,omitempty"`
}

// The requests that need no judge to think of them.
var (
	Pair           = judge.Request{Candidate: true, Incumbent: true, Seed: judge.Fresh}
	CandidateAlone = judge.Request{Candidate: true, Seed: judge.Home}
	OpponentAlone  = judge.Request{Incumbent: true, Seed: judge.Home}
)

// Round lays out the trial's next round, as request asks for it. Its takes run in turns.
func (t *Trial) Round(r Rules, request judge.Request) Round {
	const page = 4096
	// A repeat gets a new seed, in case the old one was what made the run fail.
	random := Random(r.Seed, t.Name, len(t.Rounds)+t.repeats)
	round := Round{Seed: SeedFrom(random)}
	switch request.Seed {
	case judge.Home:
		round.Seed = HomeSeed(r.Seed)
	case judge.Same:
		round.Seed = t.Rounds[len(t.Rounds)-1].Seed
	case judge.Fresh:
	}

	// A guard belongs in the tree that the candidate last ran in, where it is built already.
	turn := len(t.Rounds)
	if !request.Incumbent || !request.Candidate {
		turn = max(turn-1, 0)
	}
	candidateTree, opponentTree := t.trees(r, turn)
	if request.Candidate {
		round.Takes = append(round.Takes, Take{Commit: t.Candidate, Tree: candidateTree})
	}
	if request.Incumbent {
		round.Takes = append(round.Takes, Take{Commit: t.Opponent, Tree: opponentTree, Incumbent: true})
	}
	random.Shuffle(len(round.Takes), func(i, j int) { round.Takes[i], round.Takes[j] = round.Takes[j], round.Takes[i] })
	if request == Pair && r.Model.Noisy {
		round.Padding = random.IntN(page)
	}
	return round
}

// trees returns where each side runs in the round with that index. A size can
// depend on the path, so an exact metric is measured at one path. Otherwise the
// sides change trees now and then, so that neither is favoured. Each change costs
// two builds, so a long trial changes less often.
func (t *Trial) trees(r Rules, index int) (candidate, opponent int) {
	const early, late = 4, 16
	if !r.Model.Noisy && r.Config.MaxPairs != 1 {
		return 0, 0
	}
	changes := min(index, late)/early + max(index-late, 0)/late
	candidate = (Random(r.Seed, t.Name, -1).IntN(2) + changes) % 2
	return candidate, 1 - candidate
}

// Sort puts the samples of a round that had no failure, given in the order of its takes, on their sides.
func (r Round) Sort(samples []judge.Sample) judge.Round {
	round := judge.Round{Seed: r.Seed}
	for i, take := range r.Takes {
		if take.Incumbent {
			round.Incumbent = &samples[i]
		} else {
			round.Candidate = &samples[i]
		}
	}
	return round
}

// Random returns the source of one named choice. It depends on the run's seed and
// on the name alone, not on the choices that were made before.
func Random(seed int64, series string, index int) *rand.Rand {
	name := fnv.New64a()
	_, _ = name.Write([]byte(series + "#" + strconv.Itoa(index))) // a hash takes anything
	return rand.New(rand.NewPCG(uint64(seed), name.Sum64()))
}

// SeedFrom draws a seed below 2^31, which every language's generator accepts.
func SeedFrom(r *rand.Rand) int64 { return 1 + r.Int64N(1<<31-2) }

// HomeSeed returns the one fixed seed of the run that has that seed.
func HomeSeed(seed int64) int64 { return SeedFrom(Random(seed, "home", 0)) }

// Twice returns the round with each take repeated at once. Only the second
// counts, so whatever the other side left behind has had a run to wear off.
func (r Round) Twice() Round {
	var takes []Take
	for _, take := range r.Takes {
		takes = append(takes, take, take)
	}
	r.Takes = takes
	return r
}
