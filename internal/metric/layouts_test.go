package metric

import (
	"errors"
	"strings"
	"testing"
)

func TestLayoutsThatHoldMisleadingNumbers(t *testing.T) {
	const (
		vitest = "     name        hz     min    mean  samples\n" +
			"   · lex   2,000.00  0.4000  0.5000     1000\n" +
			"   · emit    100.00  9.0000  9.9000       50\n\n" +
			"  lex - all.bench.ts\n    20.00x faster than emit\n"
		jmh = "# Warmup Iteration   1: 9.100 us/op\nIteration   1: 4.100 us/op\nIteration   2: 6.100 us/op\n\n" +
			"Benchmark  Mode  Cnt  Score   Error  Units\nLex.run    avgt    2  5.100 ± 0.300  us/op\n"
		divan = "lexer       fastest  │ slowest  │ median   │ samples\n" +
			"├─ sizes             │          │          │\n" +
			"│  ├─ 10    1.5 µs   │ 3.5 µs   │ 2.5 µs   │ 100\n" +
			"│  ╰─ 99    11.5 µs  │ 13.5 µs  │ 12.5 µs  │ 100\n" +
			"╰─ empty    4.5 ns   │ 6.5 ns   │ 5.5 ns   │ 100\n"
		tinybench = "│ (index) │ Task name │ Latency avg (ns) │\n" +
			"│ 0       │ 'lex 2'   │ '410.5 ± 1.20%'  │\n│ 1       │ 'emit'    │ '90.5 ± 0.40%'   │\n"
		cachegrind  = "==71== I   refs:      1,500,200\n==71== D   refs:        400,100  (300,000 rd   + 100,100 wr)\n"
		benchmarkJS = "lex 300 rows x 1,204.5 ops/sec ±0.40% (90 runs sampled)\nemit x 77.5 ops/sec ±1.10% (80 runs sampled)\n"
	)
	for _, c := range []struct{ output, name, want string }{
		{vitest, "emit", "9.9"},
		{vitest, "lex hz", "2000"},
		{"20.00x faster than emit\n", "emit", string(Missing)},
		{jmh, "us/op", "5.1e-06 s"},
		{divan, "median", string(Ambiguous)},
		{divan, "99 median", "1.25e-05 s"},
		{divan, "empty fastest", "4.5e-09 s"},
		{tinybench, "lex 2 Latency avg", "4.105e-07 s"},
		{cachegrind, "I refs", "1500200"},
		{benchmarkJS, "lex", "1204.5 ops/s"},
		{benchmarkJS, "emit", "77.5 ops/s"},
		{benchmarkJS, "emit x", "77.5 ops/s"},
	} {
		expect(t, c.output, Query{Name: c.name}, c.want)
	}
}

func TestWhatIsNeverTheMetric(t *testing.T) {
	for _, c := range []struct{ output, name, want string }{
		{"parse 300 rows: 12.5 ms", "parse", "0.0125 s"},
		{"sort 1000 items took 3 ms", "sort", "0.003 s"},
		{"hash 64 bytes ... 91 ns", "hash", "9.1e-08 s"},
		{"sort 1000 items in 3 ms", "sort", "missing"},
		{"fib 20: 1 ms\nfib 30: 9 ms", "fib", "ambiguous"},
		{"parse 300  2 µs/iter  3 µs\nsummary\n  parse 300", "parse", "2e-06 s"},
		{"parse 300\n   time: [1 ms 2 ms 3 ms]", "parse", "missing"},
		{"Benchmarking fib 20\nBenchmarking fib 20: Analyzing\nfib 20  time: [1 ms 2 ms 3 ms]", "fib", "0.002 s"},
		{"fib 20:\n  12 ms", "fib", "missing"},
		{"Found 3 errors:", "errors", "3"},
		{"Ran 5 tests in 3 s", "Ran", "5"},
		{"allocs 300 time: 12 ms", "allocs", "300"},

		{"lexer is 12% slower than before", "lexer", "missing"},
		{"parser: 1.8 times faster", "parser", "missing"},
		{"2.5x faster than parse 300", "parse", "missing"},
		{"speedup: 3.2x faster", "speedup", "3.2 x"},
		{"Found 3 more errors", "errors", "3"},

		{"Warm-up latency: 91 ms\nThe latency was 12 ms", "latency", "0.012 s"},
		{"Warm-up latency: 91 ms", "warm-up latency", "0.091 s"},
		{"time: 91 ms (warmup)\ntime: 12 ms", "time", "0.012 s"},
		{"time: 91 ms (warmup)\ntime: 12 ms", "time#2", "0.012 s"},
		{"warmup step 1 | loss 9\nwarmup step 2 | loss 8", "loss", "missing"},
		{"warmup step 5 | loss 9\nstep 1 | loss 8", "loss", "8"},
		{"warmup=3 mean=12ms", "mean", "0.012 s"},
		{"after 3 warmup runs, mean: 12ms", "mean", "0.012 s"},

		{"1 lex 12 ms\n2 emit 31 ms", "lex", "0.012 s"},
		{"| # | name | ms |\n| 1 | lex | 12.5 |", "lex", "12.5"},
		{"3 errors in 2 files\n4 warnings in 1 file", "errors", "3"},
		{"1 a.txt\n2 b.txt", "b.txt", "2"},
		{"1 failed, 2 passed in 3s\n2 failed, 2 passed in 3s", "failed#sum", "3"},
	} {
		expect(t, c.output, Query{Name: c.name}, c.want)
		if c.want != string(Missing) && c.want != string(Ambiguous) {
			expect(t, c.output, pinned(t, c.output, Query{Name: c.name}), c.want)
		}
	}
}

