package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hone/hone/internal/run"
)

const (
	stateFile   = ".autoresearch/state.json"
	resultsFile = "autoresearch-results.tsv"
)

// phased is an agent that plans, learns, and runs script when it is to edit.
func phased(script string) string {
	return `cat > "$T/prompt.$HONE_ITERATION.$HONE_PHASE"; case $HONE_PHASE in
		plan) echo "Hypothesis: idea $HONE_ITERATION";;
		learn) echo "- pattern after $HONE_ITERATION."; echo "* and another";;
		*) echo "Hypothesis: idea $HONE_ITERATION"; ` + script + `
	esac`
}

// initArgs is runArgs for `hone init`.
func initArgs(agent string, iterations int, flags ...string) []string {
	return append([]string{"init"}, runArgs(agent, iterations, flags...)[1:]...)
}

// stepped is what `hone step --json` prints.
type stepped struct {
	run.Summary
	Step, Next, Message string
}

func (p *project) step(flags ...string) (s stepped) {
	p.t.Helper()
	p.hone(append([]string{"step", "--json"}, flags...)...).exits(0).decode(&s)
	return s
}

// steps checks that the next steps do these phases, and returns the last.
func (p *project) steps(phases ...string) (last stepped) {
	p.t.Helper()
	for i, phase := range phases {
		if last = p.step(); last.Step != phase {
			p.t.Fatalf("step %d of %v was %s: %s", i+1, phases, last.Step, last.Message)
		}
	}
	return last
}

// wantState checks keys of the state file, given in turn with their values.
func (p *project) wantState(keysAndValues ...string) {
	p.t.Helper()
	state := p.Read(stateFile)
	for pair := range slices.Chunk(keysAndValues, 2) {
		equal(p.t, pair[0], gjson.Get(state, pair[0]).String(), pair[1])
	}
}

// editState changes a key as people do with jq: by renaming a new file over the old.
func (p *project) editState(key string, value any) {
	p.t.Helper()
	edited, err := sjson.Set(p.Read(stateFile), key, value)
	if err != nil {
		p.t.Fatal(err)
	}
	p.Write(".autoresearch/edited", edited)
	if err := os.Rename(p.Path(".autoresearch/edited"), p.Path(stateFile)); err != nil {
		p.t.Fatal(err)
	}
}

