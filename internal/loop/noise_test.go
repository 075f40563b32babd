package loop_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/bartest"
)

// faster is an idea that takes that share off the time.
func faster(share float64) idea { return idea{gain: -math.Log1p(-share)} }

func keeps(iteration int) func(*sim) float64 {
	return func(s *sim) float64 { return count(slices.Contains(s.kept(), iteration)) }
}

// bySeed varies by 20% from seed to seed, and by 0.3% on one seed.
func bySeed(s *sim, value float64) float64 {
	luck := rand.New(rand.NewPCG(uint64(s.seed), 0)).NormFloat64()
	return gaussian(0.003)(s, value) * math.Exp(0.2*luck)
}

// Where few pairs fit in a first verdict, most gains are proven after it. The
// agent is instant here, so it earns no measuring time.
func TestOneGainAmongChangesThatDoNothing(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name              string
		noise             func(*sim, float64) float64
		verify, gain, bar float64
	}{
		{"steady", gaussian(0.05), 10, 0.10, 0.25},
		{"steady", gaussian(0.05), 10, 0.20, 0.95},
		{"steady", gaussian(0.05), 300, 0.10, 0.35},
		{"steady", gaussian(0.05), 300, 0.20, 0.9},
		{"swings", swings, 300, 0.20, 0.9},
		{"by seed", bySeed, 10, 0.03, 0.6},
		{"by seed", bySeed, 300, 0.03, 0.6},
	} {
		sc := scenario{attempts: 5, verify: row.verify, idea: listed(faster(row.gain)), noise: row.noise}
		bartest.AtLeast(t, fmt.Sprintf("%s, %gs, %g%% kept", row.name, row.verify, 100*row.gain), sc.average(300, keeps(1)), row.bar)
	}
}

func TestAGainUnderTwoModes(t *testing.T) {
	for _, attempts := range []int{5, 10, 40} {
		sc := scenario{attempts: attempts, verify: 10, agent: 120, idea: listed(faster(0.2)), noise: twoModes}
		bartest.AtLeast(t, fmt.Sprint("kept in a run of ", attempts), sc.average(200, keeps(1)), 0.7)
	}
}

func TestGainsAfterTheMachineSlowsDown(t *testing.T) {
	sc := scenario{attempts: 6, verify: 30, agent: 120, idea: listed(repeated(6, faster(0.2))...), noise: func(s *sim, value float64) float64 {
		return gaussian(0.02)(s, value) * (1 + 0.3*count(len(s.ideas) > 0))
	}}
	lost := each(sc, 200, func(s *sim) float64 { return 6 - float64(len(s.kept())) })
	bartest.AtMost(t, "the most gains lost in a run", slices.Max(lost), 1)
}

func TestACoarseTimer(t *testing.T) {
	sc := scenario{attempts: 3, verify: 10, tick: 10, idea: listed(faster(0.1)), noise: gaussian(0)}
	if got := sc.run(1).kept(); !slices.Equal(got, []int{1}) {
		t.Errorf("kept %v", got)
	}
}

func TestAVerifyThatFailsNowAndThen(t *testing.T) {
	t.Parallel()
	sc := scenario{attempts: 5, verify: 1, agent: 60, flakes: 0.05, noise: gaussian(0.02), idea: listed(repeated(5, faster(0.1))...)}
	bartest.AtLeast(t, "runs that end well", sc.average(200, func(s *sim) float64 {
		return count(s.m.Ended.Status == run.CapReached && s.m.Summary().Headline != nil)
	}), 0.995)
	bartest.AtLeast(t, "gains kept", sc.average(200, func(s *sim) float64 { return float64(len(s.kept())) / 5 }), 0.98)

	sc.idea = listed(idea{gain: 0.1, fails: 0.5})
	bartest.AtMost(t, "kept though it fails half the time", sc.average(200, keeps(1)), 0.1)
}

func TestATieBreakDoesNotPreferTheSlowerChange(t *testing.T) {
	t.Parallel()
	// The first saves the most memory and is slower. The others are small gains.
	ideas := []idea{{gain: -0.066, grows: -30}, {gain: 0.033, grows: -4}, {gain: 0.014, grows: -7}, {gain: 0.046, grows: -20}}
	for _, noise := range []float64{0.02, 0.13} {
		sc := scenario{attempts: 4, verify: 1, agent: 60, noise: gaussian(noise), idea: listed(ideas...), adjust: func(c *contract.Contract) {
			c.Measuring.TieBreak = "memory"
		}}
		bartest.AtMost(t, "the slower one kept", sc.average(runs(50, 200), keeps(1)), 0.02)
		bartest.AtLeast(t, "the best one kept or held", sc.average(runs(20, 200), func(s *sim) float64 { return max(keeps(4)(s), count(s.row(4).Held)) }), 0.8)
	}
}

func TestWhatAnInstantAgentCosts(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ verify, bar float64 }{{0.5, 14}, {10, 7}, {300, 2.7}} {
		sc := scenario{attempts: 40, verify: row.verify, idea: listed(), noise: gaussian(0.05), adjust: neverBlock}
		bartest.AtMost(t, fmt.Sprintf("%gs: verify runs for each change that does nothing", row.verify), sc.average(runs(15, 200), func(s *sim) float64 { return float64(s.attemptRuns) / 40 }), row.bar)
	}
}
