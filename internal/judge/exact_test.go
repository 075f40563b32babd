package judge

import (
	"strconv"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

func expect(t *testing.T, v Verdict, reason string, samples int) {
	t.Helper()
	keep := reason == Improved || reason == TieBreak
	if v.Reason != reason || v.Keep != keep || samples > 0 && v.Samples != samples {
		t.Errorf("want %s after %d samples, got %+v", reason, samples, v)
	}
}

const anySamples = 0

func TestExactCount(t *testing.T) {
	b := exact.from(reads(5)).with(func(s *setup) { s.tick = 1 }).calibrated(0)
	for range 20 {
		expect(t, b.noOp(), NotBetter, 1)
		expect(t, b.try(reads(6)), NotBetter, 1)
	}
	v := b.try(reads(4))
	expect(t, v, Improved, 3)
	if !v.Effect.Exact || v.Detail != "20.0% better" || b.model.Best() != 4 || b.model.Baseline() != 5 {
		t.Errorf("%+v", v)
	}
	expect(t, b.try(reads(0)), Improved, 3)
	if v := b.noOp(); v.Detail != "no change" {
		t.Errorf("at zero: %+v", v)
	}
	expect(t, b.try(reads(-1)), Improved, 3)
}

func TestExactMetricThatDependsOnItsPath(t *testing.T) {
	b := exact.with(func(s *setup) {
		s.tree = func(_ *bench, candidates bool) float64 { return map[bool]float64{true: 1, false: 1.01}[candidates] }
	}).calibrated(0)
	if !b.model.Profile(b.config).Exact {
		t.Error("taken for noisy")
	}
}

func TestExactMetricShifts(t *testing.T) {
	t.Run("down, then a no-op", func(t *testing.T) {
		b := exact.calibrated(0)
		b.speed = 0.5
		expect(t, b.noOp(), NotBetter, 3)
		expect(t, b.noOp(), NotBetter, 1)
		expect(t, b.try(reads(99)), Improved, 3)
	})
	t.Run("down, then a gain", func(t *testing.T) {
		b := exact.calibrated(0)
		b.speed = 0.5
		expect(t, b.try(reads(99)), Improved, 5)
	})
	t.Run("up across a resume", func(t *testing.T) {
		b := exact.calibrated(0)
		b.speed = 2
		b.model.Resume()
		expect(t, b.noOp(), NotBetter, 2)
		expect(t, b.try(reads(99)), Improved, 3)
	})
}

func TestExactMetricTurnsNoisy(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		s = s.on(func(b *bench, value float64) float64 {
			if b.trials == 0 {
				return value
			}
			return gaussian(0.05)(b, value)
		}).set(untimed)
		bartest.AtMost(t, "no-ops kept", s.null(50).kept, 0.01)
		bartest.AtLeast(t, "gains kept", s.share(50, func(b *bench) bool {
			for range 15 {
				b.noOp()
			}
			return b.try(reads(60)).Keep && !b.model.Profile(b.config).Exact
		}), 0.9)
	})
}

func TestExactAcrossMachines(t *testing.T) {
	b := exact.with(twoMachines).calibrated(0)
	for level := 99.0; level > 90; level-- {
		expect(t, b.noOp(), NotBetter, 2)
		expect(t, b.try(reads(level)), Improved, 4)
	}
}

func TestOlderBases(t *testing.T) {
	b := exact.calibrated(0)
	for level := 99.0; level >= 70; level-- {
		b.try(reads(level))
	}
	// The trial numbered n kept the value 100-n.
	against := func(n int, candidate float64) Verdict {
		old := *b
		old.base, old.incumbent = strconv.Itoa(n), reads(float64(100-n))
		return old.try(reads(candidate))
	}
	expect(t, against(20, 79), Improved, 3)
	expect(t, against(20, 81), NotBetter, 1)
	expect(t, against(2, 97), Improved, 4) // forgotten, so measured twice
	expect(t, against(2, 99), NotBetter, 2)
}
