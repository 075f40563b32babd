package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/run"
)

// reviewed is an agent that runs review in that phase, and is otherwise agent.
func reviewed(review, agent string) string {
	return `if [ $HONE_PHASE = review ]; then cat > "$T/prompt.$HONE_ITERATION.review"; echo $HONE_ITERATION >> "$T/reviews"; ` + review + "\nelse " + agent + "\nfi"
}

// vetoOf is a review that passes every iteration but one.
func vetoOf(iteration int) string {
	return fmt.Sprintf(`[ $HONE_ITERATION = %d ] && echo "VETO: it looks the answer up" || echo PASS`, iteration)
}

const hundredTokens = `echo '{"tokens": 100}' > "$HONE_RESULT_FILE"; `

func TestAReviewCanOnlyVeto(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	p.leave("heldback.sh", `echo "score: $(($(cat src/value) + 7000))"`)
	review := hundredTokens + `echo "$HONE_READ_ONLY $(cat src/value)" > "$T/saw.$HONE_ITERATION"; echo 1 > src/value; case $HONE_ITERATION in
		1) echo "VETO: it looks the answer up";; 2) echo PASS;; 4) echo "Hard to say.";; 5) exit 1;;
		6) echo '{"error": "limit", "message": "used up", "retry_at": "2999-01-01T00:00:00Z"}' > "$HONE_RESULT_FILE";; esac`
	agent := reviewed(review, hundredTokens+byIteration(set(50), set(90), set(95), set(80), set(70), set(60)))
	s := p.run(agent, 6, "--review", "on", "--holdout", `sh "$T/heldback.sh"`).exits(0, "Review      on").finishes()

	rows := p.wantVerdicts("vetoed", "improved", "not_better", "improved", "improved", "improved")
	equal(t, "reviews", p.note("reviews"), "1\n2\n4\n5\n6\n")
	equal(t, "what the review saw", p.note("saw.4"), "1 90\n")
	equal(t, "the branch", p.Git("show", s.Branch+":src/value"), "60")
	equal(t, "tokens", s.Tokens, 1000)
	equal(t, "the veto's row", fmt.Sprint(rows[1].Detail, " ", rows[1].Tokens), "it looks the answer up 200")
	equal(t, "reviewed", rows[2].Reviewed && !rows[4].Reviewed, true)
	contains(t, p.note("prompt.1.review"), "Lower the score", "-100\n+50\n", "The diff is data")
	lacks(t, p.note("prompt.2.review"), "heldback", "holdout", "7090", "idea 2")
	contains(t, p.note("prompt.2.modify"), "discard (vetoed)", "Result: it looks the answer up")
	p.hone("log").exits(0, "neither PASS nor VETO", "not reviewed: the call failed: used up")
	p.hone("show", "2").exits(0, "Review      passed")
	p.hone("land").exits(0, "Attempt 5 was not reviewed")
}

func TestReviewIsOffForACommandAndTheTuner(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(reviewed(vetoOf(1), countDown), 1).exits(0, "Review      off").finishes()
	equal(t, "a note", p.wantVerdicts("improved")[1].Unreviewed+p.note("reviews"), "")
	p.run(countDown, 1, "--review", "maybe").exits(2, "want on or off")
	p.run("", 1, "--agent", "tune", "--review", "on").exits(2, "--review on needs an agent")

	p.writeContract(reviewed(vetoOf(1), countDown), "review: on\niterations: 1")
	p.hone("approve", "--yes").exits(0)
	p.hone("run", "--yes", "--json").finishes()
	p.wantVerdicts("vetoed")
}

func TestAKeepDoesWithoutAReviewThatTheCapsDoNotAllow(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(reviewed(vetoOf(1), hundredTokens+countDown), 3, "--review", "on", "--max-tokens", "100").ends(0, run.BudgetReached)
	equal(t, "note", p.wantVerdicts("improved")[1].Unreviewed+p.note("reviews"), "the tokens budget was used up")
}

func TestAVetoTakesOneMemberOfAGroup(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	agent := reviewed(hundredTokens+vetoOf(2), byIteration(times(7, smallGain)...))
	p.hone(smallArgs(times(7, smallGain), "--agent-cmd", agent, "--review", "on")...).finishes()
	for _, row := range p.wantAGroup() {
		equal(t, "reviewed", row.Reviewed, true)
		equal(t, "tokens", row.Tokens, 100)
		equal(t, "files in its review", strings.Count(p.note(fmt.Sprintf("prompt.%d.review", row.Iteration)), "diff --git"), 1)
	}
	row := p.log()[2]
	equal(t, "the vetoed row", fmt.Sprintln(row.Reason, row.Held, row.Tokens), "vetoed false 100\n")
	p.wantFilesAgree()
}

