package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

const pathViolation = "code_health:refine_path_violation path="

func TestRefineWritesItsArtifacts(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	output := filepath.Join(p.scratch, "out", "prompt.md")
	r := p.refine(refiner(goodLens, "exit 9"), "--dry-run", "--continue", "--yes", "--output", output, "--cheap-model", "small").
		refined(0, "completed", "Skipped: adversarial", "Round 3   sizing")
	meta := r.Record.Metadata
	equal(t, "calls", p.note("calls"), "3\n")
	equal(t, "the output", artifactText(t, output), r.Record.FinalPrompt+"\n")
	equal(t, "the metadata", fmt.Sprint(meta.HeadSHA, meta.RoundsExecuted, meta.HandoffTarget, meta.HandoffExecuted, meta.ContextSparse), fmt.Sprint(p.Head(), 3, "dry-run", false, false))
	equal(t, "the name", r.Path, p.Path(".autospec/refinements/lower-the-score-"+meta.Timestamp+".json"))
	equal(t, "the sources", fmt.Sprint(r.Record.Rounds[0].SourcesUsed), "[AGENTS.md git log]")
	equal(t, "git status", p.Git("status", "--porcelain"), "")
	contains(t, p.note("call.1"), "# Your lens: repo-grounding", "Write the test first.", "Lower the score")
	contains(t, p.note("call.3"), "# Your lens: sizing", "round 2.")
	contains(t, artifactText(t, strings.TrimSuffix(r.Path, "json")+"md"), "# autospec-refine overview: lower-the-score", "## Original prompt",
		"## Round 2 — lens: `clarity-ac`", "```diff\n", "\n+Lower src/value, round 2.\n", "## Final prompt", "## Handoff")
	if checkSchema(t, r.Path, "refinement-loop") == nil {
		t.Error("a refinement passes for a loop")
	}

	equal(t, "status", p.status().Status, run.GoalMet)
	p.wantVerdicts("refined", "refined", "refined")
	p.hone("show", "2").exits(0, "clarity-ac", "-Lower src/value, round 1.")
}

func TestRefineRounds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lens, flags, reason, lenses, phrase string
	}{
		"convergence":          {"echo '- [ ] same'", "", "converged", "repo-grounding", "clarity-ac changed nothing"},
		"an idle first lens":   {`[ $n = 1 ] && echo Lower the score || ` + goodLens, "--rounds 2", "completed", "repo-grounding clarity-ac", ""},
		"degradation":          {`[ $n = 1 ] && echo 1 2 3 4 5 6 7 8 9 10 || echo '- [ ] 4 5 6 7'`, "--rounds 2", "degraded", "repo-grounding clarity-ac", "degraded:clarity-ac"},
		"a quarter is no loss": {`[ $n = 1 ] && echo 1 2 3 4 5 6 7 8 || echo '- [ ] 4 5 6'`, "--rounds 2", "completed", "repo-grounding clarity-ac", ""},
		"the round cap":        {goodLens, "--rounds 15 --lenses clarity,repo", "round_cap_reached", "clarity-ac repo-grounding" + strings.Repeat(" adversarial", 8), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRefineProject(t).refine(refiner(c.lens, ""), strings.Fields("--dry-run "+c.flags)...).refined(0, c.reason, c.phrase)
			var lenses []string
			for _, round := range r.Record.Rounds {
				lenses = append(lenses, string(round.Lens))
			}
			equal(t, "lenses", strings.Join(lenses, " "), c.lenses)
			equal(t, "status", r.Record.Status, c.reason)
			equal(t, "rounds", r.Record.Metadata.RoundsExecuted, len(lenses))
			equal(t, "converged", r.Record.Metadata.ConvergedEarly, c.reason == "converged")
			equal(t, "degraded", strings.Join(r.Record.Metadata.DegradedRounds, "") == "2:clarity-ac", c.reason == "degraded")
		})
	}
}

// Each lens gets its own instructions, and what it gets wrong is sent back once.
func TestRefineLenses(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	lens := `case $n in
1) echo 'Edit src/gone.go';; 2) echo 'Edit src/value';;
3|4) echo 'Edit src/value, maybe';;
5) echo 'Edit src/value, a.go (new), b.go (new), c.go (new), d.go (new)';; 6) echo 'Edit src/value, and no more';;
7) echo 'Edit src/value, and test src/none.go';; 8) echo 'Edit src/value, and test it';; esac`
	r := p.refine(refiner(lens, ""), "--dry-run", "--rounds", "4").refined(0, "completed", "the clarity-ac check still fails")
	equal(t, "calls", p.note("calls"), "8\n")
	contains(t, p.note("call.2"), "lens: repo-grounding", "`src/gone.go` does not exist")
	contains(t, p.note("call.4"), "lens: clarity-ac", "no acceptance criteria", `hedges with "maybe"`)
	contains(t, p.note("call.6"), "lens: sizing", "4 files to change, and the cap is 3")
	contains(t, p.note("call.8"), "lens: adversarial", "\n20. ", "`src/none.go` does not exist")
	for i, warnings := range []int{0, 2, 0, 0} {
		equal(t, "warnings", len(r.Record.Rounds[i].Warnings), warnings)
	}
}

