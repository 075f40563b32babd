package loop

import (
	"regexp"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
)

// barrenRun has discarded an attempt for each reason, and reworked each in vain.
func barrenRun(c contract.Contract, reasons ...run.Reason) *Machine {
	m := New(c)
	m.rows = []run.Row{{Status: run.Baseline}}
	for i, reason := range reasons {
		m.rows = append(m.rows, run.Row{Iteration: i + 1, Status: run.Rework, Reason: run.Crash}, run.Row{Iteration: i + 1, Status: run.Discard, Reason: reason})
	}
	m.counts.discards = len(reasons)
	return m
}

func wantAdvice(t *testing.T, m *Machine, status run.Status, phrases ...string) {
	t.Helper()
	got := m.whyBarren(run.Ending{Status: status})
	if len(phrases) == 0 && got != "" {
		t.Errorf("a run that ends as %s says %q", status, got)
	}
	// The run's id is added after the command, where a flag without its value would swallow it.
	if bare := regexp.MustCompile("--[a-z-]+`").FindString(got); bare != "" && bare != "--allow-suppressions`" {
		t.Errorf("%s needs a value in %q", bare, got)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			t.Errorf("%q is missing from %q", phrase, got)
		}
	}
}

func TestABarrenRunNamesItsCommonestCause(t *testing.T) {
	for reason, next := range map[run.Reason]string{
		run.NoChange: "may edit files", run.OutOfScope: "--scope", run.Suppression: "--allow-suppressions", run.Timeout: "--agent-timeout",
		run.Crash: "--setup", run.NoMetric: "--forbid", run.GuardFailed: "--guard", run.ConstraintFailed: "--constraint",
		run.HoldoutFailed: "--verify", run.Vetoed: "--try N", run.Dropped: "hone resume", run.Duplicate: "--ideas",
		run.Inconclusive: "--measure-time", run.NotBetter: "--profile", run.Explored: "--profile",
	} {
		other := run.NoChange
		if reason == other {
			other = run.NotBetter
		}
		wantAdvice(t, barrenRun(contract.Contract{}, reason, reason, other), run.CapReached, "2 of 3 attempts", "`hone show 2`", next)
	}
	wantAdvice(t, barrenRun(contract.Contract{}, run.NotBetter, run.GuardFailed), run.CapReached, "1 of 2 attempts failed the guard")
}

func TestAdviceToABarrenRunFitsItsContract(t *testing.T) {
	wantAdvice(t, barrenRun(contract.Contract{Profile: "pprof"}, run.NotBetter), run.CapReached, "hone amend --scope")
	wantAdvice(t, barrenRun(contract.Contract{Measuring: contract.Measuring{MinGain: "5%"}}, run.NotBetter), run.CapReached, "--min-gain of 5%")
	var tuned contract.Contract
	tuned.Agent.Name = "tune"
	wantAdvice(t, barrenRun(tuned, run.NotBetter), run.CapReached, "widen the marked ranges")

	m := barrenRun(contract.Contract{}, run.OutOfScope, run.OutOfScope, run.GuardFailed)
	m.amended.rows = len(m.rows) - 2
	wantAdvice(t, m, run.CapReached, "1 of 1 attempt since the last amendment failed the guard")
	m.amended.rows = len(m.rows)
	wantAdvice(t, m, run.CapReached, "2 of 3 attempts changed files outside the scope")
}

func TestOnlyABarrenRunIsAdvised(t *testing.T) {
	wantAdvice(t, barrenRun(contract.Contract{}), run.BudgetReached, "before the first attempt")
	wantAdvice(t, barrenRun(contract.Contract{}), run.UserStop)

	m := barrenRun(contract.Contract{MaxPivots: 1}, run.NotBetter)
	wantAdvice(t, m, run.Blocker)
	m.Ladder.Pivots = 1
	wantAdvice(t, m, run.Blocker, "did not improve")
	m.chain = make([]Link, 1)
	wantAdvice(t, m, run.CapReached)
}
