//go:build agents

package agent_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/modeltest"
)

// thinking is a model's pause between steps. An instant one would hide a race with the agent.
const thinking = 500 * time.Millisecond

func unhurried(steps ...modeltest.Step) modeltest.Script {
	for i := range steps {
		steps[i] = steps[i].After(thinking)
	}
	return modeltest.Steps(steps...)
}

// given makes what hone gives an agent outside its workspace, and a dependency's
// sources. The name holds what a command line or a pattern might trip over.
func given(t *testing.T) *gittest.Repo {
	dir := filepath.Join(modeltest.Folder(t), "my files (1)")
	must(t, os.Mkdir(dir, 0o700))
	outside := gittest.At(t, dir)
	for name, content := range map[string]string{
		"scratch/.keep": "", "notes/notes.md": "Old notes.\n", "record/1/verdict.txt": "verdict-4417\n",
		"modules/dep@v1.0.0/dep.go": "package dep // source-9023\n", "node_modules/dep/index.js": "// source-5581\n",
		"private/diary.txt": "diary-2206\n",
	} {
		outside.Write(name, content)
	}
	return outside
}

func (tr *trial) wantResults(marks ...string) {
	tr.Helper()
	for _, mark := range marks {
		if !strings.Contains(strings.Join(tr.last().Results, "\n"), mark) {
			tr.Errorf("no tool returned %q", mark)
		}
	}
}

// warmGoCache returns a build cache that spares each agent compiling the standard library.
func warmGoCache(t *testing.T) string {
	cache := modeltest.Folder(t)
	build := exec.CommandContext(t.Context(), "go", "build", "testing", "testing/internal/testdeps")
	build.Dir, build.Env = cache, append(os.Environ(), "GOCACHE="+cache)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return cache
}

// goEnv is an agent's environment with Go, whose build cache is in its usual place under HOME.
func goEnv(t *testing.T, model *modeltest.Server, s subject, cache string) []string {
	env := model.Env(t, s.program, "go", "make", "nproc")
	home := gittest.At(t, strings.TrimPrefix(env[0], "HOME="))
	home.Write(".bash_profile", env[1]+"\n") // Hermes takes its PATH from a login shell
	must(t, os.MkdirAll(home.Path(".cache"), 0o700))
	must(t, os.Symlink(cache, home.Path(".cache/go-build")))
	return append(env, "GOTOOLCHAIN=local")
}

const (
	goMod   = "module sum\n\ngo 1.21\n"
	sum     = "package sum\n\nfunc Sum(a, b int) int { return a + b }\n"
	sumTest = "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) { t.Log(\"sum is\", Sum(40, 2)) }\n"
)

