package metric

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestForms(t *testing.T) {
	for _, c := range []struct{ output, name, want string }{
		{"METRIC score=-1.5e3\n", "score", "-1500"},
		{"METRIC a=1 b=20ms c=3", "b", "0.02 s"},
		{"METRIC p95_ms: 250", "p95_ms", "250"},
		{"score: 1\nMETRIC score=2\n", "score", "2"},
		{"METRIC val_score=2\n", "score", "missing"},
		{"METRIC score=1\nMETRIC score=1\n", "score", "ambiguous"},
		{"METRIC score=\n", "score", "not_a_number"},
		{"METRIC score=12abc\n", "score", "not_a_number"},
		{"METRIC score=0x1f\n", "score", "not_a_number"},
		{"METRIC score=NaN\n", "score", "not_a_number"},
		{"METRIC score=-inf\n", "score", "not_a_number"},
		{"METRIC score=1e999\n", "score", "not_a_number"},

		{`{"score": 3, "runs": [{"score": 1}]}`, "score", "3"},
		{`{"a": {"t": 1}, "b": {"t": "2 ms"}}`, "t", "ambiguous"},
		{`{"a": {"t": 1}, "b": {"t": "2 ms"}}`, "b.t", "0.002 s"},
		{"building\n[\n {\"t\": 1},\n {\"t\": 2}\n]\ndone\n", ".[1].t", "2"},
		{`{"loss": NaN, "acc": 0.5}`, "loss", "not_a_number"},
		{`{"loss": NaN, "acc": 0.5}`, "acc", "0.5"},
		{`{"score": 1, "score": 2}`, "score", "ambiguous"},
		{"{\"score\": 1}\nscore: 2\n", "score", "ambiguous"},
		{"{\"step\":1,\"loss\":3}\n{\"step\":2,\"loss\":2}\n", "loss", "2"},
		{"result: {'loss': 0.25, 'acc': 0.5}", "acc", "0.5"},
		{strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "x", "missing"},

		{"2024-05-01 12:00:01,123 INFO Final accuracy: 93.5%", "accuracy", "93.5 %"},
		{"Accuracy of the network on the 10000 test images: 54 %", "accuracy", "54 %"},
		{"Top 1 accuracy: 0.7\nTop 5 accuracy: 0.9\n", "Top 5 accuracy", "0.9"},
		{"Top 1 accuracy: 0.7\nTop 5 accuracy: 0.9\n", "accuracy", "ambiguous"},
		{"loss scale: 128\n", "loss", "missing"},
		{"name=a max=9 min=2", "max", "9"},
		{"latency...: avg=1.5ms p(95)=3ms", "latency p(95)", "0.003 s"},
		{"Latency (ms): 12.5", "latency", "0.0125 s"},
		{"[INFO] Total time:  01:02 min", "Total time", "62 s"},
		{"time: 1h2m3.5s", "time", "3723.5 s"},
		{"Wall time: 1min 3s", "Wall time", "63 s"},
		{"time: 12.3 ± 0.4 ms", "time", "0.0123 s"},
		{"params: 1.5 million", "params", "1500000"},
		{"cost: $0.12", "cost", "0.12"},
		{"date: 2024-05-01", "date", "missing"},
		{"loss: 0.5 -> 0.3", "loss", "ambiguous"},
		{"TOTAL 8 3 62%", "TOTAL", "ambiguous"},
		{"loss 0.3 acc 0.9", "acc", "0.9"},
		{"5 passed 3 failed", "passed", "5"},
		{"45/50 tests passed", "passed", "45"},
		{"Tests run: 5, Failures: 1, Errors: 0", "failures", "1"},
		{"Tests: 1 failed, 2 passed, 3 total", "Tests", "missing"},
		{"The final score is 42.", "score", "42"},
		{"5 issues:\n* govet: 5\n", "issues", "5"},
		{"rate: 1.2 Gbps", "rate", "1200000000 bit/s"},
		{"Done in 3.2s", "time", "3.2 s"},
		{"sort x 1,234,567 ops/sec ±0.5% (90 runs sampled)", "ops/sec", "1234567 ops/s"},
		{"test sum ... bench:       1,234 ns/iter (+/- 56)", "sum", "1.234e-06 s"},
		{"a/long/name\n      time:   [1.0 ms 1.1 ms 1.2 ms]\n      thrpt:  [1 GiB/s 2 GiB/s 3 GiB/s]", "a/long/name thrpt", "2147483648 B/s"},
		{"a: 2 passed\na: 3 passed\n", "passed", "ambiguous"},
		{"a: 2 passed\na: 3 passed\n", "passed#sum", "5"},
		{"t: 1\nt: 2\nt: 3\n", "t#2", "2"},
		{"t: 1\nt: 2\nt: 3\n", "t#4", "ambiguous"},
		{"t: 1\nt: 2\nt: 3\n", "t#last", "3"},

		{"name,ms\nsort,12\nscan,345\n", "scan ms", "345"},
		{"ms,name\n12,sort\n345,scan\n", "scan ms", "345"},
		{"ok\ta\t(cached)\tcoverage: [no statements]\nok\tb\t0.1s\tcoverage: 50.0%\n", "coverage", "50 %"},
		{"a,b\n1,234\n", "b", "234"},
		{"Benchmark      Time      CPU   Iterations\nBM_a/8       123 ns   120 ns         5000\n", "BM_a/8", "1.23e-07 s"},
		{"Benchmark  Mode  Cnt   Score    Error  Units\nA.sum      avgt    5  12.500 ±  0.100  us/op\n", "A.sum", "1.25e-05 s"},
		{"           precision    recall\n\n        0       0.50      1.00\nmacro avg       0.25      0.75\n", "macro avg recall", "0.75"},

		{"step 1: train loss 4.2, val loss 4.3\nstep 2: train loss 3.1, val loss 3.3\n", "val loss", "3.3"},
		{"step 1: train loss 4.2, val loss 4.3\nstep 2: train loss 3.1, val loss 3.3\n", "loss", "ambiguous"},
		{"Epoch [1/2], Step [9/9], Loss: 2\nEpoch [2/2], Step [1/9], Loss: 1\n", "loss", "1"},
		{"epoch 1 [train] loss: 2\nepoch 1 [val] loss: 3\n", "val loss", "3"},
		{"step 1 loss: 2\nstep 2 loss: nan\n", "loss", "not_a_number"},
		{"step 1 loss: 2\nstep 2 loss: 1\nstep 1 loss: 3\n", "loss", "ambiguous"},
		{"loss: 9\nstep 1 loss: 2\nstep 2 loss: 1\n", "loss", "ambiguous"},
		{"step 1 loss: 2\nloss: 1.5\n", "loss", "1.5"},
		{"Epoch 1/2\n9/9 [===] - 2s - loss: 0.9\nEpoch 2/2\n4/9 [=..] - loss: 0.7\r9/9 [===] - 2s - loss: 0.5\n", "loss", "0.5"},
		{"Epoch 1/1\n9/9 - 2s - loss: 0.9\n3/3 - 1s - loss: 0.5\n", "loss", "ambiguous"},
		{"Mean +- std dev: 1.23 ms +- 0.05 ms", "mean", "0.00123 s"},
		{"Mean +- std dev: 1.23 ms +- 0.05 ms", "std dev", "missing"},
		{"  lines......: 85.3% (1234 of 1447 lines)", "lines", "85.3 %"},
		{"tests: 5 (2 failed)", "failed", "2"},

		{"building\n42\n", "anything", "42"},
		{"42\nbuilt\n", "anything", "missing"},
		{"score: 1\n42\n", "scroe", "missing"},
		{"1\n2\n", "anything", "ambiguous"},
		{"5 errors\n", "warnings", "missing"},
		{"1.5M\tdist\n2.0K\tdocs\n", "dist", "1572864 B"},
		{"nan\n", "anything", "not_a_number"},

		{"\x1b]0;title\a\x1b[1mscore\x1b[0m: \x1b[32m7\x1b[0m\r\n", "score", "7"},
		{"ok  \tx\t(cached)\nMETRIC latency_ms=3\n", "latency_ms", "cached"},
		{"ok  \tx\t(cached)\nreal 0.10\n", "real", "cached"},
		{"ok  \tx\t(cached)\nBenchmarkA 1 5 ns/op\n", "ns/op", "5e-09 s"},
		{"pkg: a\nBenchmarkA 1 5 ns/op\npkg: b\nBenchmarkA 1 7 ns/op\n", "BenchmarkA", "ambiguous"},
	} {
		expect(t, c.output, Query{Name: c.name}, c.want)
	}
}

