package measure

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/hone/hone/internal/measure/bench"
)

// rendezvous ends only if the other side runs at the same time, and fails unless both were built first.
const rendezvous = `test $(wc -l <$OUT/builds) = 2 || exit 1
touch $OUT/$HONE_SEED-$HONE_SLOT
until test -e $OUT/$HONE_SEED-3 -a -e $OUT/$HONE_SEED-4; do sleep 0.002; done
grep Cpus_allowed_list /proc/self/status | cut -f2 >>$OUT/cores-$HONE_SEED
cat n`

func checkTogether(t *testing.T, confined bool) {
	t.Helper()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: rendezvous, Build: "echo >>$OUT/builds"})
	f.Trees.Confined = confined
	a := f.pair(map[string]string{"n": "2"})
	a.Together, a.Takes[0].Incumbent = true, false
	want, used := []float64{1, 2}, map[int]bool{}
	for ; a.Seed < 2 || (len(used) < min(2, runtime.NumCPU()) && a.Seed < 40); a.Seed++ {
		if got := f.values(a); !slices.Equal(got, want) {
			t.Fatalf("readings %v, want %v", got, want)
		}
		cores := f.words("cores-" + strconv.FormatInt(a.Seed, 10))
		core, err := strconv.Atoi(cores[0])
		if err != nil || cores[1] != cores[0] {
			t.Fatalf("the sides' children could use the cores %q", cores)
		}
		used[core] = true
		slices.Reverse(a.Takes)
		slices.Reverse(want)
	}
	if len(used) < min(2, runtime.NumCPU()) {
		t.Errorf("every pair ran on %v", used)
	}
	if logs, _ := os.ReadDir(f.Trees.Logs); len(logs) != 2 {
		t.Errorf("the sides logged to %v", logs)
	}
}

func TestTogetherRunsBothSidesAtOnceOnOneCore(t *testing.T) {
	t.Parallel()
	checkTogether(t, false)
}

func TestTogetherBlamesTheSideThatFailed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, incumbent, candidate, want string
		blamed                           bool
	}{
		{"candidate", "echo 1", "exit 4", "verify exited with code 4", false},
		{"incumbent", "exit 3", "echo 1", "verify exited with code 3", true},
		{"both", "exit 3", "exit 4", "verify exited with code 3", true},
	} {
		f := newFixture(t, map[string]string{"v": c.incumbent}, bench.Commands{Verify: "sh v"})
		a := f.pair(map[string]string{"v": c.candidate})
		a.Together = true
		for range 2 {
			if o := f.do(a); o.Fault == nil || o.Fault.Incumbent != c.blamed || o.Fault.Detail != c.want {
				t.Errorf("%s failed, and the fault is %+v", c.name, o.Fault)
			}
			slices.Reverse(a.Takes)
		}
	}
}

func TestProbeFindsThatLinuxCanPin(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"n": "1"}, bench.Commands{Verify: "cat n"})
	a := f.pair(nil)
	a.Kind = bench.Probe
	if reason := f.do(a).Unpinnable; reason != "" {
		t.Error(reason)
	}
}
