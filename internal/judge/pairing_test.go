package judge

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

// computing is a verify that keeps so many cores busy, and prints a number with that noise.
// If timed, the number follows the processor's time.
func computing(cores, noise float64, timed bool) setup {
	return exact.from(func(b *bench, _ int64) Sample {
		s := Sample{Value: gaussian(noise)(b, 100), CPU: gaussian(noise)(b, cores*b.seconds)}
		if timed {
			s.CPU = cores * b.seconds * s.Value / 100
		}
		return s
	})
}

func TestWhenPairsShouldRunTogether(t *testing.T) {
	for name, row := range map[string]struct {
		setup     setup
		suggested bool
		refusal   string
	}{
		"a noisy time on one core":    {computing(0.9, 0.05, true), true, ""},
		"the same on a busy machine":  {computing(0.45, 0.05, true), true, ""},
		"a quiet time":                {computing(0.9, 0.003, true), false, ""},
		"noise that is not the clock": {computing(0.9, 0.05, false), false, ""},
		"several threads":             {computing(3, 0.05, true), false, "cores"},
		"waiting for a server":        {computing(0.05, 0.05, true), false, "waits"},
	} {
		b := row.setup.calibrated(0)
		why := b.model.UnfitTogether()
		if got := b.model.GainsByTogether(b.config); got != row.suggested || !strings.Contains(why, row.refusal) || (why == "") != (row.refusal == "") {
			t.Errorf("%s: suggested is %v, and the refusal %q", name, got, why)
		}
	}
}

func TestACountSeldomPassesForATime(t *testing.T) {
	for _, seconds := range []float64{0.1, 5, 60} {
		advised := func(timed bool) float64 {
			s := computing(0.9, 0.05, timed).with(func(s *setup) { s.seconds = seconds })
			return s.share(1000, func(b *bench) bool { return b.model.GainsByTogether(b.config) })
		}
		bartest.AtMost(t, "counts taken for times", advised(false), 0.005)
		if seconds < 60 {
			bartest.AtLeast(t, "times recognised", advised(true), 0.95)
		}
	}
}
