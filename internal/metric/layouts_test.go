package metric

import "testing"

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
