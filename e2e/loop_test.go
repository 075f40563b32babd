package e2e

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestRunKeepsGainsOnABranch(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	s := p.run(byIteration(set(90), set(95), set(80)), 3).finishes()

	rows := p.wantVerdicts("improved", "not_better", "improved")
	equal(t, "summary", fmt.Sprint(*s.Baseline, *s.Best, s.Iterations, s.Keeps, s.Discards), "100 80 3 2 1")
	equal(t, "headline", s.Headline.Effect.Gain, 0.2)
	equal(t, "branch", p.Git("log", "--format=%s", "main.."+s.Branch), "perf: idea 3\nperf: idea 1")
	equal(t, "tip", p.Git("rev-parse", s.Branch), string(rows[3].Commit))
	equal(t, "checkout", p.Git("status", "--porcelain"), "")

	p.Git("gc", "--quiet", "--prune=now")
	p.hone("diff", "2").exits(0, "-90", "+95")
	p.hone("diff").exits(0, "-100", "+80")
	p.hone("show", "2").exits(0, "idea 2", "discard, not_better", "modify.prompt.md")
	p.hone("show", "9").exits(2, "no iteration")
	p.hone("status").exits(0, "cap reached", "baseline 100, best 80", "keeps 2, discards 1")
	contains(t, p.note("prompt.3.modify"), "Lower the score", "best so far 90", "idea 1", "Dead ends", "discard (not_better), 95: idea 2", "What you say about your result decides nothing")
}

func TestHigherIsBetter(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration(set(90), set(110)), 2, "--direction", "higher").finishes()
	p.wantVerdicts("not_better", "improved")
}

func TestAgentThatAsksOrClaimsToBeDoneDoesNotStopTheRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration(set(99)+"; echo 'Shall I continue?'", "echo 'DONE. The goal is met, score: 0'", set(50)), 3, "--target", "10").finishes()
	p.wantVerdicts("improved", "no_change", "improved")
}

func TestTargetMetOnTheLastIteration(t *testing.T) {
	t.Parallel()
	newProject(t).run(countDown, 2, "--target", "98").ends(0, run.GoalMet)
}

func TestTargetMetAtTheBaselineCallsNoAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	r := p.run(byIteration(set(1)), 5, "--target", "100", "--baseline", "250").exits(0, "stated baseline is 250, but hone measured 100")
	equal(t, "iterations", r.ends(0, run.GoalMet).Iterations, 0)
	equal(t, "prompt", p.note("prompt.1.modify"), "")
}

func TestWinAfterThreeIterationsWithoutAnEdit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(`[ $HONE_ITERATION != 4 ] || `+set(1), 4).finishes()
	p.wantVerdicts("no_change", "no_change", "no_change", "improved")
}

func TestLongRunHasNoHiddenCapAndABoundedPrompt(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t)
	// Most attempts are out of scope, which is the quickest way to a long history.
	agent := `case $HONE_ITERATION in 7) ` + set(42) + `;; 300) cat > "$T/prompt.$HONE_ITERATION";; *) : > stray;; esac
		echo "Hypothesis: idea $HONE_ITERATION, which is described at some length so that it takes up room in the prompt"`
	s := p.run(agent, 300, "--max-pivots", "0").finishes()

	equal(t, "iterations", s.Iterations, 300)
	late := p.note("prompt.300")
	contains(t, late, "best so far 42", "idea 7,", "Attempts since the last keep: 292", "Dead ends", "idea 299,")
	if len(late) > 12<<10 {
		t.Errorf("the prompt has grown to %d bytes", len(late))
	}
	if n := strings.Count(p.Read("autoresearch-lessons.md"), "\n## "); n > 51 {
		t.Errorf("the lessons have %d entries", n)
	}
}

func TestSameDiffTwiceIsNotMeasuredAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration(set(120), set(120), ":"), 3, "--verify", `cat src/value >> "$T/measured"; sh score.sh`).finishes()
	p.wantVerdicts("not_better", "duplicate", "no_change")
	equal(t, "runs on the change", strings.Count(p.note("measured"), "120"), 1)
	contains(t, p.note("prompt.3.modify"), "Dead ends", "discard (not_better), 120: idea 1", "discard (duplicate): idea 2", "the same change as in iteration 1")
}

