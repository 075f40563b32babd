package judge

import (
	"math"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

var speeds = map[string]setup{"fast": fast, "10 s": middle, "slow": slow}

func atEverySpeed(t *testing.T, test func(*testing.T, setup)) {
	t.Parallel()
	for name, s := range speeds {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func warns(b *bench, about string) bool {
	return strings.Contains(strings.Join(b.model.Profile(b.config).Warnings, "\n"), about)
}

func TestSeedDrivenMetric(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		s = s.on(quiet).set(untimed).from(bySeed(100, 0))
		bartest.AtMost(t, "reshuffles kept", s.nullOf(100, reshuffle).kept, 0.01)
		bartest.AtLeast(t, "3% on every seed kept", s.power(100, bySeed(97, 0)), 1)
		bartest.AtLeast(t, "the same with 0.3% noise, kept or held", s.on(gaussian(0.003)).survival(100, bySeed(97, 0)), 0.6)
		bartest.AtLeast(t, "the same after reshuffles, kept or held", s.share(50, func(b *bench) bool {
			for range 10 {
				if reshuffle(b).Keep {
					return true
				}
			}
			return survives(b.try(bySeed(97, 0)))
		}), 0.9)
	})
}

func TestSlowSeededMetricScreensInOneRun(t *testing.T) {
	b := slow.on(quiet).set(untimed).from(bySeed(100, 0)).calibrated(0)
	if warns(b, "HONE_SEED") {
		t.Error("warned although the seed matters")
	}
	for _, level := range []float64{97, 94} {
		if v := b.noOp(); v.Keep || v.Samples != 1 {
			t.Errorf("no-op: %+v", v)
		}
		b.model.Resume()
		if v := b.try(bySeed(level, 0)); !v.Keep {
			t.Errorf("gain to %v: %+v", level, v)
		}
	}
}

func TestWarnsOfAnIgnoredSeed(t *testing.T) {
	if !warns(slow.on(quiet).set(untimed).calibrated(0), "HONE_SEED") {
		t.Error("no warning for a slow metric")
	}
	if warns(exact.calibrated(0), "HONE_SEED") {
		t.Error("a warning for a fast metric")
	}
}

func TestLuckySampleDoesNotBlockARealGain(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		bartest.AtLeast(t, "kept or held", s.share(100, func(b *bench) bool {
			values := []float64{60, 100}
			lucky := b.try(func(*bench, int64) Sample {
				value := values[0]
				values = values[len(values)-1:]
				return Sample{Value: value}
			})
			return !lucky.Keep && survives(b.try(reads(65)))
		}), 0.8)
	})
}

func TestRareSlowRuns(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		kept := s.share(simulatedRuns, func(b *bench) bool {
			seen := false
			v := b.try(func(b *bench, seed int64) Sample {
				sample := rarelyAwful(b, seed)
				seen = seen || sample.Value > 100
				return sample
			})
			if v.Keep && seen {
				t.Errorf("kept after a slow run: %+v", v)
			}
			return v.Keep
		})
		t.Logf("kept because no slow run was seen: %.3g", kept)
	})
}

func TestCoarseTimer(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		s = s.on(gaussian(0.02)).from(reads(0.1)).with(func(s *setup) { s.tick = 0.01 })
		if p := s.on(quiet).calibrated(0).model.Profile(s.config); p.Exact || p.Noise < 0.0999 {
			t.Errorf("noise is under one tick: %+v", p)
		}
		bartest.AtMost(t, "no-ops kept", s.from(reads(0.0975)).null(50).kept, 0.001)
		bartest.AtLeast(t, "five ticks kept", s.power(50, reads(0.05)), 1)
	})
}

func TestValuesAtAndBelowZero(t *testing.T) {
	additive := func(b *bench, value float64) float64 { return value + 5*b.rand.NormFloat64() }
	atEverySpeed(t, func(t *testing.T, s setup) {
		for _, level := range []float64{0, 8, -100} {
			s := s.on(additive).set(untimed).from(reads(level))
			bartest.AtMost(t, "no-ops kept", s.null(30).kept, 0.01)
			bartest.AtLeast(t, "lower kept or held", s.survival(50, reads(level-50)), 0.7)
			bartest.AtLeast(t, "higher kept or held", s.set(higher).survival(50, reads(level+50)), 0.7)
			bartest.AtMost(t, "worse kept", s.power(50, reads(level+50)), 0)
		}
	})
}

func TestNoisierCandidate(t *testing.T) {
	noisier := func(level float64) commit {
		return func(b *bench, _ int64) Sample { return Sample{Value: gaussian(0.2)(b, level)} }
	}
	for name, bar := range map[string]float64{"fast": 0.002, "10 s": 0.05, "slow": 0.05} {
		bartest.AtMost(t, name+": no gain, kept", speeds[name].power(simulatedRuns, noisier(100)), bar)
	}
	bartest.AtLeast(t, "30% gain, kept", fast.power(200, noisier(70)), 0.9)
}

func TestSlowMachineDoesNotBlockGainsForGood(t *testing.T) {
	bartest.AtLeast(t, "kept", slow.share(100, func(b *bench) bool {
		b.speed = 1.6
		for range 30 {
			if b.try(reads(70)).Keep {
				return true
			}
		}
		return false
	}), 0.95)
}

