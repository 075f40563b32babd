package loop_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/bartest"
	"github.com/hone/hone/internal/text/sha"
)

// A landscape says what an agent finds. docs/evidence.md describes each in words.
type landscape struct {
	name string
	// helps is the chance that an ordinary idea gains, once so many have been taken.
	helps func(taken int) float64
	// fertile is the share of rewrites that can be tuned to a gain, and groundwork how many further steps they first lose by.
	fertile    float64
	groundwork int
}

func dryingUp(taken int) float64 { return 0.4 * math.Pow(0.7, float64(taken)) }

var (
	dips = []landscape{
		{"one dip", dryingUp, 0.5, 0},
		{"two dips", dryingUp, 0.5, 1},
		{"rare dips", dryingUp, 0.2, 0},
	}
	noDips = []landscape{
		{"plenty", func(int) float64 { return 0.4 }, 0, 0},
		{"drying up", dryingUp, 0, 0},
		{"sparse", func(int) float64 { return 0.1 }, 0, 0},
	}
)

func (s *sim) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

// find returns the idea of an agent that works on some iterations' code. A bold one has been told to try another approach.
func (l landscape) find(s *sim, contains []int, bold bool) idea {
	if bold || s.random.Float64() < 0.1 {
		rewrite := idea{rewrite: true, gain: -s.between(0.1, 0.25)}
		if s.random.Float64() < l.fertile {
			rewrite.depth = s.between(0.1, 0.4) - rewrite.gain
		}
		return rewrite
	}
	rewrite := s.rewriteIn(contains)
	taken, tunings, left := 0, 0, s.ideas[rewrite].depth
	for _, n := range contains {
		if i := s.ideas[n]; i.needs == 0 && i.gain > 0 {
			taken++
		} else if i.needs != 0 && i.needs == rewrite {
			tunings, left = tunings+1, left-i.gain
		}
	}
	switch roll := s.random.Float64(); {
	case left > 0 && tunings < l.groundwork && roll < 0.7:
		return idea{needs: rewrite, gain: -s.between(0.02, 0.08)}
	case left > 0.02 && tunings >= l.groundwork && roll < 0.7:
		return idea{needs: rewrite, gain: left * s.between(0.3, 0.7)}
	case s.random.Float64() < l.helps(taken):
		return idea{gain: s.between(0.005, 0.05)}
	}
	return idea{gain: -s.between(0, 0.04) * count(s.random.IntN(2) == 0)}
}

func (l landscape) scenario(noise float64, explore bool) scenario {
	return scenario{
		attempts: 100, verify: 5, agent: 120, noise: gaussian(noise), exact: noise == 0,
		adjust: func(c *contract.Contract) { c.MaxPivots, c.Explore = 0, explore },
		idea: func(s *sim, n int) idea {
			a := s.m.Attempt(n)
			bearing := s.m.Bearing(a)
			return l.find(s, s.commits[string(s.asked.Base)], a.Stance == loop.Pivot || bearing != nil && len(bearing.Path) == 0)
		},
	}
}

// population is ShinkaEvolve's rule, outside the loop: any attempt may be a parent, by
// its lead over the median and its few children. The lead is a share of the metric or, if
// scaled, counts in median deviations. It is granted its truly best attempt, with no trial.
func (l landscape) population(noise float64, scaled bool, seed int) float64 {
	const pairs, sharpness = 6, 10
	s := l.scenario(noise, false).begin(seed)
	type member struct {
		commit   sha.Commit
		score    float64
		children int
	}
	members, best, barren := []*member{{commit: "start"}}, 0.0, 0
	for n := 1; n <= s.attempts; n++ {
		var scores, weights []float64
		for _, m := range members {
			scores = append(scores, m.score)
		}
		slices.Sort(scores)
		median, total := scores[len(scores)/2], 0.0
		for i := range scores {
			scores[i] = math.Abs(scores[i] - median)
		}
		slices.Sort(scores)
		deviation := 1.0
		if scaled {
			deviation = max(scores[len(scores)/2], 1e-6)
		}
		for _, m := range members {
			total += 1 / (1 + math.Exp(-sharpness*(m.score-median)/deviation)) / float64(1+m.children)
			weights = append(weights, total)
		}
		at, _ := slices.BinarySearch(weights, total*s.random.Float64())
		parent := members[at]
		barren++
		s.ideas[n] = l.find(s, s.commits[string(parent.commit)], barren%5 == 0)
		commit := s.commit(parent.commit, n)
		parent.children++
		members = append(members, &member{commit: sha.Commit(commit), score: s.gains[commit] + noise*math.Sqrt(2.0/pairs)*s.random.NormFloat64()})
		if s.gains[commit] > best {
			best, barren = s.gains[commit], 0
		}
	}
	return best
}