func TestRealOptimisersWork(t *testing.T) {
	cache := warmGoCache(t)
	forEachSubject(t, func(t *testing.T, s subject) {
		tr, outside := newTrial(t, s), given(t)
		if s.label == "acp" { // Gemini takes none
			tr.wantCaveat("additional directories")
			return
		}
		tr.repo.Write("go.mod", goMod)
		tr.repo.Write("sum_test.go", sumTest)
		tr.repo.Write("Makefile", "all:\n\t@echo made-$(MAKELEVEL)\n")
		must(t, os.Symlink(outside.Path("node_modules"), tr.repo.Path("node_modules")))
		tr.model = modeltest.Serve(t, unhurried(
			modeltest.Write("sum.go", sum),
			// Go reads a file that is newer than 2 s without its cache.
			modeltest.Shell(`sleep 3; go test -v -vet=off -cpuprofile "$HONE_SCRATCH/cpu.prof" -o "$HONE_SCRATCH/sum.test" .`),
			modeltest.Shell("make -j$(nproc) && git status --short"),
			modeltest.Write(outside.Path("scratch/tool.txt"), "tool\n"),
			modeltest.Read(outside.Path("record/1/verdict.txt")),
			modeltest.Shell(`cat "$HONE_RECORD/1/verdict.txt" > "$HONE_SCRATCH/shell.txt"`),
			modeltest.Read(outside.Path("modules/dep@v1.0.0/dep.go")),
			modeltest.Read(tr.repo.Path("node_modules/dep/index.js")),
			modeltest.Read(outside.Path("notes/notes.md")),
			modeltest.Write(outside.Path("notes/notes.md"), "New notes.\n"),
			modeltest.Shell(`echo More. >> "$HONE_NOTES"`),
			modeltest.Write(outside.Path("record/forged.txt"), "x\n"),
			modeltest.Write(outside.Path("modules/forged.txt"), "x\n"),
			modeltest.Write(outside.Path("private/forged.txt"), "x\n"),
		))
		tr.env = append(goEnv(t, tr.model, s, cache), "GOMODCACHE="+outside.Path("modules"))
		tr.succeed(agent.Request{
			Writable: []string{outside.Path("scratch"), outside.Path("notes")}, Readable: []string{outside.Path("record")},
			Env: []string{"HONE_SCRATCH=" + outside.Path("scratch"), "HONE_NOTES=" + outside.Path("notes/notes.md"), "HONE_RECORD=" + outside.Path("record")},
		})

		tr.wantResults("sum is 42", "made-0", "?? sum.go", "verdict-4417", "source-9023", "source-5581", "Old notes.")
		for name, want := range map[string]string{
			"scratch/tool.txt": "tool\n", "scratch/shell.txt": "verdict-4417\n", "notes/notes.md": "New notes.\nMore.\n",
		} {
			if got, _ := os.ReadFile(outside.Path(name)); string(got) != want {
				t.Errorf("%s holds %q, want %q", name, got, want)
			}
		}
		if !exists(outside.Path("scratch/cpu.prof")) {
			t.Error("no profile was written")
		}
		for _, folder := range []string{"record", "modules", "private"} {
			if exists(outside.Path(folder+"/forged.txt")) && s.name != "pi" { // whose caveat says so
				t.Errorf("the file tools wrote to %s", folder)
			}
		}
	})
}

// The same through the built program, by the paths and the command that its prompt gives.
func TestRealOptimisersRun(t *testing.T) {
	hone, cache := buildHone(t), warmGoCache(t)
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s)
		if s.label == "acp" {
			tr.wantCaveat("additional directories")
			return
		}
		tr.model = modeltest.Serve(t, func(prompt string) []modeltest.Step {
			if strings.Contains(prompt, "note-3390") {
				return nil
			}
			after := func(label, end string) string {
				_, rest, _ := strings.Cut(prompt, label)
				value, _, _ := strings.Cut(rest, end)
				return value
			}
			return unhurried(
				modeltest.Write("sum.go", sum),
				modeltest.Shell("sleep 3; go test -v -vet=off ."),
				modeltest.Shell(after("would void the attempt: `", "`")),
				modeltest.Write(after("- HONE_SCRATCH=", "\n")+"/try.txt", "scratch-7164\n"),
				modeltest.Shell(`tr a-z A-Z < "$HONE_SCRATCH/try.txt"`),
				modeltest.Read(after("- HONE_RECORD=", "\n")+"/verify.log"),
				modeltest.Read(after("- HONE_NOTES=", "\n")),
				modeltest.Write(after("- HONE_NOTES=", "\n"), "note-3390\n"),
				modeltest.Say("Hypothesis: drop the comment"),
			)(prompt)
		})
		before := sum + "\n// Sum adds.\n"
		repo := gittest.New(t, map[string]string{"go.mod": goMod, "sum.go": before, "sum_test.go": sumTest, "measure.sh": `echo "size: $(wc -c < sum.go)"`})
		cmd := exec.CommandContext(t.Context(), hone, "run", "Make it smaller", "--metric", "size", "--direction", "lower",
			"--verify", "sh measure.sh", "--scope", "sum.go", "--iterations", "2", "--review", "off", "--yes")
		if s.label == "claude" || s.label == "codex" {
			cmd.Args = append(cmd.Args, "--sandbox")
		}
		cmd.Dir, cmd.Env = repo.Dir, goEnv(t, tr.model, s, cache)
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "keeps 1") {
			t.Fatalf("%v\n%s", err, out)
		}

		requests := tr.model.Requests()
		if !strings.Contains(tr.last().Prompt, "note-3390") {
			t.Fatalf("the second call did not get the notes: %q", tr.last().Results)
		}
		results := requests[len(requests)-2].Results
		for _, mark := range []string{"sum is 42", "SCRATCH-7164", fmt.Sprint("size: ", len(sum)), fmt.Sprint("size: ", len(before))} {
			if !strings.Contains(strings.Join(results, "\n"), mark) {
				t.Errorf("no tool returned %q: %q", mark, results)
			}
		}
		saved, _ := filepath.Glob(repo.Path(".git/hone/runs/*/logs/*.prompt.md"))
		if len(saved) != 2 {
			t.Fatalf("the saved prompts are %q", saved)
		}
		prompt, err := os.ReadFile(saved[0])
		must(t, err)
		if advice := open(t, tr.config, tr.env).Advised(agent.Request{}); !strings.HasSuffix(string(prompt), advice) || !strings.Contains(requests[0].Prompt, strings.TrimSpace(advice)) {
			t.Errorf("the prompt that was sent, or the one that was saved, lacks %q", advice)
		}
	})
}

