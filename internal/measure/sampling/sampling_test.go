package sampling

import (
	"slices"
	"testing"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

type event = run.Event[Action, bench.Result]

func fivePairs(candidate, opponent sha.Commit) *Machine {
	more := func(rounds []judge.Round) bool { return len(rounds) < 5 }
	return New(Request{Name: "t", Kind: bench.Sample, Candidate: candidate, Opponent: opponent, More: more, Rewrites: []string{"lock"}},
		trial.Rules{Model: &judge.Model{Noisy: true}, Seed: 1})
}

// play drives m to its end. spoil may alter the outcome of each job.
func play(t *testing.T, m *Machine, spoil func(job int, o *bench.Result)) (events []event) {
	for job := 0; !m.Over(); job++ {
		a := m.Ready()[0]
		o := bench.Result{Readings: make([]bench.Reading, len(a.Job.Takes))}
		spoil(job, &o)
		for _, ev := range []event{{Started: &a}, {Finished: &run.Finished[bench.Result]{ID: a.ID, Outcome: o}}} {
			if err := m.Apply(ev); err != nil {
				t.Fatal(err)
			}
			events = append(events, ev)
		}
	}
	return events
}

func TestWhatEndsATrial(t *testing.T) {
	crash := func(opponent bool, jobs ...int) func(int, *bench.Result) {
		return func(job int, o *bench.Result) {
			if len(jobs) == 0 || slices.Contains(jobs, job) {
				o.Fault = &run.Fault{Reason: run.Crash, Incumbent: opponent}
			}
		}
	}
	rewrite := func(path string) func(int, *bench.Result) {
		return func(_ int, o *bench.Result) { o.Tampered = []string{path} }
	}
	for _, c := range []struct {
		name        string
		opponent    sha.Commit
		spoil       func(int, *bench.Result)
		jobs, pairs int
		failed      bool
	}{
		{"the rule, after a known rewrite", "b", rewrite("lock"), 5, 5, false},
		{"another rewrite", "b", rewrite("score.sh"), 1, 1, true},
		{"a flake of the candidate", "b", crash(false, 2), 6, 5, false},
		{"a flake of the opponent", "b", crash(true, 2), 6, 5, false},
		{"a broken candidate", "b", crash(false), 2, 0, true},
		{"a broken opponent", "b", crash(true), 3, 0, true},
		{"a pass alone", "", crash(false, 1), 1, 0, false},
		{"a failure alone", "", crash(false, 0), 1, 0, true},
	} {
		m := fivePairs("a", c.opponent)
		jobs := len(play(t, m, c.spoil)) / 2
		if failed := m.Fault != nil || len(m.Tampered) > 0; jobs != c.jobs || len(m.Trial.Rounds) != c.pairs || failed != c.failed {
			t.Errorf("%s: %d jobs, %d pairs, failed: %v", c.name, jobs, len(m.Trial.Rounds), failed)
		}
	}
}

func TestAJournalOfOtherCommitsIsRefused(t *testing.T) {
	events := play(t, fivePairs("a", "b"), func(int, *bench.Result) {})
	if fivePairs("a", "c").Apply(events[0]) == nil || fivePairs("a", "b").Apply(events[1]) == nil {
		t.Error("a round that was not due has been accepted")
	}
}

func TestTimeAddsUpAcrossACrash(t *testing.T) {
	m, began := fivePairs("a", "b"), time.Unix(1, 0)
	for _, c := range []struct {
		at   time.Duration
		kind run.ControlKind
	}{{0, run.Opened}, {time.Minute, run.Tick}, {time.Hour, run.Opened}, {time.Hour + time.Minute, run.Closed}} {
		if err := m.Apply(event{Time: began.Add(c.at), Control: &run.Control{Kind: c.kind}}); err != nil {
			t.Fatal(err)
		}
	}
	if m.Elapsed != 2*time.Minute {
		t.Errorf("%v has been spent, want 2m", m.Elapsed)
	}
}
