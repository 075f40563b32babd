package measure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// fixture is a lab on a real repository. Its commands may write to $OUT.
type fixture struct {
	*Lab
	t    testing.TB
	repo *gittest.Repo
	out  string
}

func newFixture(t testing.TB, files map[string]string, c bench.Commands) *fixture {
	t.Helper()
	f := &fixture{t: t, repo: gittest.New(t, files), out: t.TempDir()}
	s, err := host.Find(t.Context(), f.repo.Dir, []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "OUT=" + f.out})
	if err != nil {
		t.Fatal(err)
	}
	c.Timeout, c.Metrics = time.Minute, []metric.Query{{}}
	trees := host.Trees{Shell: host.Shell{Site: s, Logs: t.TempDir()}, Dir: t.TempDir()}
	f.Lab = &Lab{Trees: trees, Commands: c, Env: []string{"HONE_SLOT=3"}}
	return f
}

// pair is a sample of the current commit, as the incumbent, and then of a new one with these files.
func (f *fixture) pair(files map[string]string) bench.Job {
	incumbent := f.repo.Head()
	candidate := f.repo.Commit("Attempt", files)
	a := bench.Job{ID: "1", Kind: bench.Sample, Trial: candidate}
	a.Takes = []trial.Take{{Commit: sha.Commit(incumbent), Incumbent: true}, {Commit: sha.Commit(candidate), Tree: 1}}
	return a
}

func (f *fixture) do(a bench.Job) bench.Result {
	f.t.Helper()
	o, err := f.Do(f.t.Context(), a)
	if err != nil {
		f.t.Fatal(err)
	}
	return o
}

// values carries out an action that must not fail.
func (f *fixture) values(a bench.Job) (values []float64) {
	f.t.Helper()
	o := f.do(a)
	if o.Fault != nil {
		f.t.Fatalf("fault: %+v", o.Fault)
	}
	for _, reading := range o.Readings {
		values = append(values, reading.Sample.Value)
	}
	return values
}

// words returns what the commands wrote to $OUT/name.
func (f *fixture) words(name string) []string {
	data, _ := os.ReadFile(filepath.Join(f.out, name))
	return strings.Fields(string(data))
}

func TestPaddingIsOneVariableOfThatSize(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: "echo ${#HONE_PADDING}"})
	a := f.pair(nil)
	for _, a.Padding = range []int{0, 1234} {
		if got := f.values(a); len(got) != 2 || got[0] != float64(a.Padding) || got[1] != got[0] {
			t.Errorf("with a padding of %d the takes saw %v", a.Padding, got)
		}
	}
}

func TestSampleHasProcessorTimeWithoutSleep(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: "sleep 0.2; cat n"})
	a := f.pair(nil)
	a.Takes = a.Takes[:1]
	if s := f.do(a).Readings[0].Sample; s.CPU <= 0 || s.CPU > s.Seconds-0.1 {
		t.Errorf("%v s of CPU in %v s", s.CPU, s.Seconds)
	}
}
