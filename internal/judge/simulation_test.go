package judge

import (
	"math/rand/v2"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

// simulatedRuns is the size of every simulated row. With -v the tests print their figures.
const simulatedRuns = 1000

func TestChangesThatDoNothing(t *testing.T) {
	const unchecked = 1
	for _, row := range []struct {
		name  string
		setup setup
		bars  nullResult
	}{
		{"fast", fast, nullResult{0.05, unchecked, 12}},
		{"fast, drift", fast.on(drifting), nullResult{0.05, unchecked, 12}},
		{"fast, spikes", fast.on(spiking), nullResult{0.05, unchecked, 12}},
		{"fast, noise triples", fast.on(growing), nullResult{0.05, unchecked, 13}},
		{"10 s", middle, nullResult{0.05, unchecked, 6}},
		{"10 s, spikes", middle.on(spiking), nullResult{0.05, unchecked, 6}},
		{"10 s, noise triples", middle.on(growing), nullResult{0.08, unchecked, 6}},
		{"three pairs", fast.set(threePairs), nullResult{0.02, unchecked, 4.5}},
		{"slow", slow, nullResult{0.05, 0.002, 2.5}},
		{"slow, drift", slow.on(drifting), nullResult{0.05, 0.002, 2.5}},
		{"slow, spikes", slow.on(spiking), nullResult{0.05, 0.002, 2.5}},
		{"slow, noise triples", slow.on(growing), nullResult{0.05, 0.002, 2.5}},
		{"slow, two machines", slow.with(twoMachines), nullResult{0.02, unchecked, 4}},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			got := row.setup.null(simulatedRuns)
			bartest.AtMost(t, "runs with a keep", got.runsWithKeep, row.bars.runsWithKeep)
			bartest.AtMost(t, "candidates kept", got.kept, row.bars.kept)
			bartest.AtMost(t, "verify runs for each", got.verifyRuns, row.bars.verifyRuns)
		})
	}
}

func threePairs(c *Config) { c.MaxPairs = 3 }

// With few pairs a first verdict proves only large gains. The loop has the rows for those speeds.
func TestRealGainsAtOnce(t *testing.T) {
	for _, row := range []struct {
		name  string
		setup setup
		value float64 // against 100
		bar   float64
	}{
		{"fast, 5%", fast, 95, 0.55},
		{"fast, 10%", fast, 90, 0.95},
		{"fast, 5% higher", fast.set(higher), 105, 0.55},
		{"fast, 10% higher", fast.set(higher), 110, 0.95},
		{"fast, drift, 10%", fast.on(drifting), 90, 0.95},
		{"fast, spikes, 10%", fast.on(spiking), 90, 0.8},
		{"fast, two machines, 10%", fast.with(twoMachines), 90, 0.95},
		{"three pairs, 40%", fast.set(threePairs), 60, 0.99},
		{"slow, two machines, 40%", slow.with(twoMachines), 60, 0.95},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			bartest.AtLeast(t, "kept", row.setup.power(simulatedRuns, reads(row.value)), row.bar)
		})
	}
}

func TestUnprovenGainsAreHeld(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		bartest.AtLeast(t, "2% kept or held", s.survival(simulatedRuns, reads(98)), 0.75)
		bartest.AtLeast(t, "10% kept or held", s.survival(simulatedRuns, reads(90)), 0.95)
		bartest.AtMost(t, "30% worse, held", s.survival(simulatedRuns, reads(130)), 0.1)
	})
}

// The figure that the other rules are there to avoid.
func TestOneSampleKeepsNoise(t *testing.T) {
	plain := fast.set(func(c *Config) { c.MaxPairs = 1 })
	got := plain.null(simulatedRuns)
	bartest.AtLeast(t, "runs with a keep", got.runsWithKeep, 0.9)
	bartest.AtMost(t, "verify runs for each", got.verifyRuns, 1)

	b := plain.on(quiet).calibrated(0)
	if v := b.try(reads(99)); !v.Keep || !v.Unconfirmed || b.runs != 2 || len(b.model.Profile(b.config).Warnings) != 1 {
		t.Errorf("after %d runs: %+v", b.runs, v)
	}
}

func TestProfileKeepsItsWord(t *testing.T) {
	for name, s := range map[string]setup{
		"fast": fast, "3 s": fast.with(func(s *setup) { s.seconds = 3 }),
		"10 s": middle, "three pairs": fast.set(threePairs), "slow": slow,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found := s.share(300, func(b *bench) bool {
				return b.try(reads(100 * (1 - b.model.Profile(b.config).Detectable))).Keep
			})
			bartest.AtLeast(t, "detectable gains kept", found, 0.7)
			bartest.AtMost(t, "detectable gains kept", found, 0.9)
			promised := s.calibrated(1).model.Profile(s.config).TypicalRuns
			bartest.AtMost(t, "verify runs over those promised", s.null(30).verifyRuns/promised, 1.15)
		})
	}
}

func TestProfileKeepsItsWordWhenAChangeReshufflesTheSeed(t *testing.T) {
	seeded := func(level float64, shuffle uint64) commit {
		return func(_ *bench, seed int64) Sample {
			return Sample{Value: level * (1 + 0.02*rand.New(rand.NewPCG(uint64(seed), shuffle)).NormFloat64())}
		}
	}
	atEverySpeed(t, func(t *testing.T, s setup) {
		for _, on := range []machine{quiet, gaussian(0.001)} {
			found := s.on(on).set(untimed).from(seeded(100, 0)).share(300, func(b *bench) bool {
				return b.try(seeded(100*(1-b.model.Profile(b.config).Detectable), 1)).Keep
			})
			bartest.AtLeast(t, "detectable gains kept", found, 0.6)
			bartest.AtMost(t, "detectable gains kept", found, 0.95)
		}
	})
}
