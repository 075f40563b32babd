package tune

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

func space(t testing.TB, source string) Space {
	t.Helper()
	s, err := Scan(map[string][]byte{"f": []byte(source)})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// optimise measures the current values and then proposals, n in all, and returns the history.
func optimise(s Space, n int, seed int64, loss func(point) float64) []Trial {
	var history []Trial
	for v, ok := s.Current(), true; ok; v, ok = s.Propose(history, nil, seed) {
		p, _ := s.point(v, nil)
		x := loss(p)
		if history = append(history, Trial{Values: v, Loss: x, Failed: math.IsNaN(x)}); len(history) == n {
			break
		}
	}
	return history
}

func lowest(history []Trial) float64 {
	best := math.Inf(1)
	for _, t := range history {
		if !t.Failed {
			best = min(best, t.Loss)
		}
	}
	return best
}

const mixed = `
block = 8     # hone:tune 8..4096 log
rate = 0.5    # hone:tune 1e-5..1 log
mode = "slow" # hone:tune slow|fast|"in between"
unused = 3    # hone:tune 0..100
`

func mixedLoss(p point) float64 {
	return math.Pow(math.Log2(p[0]/300), 2)/4 + math.Pow(math.Log10(p[1]/0.002), 2) + []float64{2, 0, 1}[int(p[2])]
}

func TestFindsTheOptimumOfAMixedSpace(t *testing.T) {
	for seed := range int64(3) {
		if got := lowest(optimise(space(t, mixed), 30, seed, mixedLoss)); got > 0.05 {
			t.Errorf("seed %d: best loss %g, want near 0", seed, got)
		}
	}
}

func TestLearnsToAvoidFailures(t *testing.T) {
	s := space(t, "x = 0.1 # hone:tune 0..1\ny = 0.1 # hone:tune 0..1")
	history := optimise(s, 30, 1, func(p point) float64 {
		if p[0] > 0.4 {
			return math.NaN()
		}
		return math.Hypot(p[0]-0.25, p[1]-0.7)
	})
	failures := len(slices.DeleteFunc(slices.Clone(history[10:]), func(t Trial) bool { return !t.Failed }))
	if best := lowest(history); failures > 6 || best > 0.05 {
		t.Errorf("%d of the last 20 trials failed, where chance gives 12; best loss %g", failures, best)
	}
}

func TestIsDeterministic(t *testing.T) {
	run := func(seed int64) []Trial { return optimise(space(t, mixed), 12, seed, mixedLoss) }
	same := func(a, b Trial) bool { return maps.Equal(a.Values, b.Values) }
	if first := run(1); !slices.EqualFunc(first, run(1), same) || slices.EqualFunc(first, run(2), same) {
		t.Error("proposals must depend on the seed and on nothing else")
	}
}

func TestUsesUpAFiniteSpaceWithoutRepeats(t *testing.T) {
	s := space(t, "a = 1<<2 # hone:tune 2..9 pow2\nb = 0.1 # hone:tune 0.1..0.3 step 0.1\nc = on # hone:tune on|off")
	losses := map[string]func(point) float64{
		"sloped":  func(p point) float64 { return p[0] + p[1] - p[2] },
		"flat":    func(point) float64 { return 1 },
		"failing": func(point) float64 { return math.NaN() },
		"extreme": func(p point) float64 { return math.Copysign(math.MaxFloat64, p[2]-0.5) },
	}
	for name, loss := range losses {
		history, distinct := optimise(s, 100, 1, loss), map[string]bool{}
		for _, trial := range history {
			distinct[s.Describe(trial.Values)] = true
		}
		if len(history) != 18 || len(distinct) != 18 {
			t.Errorf("%s: %d trials at %d points, want all 18 once", name, len(history), len(distinct))
		}
	}
}

func TestPendingPointsAreTaken(t *testing.T) {
	s := space(t, "n = 5 # hone:tune 1..10")
	history := optimise(s, 6, 1, func(p point) float64 { return p[0] })
	var pending []Values
	for v, ok := s.Propose(history, nil, 1); ok && len(pending) < 10; v, ok = s.Propose(history, pending, 1) {
		pending = append(pending, v)
	}
	if len(pending) != 4 {
		t.Errorf("proposed %v, want the 4 untried values", pending)
	}
}

func TestHistoryOfOtherMarkers(t *testing.T) {
	s := space(t, "n = 1 # hone:tune 1..3")
	key := s.Params[0].Key
	history := []Trial{
		{Values: nil},
		{Values: Values{key: "0x2", "gone": "7"}},
		{Values: Values{key: "99"}},
		{Values: Values{key: "once a choice"}},
	}
	if v, ok := s.Propose(history, nil, 1); !ok || !maps.Equal(v, Values{key: "3"}) {
		t.Errorf("proposed %v, want only n = 3", v)
	}
	if v, ok := (Space{}).Propose(history, nil, 1); ok {
		t.Errorf("an empty space proposed %v", v)
	}
}

func BenchmarkProposeAfter2000Trials(b *testing.B) {
	for _, dims := range []int{5, 50, MaxParams} {
		b.Run(fmt.Sprint(dims, "params"), func(b *testing.B) {
			s := space(b, strings.Repeat("x = 0.5 # hone:tune 0..1\n", dims))
			q := newSearch(s, nil, nil, 1)
			history := make([]Trial, 2002)
			for i := range history {
				p := q.round(q.jump(q.unit(s.current())))
				history[i] = Trial{Values: s.values(p), Loss: q.distance(p, make(point, dims))}
			}
			for i := 0; b.Loop(); i++ {
				s.Propose(history[:2001+i%2], nil, 1)
			}
		})
	}
}
