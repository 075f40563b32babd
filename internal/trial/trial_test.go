package trial

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/judge"
	_ "github.com/hone/hone/internal/testkit/seeded"
)

func noisy(seed int64) Rules { return Rules{Model: &judge.Model{Noisy: true}, Seed: seed} }

var anyPair = judge.Round{Candidate: &judge.Sample{Value: 1}, Incumbent: &judge.Sample{Value: 2}}

func TestNeitherSideIsFavoured(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const pairs = 400
		r := noisy(rapid.Int64().Draw(t, "seed"))
		trial := Trial{Name: rapid.String().Draw(t, "name"), Candidate: "new", Opponent: "old"}
		var first, inFirstTree, swaps, lastTree int
		seeds, paddings := map[int64]bool{}, map[int]bool{}
		for n := range pairs {
			round := trial.Round(r, Pair)
			if again := trial.Round(r, Pair); !reflect.DeepEqual(round, again) {
				t.Fatalf("asked twice, it gave %+v and %+v", round, again)
			}
			candidate, opponent := round.Takes[0], round.Takes[1]
			if candidate.Incumbent {
				candidate, opponent = opponent, candidate
			} else {
				first++
			}
			if candidate.Commit != "new" || opponent.Commit != "old" || candidate.Tree == opponent.Tree {
				t.Fatalf("a wrong pair: %+v", round)
			}
			if n > 0 && candidate.Tree != lastTree {
				swaps++
			}
			inFirstTree, lastTree = inFirstTree+1-candidate.Tree, candidate.Tree
			seeds[round.Seed], paddings[round.Padding] = true, true
			trial.Add(anyPair)
		}
		if first < 150 || first > 250 || inFirstTree != pairs/2 || swaps > pairs/12 || len(seeds) < pairs-1 || len(paddings) < pairs/2 {
			t.Fatalf("first in %d pairs, in the first tree in %d, %d swaps, %d seeds, %d paddings", first, inFirstTree, swaps, len(seeds), len(paddings))
		}
	})
}

func TestAnExactMetricStaysInOneTree(t *testing.T) {
	trial := Trial{Name: "1"}
	for range 10 {
		round := trial.Round(Rules{Model: &judge.Model{}}, Pair)
		if round.Takes[0].Tree != 0 || round.Takes[1].Tree != 0 || round.Padding != 0 {
			t.Fatalf("got %+v", round)
		}
		trial.Add(anyPair)
	}
}

func TestAFailedPairIsTakenAgainWhole(t *testing.T) {
	for _, opponent := range []bool{false, true} {
		trial := Trial{Name: "1"}
		before := trial.Round(noisy(1), Pair)
		trial.Fail(opponent, false)
		if after := trial.Round(noisy(1), Pair); len(after.Takes) != 2 || after.Seed == before.Seed || trial.Broken(Tally{Runs: 50}) {
			t.Errorf("after %+v came %+v", before, after)
		}
	}
}

func TestWhoIsBlamedForFailures(t *testing.T) {
	for _, row := range []struct{ usual, own, least, most float64 }{
		{0, 1, 1, 1},
		{0.05, 0.05, 0, 0.04},
		{0.2, 0.2, 0, 0.08},
		{0, 0.3, 0.97, 1},
		{0.05, 0.5, 0.97, 1},
	} {
		const trials, pairs = 500, 25
		random, broken := rand.New(rand.NewPCG(1, 2)), 0.0
		for range trials {
			trial, usual := Trial{}, Tally{Runs: 100, Failures: int(100 * row.usual)}
			for len(trial.Rounds) < pairs && !trial.Broken(usual) {
				if random.Float64() < row.own {
					trial.Fail(false, false)
				} else {
					trial.Add(anyPair)
				}
			}
			if trial.Broken(usual) {
				broken++
			}
		}
		if share := broken / trials; share < row.least || share > row.most {
			t.Errorf("%+v: %g of candidates were blamed", row, share)
		}
	}
}