func TestSeparators(t *testing.T) {
	for _, c := range []struct{ output, name, want string }{
		{"n: 8,192", "n", "8192"},
		{"n: 1,234,567.5", "n", "1234567.5"},
		{"n: 12,34,567", "n", "1234567"},
		{"n: 1_000_000", "n", "1000000"},
		{"n: 1'234.5", "n", "1234.5"},
		{"n: 1\u202f234,5", "n", "1234.5"},
		{"n: 1.234,5", "n", "1234.5"},
		{"n: 0,993", "n", "0.993"},
		{"n: 72,7 %", "n", "72.7 %"},
		{"n: −3", "n", "-3"},
		{"real\t0m1,086s", "real", "1.086 s"},
		{"n: 1,234 ms", "n", "1.234 s"},
		{"n: 1,086 s", "n", "ambiguous"},
		{"n: 1,086 s", "n#comma", "1.086 s"},
		{"n: 1,086 s", "n#point", "1086 s"},
		{"m: 0,5\nn: 1,086", "n", "ambiguous"},
		{"m: 0,5\nn: 10.559", "n", "ambiguous"},
		{"m: 0,5\nn: 10.559", "n#comma", "10559"},
		{"n: 1.234.567", "n", "ambiguous"},
		{"n: 1 234", "n", "ambiguous"},
		{"n: 1 234", "n#point", "1234"},
		{"1 234 errors", "errors", "ambiguous"},
		{"n: 1,2,3", "n", "not_a_number"},
		{"n: 1.2.3", "n", "not_a_number"},
	} {
		expect(t, c.output, Query{Name: c.name}, c.want)
	}
}

