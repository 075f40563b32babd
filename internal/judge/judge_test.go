package judge

import (
	"encoding/json"
	"go/build"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/testkit/bartest"
)

func TestImportsArePure(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	allowed := []string{"cmp", "fmt", "maps", "math", "slices", "strconv", "sync", "time", "gonum.org/v1/gonum/mathext"}
	for _, path := range pkg.Imports {
		if !slices.Contains(allowed, path) {
			t.Errorf("judge imports %s", path)
		}
	}
}

func encode(t rapid.TB, v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatalf("%v in %+v", err, v)
	}
	return string(data)
}

func drawConfig(t *rapid.T) Config {
	c := Config{
		Higher:    rapid.Bool().Draw(t, "higher"),
		MinGain:   rapid.SampledFrom([]Amount{{}, {Value: 1}, {Value: 0.1, Relative: true}}).Draw(t, "min gain"),
		MaxPairs:  rapid.SampledFrom([]int{0, 1, 2, 3, 8, 20}).Draw(t, "max pairs"),
		PairsOnly: rapid.Bool().Draw(t, "pairs only"),
		Timing:    rapid.Bool().Draw(t, "timing"),
		TieBreak:  rapid.SampledFrom([]string{"", TieBreakLines, "other"}).Draw(t, "tie-break"),
	}
	if rapid.Bool().Draw(t, "constrained") {
		bounded("<=", Amount{Value: 3, Relative: rapid.Bool().Draw(t, "relative")})(&c)
	}
	return c
}

// Whatever the samples, a trial ends on time, everything fits in JSON, a copy of
// the model is left alone, and a model read back from JSON judges alike.
func TestAnySamples(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SampledFrom(rapid.SliceOfN(rapid.OneOf(
			rapid.SampledFrom([]float64{0, 1, 2, -1, 1.7e308, -1.7e308, 5e-324}), rapid.Float64Range(-100, 100),
		), 1, 4).Draw(t, "values"))
		code := func(*bench, int64) Sample {
			return Sample{Value: values.Draw(t, "value"), Others: map[string]float64{"other": values.Draw(t, "other")}}
		}
		c := drawConfig(t)
		b := setup{config: c, machine: quiet, start: code, seconds: rapid.SampledFrom([]float64{0, 1, 10, 300}).Draw(t, "seconds")}.calibrated(0)
		for n := range 4 {
			profile := b.model.Profile(c)
			snapshot, before := b.model, encode(t, b.model)
			trial := Trial{Base: rapid.SampledFrom([]string{b.base, b.base, "forgotten"}).Draw(t, "base"), Lines: n%2 - 1, Threshold: 20}
			v := b.model.Judge(c, trial)
			for v.Next != nil && v.Samples <= profile.MaxRuns {
				b.model.Observe(c, &trial, b.round(*v.Next, code))
				v = b.model.Judge(c, trial)
			}
			if v.Samples > profile.MaxRuns {
				t.Fatalf("%d samples, but %d were promised", v.Samples, profile.MaxRuns)
			}
			var restored Model
			if err := json.Unmarshal([]byte(encode(t, b.model)), &restored); err != nil {
				t.Fatal(err)
			}
			if again := restored.Judge(c, trial); !reflect.DeepEqual(v, again) {
				t.Fatalf("restored model: %+v, not %+v", again, v)
			}
			encode(t, []any{profile, v, Compare(c, trial.Rounds), b.model.Best()})
			if v.Keep {
				b.base = strconv.Itoa(n)
				b.model.Keep(c, trial, b.base)
			}
			if n == 2 {
				b.model.Resume()
			}
			if encode(t, snapshot) != before {
				t.Fatal("a copy of the model changed")
			}
		}
	})
}

func TestZeroModelJudges(t *testing.T) {
	b := fast.calibrated(0)
	b.model = Model{}
	expect(t, b.try(reads(50)), Improved, anySamples)
}

func TestModelStaysSmall(t *testing.T) {
	b := fast.calibrated(0)
	for level := 1e6; b.trials < 300; level *= 0.7 {
		b.try(reads(level))
	}
	bartest.AtMost(t, "bytes", float64(len(encode(t, b.model))), 12_000)
}

func BenchmarkTrial(b *testing.B) {
	run := fast.calibrated(0)
	for b.Loop() {
		run.noOp()
	}
}