func TestRefineOutsideARepository(t *testing.T) {
	t.Parallel()
	p := projectAt(t, gittest.At(t, t.TempDir()))
	p.Write("request.md", "\ufeffRotate the\r\nsecrets\r\n")
	r := p.hone("refine", "--from-file", "request.md", "--agent-cmd", refiner(goodLens, goodTask), "--rounds", "1", "--json").
		refined(3, "needs_approval", "context is sparse", "hone resume --yes")
	equal(t, "the prompt", r.Record.OriginalPrompt, "Rotate the\nsecrets")
	equal(t, "the context", fmt.Sprint(r.Record.Metadata.ContextSparse, r.Record.Metadata.HeadSHA), "trueunknown")
	equal(t, "status", p.status().Status, run.Waiting)
	p.hone("resume", "--json").refined(3, "needs_approval")

	// A journal from elsewhere is not trusted.
	if err := os.RemoveAll(filepath.Join(p.home, ".local/state/hone/approvals")); err != nil {
		t.Fatal(err)
	}
	p.hone("resume", "--yes").exits(3, "hone approve --run")
	p.hone("approve", "--run", r.RunID, "--yes").exits(0, "Rotate the")
	p.hone("resume", "--yes").exits(0, "refine-prompt: status=approved rounds_executed=1 artifact="+r.Path)
	equal(t, "the work", p.Read("done"), "call 2\n")
}

func TestRefineRetriesOnce(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	lens := `case $n in 1) ;; 3|4) echo 'no route to the model' >&2; exit 1;; *) ` + goodLens + `;; esac`
	r := p.refine(refiner(lens, ""), "--dry-run").refined(1, "aborted", "clarity-ac lens failed twice", "no route to the model")
	equal(t, "the partial artifact", fmt.Sprint(r.Record.Status, len(r.Record.Rounds)), "aborted1")
	contains(t, r.Record.Metadata.Error, "no route")
	equal(t, "tokens", p.hone("resume", "--json").refined(0, "completed").Tokens, 600)
}

func TestRefineSurvivesAStopAndACrash(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	agent := refiner(`[ $n != 1 ] || { `+pause("lens")+`; }; `+goodLens, `[ $n != 3 ] || { `+pause("task")+`; }; `+goodTask)
	h := p.start(refineArgs(agent, "--rounds", "2", "--yes")...)
	p.await("lens")
	p.hone("stop").exits(0)
	p.leave("lens.go", "")
	equal(t, "rounds", len(h.wait().refined(0, "operator_stop").Record.Rounds), 1)

	h = p.start("resume")
	p.await("task")
	h.signal(syscall.SIGKILL)
	h.wait()
	equal(t, "status", fmt.Sprint(p.status().Kind, " ", p.status().Status), "refine interrupted")
	r := p.hone("resume", "--json").refined(0, "approved")
	equal(t, "the work", p.Git("show", r.Branch+":done"), "call 4")
}

func TestRefineRefusesBadInput(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	p.Sh("echo x > .env; ln -s .env request.md; ln -s .git/hooks folder")
	for flags, phrase := range map[string]string{
		"--lenses repo,style": `"style" is not a lens`, "--rounds 0": "--rounds", "--from-file AGENTS.md": "two prompts", "--to gh": "--to",
		"--continue --interactive": "unattended", "--max-iterations 2": "--continue", "--output src": "not a regular file",
		"--scope [": "--scope", "--scope /etc": "--scope",
	} {
		p.refine("exit 9", strings.Fields(flags)...).exits(2, phrase)
	}
	p.hone("refine", " \n").exits(2, "empty")
	p.hone("refine", "--from-file", "missing.md").exits(2, "missing.md")
	p.hone("refine", "No agent").exits(3, "--agent-cmd")
	p.hone("refine", "--from-file", ".ENV").exits(3, pathViolation+".ENV")
	p.hone("refine", "--from-file", "request.md").exits(3, pathViolation+"request.md")
	p.hone("refine", "Use @.env").exits(3, pathViolation+".env")
	p.refine("exit 9", "--output", "key.pem").exits(3, pathViolation)
	p.refine("exit 9", "--artifact-dir", "folder/a").exits(3, pathViolation)
	p.Sh("ln -s " + p.scratch + " .autospec")
	p.refine("exit 9").exits(2, "is a link")
	p.env = append(p.env, "AUTOSPEC_REFINE_MAX_ROUNDS=many")
	p.refine("exit 9", "--artifact-dir", "a").exits(2, "AUTOSPEC_REFINE_MAX_ROUNDS")
	p.hone("status").exits(2, "nothing has been run")
}

