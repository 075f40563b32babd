package e2e

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

// These benchmarks each report a ratio from one run. Use -benchtime 1x.

// instantScore and instantAgent start no process of their own.
const instantScore = `read -r v < src/value; echo score: $v`

// instantAgent improves the score in one attempt of n.
func instantAgent(n int) string {
	return fmt.Sprintf(`echo $((HONE_ITERATION %% %d ? 100000 + HONE_ITERATION : 100000 - HONE_ITERATION)) > src/value; echo idea $HONE_ITERATION`, n)
}

func instantArgs(agent string, iterations int) []string {
	return runArgs(agent, iterations, "--verify", instantScore, "--guard", "", "--max-pivots", "0")
}

func projectOfSize(b *testing.B, size int) *project {
	files := map[string]string{"src/value": "100000\n"}
	for i := len(scoreFiles); i < size; i++ {
		files[fmt.Sprintf("lib/%03d/file%d.txt", i/50, i)] = fmt.Sprintf("line %d\nand another\n", i)
	}
	p := newProject(b, files)
	p.Git("config", "gc.auto", "0")
	time.Sleep(1100 * time.Millisecond) // until git trusts the files' timestamps
	p.Git("status", "--short")
	return p
}

// gitCycles times add, commit, diff-tree, reset and clean after one edit.
func (p *project) gitCycles(n int) []time.Duration {
	var times []time.Duration
	for range n {
		p.Write("src/notes", time.Now().String())
		began := time.Now()
		for _, args := range [][]string{
			{"add", "-A"}, {"-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "x"},
			{"diff-tree", "-r", "HEAD"}, {"reset", "-q", "--hard", "HEAD~"}, {"clean", "-qffd"},
		} {
			git := exec.Command("git", args...)
			git.Dir, git.Env = p.Dir, p.env
			if output, err := git.CombinedOutput(); err != nil {
				p.t.Fatalf("git %v: %v\n%s", args, err, output)
			}
		}
		times = append(times, time.Since(began))
	}
	return times
}

// gaps returns how long each of the iterations first to last took.
func gaps(rows []run.Row, first, last int) []time.Duration {
	var times []time.Duration
	for i := first; i <= last; i++ {
		times = append(times, rows[i].Time.Sub(rows[i-1].Time))
	}
	return times
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

func mean(times []time.Duration) float64 {
	var total time.Duration
	for _, t := range times {
		total += t
	}
	return total.Seconds() / float64(len(times))
}

// BenchmarkIteration compares an iteration with a git cycle on the same tree.
// Every other attempt is kept. Iterations count in twos, so that the median holds
// both a keep and a discard.
func BenchmarkIteration(b *testing.B) {
	for _, size := range []int{200, 20000} {
		b.Run(fmt.Sprint(size, "-files"), func(b *testing.B) {
			p := projectOfSize(b, size)
			cycles := p.gitCycles(20)
			equal(b, "keeps", p.hone(instantArgs(instantAgent(2), 60)...).finishes().Keeps, 30)
			var iterations []time.Duration
			for two := range slices.Chunk(gaps(p.log(), 11, 60), 2) {
				iterations = append(iterations, (two[0]+two[1])/2)
			}
			cycles = append(cycles, p.gitCycles(20)...)
			b.ReportMetric(1000*median(cycles), "ms/git-cycle")
			b.ReportMetric(median(iterations)/median(cycles), "cycles/median-iteration")
			b.ReportMetric(mean(iterations)/mean(cycles), "cycles/mean-iteration")
		})
	}
}

// BenchmarkLongRun compares the end of a run of 2,000 iterations with its start,
// and then `hone status` with `hone --version`.
func BenchmarkLongRun(b *testing.B) {
	p := projectOfSize(b, 200)
	cmd := p.command(instantArgs(instantAgent(5), 2020)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	rows := p.log()
	b.ReportMetric(mean(gaps(rows, 1981, 2020))/mean(gaps(rows, 6, 45)), "late/early")
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	b.ReportMetric(peak/1e6, "peak-MB")

	timed := func(arg string) time.Duration {
		began := time.Now()
		p.hone(arg).exits(0)
		return time.Since(began)
	}
	var statuses, versions []time.Duration
	for range 41 {
		statuses, versions = append(statuses, timed("status")), append(versions, timed("--version"))
	}
	b.ReportMetric(1000*median(versions), "ms/version")
	b.ReportMetric(median(statuses)/median(versions), "status/version")
}

// BenchmarkParallel compares the attempts per minute of four agents and of one.
// The agent waits two seconds, and one attempt in five is kept.
func BenchmarkParallel(b *testing.B) {
	const agent = `sleep 2; echo $((HONE_ITERATION % 5 ? 1 : -1)) > src/term.$HONE_ITERATION; echo idea`
	const verify = `t=100; for f in src/term.*; do read -r v < $f; t=$((t + v)); done; echo score: $t`
	rate := func(parallel string) float64 {
		p := newProject(b, map[string]string{"src/term.0": "0\n"})
		began := time.Now()
		s := p.run(agent, 40, "--parallel", parallel, "--verify", verify, "--max-pivots", "0").finishes()
		equal(b, "keeps", s.Keeps, 8)
		return float64(s.Iterations) / time.Since(began).Minutes()
	}
	b.ReportMetric(rate("4")/rate("1"), "times")
}