func TestFasterMachineIsNoGain(t *testing.T) {
	bartest.AtMost(t, "kept", slow.share(simulatedRuns, func(b *bench) bool {
		b.speed = 0.7
		return b.noOp().Keep
	}), 0.01)
}

// unevenTrees makes one tree faster, and swaps the trees from one trial to the next.
func unevenTrees(factor float64) setup {
	return fast.with(func(s *setup) {
		s.tree = func(b *bench, candidates bool) float64 {
			if candidates == (b.trials%2 == 0) {
				return factor
			}
			return 1
		}
	})
}

func TestTreesThatDiffer(t *testing.T) {
	t.Parallel()
	// A difference too small for calibration to see is a documented limit.
	bartest.AtMost(t, "2% apart, no-ops kept", unevenTrees(0.98).null(100).kept, 0.03)

	s := unevenTrees(0.88)
	bartest.AtLeast(t, "warned", s.share(100, func(b *bench) bool { return warns(b, "two trees") }), 0.95)
	bartest.AtMost(t, "warned without cause", fast.share(300, func(b *bench) bool { return warns(b, "two trees") }), 0.01)
	bartest.AtMost(t, "no-ops kept", s.null(30).kept, 0.02)
	bartest.AtLeast(t, "40% kept", s.power(50, reads(60)), 0.95)
}

func TestSmallTrialIsInconclusive(t *testing.T) {
	bartest.AtLeast(t, "inconclusive", fast.set(threePairs).share(200, func(b *bench) bool {
		return b.try(reads(92)).Reason == Inconclusive
	}), 0.7)
}

func TestMinGain(t *testing.T) {
	for _, least := range []Amount{{Value: 10}, {Value: 0.1, Relative: true}} {
		set := func(c *Config) { c.MinGain = least }
		bartest.AtMost(t, "8% kept", fast.set(set).power(100, reads(92)), 0)
		bartest.AtLeast(t, "20% kept", fast.set(set).power(100, reads(80)), 0.9)
		bartest.AtMost(t, "exactly 9% kept", exact.set(set).power(1, reads(91)), 0)
		bartest.AtLeast(t, "exactly 10% kept", exact.set(set).power(1, reads(90)), 1)
	}
}

func TestMuchSlowerCandidateStopsOnTime(t *testing.T) {
	b := fast.calibrated(0)
	b.seconds = 40
	if v := b.try(reads(50)); v.Reason != Inconclusive || v.Samples != 2*fewestPairs {
		t.Errorf("%+v", v)
	}
}

func TestBestShedsTheWinnersCurse(t *testing.T) {
	var atKeep, later moments
	for n := range simulatedRuns {
		if b := middle.calibrated(n); b.try(reads(91)).Keep {
			atKeep.add(b.model.Best())
			for range 5 {
				b.try(reads(120))
			}
			later.add(b.model.Best())
		}
	}
	bartest.AtLeast(t, "flattery at the keep", 91-atKeep.mean, 0.5)
	bartest.AtMost(t, "bias five trials later", math.Abs(91-later.mean), 0.3)
}

func TestBestIgnoresWhichMachineMeasured(t *testing.T) {
	b := fast.on(gaussian(0.01)).set(pairsOnly).calibrated(0)
	b.speed = 2
	if v := b.try(reads(50)); !v.Keep || math.Abs(b.model.Best()-50) > 1 {
		t.Errorf("best %v after %+v", b.model.Best(), v)
	}
}

func TestCalibrationCost(t *testing.T) {
	for name, row := range map[string]struct {
		setup setup
		runs  int
	}{"exact": {exact, 3}, "slow": {slow, 5}, "10 s": {middle, 9}, "fast": {fast, 35}} {
		if got := row.setup.calibrated(0).runs; got != row.runs {
			t.Errorf("%s: %d runs, want %d", name, got, row.runs)
		}
	}
}

func TestNoIntervalFromTooFewPairs(t *testing.T) {
	s := fast.on(gaussian(0.13))
	covered := s.share(simulatedRuns, func(b *bench) bool {
		v := b.try(reads(101))
		if v.Samples < 4 || v.Effect.Bounded && v.Samples < 2*fewestPairs {
			t.Fatalf("a verdict or an interval from too little: %+v", v)
		}
		return !v.Effect.Bounded || v.Effect.Low <= -0.01 && -0.01 <= v.Effect.High
	})
	bartest.AtLeast(t, "verdicts whose interval, if any, covers the truth", covered, 0.9)
}

func TestAMetricAroundZeroHasItsEffectInItsUnit(t *testing.T) {
	additive := func(b *bench, value float64) float64 { return value + b.rand.NormFloat64() }
	for _, level := range []float64{0, 0.3, -1} {
		v := fast.on(additive).set(untimed).from(reads(level)).calibrated(0).try(reads(level - 5))
		if !v.Keep || v.Effect.Relative || math.Abs(v.Effect.Gain-5) > 1.5 || strings.Contains(strings.Replace(v.Detail, "95%", "", 1), "%") {
			t.Errorf("from %v: %+v", level, v)
		}
	}
}
