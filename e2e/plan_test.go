package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

// planReport is the output of `hone plan --json`.
type planReport struct {
	Status, Branch    string
	Commit            sha.Commit
	Command, Continue string
	Logs              string
	Baseline          *float64
	Drafts, Tokens    int
}

// unmeasured is a project without a benchmark.
var unmeasured = map[string]string{"src/value": "100\n"}

// A draft's files. The benchmark lies inside the scope, under a name that does not look like a test.
const (
	draftVerify   = "echo ran >> \"$T/verified\"; read -r v < src/value; echo \"METRIC score=$((v))\"\n"
	draftGuard    = "read -r v < src/value; [ \"$v\" -ge 0 ]\n"
	draftSettings = "metric: score\ndirection: lower\nverify: sh src/score.sh\nguard: sh checks/value.sh\nscope: [src]\noverlap: true\n"
)

// soundDraft is a script that writes a draft that works.
const soundDraft = `mkdir -p checks; cp "$T/verify" src/score.sh; cp "$T/guard" checks/value.sh; cp "$T/settings" hone.yaml`

func newUnmeasured(t *testing.T) *project {
	p := projectAt(t, gittest.New(t, unmeasured))
	p.leave("verify", draftVerify)
	p.leave("guard", draftGuard)
	p.leave("settings", draftSettings)
	return p
}

func planArgs(agent string, flags ...string) []string {
	return append([]string{"plan", "Lower the score, it's high", "--agent-cmd", agent, "--backoff", "10ms"}, flags...)
}

func (r result) plans(code int, status string, phrases ...string) (report planReport) {
	r.t.Helper()
	r.exits(code, phrases...).decode(&report)
	equal(r.t, "status", report.Status, status)
	return report
}

// paste runs a line that hone printed.
func (p *project) paste(line string) result {
	p.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = p.Dir, p.env
	return p.launch(cmd).wait()
}

// wantNoTrace checks that plans left nothing but branches and logs.
func (p *project) wantNoTrace() {
	p.t.Helper()
	equal(p.t, "hone's refs", p.Git("for-each-ref", "refs/hone"), "")
	equal(p.t, "workspaces", fmt.Sprint(p.workspaces()), "[]")
	p.hone("status").exits(2, "nothing has been run")
}

func (p *project) workspaces() []string {
	trees, _ := filepath.Glob(filepath.Join(p.home, ".local/state/hone/workspaces/*"))
	return trees
}

func TestPlanAndThePrintedCommandReachAKeep(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	p.env = append(p.env, "API_TOKEN=hunter2-hunter2")
	p.Write("hone.yaml", "on-keep: echo > \"$T/hooked\"\npattern: 'other (\\d+)'\n")
	before := p.Head()
	agent := `test hunter2-hunter2 = "$API_TOKEN" || exit 1; cat > "$T/prompt.$HONE_PHASE"; case $HONE_PHASE$HONE_ITERATION in plan1) ` + soundDraft +
		`; echo 'It reads the value.';; modify1) echo 'echo METRIC score=1' > src/score.sh;; modify2) ` + set(90) + `;; esac`
	r := p.hone(planArgs(agent, "--yes", "--iterations", "2")...).exits(0, "+read -r v < src/value", "It reads the value.", "sh src/score.sh")

	lacks(t, r.stdout+r.stderr+p.note("prompt.plan"), "hunter2")
	contains(t, p.note("prompt.plan"), "Lower the score, it's high", "HONE_SEED", "METRIC name=value", "Do not optimise", "no GPU, port, database")
	contains(t, r.stdout, "--overlap=true")
	equal(t, "lines on stdout", strings.Count(r.stdout, "\n"), 1)
	equal(t, "checkout", p.Git("status", "--porcelain", "--ignored")+p.Head(), "?? hone.yaml"+before)
	p.wantNoTrace()

	p.paste(r.stdout).exits(0)
	rows := p.wantVerdicts("out_of_scope", "improved")
	contains(t, rows[1].Detail, "src/score.sh")
	equal(t, "goal", p.status().Goal, "Lower the score, it's high")
	equal(t, "the checkout's hook", p.note("hooked"), "")
	contains(t, p.Git("show", string(rows[2].Commit)+":hone.yaml"), "overlap: true\n", "forbid:", "- checks\n", "- src/score.sh")
}

