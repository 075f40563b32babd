package e2e

import (
	"context"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"
)

// sieve is a real workload of a few milliseconds, timed by the wall clock.
var sieve = map[string]string{"src/sieve.sh": `
n=2 primes=0
while [ $n -lt 500 ]; do
	d=2
	while [ $((d * d)) -le $n ] && [ $((n % d)) -ne 0 ]; do d=$((d + 1)); done
	[ $((d * d)) -le $n ] || primes=$((primes + 1))
	n=$((n + 1))
done
[ $primes = 95 ]
`}

const addComment = `echo "# attempt $HONE_ITERATION" > src/comment.$HONE_ITERATION; echo comment`

// BenchmarkNull makes runs of 40 changes that do nothing, on a busy machine, and
// reports how many runs keep one. -benchtime 20x makes twenty runs.
func BenchmarkNull(b *testing.B) {
	const burn = `i=0; while [ $i -lt $((10000 + HONE_ITERATION * 7919 % 60000)) ]; do i=$((i + 1)); done; `
	b.Run("one-sample", func(b *testing.B) { nullRuns(b, true, addComment, "--max-samples", "1") })
	b.Run("default", func(b *testing.B) { nullRuns(b, true, addComment) })
	b.Run("parallel-agents-burn", func(b *testing.B) { nullRuns(b, false, burn+addComment, "--parallel", "4") })
	for _, pairing := range []string{"turns", "together"} {
		b.Run("overlap-"+pairing, func(b *testing.B) { nullRuns(b, false, burn+addComment, "--overlap", "--pairing", pairing) })
	}
}

func nullRuns(b *testing.B, load bool, agent string, flags ...string) {
	if load {
		for range runtime.NumCPU() {
			go burst(b.Context())
		}
	}
	var runs, fooled, samples, noise float64
	for b.Loop() {
		p := newProject(b, sieve)
		s := p.run(agent, 40, append(flags, "--metric", "wall", "--verify", ". src/sieve.sh", "--max-pivots", "0")...).finishes()
		runs, fooled, noise = runs+1, fooled+float64(min(1, s.Keeps)), noise+s.Noise
		for _, row := range p.log()[1:] {
			samples += float64(row.Samples)
		}
	}
	b.ReportMetric(fooled, "runs-with-a-keep")
	b.ReportMetric(samples/runs/40, "verifies/candidate")
	b.ReportMetric(100*noise/runs, "%noise")
}

// burst keeps a core busy half of the time, in spells of up to 100 ms.
func burst(ctx context.Context) {
	for ctx.Err() == nil {
		for until := time.Now().Add(rand.N(100 * time.Millisecond)); time.Now().Before(until); {
			runtime.Gosched()
		}
		time.Sleep(rand.N(100 * time.Millisecond))
	}
}