func TestExploringAgainstGreed(t *testing.T) {
	for _, l := range slices.Concat(dips, noDips) {
		for _, noise := range []float64{0, 0.02} {
			t.Run(fmt.Sprintf("%s, %g%% noise", l.name, 100*noise), func(t *testing.T) {
				nights := runs(30, 1000)
				if noise > 0 {
					nights = runs(24, 500)
				}
				greedy := l.scenario(noise, false).average(nights, (*sim).gained)
				explored := l.scenario(noise, true).average(nights, (*sim).gained)
				var plain, scaled []float64
				for seed := range nights {
					plain, scaled = append(plain, l.population(noise, false, seed)), append(scaled, l.population(noise, true, seed))
				}
				population := max(mean(plain), mean(scaled))
				t.Logf("gain: greedy %.3f, --explore %.3f, population %.3f", greedy, explored, population)
				bartest.AtLeast(t, "gain beside the population's", explored/population, 1)
				switch {
				case l.fertile > 0:
					bartest.AtLeast(t, "gain beside greedy's", explored/greedy, 1.2)
				case *full: // a few nights say little about a tenth
					bartest.AtLeast(t, "gain beside greedy's", explored/greedy, 0.9)
				}
			})
		}
	}
}

func TestLinesStayWithinAThirdOfTheBudgetAndOffTheBranch(t *testing.T) {
	for seed := range 24 {
		sc := dips[0].scenario([]float64{0, 0.02}[seed%2], true)
		sc.attempts = 40 + seed
		sc.adjust = func(c *contract.Contract) { c.Explore, c.Parallel, c.Review = true, 1+seed%3, true }
		s := sc.run(seed)
		onLines := 0
		for n := 1; n <= s.m.Summary().Iterations; n++ {
			row := s.row(n)
			if row.Step == nil {
				continue
			}
			onLines++
			if row.Pivot || row.Status == run.Keep && !row.Reviewed || row.Reason == run.NotBetter && row.Late == nil && len(row.Step.Path) == 0 {
				t.Errorf("seed %d: %+v", seed, row)
			}
		}
		if status := s.m.Summary(); onLines > sc.attempts/3 || len(s.m.Chain()) != status.Keeps || status.Reason == "no action is possible" {
			t.Errorf("seed %d: %d of %d attempts were on lines: %+v", seed, onLines, sc.attempts, status)
		}
	}
}

func TestLinesStayWithinAThirdOfTheTime(t *testing.T) {
	const budget = time.Hour
	explored := 0.0
	for seed := range 12 {
		sc := dips[0].scenario([]float64{0, 0.02}[seed%2], true)
		sc.attempts, sc.idea = 0, listed()
		sc.adjust = func(c *contract.Contract) {
			c.Explore, c.MaxPivots, c.Caps.Duration, c.Parallel = true, 0, budget, 1+seed%3
		}
		s, onLines := sc.begin(seed), 0.0
		s.opened = func(a loop.Action) {
			if attempt := s.m.Attempt(a.Iteration); attempt != nil && s.m.Bearing(attempt) != nil {
				onLines += sc.agent*count(a.Kind.CallsAgent()) + sc.verify*float64(len(a.Takes))
			}
		}
		share := func() float64 { return onLines / float64(s.m.Contract.Parallel) / budget.Seconds() }
		if s.finish(); share() > 1.0/3 || s.m.Elapsed > budget {
			t.Errorf("seed %d: lines took %.2f of the budget, and the run %s", seed, share(), s.m.Elapsed)
		}
		explored = max(explored, share())
	}
	bartest.AtLeast(t, "the largest share of the time on lines", explored, 0.2)
}

func TestExploringKeepsNoMoreChangesThatDoNothing(t *testing.T) {
	share := func(explore bool) (shares []float64) {
		for _, machine := range machines {
			sc := scenario{attempts: 60, verify: 10, agent: 120, idea: listed(), noise: machine.noise}
			sc.adjust = func(c *contract.Contract) { c.MaxPivots, c.Explore = 0, explore }
			shares = append(shares, sc.average(runs(10, 1000), func(s *sim) float64 { return count(len(s.kept()) > 0) }))
		}
		return shares
	}
	if *full {
		without := mean(share(false))
		t.Logf("runs with a keep, without --explore: %.4f", without)
		bartest.AtMost(t, "runs with a keep", mean(share(true)), without)
	} else {
		bartest.AtMost(t, "runs with a keep", mean(share(true)), 0.05)
	}
}
