package demo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/cli/demo"
	"github.com/hone/hone/internal/tune"
)

// A project is the demo in a folder, run with nothing but sh on PATH.
type project struct {
	demo.Spec
	tb        testing.TB
	dir, bin  string
	allocator []byte
}

func create(tb testing.TB) project {
	tb.Helper()
	p := project{tb: tb, dir: tb.TempDir(), bin: tb.TempDir()}
	sh, err := exec.LookPath("sh")
	p.must(err)
	p.must(os.Symlink(sh, filepath.Join(p.bin, "sh")))
	p.Spec, err = demo.Create(p.dir)
	p.must(err)
	p.allocator, err = os.ReadFile(filepath.Join(p.dir, p.Scope[0]))
	p.must(err)
	return p
}

func (p project) must(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

func (p project) run(command string, allocator []byte) (string, error) {
	p.must(os.WriteFile(filepath.Join(p.dir, p.Scope[0]), allocator, 0o644))
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + p.bin}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p project) heap(allocator []byte) (heap float64) {
	p.tb.Helper()
	out, err := p.run(p.Verify, allocator)
	p.must(err)
	var stored float64
	if _, err := fmt.Sscanf(out, "stored: %g bytes\n"+p.Metric+": %g bytes\n", &stored, &heap); err != nil || heap < stored {
		p.tb.Fatalf("verify printed %q", out)
	}
	return heap
}

// gain runs the loop in miniature and returns the share of the heap that it saved.
func (p project) gain(seed int64) float64 {
	files := map[string][]byte{"slab": p.allocator}
	space, err := tune.Scan(files)
	p.must(err)
	start := p.heap(p.allocator)
	best, history := start, []tune.Trial{{Values: space.Current(), Loss: start}}
	for range p.Iterations {
		v, _ := space.Propose(history, nil, seed)
		candidate := space.Apply(files, v)["slab"]
		trial := tune.Trial{Values: v, Loss: p.heap(candidate)}
		if trial.Loss < best {
			if _, err := p.run(p.Guard, candidate); err == nil {
				best = trial.Loss
			} else {
				trial.Failed = true
			}
		}
		history = append(history, trial)
	}
	return 1 - best/start
}

func TestTunerShrinksTheHeap(t *testing.T) {
	if gain := create(t).gain(1); gain < 0.3 {
		t.Errorf("the heap shrank by %.0f%%, want at least 30%%", 100*gain)
	}
}

func BenchmarkGainOverSeeds(b *testing.B) {
	p := create(b)
	var gains []float64
	for b.Loop() {
		gains = append(gains, 100*p.gain(int64(len(gains))))
	}
	b.ReportMetric(slices.Min(gains), "least-%")
	b.ReportMetric(slices.Max(gains), "most-%")
}

func TestMetricIsExact(t *testing.T) {
	p := create(t)
	if first, second := p.heap(p.allocator), p.heap(p.allocator); first != second {
		t.Errorf("measured %g, then %g", first, second)
	}
}

func TestGuard(t *testing.T) {
	p := create(t)
	for _, c := range []struct{ old, new, want string }{
		{"", "", "ok\n"},
		{"\nlargest_block=", "\nalignment=4 smallest_block=12 largest_block=", "not aligned"},
		{"=$((address + block))", "=$((address + block / 2))", "overlaps"},
		{"heap=$((heap + (", "heap=$((heap + 0 * (", "outside the heap"},
		{`[ -n "$freed" ]`, "false", "not reused"},
	} {
		out, err := p.run(p.Guard, []byte(strings.Replace(string(p.allocator), c.old, c.new, 1)))
		if !strings.Contains(out, c.want) || (err == nil) != (c.old == "") {
			t.Errorf("with %q the guard printed %q (%v), want %q", c.new, out, err, c.want)
		}
	}
}

func TestCreateOverwritesNothing(t *testing.T) {
	if _, err := demo.Create(create(t).dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating the demo twice gave %v", err)
	}
}
