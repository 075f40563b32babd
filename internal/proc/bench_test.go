package proc

import (
	"context"
	"testing"
	"time"
)

// The difference between these two is the cost of the shim.
func BenchmarkRun(b *testing.B)   { benchmark(b, Run, nil) }
func BenchmarkQuick(b *testing.B) { benchmark(b, Quick, nil) }

type runner func(context.Context, Spec) (Result, error)

func benchmark(b *testing.B, run runner, sandbox *Sandbox) {
	var rss int64
	for b.Loop() {
		result, err := run(b.Context(), Spec{Argv: []string{"true"}, Timeout: time.Minute, Sandbox: sandbox})
		if err != nil || result.Exit != 0 {
			b.Fatal(result, err)
		}
		rss = result.MaxRSS
	}
	b.ReportMetric(float64(rss)/(1<<20), "floor-MiB")
}
