package e2e

import (
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

// overTheHill is an agent that knows one way on from each score: two steps that are worse, then a gain of 40%.
const overTheHill = `cat > "$T/prompt.$HONE_ITERATION"; read -r v < src/value
case $v in 100) echo 115 > src/value;; 115) echo 130 > src/value;; 130) echo 60 > src/value;; *) echo $((v + 1)) > src/value;; esac
echo "Hypothesis: on from $v"`

func TestAGainBehindTwoWorseStepsNeedsExploring(t *testing.T) {
	t.Parallel()
	t.Run("without", func(t *testing.T) {
		t.Parallel()
		s := newProject(t).run(overTheHill, 60, "--max-pivots", "0").finishes()
		equal(t, "keeps", s.Keeps, 0)
		contains(t, strings.Join(s.Warnings, "\n"), "--explore")
	})
	t.Run("with", func(t *testing.T) {
		t.Parallel()
		p := landingProject(t, nil)
		s := p.run(overTheHill, 60, "--explore", "--target", "60").ends(0, run.GoalMet)
		equal(t, "gain", s.Headline.Effect.Gain, 0.4)
		steps := slices.DeleteFunc(p.log(), func(row run.Row) bool { return row.Step == nil })
		for _, step := range steps[:len(steps)-1] {
			if step.Reason != run.Explored || step.Pivot {
				t.Errorf("step %+v", step)
			}
		}
		equal(t, "the branch", p.Git("log", "--format=%s", "main.."+s.Branch), "perf: on from 100")
		equal(t, "the steps that were kept", strings.Join(steps[len(steps)-1].Step.Path, ", "), "on from 100, on from 115, on from 130")
		contains(t, p.note("prompt.16"), "You are on line 1a", "replacing the core algorithm", "at 115, which is 15.0% worse", "It has 2 attempts left", "Iteration 13, in your working folder")
		contains(t, p.note("prompt.15"), "Line 1b: on from 100")
		lacks(t, p.note("prompt.16"), "take another", "your next idea", "Iteration 11, discard (duplicate)")
		p.hone("land", "--merge", "--yes").exits(0)
		equal(t, "main", p.Git("show", "main:src/value"), "60")
		contains(t, p.Git("log", "-1", "--format=%B", "main"), "3 steps", "- on from 100\n- on from 115\n- on from 130\n")
	})
}

func TestALineMustPassTheHoldout(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(overTheHill, 30, "--explore", "--parallel", "2", "--holdout", "! grep -q 60 src/value")
	if p.status().Keeps > 0 || !slices.Contains(verdicts(p.log()), "holdout_failed") {
		t.Errorf("the line was not stopped by the holdout:\n%s", p.hone("log").stdout)
	}
}

func TestAnExcursionKilledAtRandom(t *testing.T) {
	long(t)
	t.Parallel()
	want := slices.Concat([]string{"not_better"}, slices.Repeat([]string{"duplicate"}, 11), slices.Repeat([]string{"explored"}, 6), []string{"improved"})
	random := rand.New(rand.NewPCG(3, 4))
	for left := *kills; left > 0; {
		p := newProject(t)
		p.run(overTheHill, 12, "--explore", "--target", "60").finishes()
		args := []string{"resume", "--json", "--iterations", "48"}
		for ; left > 0 && p.status().Status != run.GoalMet; left-- {
			h := p.start(args...)
			eventually(t, "the run goes on", func() bool { s := p.status(); return s.Status == run.Running || s.Status == run.GoalMet })
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
			h.signal(syscall.SIGKILL)
			h.wait()
			args = args[:2]
		}
		s := p.hone(args...).ends(0, run.GoalMet)
		p.wantVerdicts(want...)
		equal(t, "the branch", p.Git("show", s.Branch+":src/value"), "60")
	}
}