func TestRefineEndsWhenALensOpensAForbiddenPath(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	p.Write(".env", "x")
	r := p.refine(refiner("cat .env; "+goodLens, goodTask), "--yes").refined(3, "path_violation", pathViolation+".env")
	equal(t, "rounds", len(r.Record.Rounds), 0)
}

func TestRefineLeaksNoMarker(t *testing.T) {
	t.Parallel()
	const marker = "planted-8f3a1c77e2"
	p := newProject(t, map[string]string{".env": marker, "id.pem": marker, "a/KEYS.PEM": marker})
	p.Sh("mkdir -p docs/specs; ln -s .env AGENTS.md; ln -s ../../id.pem docs/specs/a.md; ln -s AGENTS.md notes.txt")
	p.Commit("Add links", map[string]string{"CLAUDE.md": "Run " + p.Dir + "/check.sh."})
	home := gittest.At(t, p.home)
	home.Sh("mkdir -p .autospec/projects/p/memory; ln -s " + p.Path(".env") + " .autospec/projects/p/memory/feedback_score.md")
	p.env = append(p.env, "SERVICE_TOKEN="+marker, "OLDPWD="+p.Dir)

	// The lens gives away all that it can find. The second iteration reads a commit, not the checkout.
	lens := `grep -Rh planted . ; echo "$SERVICE_TOKEN"; echo "${OLDPWD-}" >> "$T/oldpwd"; ` + goodLens
	task := `[ -e done ] && echo '` + acceptedResult("None.") + `' || echo '` + acceptedResult("- More") + `'; echo $n >> done`
	res := p.refine(refiner(lens, task), "--continue", "--yes", "--rounds", "1")
	res.refined(0, "convergence_clean", "AGENTS.md was left out", "docs/specs/a.md was left out", "feedback_score.md was left out")
	lacks(t, res.stdout+res.stderr, marker)
	contains(t, p.note("call.1"), "Run ./check.sh.")
	lacks(t, p.note("call.1")+p.note("call.3")+p.note("oldpwd"), p.Dir)
	for _, dir := range []string{p.scratch, p.Path(".autospec"), p.Path(".git/hone")} {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.Contains(artifactText(t, path), marker) {
				t.Errorf("the marker is in %s", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRefineHandsChildrenToTasksInOrder(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	// The parent alone is far shorter than the round before; with its children it is not.
	lens := `[ $n = 1 ] && echo Store the value and then serve the value to all || printf 'Goal.\n# Child 1: Store\nStore the value\n# Child 2: Serve\nServe it\n'`
	r := p.refine(refiner(lens, goodTask), "--lenses", "repo,sizing", "--rounds", "2", "--yes", "--check", "[ -e done ]").refined(0, "approved")
	equal(t, "children", fmt.Sprint(len(r.Record.Children), r.Record.Children[1].DependsOn), "2 [1]")
	equal(t, "the handoff", fmt.Sprint(r.Record.Metadata.HandoffTarget, r.Record.Metadata.HandoffExecuted), "hone tasktrue")
	contains(t, p.note("call.4"), "Serve it", "1. Store (done)", "Goal.")
	equal(t, "the work", p.Git("show", r.Branch+":done"), "call 3\ncall 4")
	equal(t, "the checkout", p.Git("status", "--porcelain"), "")
	equal(t, "the newest run", p.status().RunID, r.RunID)
	p.hone("diff").exits(0, "+call 3\n+call 4")

	// The second child builds on the first, and so waits for it.
	p.leave("calls", "0\n")
	r = p.refine(refiner(lens, "echo no result"), "--lenses", "repo,sizing", "--rounds", "2", "--yes").refined(1, "handoff_failed", "not accepted")
	equal(t, "tasks", len(r.Record.Metadata.HandoffRuns), 1)
}

func TestRefineAdvisesResumingItselfWhenItsTaskIsBlocked(t *testing.T) {
	t.Parallel()
	r := newRefineProject(t).refine(refiner(goodLens, "exit 9"), "--rounds", "1", "--yes", "--backoff", "1ms").refined(1, "handoff_failed", "is blocked")
	contains(t, r.Detail, "`hone resume --run "+r.RunID+"`")
}

func TestRefineHandsOffToAutospec(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	refine := func(flags ...string) result {
		return p.refine(refiner(goodLens, "exit 9"), append(flags, "--rounds", "1", "--yes")...)
	}
	r := refine("--to", "autospec").refined(3, "no_dispatcher", "code_health:loop_handoff_no_dispatcher_for_harness")
	equal(t, "the record", fmt.Sprint(r.Record.Status, *r.Record.Metadata.HandoffExitCode), "handoff_failed127")
	if res := p.hone("resume").exits(3); !strings.HasPrefix(res.stdout, r.Prompt+"\n") {
		t.Errorf("the prompt is not printed:\n%s", res.stdout)
	}

	p.withAutospec("", "", "exit 13")
	refine("--dry-run").refined(0, "completed")
	equal(t, "dispatches", p.note("dispatches"), "")
	r = refine().refined(0, "approved", "Merged.")
	equal(t, "the record", fmt.Sprint(r.Record.Metadata.HandoffTarget, r.Record.Metadata.HandoffExecuted, r.Tokens), "/autospec --autonomoustrue 1100")
	contains(t, p.note("dispatch.1"), "/autospec --autonomous "+r.Prompt, "--permission-mode acceptEdits")
	lacks(t, p.note("dispatch.1"), "dangerously", "bypass")
	equal(t, "the target", refine("--interactive").refined(0, "approved").Record.Metadata.HandoffTarget, "/autospec")
	contains(t, p.note("dispatch.2"), "/autospec "+r.Prompt)
	meta := refine("--autonomous").refined(1, "handoff_failed").Record.Metadata
	equal(t, "the record", fmt.Sprint(meta.HandoffExecuted, *meta.HandoffExitCode), "false 13")

	p.env = append(p.env, "AUTOSPEC_HANDOFF_DISPATCHER_KIND=codex")
	refine("--to", "autospec").refined(3, "no_dispatcher", "names codex")
}

func TestRefineAsksOnATerminal(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t).withAutospec()
	p.leave("claude", "#!/bin/sh\necho Your question?; read -r answer; echo \"$answer $*\" > \"$T/session\"")
	term := p.inTerminal("refine", "Lower the score", "--agent-cmd", goodLens, "--rounds", "1", "--interactive")
	term.shows("Round 1   repo-grounding")
	term.answer("Hand this prompt to /autospec?", "n\n")
	term.exits(0)
	equal(t, "the reason", p.status().Reason, "aborted")

	term = p.inTerminal("resume")
	term.answer("Hand this prompt to /autospec?", "y\n")
	term.answer("Your question?", "mine\n")
	term.exits(0)
	contains(t, p.note("session"), "mine -- /autospec Lower src/value")
}

func TestRefineTwiceAtOnce(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	args := refineArgs(goodLens, "--dry-run", "--rounds", "1")
	first, second := p.start(args...), p.start(args...)
	a, b := first.wait().refined(0, "completed"), second.wait().refined(0, "completed")
	if files, _ := os.ReadDir(filepath.Dir(a.Path)); len(files) != 4 || a.Record.Metadata.RunID == b.Record.Metadata.RunID {
		t.Errorf("%v", files)
	}
}

func TestRefineUpdate(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	p.hone("refine", " Update ").exits(0, "no installed copy", "go install")
	p.hone("skills", "install").exits(0)
	home := gittest.At(t, p.home)
	const skill = ".claude/skills/autospec-refine/SKILL.md"
	home.Write(skill, "My own line.\n"+home.Read(skill))
	p.hone("refine", "update").exits(0, "current", "edited", "-My own line.")
}

func TestANoteToARefinementReachesItsTask(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	agent := refiner(pause("lens")+"; "+goodLens, `case $n in 2) `+pause("task")+`; echo unfinished;; *) `+goodTask+`;; esac`)
	h := p.start(refineArgs(agent, "--rounds", "1", "--to", "task", "--yes")...)
	p.await("lens")
	p.hone("steer", "Keep it short").exits(0)
	p.leave("lens.go", "")
	p.await("task")
	p.hone("steer", "Leave the notes alone").exits(0)
	p.leave("task.go", "")
	h.wait().exits(0)
	contains(t, p.note("call.2"), "Keep it short")
	for _, note := range []string{"Keep it short", "Leave the notes alone"} {
		equal(t, note, strings.Count(p.note("call.3"), note), 1)
	}
}

func TestADispatchWaitsOutAnOutageAndTakesTheNotes(t *testing.T) {
	t.Parallel()
	overloaded := `echo '{"type":"result","is_error":true,"result":"API Error: 529 Overloaded"}'; exit 1`
	p := newRefineProject(t).withAutospec(overloaded, overloaded, ":")
	p.refine(refiner(goodLens, ""), "--rounds", "1", "--backoff", "20ms").refined(3, "needs_approval")
	p.hone("steer", "Keep it short").exits(0)
	p.hone("resume", "--yes", "--json").refined(0, "approved")
	contains(t, p.note("dispatch.3"), "Keep it short")
}
