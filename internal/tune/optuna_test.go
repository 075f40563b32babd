//go:build optuna

package tune

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	studyTrials = 60
	studySeeds  = 20
)

type function struct {
	name      string
	low, high []float64
	minimum   float64
	shift     float64 // the most that the optimum moves, as a share of the range; it stays inside
	f         func(x []float64) float64
}

func cube(n int, x float64) []float64 { return slices.Repeat([]float64{x}, n) }

var functions = []function{
	{"Branin", []float64{-5, 0}, []float64{10, 15}, 0.39788735772973816, 0.1, branin},
	{"Hartmann-6", cube(6, 0), cube(6, 1), -3.32236801141551, 0.1, hartmann},
	{"Rosenbrock-4", cube(4, -5), cube(4, 10), 0, 0.3, rosenbrock},
	{"Ackley-5", cube(5, -32.768), cube(5, 32.768), 0, 0.3, ackley},
	{"Levy-5", cube(5, -10), cube(5, 10), 0, 0.3, levy},
	{"Griewank-5", cube(5, -600), cube(5, 600), 0, 0.3, griewank},
}

// A study is one function with one shift and one starting point, the same for every optimiser.
type study struct {
	Low    []float64 `json:"low"`
	High   []float64 `json:"high"`
	Start  []float64 `json:"start"`
	Trials int       `json:"trials"`
	Seed   int64     `json:"seed"`

	regret func(point) float64
	random func() point
}

func newStudy(fn function, seed int64) study {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	s := study{Low: fn.low, High: fn.high, Trials: studyTrials, Seed: seed}
	shift := make([]float64, len(fn.low))
	for i := range shift {
		shift[i] = (2*rng.Float64() - 1) * fn.shift * (fn.high[i] - fn.low[i])
	}
	s.regret = func(p point) float64 {
		x := slices.Clone(p)
		for i := range x {
			x[i] -= shift[i]
		}
		return fn.f(x) - fn.minimum
	}
	s.random = func() point {
		p := make(point, len(fn.low))
		for i := range p {
			p[i] = fn.low[i] + rng.Float64()*(fn.high[i]-fn.low[i])
		}
		return p
	}
	s.Start = s.random()
	return s
}

func (s study) byTuner(b *testing.B) float64 {
	b.Helper()
	var source strings.Builder
	for i, x := range s.Start {
		fmt.Fprintf(&source, "x%d = %s # hone:tune %g..%g\n", i, formatFloat(x), s.Low[i], s.High[i])
	}
	return lowest(optimise(space(b, source.String()), s.Trials, s.Seed, s.regret))
}

func (s study) byChance() float64 {
	best := s.regret(s.Start)
	for range s.Trials - 1 {
		best = min(best, s.regret(s.random()))
	}
	return best
}

// startOptuna returns a function that runs a study in testdata/optuna_side.py.
func startOptuna(b *testing.B) func(study) float64 {
	b.Helper()
	must := func(err error) {
		if err != nil {
			b.Fatalf("this benchmark needs a python3 on PATH that can import optuna: %v", err)
		}
	}
	cmd := exec.CommandContext(b.Context(), "python3", "testdata/optuna_side.py")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	must(err)
	stdout, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	send, receive := json.NewEncoder(stdin), json.NewDecoder(stdout)
	var version string
	must(receive.Decode(&version))
	b.Log(version)
	return func(s study) float64 {
		must(send.Encode(s))
		best := math.Inf(1)
		for range s.Trials {
			var p point
			must(receive.Decode(&p))
			regret := s.regret(p)
			must(send.Encode(regret))
			best = min(best, regret)
		}
		return best
	}
}

func median(x []float64) float64 {
	slices.Sort(x)
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}

func BenchmarkAgainstOptuna(b *testing.B) {
	byOptuna := startOptuna(b)
	for b.Loop() {
		var noWorse, halved float64
		for _, fn := range functions {
			var tuner, optuna, chance []float64
			for seed := range int64(studySeeds) {
				s := newStudy(fn, seed)
				tuner, optuna, chance = append(tuner, s.byTuner(b)), append(optuna, byOptuna(s)), append(chance, s.byChance())
			}
			t, o, c := median(tuner), median(optuna), median(chance)
			b.Logf("%-13s median regret: tuner %-9.3g Optuna %-9.3g random %.3g", fn.name, t, o, c)
			if t <= o {
				noWorse++
			}
			if t <= c/2 {
				halved++
			}
		}
		b.ReportMetric(noWorse, "no-worse-than-optuna")
		b.ReportMetric(halved, "half-of-random")
		if noWorse < 4 || halved < 5 {
			b.Errorf("no worse than Optuna on %g of 6 (want 4), at most half of random search on %g (want 5)", noWorse, halved)
		}
	}
}

func square(x float64) float64 { return x * x }

func branin(x []float64) float64 {
	return square(x[1]-5.1/square(2*math.Pi)*square(x[0])+5/math.Pi*x[0]-6) + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10
}

func hartmann(x []float64) (sum float64) {
	a := [4][6]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	p := [4][6]float64{
		{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991},
		{2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381},
	}
	for i, depth := range []float64{1, 1.2, 3, 3.2} {
		distance := 0.0
		for j := range x {
			distance += a[i][j] * square(x[j]-p[i][j]/1e4)
		}
		sum -= depth * math.Exp(-distance)
	}
	return sum
}

func rosenbrock(x []float64) (sum float64) {
	for i := range len(x) - 1 {
		sum += 100*square(x[i+1]-square(x[i])) + square(1-x[i])
	}
	return sum
}

func ackley(x []float64) float64 {
	var squares, waves float64
	for _, v := range x {
		squares += v * v
		waves += math.Cos(2 * math.Pi * v)
	}
	n := float64(len(x))
	return 20 + math.E - 20*math.Exp(-0.2*math.Sqrt(squares/n)) - math.Exp(waves/n)
}

func levy(x []float64) float64 {
	w := func(i int) float64 { return 1 + (x[i]-1)/4 }
	last := len(x) - 1
	sum := square(math.Sin(math.Pi*w(0))) + square(w(last)-1)*(1+square(math.Sin(2*math.Pi*w(last))))
	for i := range last {
		sum += square(w(i)-1) * (1 + 10*square(math.Sin(math.Pi*w(i)+1)))
	}
	return sum
}

func griewank(x []float64) float64 {
	sum, product := 1.0, 1.0
	for i, v := range x {
		sum += v * v / 4000
		product *= math.Cos(v / math.Sqrt(float64(i+1)))
	}
	return sum - product
}