func TestPlanRunsNothingUntilThatCommitIsApproved(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	agent := `echo >> "$T/calls"; ` + soundDraft + `; if [ -e "$T/mend" ]; then echo '# mended' >> checks/value.sh; fi`
	first := p.hone(planArgs(agent, "--json")...).plans(3, "needs_approval", "--approved-commit")
	equal(t, "branch", p.Git("rev-parse", first.Branch), string(first.Commit))
	equal(t, "command", first.Command, "")
	p.wantNoTrace()
	p.hone(planArgs(agent, "--json", "--yes", "--draft", first.Branch)...).plans(3, "needs_approval")

	// An edit voids the approval. It breaks the guard, too.
	p.Git("switch", "--quiet", first.Branch)
	edited := p.Commit("Tighten the guard", map[string]string{"checks/value.sh": "exit 7\n"})
	second := p.paste(first.Continue+" --json").plans(3, "needs_approval", "+exit 7")
	equal(t, "commit", string(second.Commit), edited)
	equal(t, "verify runs", p.note("verified"), "")
	equal(t, "agent calls", p.note("calls"), "\n")

	// The agent's repair needs approval again, and stays off the branch that is checked out.
	p.leave("mend", "")
	third := p.paste(second.Continue+" --json").plans(3, "needs_approval", "guard exited with code 7", "+# mended")
	equal(t, "the user's branch", p.Git("rev-parse", first.Branch), edited)
	ready := p.paste(third.Continue+" --json").plans(0, "ready")
	equal(t, "result", fmt.Sprint(*ready.Baseline, ready.Drafts, ready.Commit == third.Commit), "100 0 true")
}

func TestPlanSendsFlawsBack(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	p.env = append(p.env, "API_TOKEN=hunter2-hunter2")
	drafts := []struct{ script, flaw string }{
		{":", "there is no hone.yaml"},
		{soundDraft + "; " + set(1), "may only add files, but this one changes src/value"},
		{`git checkout HEAD -- src/value; printf 'on_end: date\nagent-cmd: date\nlog: /x\n' >> hone.yaml`, "sets agent-cmd, log, on-end, which only the user may choose"},
		{soundDraft + `; echo "# $API_TOKEN" >> src/score.sh`, "value of a secret"},
		{soundDraft + "; echo 'echo no such tool; exit 4' > src/score.sh", "no such tool"},
		{":", "no such tool"},
		{"echo 'echo METRIC score=5' > src/score.sh", "does not measure them"},
		{soundDraft + "; echo true > checks/value.sh", "does not check them"},
	}
	var scripts []string
	for _, d := range drafts {
		scripts = append(scripts, d.script)
	}
	r := p.hone(planArgs(byIteration(append(scripts, soundDraft)...), "--yes", "--json", "--drafts", "9")...)
	report := r.plans(0, "ready", "left the draft as it was")
	for i, d := range drafts {
		contains(t, p.note(fmt.Sprintf("prompt.%d.plan", i+2)), d.flaw)
	}
	equal(t, "files", p.Git("diff", "--name-status", "HEAD", report.Branch), "A\tchecks/value.sh\nA\thone.yaml\nA\tsrc/score.sh")
	lacks(t, r.stderr+p.Git("log", "--patch", report.Branch), "hunter2")
	p.wantNoTrace()
}

func TestPlanFlagsWinOverTheDraft(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	report := p.hone(planArgs(byIteration(soundDraft), "--yes", "--json", "--guard", "true", "--scope", "src/value")...).plans(0, "ready", "protects nothing")
	contains(t, p.note("prompt.1.plan"), "scope: src/value")
	contains(t, report.Command, "--guard=true --overlap=true --scope src/value --forbid checks --forbid src/score.sh")
}

func TestPlanWithNothingToAdd(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"hone.yaml": "goal: Lower\nmetric: score\ndirection: lower\nverify: sh score.sh\nguard: sh check.sh\nscope: src\n"})
	p.hone("plan", "Lower", "--agent-cmd", "true").exits(1, "nothing to add", "--dry-run")
}

func TestPlanIsBounded(t *testing.T) {
	t.Parallel()
	const reports = `echo >> "$T/calls"; echo '%s' > "$HONE_RESULT_FILE"`
	for name, c := range map[string]struct {
		result, flag, message string
		calls                 int
	}{
		"drafts":      {`{}`, "--drafts=2", "no draft worked within --drafts 2", 2},
		"tokens":      {`{"tokens": 600}`, "--max-tokens=1000", "raise --max-tokens", 2},
		"credentials": {`{"error": "fatal"}`, "--drafts=3", "the agent failed", 1},
		"limit":       {`{"error": "limit", "retry_at": "2999-01-01T00:00:00Z"}`, "--duration=5m", "the time budget ends before", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newUnmeasured(t)
			p.hone(planArgs(fmt.Sprintf(reports, c.result), "--yes", "--json", c.flag)...).plans(1, "failed", c.message)
			equal(t, "calls", len(p.note("calls")), c.calls)
			p.wantNoTrace()
		})
	}
}

