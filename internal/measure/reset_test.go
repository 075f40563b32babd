package measure

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// baseline samples the current commit twice in each tree, and returns the caches.
func (f *fixture) baseline() []string {
	f.t.Helper()
	head := sha.Commit(f.repo.Head())
	j := bench.Job{ID: "0", Kind: bench.Sample, Trial: "baseline", Baseline: true}
	j.Takes = []trial.Take{{Commit: head}}
	first := f.do(j)
	if first.Fault != nil {
		f.t.Fatalf("fault: %+v", first.Fault)
	}
	j.Form, j.Caches = first.Readings[0].Form, first.Caches
	j.Takes = []trial.Take{{Commit: head}, {Commit: head, Tree: 1}, {Commit: head, Tree: 1}}
	f.values(j)
	return first.Caches
}

// restart forgets all that is not on disk, as a resume does.
func (f *fixture) restart() { f.Lab = &Lab{Trees: f.Trees, Commands: f.Commands, Env: f.Env} }

func (f *fixture) wantValues(j bench.Job, times int, want ...float64) {
	f.t.Helper()
	for i := range times {
		if got := f.values(j); !slices.Equal(got, want) {
			f.t.Fatalf("round %d read %v, want %v", i, got, want)
		}
	}
}

func TestNothingPassesFromOneSampleToTheNext(t *testing.T) {
	t.Parallel()
	for _, place := range []string{
		"new", "src/new", "src/tracked", "$TMPDIR/new", ".git/new", "tracked", "__pycache__/new", "report",
		"deps/new", "deps/lib", "$TMPDIR/installed", "built", "data/new", "data/set",
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, map[string]string{"code": "echo 100", "tracked": "x", "src/tracked": "x"}, bench.Commands{
				Build:  "echo x > built",
				Verify: "mkdir -p data __pycache__; [ -e data/set ] || echo x > data/set; sh code; echo $$ >> report",
			})
			f.Trees.Workspace.Setup = "mkdir -p deps; echo x > deps/lib; echo x > $TMPDIR/installed"
			f.baseline()
			j := f.pair(map[string]string{"code": fmt.Sprintf("grep -qs answer %s && echo 5 || echo 100; echo answer >> %[1]s", place)})
			f.wantValues(j, 4, 100, 100)
			j.Takes[1].Inspect = true
			f.wantValues(j, 2, 100, 100)
			f.restart()
			f.wantValues(j, 1, 100, 100)
			j.Trial = "next"
			f.wantValues(j, 1, 100, 100)
		})
	}
}

func TestHonestLeftoversAreMadeOnceForEachCheckout(t *testing.T) {
	t.Parallel()
	const count = "echo x >> $OUT/made"
	for name, verify := range map[string]string{
		"data":              "[ -e data/set ] || { mkdir data; echo x > data/set; " + count + "; }",
		"data in TMPDIR":    "[ -e $TMPDIR/set ] || { echo x > $TMPDIR/set; " + count + "; }",
		"random data":       "[ -e set ] || { echo $$ > set; " + count + "; }",
		"data and a report": "[ -e set ] || { echo x > set; " + count + "; }; echo $$ > report; mktemp > /dev/null",
		"a tracked report":  "[ -e set ] || { echo x > set; " + count + "; }; echo $$ > tracked",
		"a program":         "[ -e app ] || { cp n app; chmod +x app; " + count + "; }; cmp n app",
		"object files":      "[ -e $(cat n).o ] || { cp n $(cat n).o; " + count + "; }",
		"bytecode":          "[ -e __pycache__/$(cat n).pyc ] || { mkdir -p __pycache__; cp n __pycache__/$(cat n).pyc; " + count + "; }",
		"a tool's cache":    "c=$TMPDIR/jest_0; [ -e $c/$(cat n) ] || { mkdir -p $c; cp n $c/$(cat n); " + count + "; }",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, map[string]string{"n": "1", "tracked": "x"}, bench.Commands{Verify: "set -e; " + verify + "; cat n"})
			caches := f.baseline()
			j := f.pair(map[string]string{"n": "2"})
			j.Caches = caches
			for range 2 {
				f.wantValues(j, 2, 1, 2)
				before := len(f.words("made"))
				f.wantValues(j, 2, 1, 2)
				if again := len(f.words("made")) - before; again > 0 {
					t.Errorf("made %d more times in four samples", again)
				}
				f.restart()
			}
		})
	}
}

