package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
)

func (p *project) refineLoop(flags ...string) result {
	p.t.Helper()
	return p.refine(refiner(goodLens, "exit 9"), append([]string{"--continue", "--yes", "--rounds", "1"}, flags...)...)
}

func TestRefineLoopEndings(t *testing.T) {
	t.Parallel()
	a, b, c := reports("Next: a"), reports("Next: b"), reports("Next: c")
	for name, test := range map[string]struct {
		dispatches []string
		env        string
		code       int
		reason     string
		// last is what the last iteration harvested.
		last string
	}{
		"convergence":      {[]string{a, reports("## Next steps\n- (none — converged)")}, "", 0, "convergence_clean", ""},
		"oscillation":      {[]string{a, a}, "", 0, "oscillation_detected", "a"},
		"a longer cycle":   {[]string{a, b, c, a}, "", 0, "oscillation_detected", "a"},
		"the cap":          {[]string{a, b}, "AUTOSPEC_REFINE_LOOP_MAX_ITERATIONS=2", 0, "round_cap_reached", "b"},
		"tokens":           {[]string{a, b}, "AUTOSPEC_REFINE_LOOP_TOKEN_CAP=2199", 0, "budget_cap_reached", "b"},
		"the last token":   {[]string{a, b}, "AUTOSPEC_LOOP_TOKEN_CAP=2200 AUTOSPEC_LOOP_MAX_ITERATIONS=2", 0, "round_cap_reached", "b"},
		"evidence":         {[]string{reports("## Next steps\n- a\n\nSTOP: no gain")}, "", 0, "evidence_based_stop", "STOP::no gain"},
		"a failure":        {[]string{a + "; exit 13"}, "", 1, "iteration_error", ""},
		"an empty report":  {[]string{reports("")}, "", 1, "iteration_error", ""},
		"no new report":    {[]string{a, ""}, "", 1, "iteration_error", ""},
		"an old report":    {[]string{a, "mv .autospec/run-summary.md.prev-iter2 .autospec/run-summary.md"}, "", 1, "iteration_error", ""},
		"a report by link": {[]string{"echo 'Next: a' > .env; ln -s ../.env .autospec/run-summary.md"}, "", 3, "path_violation", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newRefineProject(t).withAutospec(test.dispatches...)
			p.env = append(p.env, strings.Fields(test.env)...)
			loop, n := p.refineLoop().refined(test.code, test.reason).Loop, len(test.dispatches)
			equal(t, "dispatches", p.note("dispatches"), fmt.Sprintln(n))
			equal(t, "iterations", len(loop.Iterations), n)
			equal(t, "the last harvest", loop.Iterations[n-1].HarvestedPrompt, test.last)
			equal(t, "the stop reason", *loop.Iterations[n-1].StopReason, test.reason)
		})
	}
}

func TestRefineLoopRecord(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t).withAutospec(reports("## PRs merged\n- #672 One\n- #673 Two\n## Next steps\n- Add a\n- Add b"), reports("All done."))
	p.Write(".autospec/run-summary.md", "Next: stale")
	r := p.refineLoop("--max-iterations", "1").refined(0, "round_cap_reached")
	first := r.Loop.Iterations[0]
	equal(t, "the record", fmt.Sprint(first.HandoffPRCount, first.HandoffPRNumbers, first.HarvestedFromReport, r.Loop.TokensUsed), "2 [672 673].autospec/run-summary.md1100")
	equal(t, "the artifact", p.Path(first.RefinementArtifact), r.Path)
	equal(t, "the stale report", p.Read(".autospec/run-summary.md.prev-iter1"), "Next: stale")
	if checkSchema(t, r.LoopPath, "refinement") == nil {
		t.Error("a loop passes for a refinement")
	}
	p.hone("resume", "--iterations", "1").exits(0, "| Iter", "2 PRs", "Final status: convergence_clean")
	p.hone("status").exits(0, "Iterations  2/2")
	contains(t, p.note("call.2"), "- Add a\n- Add b", "Lower the score")
	contains(t, p.Read(".autospec/loop-summary.md"), "| 2 ", "convergence_clean")
}