func TestPlanRetriesAnOutageWithoutCountingIt(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	agent := `if mkdir "$T/failed"; then echo '{"error": "transient"}' > "$HONE_RESULT_FILE"; else ` + soundDraft + `; fi`
	p.hone(planArgs(agent, "--json", "--drafts", "1")...).plans(3, "needs_approval", "try the agent again")
}

func TestPlanClearsUpAfterASignal(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	killed := p.start(planArgs(pause("first"))...)
	first := p.await("first")
	killed.signal(syscall.SIGKILL)
	killed.wait()
	equal(t, "workspaces after a kill", len(p.workspaces()), 1)

	interrupted := p.start(planArgs(pause("second"), "--json")...)
	second := p.await("second")
	interrupted.signal(syscall.SIGINT)
	interrupted.wait().plans(130, "interrupted")
	wantEnded(t, first)
	wantEnded(t, second)
	p.wantNoTrace()
}

func TestPlanRefusesBadCalls(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	p.hone("plan").exits(2, "give the goal")
	p.hone("plan", "Goal").exits(3, "no agent found")
	p.hone("plan", "Goal", "--agent", "tune").exits(2, "the tuner cannot")
	p.hone(planArgs("true", "--draft", "main")...).exits(2, "not a branch that `hone plan` made")
	p.hone(planArgs("true", "--draft", "main", "--approved-commit", "a")...).exits(2, "at least 12 digits")
}

func TestPlanTriesTheProfileOnceItIsApproved(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	p.leave("settings", draftSettings+`build: cp src/value built`+"\n"+`profile: echo >> "$T/profiled"; echo "hot spot $(cat built)"`+"\n")
	first := p.hone(planArgs(byIteration(soundDraft), "--json")...).plans(3, "needs_approval", "Profile     echo >>")
	contains(t, p.note("prompt.1.plan"), "go tool pprof -top", "cProfile", "--cpu-prof", "perf record", "callgrind", "gprof")
	equal(t, "profiles before approval", p.note("profiled"), "")

	ready := p.paste(first.Continue+" --json").plans(0, "ready", "hot spot 100")
	equal(t, "profiles", p.note("profiled"), "\n")
	contains(t, p.Git("show", ready.Branch+":hone.yaml"), "profile: echo")
	p.wantNoTrace()
	p.paste(ready.Command + " --iterations 1").exits(0)
	contains(t, p.note("prompt.1.modify"), "hot spot 100")
}

func TestPlanDoesWithoutAUselessProfile(t *testing.T) {
	t.Parallel()
	for command, warning := range map[string]string{"echo no profiler; exit 9": "exited with code 9", "cd src": "printed nothing"} {
		t.Run(warning, func(t *testing.T) {
			t.Parallel()
			p := newUnmeasured(t)
			p.leave("settings", draftSettings+"profile: "+command+"\n")
			report := p.hone(planArgs(soundDraft, "--yes", "--json")...).plans(0, "ready", warning)
			equal(t, "drafts", report.Drafts, 1)
			lacks(t, report.Command, "--profile")
		})
	}
}

func TestPlanOpensAScopeOfTests(t *testing.T) {
	t.Parallel()
	p := projectAt(t, gittest.New(t, map[string]string{"src/lib.sh": "one() { one=50; }\ntwo() { two=50; }\n", "tests/test_one.sh": "one; [ $one = 50 ]\n"}))
	p.leave("run", `set -e; . src/lib.sh; for test in tests/*; do . "./$test"; done`+"\n")
	p.leave("verify", `. cover/run.sh; echo "METRIC coverage=$((one + two))%"`+"\n")
	p.leave("settings", "metric: coverage\ndirection: higher\nverify: sh cover/count.sh\nguard: sh cover/run.sh\nscope: [src]\n")
	agent := `case $HONE_PHASE in plan) mkdir cover; cp "$T/run" cover/run.sh; cp "$T/verify" cover/count.sh; cp "$T/settings" hone.yaml;;` +
		` modify) echo 'two; [ $two = 50 ]' > tests/test_two.sh;; esac`
	report := p.hone("plan", "raise coverage", "--scope", "tests/", "--agent-cmd", agent, "--iterations", "1", "--yes", "--json").
		plans(0, "ready", "tests in scope may be edited")
	contains(t, p.Git("show", report.Branch+":hone.yaml"), "allow-tests: all")
	equal(t, "coverage", *p.paste(report.Command + " --json").finishes().Best, 100)

	s := p.paste(report.Command + " --json --allow-tests new").finishes()
	equal(t, "coverage by new tests alone", *s.Best, 100)
	lacks(t, strings.Join(s.Warnings, "\n"), "wrecked")
}
