package metric

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// scanThrough reads output in writes of one size, with a window of another.
func scanThrough(tb testing.TB, window, chunk int, output string, q Query) *Scanner {
	tb.Helper()
	s, err := NewScanner(q)
	if err != nil {
		tb.Fatal(err)
	}
	for s.window = window; output != ""; output = output[min(chunk, len(output)):] {
		write(tb, s.Stdout(), output[:min(chunk, len(output))])
	}
	s.Finish(Usage{})
	return s
}

func TestBeyondTheWindow(t *testing.T) {
	noise, long := strings.Repeat("compiling unit 7\n", 500), strings.Repeat("x", 50_000)
	for _, c := range []struct{ why, output, want string }{
		{"at the start", "Errors: 3\n" + noise, "3"},
		{"at both ends", "errors: 3\n" + noise + "errors: 1\n", "ambiguous"},
		{"after a progress bar", strings.Repeat("\r12% done", 5000) + "\nerrors: 3\n", "3"},
		{"after a long line", long + "\nerrors: 3\n", "3"},
		{"ending a long line", long + " errors: 3\n", "3"},
		{"after progress dots", strings.Repeat(".", 50_000) + "errors: 3\n", "3"},
		{"inside a long line", long + " errors: 3 " + long, "too_large"},
		{"a number that was cut", strings.Repeat("1", 50_000) + " errors\n", "too_large"},
		{"really absent", noise + long, "0"},
	} {
		for _, size := range []int{1 << 10, window} {
			if got := outcome(scanThrough(t, size, 333, c.output, Query{Name: "errors", IfMissing: new(0.0)}), 0); got != c.want {
				t.Errorf("%s, window %d: got %s, want %s", c.why, size, got, c.want)
			}
		}
	}
	if got := outcome(scanThrough(t, 1<<10, 333, "ok  \tx\t(cached)\n"+noise, Query{Name: "wall"}), 0); got != "cached" {
		t.Errorf("an early cached result: got %s", got)
	}
	if got := outcome(scanThrough(t, 1<<10, 333, "N=4\n"+noise, Query{Name: "n", Pattern: `N=(\d)`}), 0); got != "4" {
		t.Errorf("an early match: got %s", got)
	}
}

func TestValueSurvivesNoiseAndSplitWrites(t *testing.T) {
	noise := rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "\r50%", "a: 1\n", "[ok] 3 files\n", "{\n", "\x1b[2Kstep 1 x=2\n", "\xff\x00\n"}), 0, 99)
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.Float64Range(-1e12, 1e12).Draw(r, "value")
		form := rapid.SampledFrom([]string{"METRIC score=%v", "score: %v", `{"score": %v}`, "score %v", "step 4 | score=%v"}).Draw(r, "form")
		output := strings.Join(noise.Draw(r, "before"), "") + "\n" + fmt.Sprintf(form, value) + "\n" + strings.Join(noise.Draw(r, "after"), "")
		s := scanThrough(t, rapid.IntRange(64, 999).Draw(r, "window"), rapid.IntRange(1, 99).Draw(r, "chunk"), output, Query{Name: "score"})
		if got, _, err := s.Read(0); err != nil || got.Value != value {
			r.Fatalf("got %+v, %v from %q", got, err, output)
		}
	})
}

func TestStreamsDoNotMix(t *testing.T) {
	s, err := NewScanner(Query{Name: "out"}, Query{Name: "err"})
	if err != nil {
		t.Fatal(err)
	}
	s.window = 64
	var writers sync.WaitGroup
	writers.Go(func() { write(t, s.Stdout(), strings.Repeat("out\n", 999)+"out: 1") })
	writers.Go(func() { write(t, s.Stderr(), "2 x\n"+strings.Repeat("err\n", 999)+"err: 3") })
	writers.Wait()
	s.Finish(Usage{})
	if out, err := outcome(s, 0), outcome(s, 1); out != "1" || err != "3" {
		t.Errorf("got %s and %s", out, err)
	}
}

// flood writes line until size bytes are out, then a metric, and returns the most heap that was in use.
func flood(tb testing.TB, line string, size int) uint64 {
	tb.Helper()
	s, err := NewScanner(Query{Name: "val_loss"})
	if err != nil {
		tb.Fatal(err)
	}
	var peak uint64
	block := []byte(strings.Repeat(line, 1<<20/len(line)))
	for written := 0; written < size; written += len(block) {
		if _, err := s.Stdout().Write(block); err != nil {
			tb.Fatal(err)
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		peak = max(peak, stats.HeapInuse)
	}
	write(tb, s.Stdout(), "\nMETRIC val_loss=0.5\n")
	s.Finish(Usage{})
	if got := outcome(s, 0); got != "0.5" {
		tb.Fatalf("got %s", got)
	}
	return peak
}

func TestMemoryIsBounded(t *testing.T) {
	for _, line := range []string{"x", strings.Repeat("y", 999) + "\n"} {
		if peak := flood(t, line, 110<<20); peak > 64<<20 {
			t.Errorf("lines of %d bytes: %d MB of heap", len(line), peak>>20)
		}
	}
}

func BenchmarkFlood(b *testing.B) {
	for _, c := range []struct {
		name, line string
		size       int
	}{
		{"log", "2025-01-01 12:00:00 INFO request 17 served in 3.2 ms\n", 1e9},
		{"one line", "x", 1e9},
		{"name on every line", "\rstep 00950 (99.7%) | val_loss: 2.877339 | lrm: 0.01 | dt: 318ms | tok/sec: 1,648,704 | mfu: 39.8%", 1e8},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(c.size))
			for b.Loop() {
				b.ReportMetric(float64(flood(b, c.line, c.size))/1e6, "heap-MB")
			}
		})
	}
}

// FuzzScanner checks that any output gives a finite reading that its own pin
// reproduces, or a refusal, and that neither can act on a terminal.
func FuzzScanner(f *testing.F) {
	for _, file := range []string{"wrk", "go-bench-sub", "hyperfine-text-and-json", "jest-coverage", "perf-stat", "pytest-cov", "du-sh", "gnu-time-v"} {
		f.Add(capture(f, "tools/"+file+".txt"), "mean", "")
	}
	f.Add("step 1 | t: 1,5 ms\rMETRIC t=2\na,t\n1,2\nx time: [1 s 2 s 3 s]", "t#last", "")
	f.Add("t 1.5e3 ms\n", "t", `t (\S+)`)
	f.Fuzz(func(t *testing.T, output, name, pattern string) {
		q := Query{Name: name, Pattern: pattern}
		if _, err := NewScanner(q); err != nil {
			return
		}
		s := scanThrough(t, 512, 100, output, q)
		reading, pin, err := s.Read(0)
		shown := []string{reading.Line, reading.Unit}
		if refusal, ok := errors.AsType[*Error](err); ok {
			shown = refusal.Candidates
		} else {
			q.Pin = pin
			if again, _, err := scanThrough(t, 512, 7, output, q).Read(0); !reflect.DeepEqual(again, reading) {
				t.Fatalf("read %+v, but with its pin %+v, %v", reading, again, err)
			}
		}
		if _, err := json.Marshal([]any{reading, s.Others()}); err != nil {
			t.Fatal(err)
		}
		for _, text := range shown {
			if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
				t.Fatalf("unsafe text %q", text)
			}
		}
	})
}
