package metric

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const goSuite = `pkg: example.com/text
BenchmarkJoin-8      	100	 100 ns/op	 1 allocs/op
BenchmarkJoin-8      	100	 900 ns/op	 1 allocs/op
BenchmarkJoin-8      	100	 100 ns/op	 1 allocs/op
BenchmarkSplit/small-8	100	 400 ns/op	 2 allocs/op
BenchmarkSplit/big-8 	100	1600 ns/op	 0 allocs/op
`

func TestTheCasesOfEachTool(t *testing.T) {
	for _, row := range []struct {
		name, output, cases string
		value               float64
	}{
		{"ns/op#geomean", goSuite, "BenchmarkJoin|BenchmarkSplit/small|BenchmarkSplit/big", 400e-9},
		{"Split#geomean", goSuite, "BenchmarkSplit/small|BenchmarkSplit/big", 800e-9},
		{"allocs#mean", goSuite, "BenchmarkJoin|BenchmarkSplit/small|BenchmarkSplit/big", 1},
		{"ns/op#mean", "pkg: a/x\nBenchmarkA-2 1 1 ns/op\npkg: a/y\nBenchmarkA-2 1 3 ns/op\n", "x.BenchmarkA|y.BenchmarkA", 2e-9},
		{"time#geomean", "parse  time:   [1.0 ms 2.0 ms 3.0 ms]\n  change: [-4% -3% -2%] (p = 0.00 < 0.05)\nwrite  time:   [7 µs 8 µs 9 µs]\n", "parse|write", math.Sqrt(2e-3 * 8e-6)},
		{"Mean#geomean", "Name (time in us)     Min          Mean\ntest_a      1.0 (1.0)     2.0 (1.0)\ntest_b      7.0 (7.0)     8.0 (4.0)\n", "test_a|test_b", 4e-6},
		{"mean#geomean", `{"benchmarks": [{"name": "test_a", "stats": {"mean": 2}}, {"name": "test_b", "stats": {"mean": 8}}]}`, "test_a|test_b", 4},
		{"Score#geomean", "Benchmark  Mode  Cnt  Score    Error  Units\nB.fib      avgt    3  2.000 ±  0.100  us/op\nB.sum      avgt    3  8.000 ±  0.100  us/op\n", "B.fib|B.sum", 4e-6},
		{"score#geomean", `[{"benchmark": "B.f", "params": {"n": "1"}, "primaryMetric": {"score": 2}, "secondaryMetrics": {"gc": {"score": 0}}},
			{"benchmark": "B.f", "params": {"n": "9"}, "primaryMetric": {"score": 8}}]`, "B.f n=1|B.f n=9", 4},
		{"CPU#geomean", "Benchmark         Time        CPU   Iterations\nBM_A_mean       3 ns       2 ns      5\nBM_A_stddev     1 ns       1 ns      5\nBM_B_mean       9 ns       8 ns      5\n", "BM_A_mean|BM_B_mean", 4e-9},
		{"cpu_time#geomean", `{"benchmarks": [{"name": "BM_A", "cpu_time": 2}, {"name": "BM_B", "cpu_time": 8}, {"name": "BM_B_cv", "cpu_time": 0.1}]}`, "BM_A|BM_B", 4},
		{"hz#geomean", "     name      hz     mean\n   · big     2.00   0.2503\n   · small   8.00   0.0008\n", "big|small", 4},
		{"mean#geomean", "Benchmark 1: ./a\n  Time (mean ± σ):  2.0 s ±  0.1 s\nBenchmark 2: ./b\n  Time (mean ± σ):  8.0 s ±  0.1 s\n", "./a|./b", 4},
		{"mean#geomean", `{"results": [{"command": "./a", "mean": 2, "times": [2]}, {"command": "./b", "mean": 8, "times": [8]}]}`, "./a|./b", 4},
		{"mean#mean", capture(t, "tools/hyperfine-text-and-json.txt"), "./work 3", 0.4505},
		{"CPU#mean", capture(t, "more/google-benchmark.txt"), "BM_Fill/64|BM_Fill/4096", 58.9e-9},
		{"ms#geomean", "METRIC parse_ms=2\nMETRIC render.ms=8\nMETRIC items=3\n", "parse|render", 4},
		{"score#sum", "METRIC score=1\nMETRIC score=0\n", "score #1|score #2", 1},
		{"score#mean", `{"id": "q1", "score": 1}` + "\n" + `{"id": "q2", "score": 0}` + "\n", "q1|q2", 0.5},
		{"Cover#mean", "Name    Stmts   Cover\na.py       10     50%\nb.py       30    100%\nTOTAL      40     88%\n", "a.py|b.py", 75},
	} {
		reading, pin, err := scan(t, row.output, Query{Name: row.name}).Read(0)
		if names := strings.Join(pin.CaseNames(), "|"); err != nil || names != row.cases || math.Abs(reading.Value/row.value-1) > 1e-9 {
			t.Errorf("%s: %v with the cases %q, %v", row.name, reading.Value, names, err)
		}
		if again, _, err := scan(t, row.output, Query{Name: row.name, Pin: pin}).Read(0); err != nil || !reflect.DeepEqual(again, reading) {
			t.Errorf("%s, pinned: %+v, %v", row.name, again, err)
		}
	}
}