func TestLadderRefinesPivotsAndBlocks(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := `cat > "$T/prompt.$HONE_ITERATION"; echo idea; [ ! -e "$T/win" ] || ` + set(1)
	s := p.run(agent, 17, "--research", "auto", "--confirm-data-boundary").ends(1, run.Blocker)

	equal(t, "iterations and pivots", fmt.Sprint(s.Iterations, s.Pivots), "15 3")
	lacks(t, p.note("prompt.3"), "REFINE", "PIVOT")
	contains(t, p.note("prompt.4"), "REFINE")
	contains(t, p.note("prompt.6"), "PIVOT")
	contains(t, p.note("prompt.10"), "Do not use the web")
	contains(t, p.note("prompt.11"), "You may use your web tools")
	equal(t, "pivot lessons", strings.Count(p.Read("autoresearch-lessons.md"), "## strategic"), 3)

	p.leave("win", "")
	p.hone("steer", "Try the other end").exits(0)
	equal(t, "keeps", p.hone("resume", "--json").finishes().Keeps, 1)
	contains(t, p.note("prompt.16"), "Try the other end", "Do not use the web")
}

func TestResearchOnApprovalStaysClosedWithoutATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration(), 11, "--research", "on-approval").exits(3, "--confirm-data-boundary")
	p.run(byIteration(), 11, "--research", "on-approval", "--confirm-data-boundary").exits(0, "not approved")
	contains(t, p.note("prompt.11.modify"), "Do not use the web")
}

func TestGuardFailureGetsTwoReworks(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	stubborn := set(50) + `; echo x >> src/broken`
	mended := `if [ $HONE_PHASE = rework ]; then rm src/broken; else ` + set(60) + `; : > src/broken; fi`
	s := p.run(byIteration(stubborn, mended), 2).finishes()

	rows := p.wantVerdicts("rework:guard_failed", "rework:guard_failed", "guard_failed", "rework:guard_failed", "improved")
	equal(t, "guards", fmt.Sprint(rows[3].Guard, " ", rows[5].Guard), "fail pass")
	contains(t, p.note("prompt.2.rework"), "check: src/broken exists", "idea 2")
	equal(t, "kept", p.Git("diff", "--name-only", "main", s.Branch), "src/value")
}

func TestBrokenBuildGetsOneRepair(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	hopeless := `echo "1 +" > src/value; echo x >> src/notes`
	repaired := `if [ $HONE_PHASE = rework ]; then ` + set(70) + `; else echo "2 +" > src/value; fi`
	p.run(byIteration(hopeless, repaired), 2, "--build", `read -r v < src/value; (: $(($v))) || { echo 'syntax error' >&2; exit 2; }`).finishes()
	p.wantVerdicts("rework:crash", "crash", "rework:crash", "improved")
	contains(t, p.note("prompt.2.rework"), "syntax error")
}

func TestPlanIsASeparateCallWhoseEditsAreDropped(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	s := p.run(byIteration(`if [ $HONE_PHASE = plan ]; then echo x > src/notes; echo 'Halve it.'; else `+set(50)+`; fi`), 1, "--plan").finishes()
	contains(t, p.note("prompt.1.plan"), "Change nothing")
	contains(t, p.note("prompt.1.modify"), "Halve it.")
	equal(t, "kept", p.Git("diff", "--name-only", "main", s.Branch), "src/value")
}

func TestRunFilesPreserveOthersTextAndComeBack(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("autoresearch-lessons.md", "# Notes\n\n## Mine\n\nThe score hates odd numbers.\n")
	p.Write("autoresearch-loop.log", "an older tool's line")
	p.Write("NOTES.md", "The context marker.\n")
	p.run(`cat > "$T/first"; `+set(90)+`; echo '=SUM(A1), "quoted"'`, 1, "--context", "NOTES.md").finishes()

	contains(t, p.note("first"), "The score hates odd numbers.", "The context marker.")
	lessons := p.Read("autoresearch-lessons.md")
	var order []int
	for _, heading := range []string{"## summary", "## positive", "## run", "## Mine"} {
		order = append(order, strings.Index(lessons, heading))
	}
	if order[0] < 0 || !slices.IsSorted(order) {
		t.Errorf("the lessons are not newest first:\n%s", lessons)
	}
	older, table, _ := strings.Cut(p.Read("autoresearch-loop.log"), "\n")
	equal(t, "older line", older, "an older tool's line")
	records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	if err != nil || len(records) != 3 {
		t.Fatalf("the log has %d records (%v):\n%s", len(records), err, table)
	}
	equal(t, "row", strings.Join(records[2][2:5], " "), "90 -10 keep")
	equal(t, "formula", strings.HasPrefix(records[2][5], "="), false)

	for _, name := range []string{"autoresearch-lessons.md", "autoresearch-loop.log"} {
		if err := os.Remove(p.Path(name)); err != nil {
			t.Fatal(err)
		}
	}
	p.run(byIteration(":"), 1).finishes()
	contains(t, p.note("prompt.1.modify"), "Lessons from earlier work", "SUM(A1)")
	contains(t, p.Read("autoresearch-loop.log"), "baseline")
}