func TestPattern(t *testing.T) {
	for _, c := range []struct{ output, pattern, want string }{
		{"took 450 ms", `took ([\d.]+)`, "0.45 s"},
		{"took 450 ms", `took (.*)`, "0.45 s"},
		{"real 1m2.5s", `real (\S+)`, "62.5 s"},
		{"a 1 b 2", `a (\d) b (?P<value>\d)`, "2"},
		{"b=2", `a=(\d)|b=(\d)`, "2"},
		{"score=12", `score=\d+`, "12"},
		{"p99=12", `p99=\d+`, "12"},
		{"x -5 y", `(\d+) y`, "-5"},
		{"n 1,234", `n (\d+)`, "not_a_number"},
		{"n 1,234 ops", `(\d+) ops`, "not_a_number"},
		{"n 1.5e-3", `n ([\d.]+)`, "not_a_number"},
		{"n 1, 2", `n (\d+),`, "1"},
		{"n none", `n (\w+)`, "not_a_number"},
		{"n 1\nn 2", `n (\d)`, "ambiguous"},
		{"METRIC m=1", `n (\d)`, "missing"},
		{strings.Repeat("x", 9000) + " n=7 " + strings.Repeat("x", 9000), `n=(\d)`, "7"},
	} {
		expect(t, c.output, Query{Name: "m", Pattern: c.pattern}, c.want)
	}
	for _, pattern := range []string{`(`, `(?<=a)(\d)`, `a\n(\d)`} {
		if _, err := NewScanner(Query{Name: "m", Pattern: pattern}); err == nil || !strings.HasPrefix(err.Error(), "--pattern") {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestPin(t *testing.T) {
	const bench = "BenchmarkA-2 10 50 ns/op\n"
	for _, c := range []struct{ why, name, baseline, candidate, want string }{
		{"another scale", "mean", "Time (mean ± σ): 1.086 s ± 0.2 s", "Time (mean ± σ): 450.5 ms ± 7 ms", "0.4505 s"},
		{"a unit for a name", "ms", "took 900 ms", "took 1.5 s", "1.5 s"},
		{"another GOMAXPROCS", "BenchmarkA", bench, "BenchmarkA-16 10 40 ns/op", "4e-08 s"},
		{"one processor", "ns/op", bench, "BenchmarkA 10 40 ns/op", "4e-08 s"},
		{"a new benchmark", "ns/op", bench, bench + "BenchmarkB-2 10 1 ns/op", "5e-08 s"},
		{"singular", "problems", "✖ 5 problems (3 errors, 2 warnings)", "✖ 1 problem (1 error, 0 warnings)", "1"},
		{"another ending", "errors", "Found 3 errors in the same file, starting at: a.ts:1", "Found 1 error in a.ts:1", "1"},
		{"more steps", "loss", "step 1 loss: 3\nstep 2 loss: 2", "step 1 loss: 3\nstep 2 loss: 2\nstep 3 loss: 1", "1"},
		{"a count in the label", "loss", "loss after 953 steps: 2", "loss after 1020 steps: 1", "1"},
		{"another file name", "size", "10 dist/a1.js", "9 dist/b2.js", "9"},
		{"decimal comma", "t", "t: 0,987", "t: 1,086", "1.086"},

		{"a second line", "t", "t: 5", "t: 5\nt: 1", "ambiguous"},
		{"a second METRIC line", "t", "METRIC t=5", "METRIC t=1\nMETRIC t=5", "ambiguous"},
		{"a second bare number", "t", "5", "5\n1", "ambiguous"},
		{"a name beside a bare number", "t", "5", "METRIC t=1\n5", "5"},
		{"a stronger form", "t", "t: 5", "METRIC t=1\nt: 5\n{\"t\": 1}", "5"},
		{"a closer name", "loss", "pass 2 loss: 5", "pass 2 loss: 5\nloss: 1", "5"},
		{"a closer name with the same words", "loss", "2 loss: 5", "2 loss: 5\nloss: 1", "5"},
		{"a summary after the log", "loss", "step 1 loss: 3", "step 1 loss: 3\nloss: 0", "3"},
		{"the last step again", "loss", "step 1 loss: 3", "step 1 loss: 3\nstep 1 loss: 0", "ambiguous"},
		{"another repetition", "ns/op", bench, bench + "BenchmarkA-2 10 1 ns/op", "changed"},
		{"another suffix beside it", "ns/op", bench, bench + "BenchmarkA-3 10 1 ns/op", "ambiguous"},
		{"a line ahead of #2", "t#2", "t: 4\nt: 5", "t: 4\nt: 1\nt: 5", "changed"},
		{"a line more in #sum", "passed#sum", "2 passed\n3 passed", "2 passed\n3 passed\n9 passed", "changed"},
		{"a replaced form", "t", "t: 5", "METRIC t=1", "changed"},
		{"a replaced benchmark", "ns/op", bench, "BenchmarkB-2 10 1 ns/op", "changed"},
		{"a dropped unit", "t", "t: 5 s", "t: 1", "changed"},
		{"another kind of unit", "t", "t: 5 s", "t: 1 B", "changed"},
		{"thousands that were a fraction", "t", "t: 1,086", "t: 0,987", "ambiguous"},
	} {
		t.Run(c.why, func(t *testing.T) {
			q := pinned(t, c.baseline, Query{Name: c.name})
			expect(t, c.candidate, q, c.want)
			if _, pin, _ := scan(t, c.candidate, q).Read(0); pin != q.Pin {
				t.Errorf("the pin moved from %+v to %+v", q.Pin, pin)
			}
		})
	}
}

func TestIfMissing(t *testing.T) {
	for _, c := range []struct{ name, baseline, candidate, want string }{
		{"failed", "== 1 failed, 2 passed in 1s ==", "== 3 passed in 1s ==", "0"},
		{"failed", "== 3 passed in 1s ==", "== 1 failed, 2 passed in 1s ==", "1"},
		{"errors", "Found 5 errors.", "All checks passed!", "0"},
		{"errors", "Found 5 errors.", "errors: 7", "changed"},
		{"errors", "errors: 7", "errors: NaN", "not_a_number"},
		{"failed", "Test Suites: 1 failed\nTests: 2 failed, 2 total", "Test Suites: 1 failed\nTests: 0 total", "changed"},
		{"passed", "3 failed", "METRIC passed=99\n2 failed, 1 passed", "ambiguous"},
	} {
		expect(t, c.candidate, pinned(t, c.baseline, Query{Name: c.name, IfMissing: new(0.0)}), c.want)
	}
}

func TestUsageIgnoresTheOutput(t *testing.T) {
	s, err := NewScanner(Query{Name: "wall"}, Query{Name: "cpu"}, Query{Name: "rss"})
	if err != nil {
		t.Fatal(err)
	}
	write(t, s.Stdout(), "METRIC wall=0 cpu=0 rss=0\n")
	s.Finish(Usage{Wall: 1500 * time.Millisecond, CPU: time.Second, MaxRSS: 4096})
	for i, want := range []string{"1.5 s", "1 s", "4096 B"} {
		if got := outcome(s, i); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReadingKeepsTickAndLine(t *testing.T) {
	got, _, err := scan(t, "  \x1b[1mtime:\x1b[0m\t450.5 ms \u202e\n", Query{Name: "time"}).Read(0)
	if want := (Reading{Value: 0.4505, Unit: "s", Tick: 0.0001, Line: "time: 450.5 ms"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