// resultColumns returns those columns of each row of the results file.
func (p *project) resultColumns(columns ...int) string {
	var rows []string
	for _, line := range strings.Split(strings.TrimSuffix(p.Read(resultsFile), "\n"), "\n")[1:] {
		var cells []string
		for _, column := range columns {
			cells = append(cells, strings.Split(line, "\t")[column])
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, ", ")
}

func (p *project) writeConfig(config map[string]any) {
	p.t.Helper()
	data, err := json.Marshal(config)
	if err != nil {
		p.t.Fatal(err)
	}
	p.Write("autoresearch-config.json", string(data))
}

func TestStepDoesOnePhase(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeConfig(map[string]any{"goal": "Lower the score", "metric": "score", "verify": "sh score.sh", "guard": "sh check.sh", "max_iterations": 2, "mode": "background"})
	p.env = append(p.env, "HONE_APPROVED_VERIFY=sh score.sh", "HONE_APPROVED_GUARD=sh check.sh")
	agent := phased(`case $HONE_ITERATION in 1) echo 90 > src/value;; 2) echo 80 > src/value; echo > src/broken;; esac`)

	equal(t, "the first step", p.step("--agent-cmd", agent).Step, "init")
	p.wantState("status", "running", "metric.baseline", "100", "memory.hermes_phase", "plan", "scope", "current repository")
	equal(t, "an agent call during init", p.note("prompt.1.plan"), "")
	p.editState("team.owner", "storage")

	p.steps("plan")
	p.wantState("memory.hermes_phase", "modify", "memory.hermes_plan", "Hypothesis: idea 1")
	p.steps("modify", "verify")
	p.wantState("memory.hermes_phase", "decide", "memory.hermes_latest_metric", "90", "metric.latest", "90", "metric.best", "100", "stats.kept", "0")
	p.steps("decide")
	p.wantState("memory.hermes_phase", "learn", "metric.best", "90", "stats.kept", "1", "last_iteration.commit_message", "perf: idea 1")
	p.steps("learn", "plan")
	contains(t, p.note("prompt.2.plan"), "**What:** pattern after 1; and another")

	p.editState("stats.kept", 7)
	p.editState("iterations_cap", 99)
	// The guard runs again after each rework, although the agent changes nothing.
	p.steps(slices.Repeat([]string{"modify", "verify", "decide"}, 3)...)
	report := p.steps("report")
	equal(t, "status", report.Status, run.CapReached)
	p.wantState("status", "completed", "stats.total_iterations", "2", "stats.kept", "1", "iterations_cap", "2", "team.owner", "storage", "flags.background_active", "false")
	equal(t, "results", p.resultColumns(1, 2, 3, 4, 5), "1 keep 90 pass pass, 2 discard 80 pass fail")
	equal(t, "the archive", p.Read(".autoresearch/archive/"+report.RunID+".json"), p.Read(stateFile))
	equal(t, "git status", p.Git("status", "--porcelain"), "?? autoresearch-config.json")

	// The schedule is left on, and then the files are cleaned away.
	equal(t, "the next step", p.hone("step").exits(0).stdout, "[SILENT]\n")
	p.Sh("rm -r .autoresearch " + resultsFile)
	p.hone("step").exits(0, "cap reached")
	p.wantState("status", "completed", "run_id", report.RunID)
	equal(t, "rebuilt results", p.resultColumns(1, 2), "1 keep, 2 discard")
	equal(t, "the step after that", p.hone("step").exits(0).stdout, "[SILENT]\n")
}

func TestStepsDecideAsRunDoes(t *testing.T) {
	long(t)
	t.Parallel()
	agent := phased(`n=$HONE_ITERATION; case $n in
		3) ;;
		6) echo 1 > score.sh;;
		9) echo $((100 - n)) > src/value; echo > src/broken; [ $HONE_PHASE = modify ] || rm src/broken;;
		12) echo '1 +' > src/value;;
		2|15|20) echo $((100 - n)) > src/value;;
		*) echo $((100 + n)) > src/value;; esac`)
	whole, p := newProject(t), newProject(t)
	reference := whole.start(runArgs(agent, 20)...)
	p.hone(initArgs(agent, 20)...).ends(0, run.Waiting)

	for tick := 0; gjson.Get(p.Read(stateFile), "status").Str != "completed"; tick++ {
		if tick > 400 {
			t.Fatalf("the run does not end:\n%s", p.Read(stateFile))
		}
		h := p.start("step")
		switch tick % 9 {
		case 2:
			p.hone("step").exits(0)
		case 5: // whatever the instant, the outcome must be the same
			time.Sleep(time.Duration(10+tick%40) * time.Millisecond)
			h.signal(syscall.SIGKILL)
			h.wait()
			continue
		}
		h.wait().exits(0)
	}
	p.hone("step").exits(0)

	reference.wait().finishes()
	describe := func(rows []run.Row) (lines string) {
		for _, row := range rows {
			value, _ := json.Marshal(row.Value)
			lines += fmt.Sprintln(row.Iteration, row.Status, row.Reason, string(value), row.Guard)
		}
		return lines
	}
	equal(t, "decisions", describe(p.log()), describe(whole.log()))
	p.wantState("stats.total_iterations", "20", "stats.kept", "4", "metric.best", "80")
	equal(t, "result rows", strings.Count(p.Read(resultsFile), "\n"), 1+20)
}

func TestStepYieldsAndKeepsAnEditMadeMeanwhile(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t)
	p.hone(initArgs(phased(`[ $HONE_ITERATION != 1 ] || { `+pause("editing")+"; }; "+countDown), 3)...).exits(0)
	p.wantState("status", "initialized", "memory.hermes_phase", "plan", "hone.next_phase", "plan")
	p.steps("plan")

	modify := p.start("step")
	p.await("editing")
	equal(t, "an overlapping step", p.hone("step").exits(0).stdout, "[SILENT]\n")
	p.hone(initArgs(countDown, 1, "--fresh-start")...).exits(2, "another hone")
	p.editState("flags.stop_requested", true)
	p.editState("reviewer", "kim")
	p.leave("editing.go", "")
	modify.wait().exits(0)
	p.wantState("status", "stopping", "flags.stop_requested", "true", "reviewer", "kim")

	// The change that was paid for is still judged.
	equal(t, "status", p.steps("verify", "decide", "report").Status, run.UserStop)
	p.wantState("status", "stopped", "stats.kept", "1", "flags.background_active", "false")
	p.steps("none")

	p.hone("autoresearch", "resume").exits(0)
	p.steps("learn")
	p.hone("stop").exits(0)
	p.steps("report")
	p.wantState("status", "stopped", "flags.stop_requested", "true")

	p.hone("resume", "--json").finishes()
	p.wantState("status", "completed", "stats.kept", "3", "metric.best", "97", "flags.stop_requested", "false")
	equal(t, "results", p.resultColumns(1, 3), "1 99, 2 98, 3 97")
}

func TestStepGoesOnWithAnInterruptedRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	h := p.start(runArgs(phased(`[ $HONE_ITERATION != 1 ] || { `+pause("editing")+"; }; "+countDown), 2)...)
	p.await("editing")
	h.signal(syscall.SIGINT)
	eventually(t, "the stop is heard", func() bool { return strings.Contains(h.stderr.String(), "Stopping") })
	p.leave("editing.go", "")
	first := h.wait().ends(130, run.Interrupted)

	last := p.steps("plan", "modify", "verify", "decide", "report")
	equal(t, "the run", last.RunID, first.RunID)
	equal(t, "results", p.resultColumns(1, 2, 3), "1 keep 99, 2 keep 98")
}

func TestStepWaitsForAHuman(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := `if [ -e "$T/answer" ]; then cat "$T/answer" > "$HONE_RESULT_FILE"; exit 1; fi; ` + phased(countDown)
	p.leave("answer", `{"error": "fatal"}`)
	p.hone(initArgs(agent, 1)...).exits(0)
	p.hone("step").exits(1, "the agent failed")
	p.wantState("flags.needs_human", "true", "hone.status", "blocker")
	p.hone("step").exits(0, "[SILENT]", "is blocked")

	p.leave("answer", fmt.Sprintf(`{"error": "limit", "retry_at": %q}`, time.Now().Add(time.Hour).Format(time.RFC3339)))
	p.editState("flags.needs_human", false)
	contains(t, p.steps("plan").Message, "waiting until")
	p.steps("none")
	p.wantState("flags.needs_human", "false", "status", "running")

	p.hone("autoresearch", "complete").exits(0)
	p.steps("report", "none")
	p.wantState("status", "completed", "flags.stop_requested", "false")
}

func TestInitReplacesOnlyWhatHasEnded(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	first := p.hone(initArgs(countDown, 1, "--verify", `echo ran > "$T/ran"`, "--setup", `echo ran > "$T/ran"`)...).ends(0, run.Waiting)
	equal(t, "what init ran", p.note("ran"), "")
	equal(t, "status", p.status().Status, run.Waiting)
	p.hone(initArgs(countDown, 1)...).exits(2, "--fresh-start")

	second := p.hone(initArgs(countDown, 1, "--fresh-start")...).ends(0, run.Waiting)
	p.wantState("run_id", second.RunID)
	archived, _ := filepath.Glob(p.Path(".autoresearch/archive/" + first.RunID + ".*"))
	equal(t, "archived files", len(archived), 2)
}

func TestFirstStepSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone("step").exits(3, "there is no run here", "`hone init`")
	p.hone("step", "--metric", "score").exits(3, "lacks --goal")
	p.writeConfig(map[string]any{"goal": "g", "metric": "score", "verify": "sh score.sh"})
	p.hone("step", "--approved-verify", "sh score.sh").exits(3, "no agent", "PATH in the schedule")
	contains(t, p.hone("init", "--agent-cmd", countDown).exits(0).stderr, "Mode        background")
}