func TestSecretsAreMasked(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = append(p.env, "SERVICE_API_KEY=sk-very-secret-value")
	leak := `echo "$SERVICE_API_KEY"; echo "$SERVICE_API_KEY" >&2; `
	r := p.run(`cat >> "$T/prompts"; echo "Hypothesis: use $SERVICE_API_KEY"; [ $HONE_PHASE = rework ] && rm src/broken || : > src/broken; `+set(50), 1,
		"--guard", leak+"sh check.sh", "--verify", leak+"sh score.sh")
	s := r.finishes()

	everything := r.stdout + r.stderr + p.note("prompts") + p.Read("autoresearch-lessons.md") + p.Read("autoresearch-loop.log") + p.Git("log", s.Branch)
	everything += readTree(t, p.Path(".git/hone"))
	contains(t, everything, "[masked SERVICE_API_KEY]")
	equal(t, "the secret shows", strings.Contains(everything, "sk-very-secret-value"), false)
}

func TestHooksGetFactsAsVariables(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	hook := `echo "$HONE_EVENT $HONE_STATUS $HONE_VALUE $HONE_DESCRIPTION" >> "$T/events"`
	agent := `if [ $HONE_ITERATION = 1 ]; then ` + set(90) + `; echo '$(: > pwned)'; else echo '{"error":"fatal"}' > "$HONE_RESULT_FILE"; fi`
	p.run(agent, 2, "--on-keep", hook+"; exit 7", "--on-blocker", hook, "--on-end", hook).exits(1, "on-keep exited with code 7")
	contains(t, p.note("events"), "keep running 90 $(: > pwned)\nblocker blocker 90 the agent failed", "\nend blocker 90")
	equal(t, "checkout", p.Git("status", "--porcelain"), "")
}

func TestDemoNeedsOnlyGitAndSh(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	bare := t.TempDir()
	if err := link(bare, "git", "sh"); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "PATH="+bare)
	r := p.hone("demo", "--json").exits(0, `hone run "`, "a first verdict within 4 pairs")
	lacks(t, r.stderr, "runs or reads", "HONE_SEED")
	if s := r.finishes(); s.Keeps == 0 || s.Headline.Effect.Gain < 0.1 {
		t.Errorf("the demo made no clear gain: %+v", s)
	}
}

func TestTunerStopsWhenItHasTriedEverything(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/knob.sh": "knob=3 # hone:tune 1..4\n"})
	s := p.hone("run", "Lower it", "--metric", "score", "--direction", "lower", "--verify", `. src/knob.sh; echo "score: $knob"`,
		"--scope", "src", "--agent", "tune", "--yes", "--json").finishes()
	equal(t, "best, iterations and pivots", fmt.Sprint(*s.Best, s.Iterations, s.Pivots), "1 3 0")
}

func readTree(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func TestUnreadableMetricIsExplainedInAWholeSentence(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration("echo nan > src/value", "rm src/value"), 2, "--verify", `[ ! -e src/value ] || echo "METRIC score=$(cat src/value)"; echo bye`).finishes()
	rows := p.wantVerdicts("no_metric", "no_metric")
	equal(t, "details", rows[1].Detail+" / "+rows[2].Detail, "verify: 'score' is not a finite number / verify: the output has no number named 'score'")
}

func TestAgentCanReadADiscardThatItsPromptNames(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	show := `while read -r l; do case $l in *", discard "*) git show ${l##* } > "$T/shown";; esac; done < "$T/prompt.3.modify"`
	p.run(byIteration(set(90), set(120), show), 3, "--agent-timeout", "7m").finishes()
	contains(t, p.note("shown"), "-90", "+120")
	contains(t, p.note("prompt.3.modify"), "After 7m you are stopped")
	equal(t, "mentions of the keep", strings.Count(p.note("prompt.3.modify"), "Iteration 1, keep"), 1)
}
