package loop_test

import (
	"testing"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
)

// moveDuring drives a run whose measuring moves to a machine twice as slow,
// from the nth action of a phase on.
func moveDuring(phase loop.Phase, n int) *world {
	w := newWorld(contract.Contract{Iterations: 10, Parallel: 1, Machines: 2}, 1)
	w.worker, w.winRate = "fast", 1
	for {
		started, more := w.step()
		if !more {
			return w
		}
		if started != nil && started.Phase == phase {
			if n--; n == 0 {
				w.worker, w.slowness = "slow", 1
			}
		}
	}
}

func TestTheBaselineStartsAgainOnAnotherMachine(t *testing.T) {
	for n := 2; n <= 4; n++ { // the fourth is the probe
		m := moveDuring(loop.PhaseInit, n).m
		if baseline, noise := *m.Rows()[0].Value, m.Summary().Noise; baseline != 2000 || noise != 0 {
			t.Errorf("moved at action %d: the baseline is %v with noise %v, want exactly 2000", n, baseline, noise)
		}
	}
}

func TestTheFinalMeasurementStartsAgainOnAnotherMachine(t *testing.T) {
	h := moveDuring(loop.PhaseReport, 2).m.Summary().Headline
	if h == nil || h.Start != 2000 || h.Pairs != 2 || !h.Effect.Exact {
		t.Errorf("got %+v, want two exact pairs from 2000", h)
	}
}
