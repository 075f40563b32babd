package loop_test

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/testkit/bartest"
)

var full = flag.Bool("full", false, "simulate as many nights as docs/evidence.md quotes; -v prints the figures")

func runs(quick, inFull int) int {
	if *full {
		return inFull
	}
	return quick
}

// typicalIdea is like an agent's: four in ten help, and most of those by under 2%.
func typicalIdea(s *sim, _ int) idea {
	roll := s.random.Float64()
	for _, band := range []struct{ share, low, high float64 }{
		{0.04, 0.05, 0.15}, {0.10, 0.02, 0.05}, {0.26, 0.003, 0.02}, {0.25, -0.03, -0.003}, {0.05, -0.2, -0.05},
	} {
		if roll -= band.share; roll < 0 {
			return idea{gain: band.low + (band.high-band.low)*s.random.Float64()}
		}
	}
	return idea{}
}

// tally adds up nights.
type tally struct{ nights, offered, gained, keeps, useless, harmful, covered, runs, early float64 }

func (t *tally) add(o tally) {
	*t = tally{t.nights + o.nights, t.offered + o.offered, t.gained + o.gained, t.keeps + o.keeps,
		t.useless + o.useless, t.harmful + o.harmful, t.covered + o.covered, t.runs + o.runs, t.early + o.early}
}

func tallyNight(s *sim) tally {
	t := tally{nights: 1, gained: s.gained(), runs: float64(s.attemptRuns), early: count(len(s.ideas) < s.attempts)}
	// A night that ends early forgoes the ideas that it never got to.
	for n := 1; n <= s.attempts; n++ {
		i, tried := s.ideas[n]
		if !tried {
			i = s.idea(s, n)
		}
		t.offered += max(i.gain, 0)
	}
	for _, n := range s.kept() {
		t.keeps, t.useless, t.harmful = t.keeps+1, t.useless+count(s.ideas[n].gain <= 0), t.harmful+count(s.ideas[n].gain < 0)
	}
	if h, truth := s.m.Summary().Headline, -math.Expm1(-t.gained); h != nil {
		t.covered = count(h.Effect.Low <= truth && truth <= h.Effect.High)
	}
	return t
}

func TestANight(t *testing.T) {
	var all tally
	for _, row := range []struct {
		noise, verify, bar float64
		nights             int // a quick verify makes for many samples, and so for a slow simulation
	}{
		{0.02, 1, 0.90, 3}, {0.05, 0.2, 0.83, 1}, {0.05, 1, 0.77, 3}, {0.02, 5, 0.83, 10}, {0.05, 5, 0.58, 20}, {0.02, 15, 0.70, 20}, {0.01, 300, 0.78, 200},
	} {
		t.Run(fmt.Sprintf("%g%% noise, %gs", 100*row.noise, row.verify), func(t *testing.T) {
			var sum tally
			for _, night := range each(scenario{attempts: 100, verify: row.verify, agent: 120, idea: typicalIdea, noise: gaussian(row.noise)}, runs(row.nights, 200), tallyNight) {
				sum.add(night)
			}
			all.add(sum)
			bartest.AtLeast(t, "share of the gain kept", sum.gained/sum.offered, row.bar)
			bartest.AtMost(t, "keeps that do not help", sum.useless/sum.keeps, 0.15)
			bartest.AtMost(t, "keeps that harm", sum.harmful/sum.keeps, 0.03)
			t.Logf("keeps a night: %.3g", sum.keeps/sum.nights)
			t.Logf("headlines that cover the truth: %.3g", sum.covered/sum.nights)
			t.Logf("verify runs an attempt: %.3g; nights that stop at a plateau: %.2g", sum.runs/sum.nights/100, sum.early/sum.nights)
		})
	}
	bartest.AtLeast(t, "headlines that cover the truth", all.covered/all.nights, 0.93)
}

// The ways in which a real machine is worse than steady, normal noise.
var machines = []struct {
	name  string
	noise func(*sim, float64) float64
}{
	{"steady", gaussian(0.05)},
	{"swings", swings},
	{"gets faster", func(s *sim, value float64) float64 {
		return gaussian(0.01)(s, value) * math.Pow(0.997, float64(s.runs))
	}},
	{"gets slower", func(s *sim, value float64) float64 {
		return gaussian(0.01)(s, value) * math.Pow(1.003, float64(s.runs))
	}},
	{"spikes", func(s *sim, value float64) float64 {
		if s.random.Float64() < 0.08 {
			value *= 1.2 + 0.8*s.random.Float64()
		}
		return gaussian(0.05)(s, value)
	}},
	{"two modes", twoModes},
	{"noise triples", func(s *sim, value float64) float64 { return gaussian(0.05+0.1*count(len(s.ideas) >= 10))(s, value) }},
}

func swings(s *sim, value float64) float64 {
	return gaussian(0.05)(s, value) * (1 + 0.1*math.Sin(float64(s.m.Contract.Seed)+2*math.Pi*float64(s.runs)/200))
}

func twoModes(s *sim, value float64) float64 {
	return gaussian(0.02)(s, value) * (1 + count(s.random.Float64() < 0.2))
}

func neverBlock(c *contract.Contract) { c.MaxPivots = 0 }

func TestNightsOfChangesThatDoNothing(t *testing.T) {
	for _, speed := range []struct {
		verify, bar float64
		runs        int
	}{{1, 0.05, 6}, {10, 0.05, 20}, {30, 0.10, 40}, {300, 0.10, 40}} {
		var shares []float64
		for _, machine := range machines {
			sc := scenario{attempts: 40, verify: speed.verify, agent: 120, idea: listed(), noise: machine.noise, adjust: neverBlock}
			share := sc.average(runs(speed.runs, 500), func(s *sim) float64 { return count(len(s.kept()) > 0) })
			shares = append(shares, share)
			if *full { // a few runs say little about one machine
				bartest.AtMost(t, fmt.Sprintf("%gs, %s: runs with a keep", speed.verify, machine.name), share, speed.bar)
			}
		}
		bartest.AtMost(t, fmt.Sprintf("%gs: runs with a keep", speed.verify), mean(shares), speed.bar)
	}
}