func TestTheCasesArePinned(t *testing.T) {
	for _, name := range []string{"ms#geomean", "ms#mean", "ms#sum"} {
		_, pin, _ := scan(t, "METRIC a_ms=2\nMETRIC b_ms=8\n", Query{Name: name}).Read(0)
		reading, _, err := scan(t, "METRIC b_ms=9\nMETRIC a_ms=1\n", Query{Name: name, Pin: pin}).Read(0)
		if err != nil || !slices.Equal(reading.Cases, []Case{{"a", 1}, {"b", 9}}) {
			t.Errorf("%s in another order: %+v, %v", name, reading, err)
		}
		for output, named := range map[string]string{
			"METRIC a_ms=2\n":                                 "'b' was there",
			"METRIC a_ms=2\nMETRIC c_ms=1\n":                  "'c' was not",
			"METRIC a_ms=2\nMETRIC b_ms=8\nMETRIC b_ms=1\n":   "'b #1' was not",
			"METRIC a_ms=2\nMETRIC b_ms=NaN\n":                "not a finite",
			"METRIC a_ms=2\nMETRIC b_ms=8\nMETRIC z_ms=0.1\n": "'z' was not",
		} {
			if _, _, err := scan(t, output, Query{Name: name, Pin: pin}).Read(0); err == nil || !strings.Contains(err.Error(), named) {
				t.Errorf("%s on %q: %v", name, output, err)
			}
		}
	}
}

func TestWhatASuiteRefuses(t *testing.T) {
	for _, row := range []struct {
		queries []Query
		advice  string
	}{
		{[]Query{{Name: "ns/op"}}, "'ns/op#geomean'"},
		{[]Query{{Name: "allocs"}}, "'allocs#mean'"},
		{[]Query{{Name: "allocs#geomean"}}, "--metric 'allocs#mean'"},
		{[]Query{{Name: "ns/op#sum"}, {Name: "allocs"}}, "'allocs#sum'"},
	} {
		if _, _, err := scan(t, goSuite, row.queries...).Read(len(row.queries) - 1); err == nil || !strings.Contains(err.Error(), row.advice) {
			t.Errorf("%v: %v", row.queries, err)
		}
	}
}

func TestThirtyOtherValuesAreAllRecorded(t *testing.T) {
	var output strings.Builder
	for i := range 31 {
		fmt.Fprintf(&output, "METRIC value_%c%c=%d\n", 'a'+i/26, 'a'+i%26, i)
	}
	if others := scan(t, output.String(), Query{Name: "value_aa"}).Others(); len(others) != 30 {
		t.Errorf("%d were recorded", len(others))
	}
}
