package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

// nap outlasts every limit that these tests set.
const nap = 9 * time.Second

// suspend stops hone and the script that waits in pause(name), and later lets both go on.
func (p *project) suspend(h *process, name string) {
	p.t.Helper()
	group, err := strconv.Atoi(p.await(name))
	if err != nil {
		p.t.Fatal(err)
	}
	h.signal(syscall.SIGSTOP)
	_ = syscall.Kill(-group, syscall.SIGSTOP)
	time.Sleep(nap)
	h.signal(syscall.SIGCONT)
	time.Sleep(200 * time.Millisecond) // for a deadline to strike, if it is going to
	p.leave(name+".go", "")
	_ = syscall.Kill(-group, syscall.SIGCONT)
}

func TestTimeAsleepCountsAgainstNothing(t *testing.T) {
	long(t)
	t.Parallel()
	limits := []string{"--duration", "8s", "--verify-timeout", "8s", "--agent-timeout", "8s"}
	// The sample that sleeps reads badly, as a timed one would.
	verify := `if grep -qx 50 src/value && [ ! -e "$T/nap" ]; then ` + pause("nap") + `; echo score: 9000; else sh score.sh; fi`
	for name, args := range map[string][]string{
		"agent":  runArgs(pause("nap")+"; "+set(50), 1, limits...),
		"verify": runArgs(set(50), 1, append(limits, "--verify", verify)...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			began := time.Now()
			h := p.start(args...)
			p.suspend(h, "nap")
			s := h.wait().finishes()
			wantAwake(t, s, time.Since(began))
			p.wantVerdicts("improved")
			if s.Headline == nil || strings.Contains(s.Reason, "time") {
				t.Errorf("the run ended with %q and the headline %v", s.Reason, s.Headline)
			}
			equal(t, "seconds on replay", p.status().ElapsedSeconds, s.ElapsedSeconds)
		})
	}
}

func wantAwake(t *testing.T, s run.Summary, total time.Duration) {
	t.Helper()
	if most := (total - nap + time.Second).Seconds(); s.ElapsedSeconds > most {
		t.Errorf("the run counts %.1f s, and was awake for at most %.1f s", s.ElapsedSeconds, most)
	}
}

func TestTaskSleepsPastItsDuration(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t)
	began := time.Now()
	h := p.start(taskArgs(pause("nap")+"; "+gives(topGrade), "--duration", "8s")...)
	p.suspend(h, "nap")
	var s run.Summary
	h.wait().exits(0).decode(&s)
	wantAwake(t, s, time.Since(began))
	equal(t, "rounds", s.Iterations, 1)
}