func TestTheFirstSuggestionIsTheLikeliest(t *testing.T) {
	for _, c := range []struct{ output, name, want string }{
		{capture(t, "more/asv.txt"), "time_keys", "--metric 'bench.Suite.time_keys' reads 12.3 µs from: [75.00%]"},
		{capture(t, "more/k6.txt"), "http_req_duration", "--metric 'http_req_duration avg' reads 12.51 ms from: http_req"},
		{"[0] rmse:0.9\n[1] rmse:0.7\n", "rmse", "--metric 'rmse#last' reads 0.7 from: [1] rmse:0.7"},
		{"a: 2 passed\na: 3 passed\n", "passed", "--metric 'passed#sum' reads 5 from: sum of 2"},
		{"t: 9 (warmup)\nt: 2\nt: 3\n", "t", "--metric 't#last' reads 3 from: t: 3"},
		{"I   refs: 5\nD   refs: 3\n", "refs", "--metric 'I refs' reads 5 from: I refs: 5"},
		{"parse 300\n   time: [1 ms 2 ms 3 ms]", "parse", "--metric 'parse 300 time' reads 2 ms"},
		{"246 requests in 10 s\n", "latency", ""},
		{"3x faster than parse\n", "parse", ""},
	} {
		_, _, err := scan(t, c.output, Query{Name: c.name}).Read(0)
		refusal, _ := errors.AsType[*Error](err)
		if refusal == nil || (c.want == "") != (len(refusal.Suggestions) == 0) || !strings.Contains(err.Error(), refusal.advice+strings.TrimSuffix("\n    "+c.want, "\n    ")) {
			t.Errorf("%s: want %q first, got:\n%v", c.name, c.want, err)
		}
	}
}

func TestAMistypedNameIsShownItsNeighbourFirst(t *testing.T) {
	_, _, err := scan(t, "allocs: 3\nscore: 7\n", Query{Name: "scroe"}).Read(0)
	if err == nil || !strings.Contains(err.Error(), "the closest first: score, allocs.") {
		t.Errorf("got %v", err)
	}
}

func TestZeroIsSuggestedOnlyWhereNothingHintsAtACount(t *testing.T) {
	for _, c := range []struct {
		output, name string
		offered      bool
	}{
		{"3 passed in 1s", "failed", true},
		{"Success: no issues found in 1 source file", "issues", true},
		{capture(t, "more/flake8.txt"), "errors", false},
		{capture(t, "more/locust.txt"), "fails", false},
	} {
		_, _, err := scan(t, c.output, Query{Name: c.name}).Read(0)
		if err == nil || strings.Contains(err.Error(), "--if-missing 0") != c.offered {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

// These lines have layouts now. Runs that were pinned to them as text must go on.
func TestPinsFromBeforeALayoutWasKnown(t *testing.T) {
	for _, c := range []struct {
		output, name string
		pin          Pin
		want         string
	}{
		{"fib: Mean +- std dev: 71 us +- 5 us", "mean", Pin{Form: formLabel, Subject: "fib", Key: "Mean", Unit: "s"}, "7.1e-05 s"},
		{"parse  121.400k (± 2.1%) i/s -  617.100k in  5.08s", "parse", Pin{Form: formLabel, Key: "parse"}, "121400"},
		{capture(t, "more/redis-benchmark.txt"), "SET", Pin{Form: formLabel, Key: "SET"}, "22222.22"},
	} {
		expect(t, c.output, Query{Name: c.name, Pin: c.pin}, c.want)
	}
}