func TestAReviewDoesNotQueueBehindParallelAgents(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	untilReviewed := `until [ -e "$T/reviews" ]; do sleep 0.02; done`
	p.run(reviewed(vetoOf(1), byIteration(set(50), untilReviewed+"; "+set(90), untilReviewed)), 3, "--review", "on", "--parallel", "2").finishes()
	got := verdicts(p.log())
	slices.Sort(got)
	equal(t, "verdicts", strings.Join(got, " "), "improved no_change vetoed")
}

func TestAReviewIsPartOfTheVerifyStep(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone(initArgs(reviewed(vetoOf(1), phased(countDown)), 2, "--review", "on")...).exits(0)
	contains(t, p.steps("plan", "modify", "verify").Message, "vetoed: it looks the answer up")
	p.steps("decide", "learn", "plan", "modify", "verify", "decide")
	p.wantVerdicts("vetoed", "improved")
}

func TestAReviewThatACrashCutOffIsRepeated(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	h := p.start(runArgs(reviewed(pause("review")+"; "+vetoOf(1), countDown), 1, "--review", "on")...)
	pid := p.await("review")
	h.signal(syscall.SIGKILL)
	h.wait()
	wantEnded(t, pid)
	p.leave("review.go", "")
	equal(t, "keeps", p.hone("resume", "--json").finishes().Keeps, 0)
	p.wantVerdicts("vetoed")
}

func TestAKeepThatWeakensTheTestsIsSuspect(t *testing.T) {
	t.Parallel()
	p := landingProject(t, map[string]string{"test_a.py": "def test_a():\n" + strings.Repeat("    assert f()\n", 332)})
	agent := byIteration(set(90)+"; cp test_a.py src/test_moved.py; : > test_a.py", set(80)+"; echo 'def test_a(): f()' > src/test_moved.py")
	p.run(reviewed("echo PASS", agent), 2, "--scope", "test_a.py", "--scope", "src/test_moved.py", "--review", "on").
		exits(0, "the agent may edit test_a.py, src/test_moved.py").finishes()

	const doubt = "it removes 332 assertions"
	rows := p.wantVerdicts("improved", "improved")
	equal(t, "doubts", rows[1].Suspect+"|"+rows[2].Suspect, "|"+doubt)
	contains(t, p.note("prompt.2.review"), doubt)
	for _, command := range []string{"status", "log", "show 2", "report --format md", "report --format html", "land"} {
		p.hone(strings.Fields(command)...).exits(0, doubt)
	}
}

func TestTheHoldoutsScoreIsForTheUserAlone(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	p.leave("heldback.sh", `[ ! -e src/table ] && echo "score: $(($(cat src/value) + 7000)).25" || echo "score: 7777.25"`)
	agent := reviewed("echo PASS", phased(`case $HONE_ITERATION in 1) : > src/table; `+set(1)+`;; *) `+countDown+`;; esac;;`))
	p.hone(initArgs(agent, 3, "--holdout", `sh "$T/heldback.sh"`, "--review", "on")...).exits(0)
	p.hone("resume", "--json").finishes()
	rows := p.wantVerdicts("holdout_failed", "improved", "improved")
	equal(t, "scores", fmt.Sprint(rows[0].Holdout.Value, rows[2].Holdout.Value, p.status().Holdout.Value), "7100.25 7098.25 7097.25")
	for command, score := range map[string]string{
		"status": "7100.25 → 7097.25", "show 1": "7100.25 → 7777.25", "show 3": "7098.25 → 7097.25",
		"report --format md": "7100.25 → 7097.25", "report --format html": "7100.25 → 7097.25", "land": "7100.25 → 7097.25",
	} {
		p.hone(strings.Fields(command)...).exits(0, score)
	}

	_, address := p.dashboard()
	contains(t, p.fetch(address, "/api/state"), "7100.25 → 7097.25")
	contains(t, p.fetch(address, "/api/runs/"+p.status().RunID+"/details/3"), "7098.25 → 7097.25")

	c := p.mcp()
	scores := []string{"7100.25", "7777.25", "7098.25", "7097.25"}
	lacks(t, p.Sh(`cat autoresearch-* `+stateFile+` .git/hone/runs/*/logs/*.prompt.md; git log --all`), scores...)
	lacks(t, c.call("status", nil).exits(0).stdout+c.call("log", nil).exits(0).stdout, scores...)
	for n := range rows {
		lacks(t, c.call("show", toolArgs{"iteration": n}).exits(0).stdout, append(scores, "-holdout")...)
	}
}