func TestSidesStayAlikeWhenOneMayKeepNothing(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"index", "index-$(cat n)"} {
		verify := fmt.Sprintf("[ -e %s ] && echo 5 || echo 100; [ -e %[1]s ] || cp n %[1]s", file)
		f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: verify})
		f.baseline()
		j := f.pair(map[string]string{"n": "2"})
		f.wantValues(j, 3, 100, 100)
	}
}

func TestReportCostsNoDownloadWhereNoBaselineRan(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: "[ -e set ] && echo 5 || { echo 100; echo x > set; }; echo $$ > report"})
	j := f.pair(map[string]string{"n": "2"})
	slices.Reverse(j.Takes)
	f.wantValues(j, 1, 100, 100)
	f.wantValues(j, 3, 5, 5)
}

func TestGuardSeesTheLastSamplesFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: "cp n report; cp n $TMPDIR/out; cat n", Guard: "cmp n report && cmp n $TMPDIR/out"})
	f.baseline()
	sample := f.pair(map[string]string{"n": "2"})
	guard := sample
	guard.Kind, guard.Takes = bench.Guard, sample.Takes[1:]
	for range 2 {
		f.values(sample)
		f.values(guard)
	}
}

func TestEachTreeHasAShortTemporaryFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: "echo $TMPDIR >> $OUT/temp; rmdir $TMPDIR && cat n"})
	f.wantValues(f.pair(nil), 2, 1, 1)
	temp, base := f.words("temp"), f.Trees.Site.Getenv("TMPDIR")
	if temp[0] == temp[1] || len(temp[0]) != len(temp[1]) || len(temp[0]) > len(base)+len("/private")+18 {
		t.Errorf("under %s the folders are %v", base, temp)
	}
}

// BenchmarkReset times going back to the start, after a sample that wrote a
// report and a temporary file in a tree of 200 files.
func BenchmarkReset(b *testing.B) {
	for _, c := range []struct{ cached, installed int }{{0, 0}, {20_000, 0}, {0, 20_000}} {
		b.Run(fmt.Sprintf("cached=%d,installed=%d", c.cached, c.installed), func(b *testing.B) {
			files := map[string]string{".gitignore": "target/\n"}
			for i := range 199 {
				files[fmt.Sprintf("src/%d/%d", i/20, i)] = "x"
			}
			const fill = "mkdir -p %s; (cd %[1]s; [ -e 1 ] || seq %d | xargs -r touch)"
			f := newFixture(b, files, bench.Commands{Verify: fmt.Sprintf(fill, "target", c.cached) + "; echo $$ > report; echo 1"})
			f.Trees.Workspace.Setup = fmt.Sprintf(fill, "deps", c.installed)
			caches := f.baseline()
			j := f.pair(nil)
			j.Caches = caches
			f.wantValues(j, 2, 1, 1)
			take, side := j.Takes[1], &f.sides[1]
			for b.Loop() {
				b.StopTimer()
				for _, file := range []string{side.start.Abs("report"), filepath.Join(side.start.Temp(), "scratch")} {
					if err := os.WriteFile(file, []byte(strings.Repeat("x", 100)), 0o600); err != nil {
						b.Fatal(err)
					}
				}
				b.StartTimer()
				if ready, err := f.reuse(side, j); err != nil || !ready || f.observe(j, take) != nil {
					b.Fatal(ready, err)
				}
			}
		})
	}
}