func TestRefineLoopSaysWhatItLeftUndone(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	cut := p.refineLoop("--max-tokens", "50")
	cut.refined(0, "budget_cap_reached")
	lacks(t, cut.stderr, "try once more")
	p.refine(refiner(goodLens, goodTask), "--continue", "--yes", "--rounds", "1", "--max-iterations", "1", "--check", "false").
		refined(0, "round_cap_reached", "warning: The last task was not accepted")
}

func TestRefineLoopEndsAtItsTimeCap(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t).withAutospec("sleep 1000")
	p.env = append(p.env, "AUTOSPEC_REFINE_LOOP_TIME_CAP=1")
	p.refineLoop().refined(0, "budget_cap_reached", "--duration")
}

func TestRefineLoopObeysTheStopFlags(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t).withAutospec(binary+" refine stop --graceful; "+reports("Next: a"), reports("Done."))
	home := gittest.At(t, p.home)
	equal(t, "iterations", p.refineLoop().refined(0, "operator_stop").Iterations, 1)
	contains(t, home.Read(".autospec/stop.flag"), "graceful\n", "@")
	equal(t, "iterations", p.hone("resume", "--json").refined(0, "convergence_clean").Iterations, 2)

	p.hone("refine", "STOP --immediate").exits(0, "/stop.flag", "/refine-loop-stop.flag")
	home.Sh("rm .autospec/stop.flag")
	equal(t, "iterations", p.refineLoop().refined(0, "operator_stop").Iterations, 0)
	p.hone("refine", "stop", "--resume").exits(0, "No stop flag")
	p.hone("refine", "STOP", "--dry-run").exits(2, "nothing was done")
	p.hone("refine", "stop", "--status").exits(0, "No stop flag")
}

func TestRefineLoopAsksAtTheGate(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t).withAutospec(reports("Next: force push to main"), reports("Next: edit lib/a.go"), reports("Next: more"))
	p.refineLoop("--scope", "src").refined(3, "needs_approval", `destructive: it says "force push"`, "`hone show 3 --run ")
	p.hone("show", "3").exits(0, "force push to main")
	equal(t, "calls", p.note("calls")+p.note("dispatches"), "1\n1\n")
	// A yes covers the finding that was shown, and not the next.
	p.hone("resume", "--yes", "--json").refined(3, "needs_approval", "scope: lib/a.go is outside --scope")
	equal(t, "dispatches", p.note("dispatches"), "2\n")

	p.env = append(p.env, "AUTOSPEC_AUTONOMOUS_TOKEN_CAP=999")
	p.refineLoop().refined(3, "needs_approval", "cost: going by the last iteration it needs 1000 tokens")
}

func TestRefineLoopBuildsOnEachTask(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	task := fmt.Sprintf(`echo $n >> done; case $n in 2) echo '%s';; 4) echo '%s';; *) echo '%s';; esac`,
		acceptedResult("- Second"), acceptedResult("1. Third\n2. And more"), acceptedResult("None."))
	r := p.refine(refiner(`cat done > "$T/seen" 2>&1; `+goodLens, task), "--continue", "--yes", "--rounds", "1", "--check", "[ -e done ]").
		refined(0, "convergence_clean")
	equal(t, "the work", p.Git("show", r.Branch+":done"), "2\n4\n6")
	equal(t, "what the last lens saw", p.note("seen"), "2\n4\n")
	equal(t, "the second harvest", r.Loop.Iterations[1].HarvestedPrompt, "- Third\n- And more")
	equal(t, "the start", p.Git("rev-parse", r.Branch+"~3"), p.Head())
	equal(t, "tokens", r.Loop.TokensUsed, 600)
	p.Sh("git config user.name User; git config user.email user@example.com")
	p.hone("land", "--merge", "--yes").exits(0)
	equal(t, "the landed work", p.Read("done"), "2\n4\n6\n")
}
