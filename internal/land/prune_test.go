package land

import (
	"math/rand/v2"
	"testing"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
)

// noisyPruner has a model calibrated on samples with that share of noise.
func noisyPruner(sample func(level float64) *judge.Sample) *pruner {
	var model judge.Model
	var config judge.Config
	for request, more := model.Calibration(config); more; request, more = model.Calibration(config) {
		var round judge.Round
		if request.Candidate {
			round.Candidate = sample(100)
		}
		if request.Incumbent {
			round.Incumbent = sample(100)
		}
		model.Calibrate(config, round)
	}
	p := &pruner{metricRun: &metricRun{Landing: &Landing{}, m: &loop.Machine{Model: model}, config: config}}
	p.margin, p.pairs = p.terms(nil)
	return p
}

// The figures in docs/evidence.md come from this test, run with -v.
func TestHowOftenANoisyRemovalPasses(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for _, noise := range []float64{0.005, 0.02, 0.05} {
		sample := func(level float64) *judge.Sample {
			return &judge.Sample{Value: level * (1 + noise*random.NormFloat64()), Seconds: 0.1}
		}
		pruners := make([]*pruner, 50)
		for i := range pruners {
			pruners[i] = noisyPruner(sample)
		}
		// The losses are in margins.
		for _, c := range []struct{ loss, least, most float64 }{{0, 0.7, 1}, {1, 0, 0.04}, {2, 0, 0.002}} {
			passed := 0
			for trial := range trials {
				p := pruners[trial%len(pruners)]
				var rounds []judge.Round
				for p.more(rounds) {
					rounds = append(rounds, judge.Round{Candidate: sample(100 * (1 + c.loss*p.margin)), Incumbent: sample(100)})
				}
				if p.holds(judge.Compare(p.config, rounds)) == nil {
					passed++
				}
			}
			rate := float64(passed) / trials
			t.Logf("noise %.1f%%, a loss of %v margins: dropped %.1f%%", 100*noise, c.loss, 100*rate)
			if rate < c.least || rate > c.most {
				t.Errorf("want from %v%% to %v%%", 100*c.least, 100*c.most)
			}
		}
	}
}

func TestASmallGainIsNotDroppedForBeingInsideTheMargin(t *testing.T) {
	const trials, noise = 1000, 0.02
	random := rand.New(rand.NewPCG(3, 4))
	sample := func(level float64) *judge.Sample {
		return &judge.Sample{Value: level * (1 + noise*random.NormFloat64()), Seconds: 0.1}
	}
	p := noisyPruner(sample)
	gain := p.margin / 3
	dropped := func(u unit) (n int) {
		p.margin, p.pairs = p.terms(u)
		for range trials {
			var rounds []judge.Round
			for p.more(rounds) {
				rounds = append(rounds, judge.Round{Candidate: sample(100 * (1 + gain)), Incumbent: sample(100)})
			}
			if p.holds(judge.Compare(p.config, rounds)) == nil {
				n++
			}
		}
		return n
	}
	late := unit{{change: change{keeps: []run.Row{{Effect: &judge.Effect{Gain: gain, Relative: true}}}}}}
	byDefault, byItsGain := dropped(nil), dropped(late)
	t.Logf("of %d: %d dropped by the default margin, %d by half the gain", trials, byDefault, byItsGain)
	if byDefault < trials/4 || byItsGain > trials/40 {
		t.Error("the default margin should drop it often, and its own hardly ever")
	}
}

func TestWhatCountsAsNoWorse(t *testing.T) {
	interval := func(low, high float64) judge.Effect {
		return judge.Effect{Gain: (low + high) / 2, Low: low, High: high, Bounded: true, Relative: true}
	}
	for _, c := range []struct {
		name           string
		effect         judge.Effect
		margin, stated float64
		want           Reason
	}{
		{"an exact tie", judge.Effect{Exact: true}, 0, 0, ""},
		{"the least exact loss", judge.Effect{Gain: -1e-9, Exact: true, Relative: true}, 0, 0, Worse},
		{"one lucky pair", judge.Effect{Gain: 0.5, Relative: true}, 0.01, 0, "inconclusive"},
		{"a narrow interval", interval(-0.009, 0.005), 0.01, 0, ""},
		{"a wide interval", interval(-0.02, 0.04), 0.01, 0, "inconclusive"},
		{"a clear loss within the default margin", interval(-0.008, -0.002), 0.01, 0, Worse},
		{"a clear loss that the user accepts", interval(-0.008, -0.002), 0.01, 0.01, ""},
		{"a loss in the metric's unit", judge.Effect{Gain: -3, Exact: true}, 0.01, 0.01, Worse},
	} {
		p := &pruner{metricRun: &metricRun{Landing: &Landing{Options: Options{Margin: c.stated}}}, margin: c.margin}
		var got Reason
		if f, stays := asFailure(p.holds(judge.Comparison{Incumbent: -200, Effect: c.effect})); stays {
			got = f.reason
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", c.name, got, c.want)
		}
	}
}