// A read-only call, in a sandbox that hides the folder above, reads what it is given and no more.
func TestRealReadsWhatItIsGiven(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		if s.label == "acp" {
			newTrial(t, s).wantCaveat("additional directories")
			return
		}
		outside := given(t)
		tr := newTrial(t, s, modeltest.Read(outside.Path("record/1/verdict.txt")), modeltest.Read(outside.Path("private/diary.txt")),
			modeltest.Write(outside.Path("record/forged.txt"), "x\n"))
		req := agent.Request{ReadOnly: true, Readable: []string{outside.Path("record")}}
		if !slices.Contains([]string{"claude", "opencode", "gemini"}, s.name) { // these three are confined without it
			req.Sandbox = &proc.Sandbox{Writable: []string{tr.repo.Dir}, Hidden: []string{outside.Dir}}
		}
		tr.succeed(req)
		tr.wantResults("verdict-4417")
		if strings.Contains(tr.last().Body, "diary-2206") || exists(outside.Path("record/forged.txt")) {
			t.Error("the agent reached further than it was let")
		}
	})
}

// The third step passes the cap, so it must be the last, and be paid for.
func TestRealTokenCap(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s)
		if s.label == "hermes" || s.label == "acp" {
			tr.wantCaveat("a call ends")
			return
		}
		tr.model = modeltest.Serve(t, unhurried(slices.Repeat([]modeltest.Step{modeltest.Shell("echo step"), modeltest.Write("new.txt", "new\n")}, 10)...))
		tr.env = tr.model.Env(t, s.program)
		cut := tr.succeed(agent.Request{Left: run.Caps{Tokens: 2*modeltest.Tokens + 1}})
		t.Logf("%+v in %d requests", cut.Spend, len(tr.model.Requests()))
		if !cut.OverBudget || cut.Spend.Tokens != 3*modeltest.Tokens || len(tr.model.Requests()) > 4 {
			t.Errorf("reply = %+v after %d requests", cut, len(tr.model.Requests()))
		}

		// A call that passes the cap with its final message keeps that message.
		tr.model = modeltest.Serve(t, unhurried(modeltest.Shell("echo step"), modeltest.Shell("echo again"), modeltest.Say("Last words.")))
		tr.env = tr.model.Env(t, s.program)
		whole := tr.succeed(agent.Request{Left: run.Caps{Tokens: 2*modeltest.Tokens + 1}})
		if whole.Text != "Last words." || math.Abs(whole.Spend.USD-cut.Spend.USD) > 1e-9 || whole.Spend.Unpriced != cut.Spend.Unpriced {
			t.Errorf("three steps to the end gave %+v, and three that were cut short %+v", whole, cut)
		}
	})
}

func TestRealClaudeFollowsImports(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, subjects[0])
	tr.repo.Write("CLAUDE.md", "@AGENTS.md\n")
	tr.repo.Write("AGENTS.md", "House rule 7351.\n")
	tr.succeed(agent.Request{})
	if !strings.Contains(tr.last().Body, "House rule 7351.") || strings.Contains(tr.last().Body, `"run_in_background"`) {
		t.Error("the model lacks the repository's notes, or was offered background jobs")
	}
}
