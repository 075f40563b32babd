package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

func report(json string) string { return `echo '` + json + `' > "$HONE_RESULT_FILE"` }

func TestUsageLimitIsWaitedOutAndCountsForNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	reset := time.Now().Add(4 * time.Second).Truncate(time.Second)
	agent := `echo $HONE_ITERATION >> "$T/calls"; if [ $(wc -l < "$T/calls") -le 2 ]; then echo junk > src/notes; ` +
		report(`{"error":"limit","retry_at":"`+reset.Format(time.RFC3339)+`"}`) + `; else ` + set(1) + `; fi`
	s := p.run(agent, 1).finishes()

	equal(t, "calls", p.note("calls"), "1\n1\n1\n")
	row := p.wantVerdicts("improved")[1]
	equal(t, "files", fmt.Sprint(row.Files), "[src/value]")
	equal(t, "kept before the reset", row.Time.Before(reset), false)
	equal(t, "discards", s.Discards, 0)
}

func TestUsageLimitBeyondTheTimeBudgetEndsTheRun(t *testing.T) {
	t.Parallel()
	agent := report(`{"error":"limit","retry_at":"` + time.Now().Add(5*time.Hour).Format(time.RFC3339) + `"}`)
	equal(t, "iterations", newProject(t).run(agent, 3, "--duration", "1h").ends(0, run.BudgetReached).Iterations, 0)
}

func TestUnknownFailureIsRetriedThenBlocksAndResumes(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := `echo x >> "$T/calls"; [ -e "$T/fixed" ] || { echo 'flux capacitor misaligned' >&2; exit 42; }; ` + countDown
	s := p.run(agent, 2).exits(1, "flux capacitor misaligned").ends(1, run.Blocker)
	equal(t, "calls and iterations", fmt.Sprint(strings.Count(p.note("calls"), "x"), s.Iterations), "5 0")
	p.wantVerdicts("blocker")

	p.leave("fixed", "")
	p.hone("resume", "--json").finishes()
	p.wantVerdicts("improved", "improved")
}

func TestFatalFailureBlocksAtOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(`echo x >> "$T/calls"; `+report(`{"error":"fatal"}`), 3).ends(1, run.Blocker)
	equal(t, "calls", p.note("calls"), "x\n")
}

func TestAgentThatEchoesErrorWordsHasNotFailed(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(`echo '{"is_error":false} 429 usage limit reached, error: 401'; `+countDown, 2).finishes()
	p.wantVerdicts("improved", "improved")
}

func TestAgentThatNeverSaysOrDoesAnythingBlocksEarly(t *testing.T) {
	t.Parallel()
	s := newProject(t).run("echo 'please log in' >&2", 20).exits(1, "please log in").ends(1, run.Blocker)
	equal(t, "iterations", s.Iterations, 4)
}

func TestWinningEditWithMalformedJSONIsMeasured(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(set(90)+"; "+report(`{"hypothesis": "cut o`), 1).finishes()
	p.wantVerdicts("improved")

	p.standIn("claude", set(80)+`; echo '{"type":"result","is_err'`)
	p.run("", 1).finishes()
	p.wantVerdicts("improved")
}

func TestCachedTokensCountAndBudgetsHoldAcrossResumes(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.standIn("claude", `echo $((100 - HONE_ITERATION)) > src/value
		echo '{"type":"result","is_error":false,"result":"x","usage":{"input_tokens":1,"output_tokens":1,"cache_read_input_tokens":1000000}}'`)
	s := p.run("", 5, "--max-tokens", "1000", "--review", "off").ends(0, run.BudgetReached)
	equal(t, "iterations, keeps and tokens", fmt.Sprint(s.Iterations, s.Keeps, s.Tokens), "1 1 1000002")
	equal(t, "cost", s.CostUSD, nil)

	equal(t, "iterations", p.hone("resume", "--json").exits(0, "--max-tokens").ends(0, run.BudgetReached).Iterations, 1)
	equal(t, "iterations", p.hone("resume", "--json", "--max-tokens", "1.5M").ends(0, run.BudgetReached).Iterations, 3)
}

func TestCostCap(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	s := p.run(countDown+"; "+report(`{"cost_usd":0.4,"tokens":7}`), 9, "--max-cost", "1").ends(0, run.BudgetReached)
	equal(t, "iterations and cost", fmt.Sprintf("%d %.1f", s.Iterations, *s.CostUSD), "3 1.2")

	p.standIn("codex", "")
	p.run("", 1, "--agent", "codex", "--max-cost", "1").exits(2, "reports no cost", "--prices")
}

func TestCostCapThatCannotBeCheckedBlocks(t *testing.T) {
	t.Parallel()
	s := newProject(t).run(countDown, 9, "--max-cost", "1").exits(1, "reported no cost").ends(1, run.Blocker)
	equal(t, "keeps", s.Keeps, 1)
}

func TestDurationCutsACallShort(t *testing.T) {
	t.Parallel()
	s := newProject(t).run("sleep 600", 3, "--duration", "3s").ends(0, run.BudgetReached)
	equal(t, "iterations", s.Iterations, 0)
}

func TestBaselineThatWouldEatTheTimeBudgetIsWarnedOf(t *testing.T) {
	long(t)
	t.Parallel()
	newProject(t).run(countDown, 1, "--verify", "sleep 1; sh score.sh", "--duration", "6s").exits(0, "the baseline alone will use")
}

func TestIncumbentThatStopsWorkingIsABlocker(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--verify", "--guard"} {
		p := newProject(t)
		command := `[ ! -e "$T/down" ] || { echo 'database is down'; exit 1; }; sh score.sh`
		s := p.run(byIteration(set(90), `: > "$T/down"; `+set(80)), 2, flag, command).exits(1, "database is down").ends(1, run.Blocker)
		contains(t, s.Reason, "the incumbent stopped working")

		p.Sh(`rm "` + p.scratch + `/down"`)
		p.hone("resume", "--json").finishes()
		p.wantVerdicts("improved", "improved")
	}
}

func TestBaselineFailuresShowTheOutputAndWhatToTry(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := byIteration(set(1))
	p.run(agent, 1, "--guard", "echo 'module left-pad not found'; exit 1").exits(1, "guard exited with code 1", "left-pad not found", "--setup")
	p.run(agent, 1, "--verify", "echo all is well").exits(1, "all is well", "hone measure")
	p.run(agent, 1, "--verify", "echo score: 5; exit 1").exits(1, "--ok-exit")
	p.run(agent, 1, "--verify", "echo score: 5ms", "--target", "3").exits(2, "--target")
	equal(t, "prompt", p.note("prompt.1.modify"), "")
}
