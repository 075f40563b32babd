package judge

import (
	"reflect"
	"testing"

	"github.com/hone/hone/internal/testkit/bartest"
)

var freshPair = Request{Candidate: true, Incumbent: true, Seed: Fresh}

func (b *bench) headline(final commit) Comparison {
	var rounds []Round
	for range b.model.HeadlinePairs(b.config) {
		rounds = append(rounds, b.round(freshPair, final))
	}
	return Compare(b.config, rounds)
}

func TestHeadlineIntervalCoversTheTruth(t *testing.T) {
	atEverySpeed(t, func(t *testing.T, s setup) {
		covered := s.share(simulatedRuns, func(b *bench) bool {
			e := b.headline(reads(80)).Effect
			return e.Bounded && e.Low <= 0.2 && 0.2 <= e.High
		})
		bartest.AtLeast(t, "covered", covered, 0.93)
		bartest.AtMost(t, "covered", covered, 0.97)
	})
}

func TestHeadlineIsExactOnlyWhenRepeatsAgree(t *testing.T) {
	want := Comparison{Candidate: 80, Incumbent: 100, Pairs: 2, Effect: Effect{Gain: 0.2, Low: 0.2, High: 0.2, Relative: true, Exact: true}}
	b := exact.calibrated(0)
	if got := b.headline(reads(80)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := Compare(b.config, []Round{b.round(freshPair, reads(80))}); got.Effect.Exact || got.Effect.Bounded {
		t.Errorf("one pair: %+v", got)
	}
	b.machine = gaussian(0.05)
	if got := b.headline(reads(80)); got.Effect.Exact {
		t.Errorf("turned noisy: %+v", got)
	}
	coarse := fast.on(quiet).with(func(s *setup) { s.tick = 10 }).calibrated(0)
	if got := coarse.headline(reads(80)).Effect.String(); got != "20.0% better (95% interval 10.0% to 30.0%)" {
		t.Errorf("coarse timer: %s", got)
	}
}

func TestHoldout(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name        string
		setup       setup
		value       float64
		least, most float64
	}{
		{"exact, equal", exact, 100, 1, 1},
		{"exact, better", exact, 99, 1, 1},
		{"exact, worse", exact, 100.01, 0, 0},
		{"exact, higher", exact.set(higher), 101, 1, 1},
		{"noisy, equal", fast, 100, 0.85, 0.95},
		{"noisy, 5% better", fast, 95, 0.99, 1},
		{"noisy, 5% worse", fast, 105, 0, 0.07},
		{"slow, 5% worse", slow, 105, 0, 0.7},
		{"slow, 20% worse", slow, 120, 0, 0.06},
	} {
		passed := row.setup.share(500, func(b *bench) bool {
			var rounds []Round
			for len(rounds) <= MaxHoldoutPairs {
				if more, pass := Holdout(b.config, rounds); !more {
					return pass
				}
				rounds = append(rounds, b.round(freshPair, reads(row.value)))
			}
			t.Fatalf("%s: too many pairs", row.name)
			return false
		})
		bartest.AtLeast(t, row.name+": passed", passed, row.least)
		bartest.AtMost(t, row.name+": passed", passed, row.most)
	}
}

func TestEffectString(t *testing.T) {
	for want, e := range map[string]Effect{
		"12.3% better (95% interval 9.1% to 15.4%)": {Gain: 0.123, Low: 0.091, High: 0.154, Relative: true, Bounded: true},
		"2.0% worse (95% interval -1.0% to 5.0%)":   {Gain: -0.02, Low: -0.05, High: 0.01, Relative: true, Bounded: true},
		"2 worse (95% interval 0 to 4)":             {Gain: -2, Low: -4, Bounded: true},
		"0.0012% better":                            {Gain: 0.000012, Relative: true, Exact: true},
		"120000 better":                             {Gain: 120000},
		"no change":                                 {Exact: true},
	} {
		if got := e.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTooGood(t *testing.T) {
	for _, row := range []struct {
		setup    setup
		from, to float64
		flagged  bool
	}{
		{exact, 100, 0, true},
		{exact, 100, 1, true},
		{exact, 100, -5, true},
		{exact, 100, 10, false},
		{exact, -100, -300, false},
		{exact, 0, 0, false},
		{exact.set(higher), 1, 100, true},
		{exact.set(higher), 1, 3, false},
		{exact.set(higher), -100, -0.5, true},
		{exact.set(higher), -100, 20, false},
		{fast, 100, 0, true},
	} {
		b := row.setup.from(reads(row.from)).calibrated(0)
		if why := b.suspicion(row.to); (why != "") != row.flagged {
			t.Errorf("%v to %v: %q", row.from, row.to, why)
		}
	}
	b := exact.from(reads(3)).calibrated(0)
	if first, second := b.suspicion(-2), b.suspicion(-7); first == "" || second != "" {
		t.Errorf("crossing zero gave %q, and going on from there %q", first, second)
	}
}

// suspicion tries a value, and asks the model as it was before the keep.
func (b *bench) suspicion(value float64) string {
	before := b.model
	return before.tooGood(b.config, b.try(reads(value)))
}
