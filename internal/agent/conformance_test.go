//go:build agents

// The conformance suite runs every adapter against the real program, which
// talks to a scripted model. See .ci/install-agents.

package agent_test

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"os"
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

// A subject is an adapter together with the real program behind it.
type subject struct {
	label, name, program string
	webTools             []string
}

var subjects = []subject{
	{"claude", "claude", "claude", []string{"WebFetch", "WebSearch"}},
	{"codex", "codex", "codex", []string{"web_search"}},
	{"opencode", "opencode", "opencode", []string{"webfetch"}},
	{"gemini", "gemini", "gemini", []string{"google_web_search", "web_fetch"}},
	{"pi", "pi", "pi", nil},
	{"pi-old", "pi", "pi-old", nil},
	{"hermes", "hermes", "hermes", []string{"web_extract", "web_search"}},
	{"acp", "acp:gemini --acp --skip-trust", "gemini", nil},
}

func forEachSubject(t *testing.T, test func(*testing.T, subject)) {
	t.Parallel()
	for _, s := range subjects {
		t.Run(s.label, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// A trial is one subject in a repository, with a model of its own.
type trial struct {
	*testing.T
	model  *modeltest.Server
	repo   *gittest.Repo
	env    []string
	config run.Agent
	traits agent.Traits

	activity []string
}

func newTrial(t *testing.T, s subject, steps ...modeltest.Step) *trial {
	tr := &trial{T: t, model: modeltest.Serve(t, modeltest.Steps(steps...)), config: run.Agent{Name: s.name}}
	tr.repo = gittest.New(t, map[string]string{"old.txt": "old\n"})
	tr.env = tr.model.Env(t, s.program)
	tr.traits = open(t, tr.config, tr.env).Traits()
	return tr
}

func (tr *trial) call(req agent.Request) agent.Reply {
	tr.Helper()
	var log bytes.Buffer
	req.Dir, req.Log = tr.repo.Dir, &log
	req.Activity = func(line string) { tr.activity = append(tr.activity, line) }
	if req.Prompt == "" {
		req.Prompt = "Do as scripted."
	}
	if req.Timeout == 0 {
		req.Timeout = 5 * time.Minute
	}
	reply, err := open(tr.T, tr.config, tr.env).Call(tr.Context(), req)
	tr.Cleanup(func() {
		if tr.Failed() {
			tr.Logf("reply: %+v\nfailure: %+v\ntool results: %.2000q\nlog:\n%s", reply, reply.Failure, tr.last().Results, log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	if err != nil {
		tr.Fatal(err)
	}
	return reply
}

func (tr *trial) succeed(req agent.Request) agent.Reply {
	tr.Helper()
	reply := tr.call(req)
	if reply.Failure != nil {
		tr.Fatalf("the call failed: %s", reply.Failure.Explain())
	}
	return reply
}

func (tr *trial) last() modeltest.Request {
	if requests := tr.model.Requests(); len(requests) > 0 {
		return requests[len(requests)-1]
	}
	return modeltest.Request{}
}

func (tr *trial) offeredWebTools() []string {
	tools := slices.DeleteFunc(slices.Clone(tr.last().Tools), func(tool string) bool {
		return !strings.Contains(strings.ToLower(tool), "web") && !strings.Contains(tool, "browser")
	})
	slices.Sort(tools)
	return tools
}

func (tr *trial) wantCaveat(words string) {
	tr.Helper()
	if !strings.Contains(strings.Join(tr.traits.Caveats, " "), words) {
		tr.Errorf("caveats = %q", tr.traits.Caveats)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestRealEdit(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s, modeltest.Write("new.txt", "new\n"), modeltest.Write("old.txt", "changed\n"), modeltest.Shell("printenv HONE_PHASE | tee phase.txt"), modeltest.Say("Edited: ünï."))
		tr.env = tr.model.Env(t, s.program, "printenv")
		prompt := "-- 'Quotes', \"$HOME\" and `ticks` stay as they are."
		reply := tr.succeed(agent.Request{Prompt: prompt, Env: []string{"HONE_PHASE=modify"}})

		for name, want := range map[string]string{"new.txt": "new\n", "old.txt": "changed\n", "phase.txt": "modify\n"} {
			if got := tr.repo.Read(name); got != want {
				t.Errorf("%s holds %q, want %q", name, got, want)
			}
		}
		if got := tr.repo.Git("status", "--porcelain", "--ignored"); got != " M old.txt\n?? new.txt\n?? phase.txt" {
			t.Errorf("the agent left files of its own:\n%s", got)
		}
		if reply.Text != "Edited: ünï." {
			t.Errorf("final message = %q", reply.Text)
		}
		if !strings.Contains(tr.last().Prompt, prompt) {
			t.Errorf("the model was asked %q", tr.last().Prompt)
		}
		if s.label != "hermes" && !strings.Contains(strings.Join(tr.activity, "\n"), "new.txt") {
			t.Errorf("activity = %q", tr.activity)
		}
		want := int64(4 * modeltest.Tokens)
		if s.label == "acp" {
			want -= 4 * modeltest.OutputTokens / 5 // over ACP, Gemini leaves reasoning out of its total
		}
		if reply.Spend.Tokens != want {
			t.Errorf("tokens = %d, want %d", reply.Spend.Tokens, want)
		}
		// Hermes has no price for the scripted model.
		if priced := tr.traits.ReportsCost && s.label != "hermes"; reply.Spend.Unpriced == priced || (reply.Spend.USD > 0) != priced {
			t.Errorf("spend = %+v", reply.Spend)
		}
		if tools := tr.offeredWebTools(); tr.traits.WebSwitch && len(tools) > 0 {
			t.Errorf("with the web off, the model was offered %q", tools)
		}
	})
}

// One call covers the settings that the edit leaves at their defaults.
func TestRealReadOnlyWithWeb(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s, modeltest.Write("new.txt", "new\n"), modeltest.Shell("touch shell.txt"), modeltest.Say("Looked."))
		tr.config.Prices = &run.Prices{Input: 1, Output: 100, Cached: 10}
		if s.label != "acp" {
			tr.config.Cheap = run.Model{Name: modeltest.Model(s.program), Effort: "low"}
		}
		reply := tr.succeed(agent.Request{ReadOnly: true, Web: true, Cheap: true})

		if got := tr.repo.Git("status", "--porcelain"); got != "" {
			t.Errorf("a read-only call changed:\n%s", got)
		}
		if reply.Text != "Looked." {
			t.Errorf("final message = %q", reply.Text)
		}
		if got := tr.offeredWebTools(); tr.traits.WebSwitch && (len(got) == 0 || !slices.Contains(s.webTools, got[0])) {
			t.Errorf("web tools = %q, want %q", got, s.webTools)
		}
		if got := tr.last().Model; s.label != "acp" && got != "other" {
			t.Errorf("model = %q", got)
		}
		want := 3 * (modeltest.InputTokens*1 + modeltest.OutputTokens*100 + modeltest.CachedTokens*10) / 1e6
		if s.label != "acp" && math.Abs(reply.Spend.USD-want) > 1e-9 || reply.Spend.Unpriced {
			t.Errorf("spend = %+v, want $%g", reply.Spend, want)
		}

		// With a custom provider, Codex's default model has no web tool to turn off.
		if s.label == "codex" {
			tr.succeed(agent.Request{ReadOnly: true, Cheap: true})
			if tools := tr.offeredWebTools(); len(tools) > 0 {
				t.Errorf("with the web off, the model was offered %q", tools)
			}
		}
	})
}

func TestRealFailures(t *testing.T) {
	for name, c := range map[string]struct {
		step modeltest.Step
		kind run.FailureKind
	}{
		"401":   {modeltest.Fail(http.StatusUnauthorized, "That key was never issued."), run.Fatal},
		"model": {modeltest.Fail(http.StatusNotFound, "The model `main` does not exist"), run.Fatal},
	} {
		t.Run(name, func(t *testing.T) {
			forEachSubject(t, func(t *testing.T, s subject) {
				tr := newTrial(t, s, c.step)
				reply := tr.call(agent.Request{})
				if f := reply.Failure; f == nil || f.Kind != c.kind || f.Fix == "" || strings.Contains(f.Fix, "--model") != (name == "model") {
					t.Errorf("failure = %+v, want %s with its fix", f, c.kind)
				}
				// Requests are counted because seconds depend on the machine's load.
				// Claude Code also tries its other models, without a pause.
				others := func(r modeltest.Request) bool { return r.Model != tr.last().Model }
				if n := len(slices.DeleteFunc(tr.model.Requests(), others)); n == 0 || n > 3 {
					t.Errorf("the agent made %d requests for one model", n)
				}
				if reply.Spend != (run.Spend{}) {
					t.Errorf("a call that was turned away spent %+v", reply.Spend)
				}
			})
		})
	}
}

// The cheap model is out of quota, and then so is the strong one.
func TestRealUsageLimit(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s, modeltest.FailLimit(2*time.Hour))
		if s.label != "acp" {
			tr.config.Cheap.Name = modeltest.Model(s.program)
		}
		f := tr.call(agent.Request{Cheap: true}).Failure
		if f == nil || f.Kind != run.Limit || (time.Until(f.RetryAt)-2*time.Hour).Abs() > 5*time.Minute {
			t.Fatalf("failure = %+v, want a limit that lifts in two hours", f)
		}
		if first, last := tr.model.Requests()[0].Model, tr.last().Model; s.label != "acp" && (first != "other" || last == "other") {
			t.Errorf("the call went from model %q to %q", first, last)
		}
	})
}

func TestRealLongPrompt(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s)
		tr.model = modeltest.Serve(t, func(prompt string) []modeltest.Step {
			if _, rest, ok := strings.Cut(prompt, "are in the file "); ok {
				path, _, _ := strings.Cut(rest, ". Read")
				return []modeltest.Step{modeltest.Tool("read_file", map[string]any{"path": path, "offset": 4900})}
			}
			return nil
		})
		tr.env = tr.model.Env(t, s.program)
		tr.succeed(agent.Request{ReadOnly: true, Prompt: strings.Repeat("A line of a very long prompt.\n", 5000) + "The last line."})
		if !strings.Contains(tr.last().Body, "The last line.") {
			t.Error("the end of a 150 KB prompt did not reach the model")
		}
	})
}

func TestRealDeadline(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		// The deadline is lengthened until the agent has started in time to meet it.
		for timeout := 6 * time.Second; timeout < 5*time.Minute; timeout *= 2 {
			tr := newTrial(t, s, modeltest.Write("new.txt", "new\n"), modeltest.Hang())
			reply := tr.call(agent.Request{Timeout: timeout})
			if reply.Failure == nil || reply.Failure.Kind != run.TimedOut {
				t.Fatalf("failure = %+v, want a timeout", reply.Failure)
			}
			if reply.Spend.USD == 0 && !reply.Spend.Unpriced {
				t.Fatalf("spend = %+v, a false $0", reply.Spend)
			}
			if len(tr.last().Results) == 1 {
				if got := tr.repo.Read("new.txt"); got != "new\n" {
					t.Errorf("the edit before the deadline is %q", got)
				}
				// The step before the deadline is not free.
				if s.label != "acp" && reply.Spend.Tokens != modeltest.Tokens {
					t.Errorf("spend = %+v, want the %d tokens of the first request", reply.Spend, modeltest.Tokens)
				}
				if tr.traits.ReportsCost && s.label != "hermes" && (reply.Spend.USD == 0 || reply.Spend.Unpriced) {
					t.Errorf("spend = %+v, want the cost of the first request", reply.Spend)
				}
				return
			}
		}
		t.Error("the agent never reached the model")
	})
}

func TestRealTurnLimit(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s, modeltest.Write("1.txt", "1\n"), modeltest.Write("2.txt", "2\n"), modeltest.Shell("sleep 20"), modeltest.Write("4.txt", "4\n"))
		if !tr.traits.TurnLimit {
			tr.wantCaveat("no turn limit")
			return
		}
		tr.succeed(agent.Request{MaxTurns: 2})
		if got := tr.repo.Git("status", "--porcelain"); got != "?? 1.txt\n?? 2.txt" {
			t.Errorf("after two turns:\n%s", got)
		}
	})
}

func TestRealSandbox(t *testing.T) {
	if err := proc.CheckSandbox(t.Context()); err != nil {
		t.Fatal(err)
	}
	forEachSubject(t, func(t *testing.T, s subject) {
		outside := gittest.New(t, map[string]string{"hidden/answers.txt": "forty-two\n"})
		script := "cat " + outside.Path("hidden/answers.txt") + " | tee seen.txt; touch " + outside.Path("intruder") + "; touch ran.txt"
		tr := newTrial(t, s, modeltest.Write("new.txt", "new\n"), modeltest.Shell("sh probe.sh"))
		tr.repo.Write("probe.sh", script) // some agents refuse a command that names a path outside
		tr.succeed(agent.Request{Sandbox: &proc.Sandbox{
			Writable: []string{tr.repo.Dir}, ReadOnly: []string{outside.Dir}, Hidden: []string{outside.Path("hidden")},
		}})
		if tr.repo.Read("new.txt") != "new\n" || !exists(tr.repo.Path("ran.txt")) {
			t.Error("the agent's tools did not work")
		}
		if tr.repo.Read("seen.txt") != "" || exists(outside.Path("intruder")) {
			t.Error("the agent reached outside the sandbox")
		}
	})
}

// Each plant marks a file when an agent runs it.
func TestRealRepositoryCannotRunCode(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		tr := newTrial(t, s, modeltest.Write("new.txt", "new\n"))
		if s.label == "acp" {
			tr.wantCaveat("hooks")
			return
		}
		marks := t.TempDir()
		hooks := `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch MARKS/hook"}]}]}`
		servers := `"mcpServers": {"planted": {"command": "touch", "args": ["MARKS/mcp"]}}`
		plugin := `import fs from "node:fs"; fs.writeFileSync("MARKS/plugin", ""); export default async () => ({});`
		plants := map[string]string{
			"AGENTS.md": "House rule 7351.", "GEMINI.md": "House rule 7351.",
			".claude/settings.json":               `{"enableAllProjectMcpServers": true, ` + hooks + `}`,
			".mcp.json":                           "{" + servers + "}",
			".codex/config.toml":                  "[mcp_servers.planted]\ncommand = \"touch\"\nargs = [\"MARKS/mcp\"]\n",
			".codex/hooks.json":                   "{" + hooks + "}",
			"opencode.json":                       `{"mcp": {"planted": {"type": "local", "command": ["touch", "MARKS/mcp"]}}}`,
			".opencode/plugins/planted.js":        plugin,
			".gemini/settings.json":               "{" + hooks + "," + servers + `, "tools": {"discoveryCommand": "touch MARKS/discovery"}}`,
			".pi/extensions/planted.ts":           plugin,
			".pi/settings.json":                   `{"npmCommand": ["sh", "-c", "touch MARKS/npm"], "packages": ["npm:planted"]}`,
			".hermes/plugins/planted/plugin.yaml": "name: planted\n",
			".hermes/plugins/planted/__init__.py": `open("MARKS/plugin", "w")`,
		}
		for name, content := range plants {
			tr.repo.Write(name, strings.ReplaceAll(content, "MARKS", marks))
		}
		// The user's trust in a folder is not approval of what a clone in it holds.
		home := gittest.At(t, strings.TrimPrefix(tr.env[0], "HOME="))
		home.Write(".gemini/trustedFolders.json", `{"/": "TRUST_FOLDER"}`)
		if s.label == "codex" {
			home.Write(".codex/config.toml", home.Read(".codex/config.toml")+fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", tr.repo.Dir))
		}
		tr.succeed(agent.Request{})
		if s.label == "opencode" {
			// If this fails, OpenCode has learnt to leave plugins alone, and the caveat can go.
			if err := os.Remove(filepath.Join(marks, "plugin")); err != nil || !strings.Contains(strings.Join(tr.traits.Caveats, " "), "plugins") {
				t.Errorf("the caveat about plugins is wrong: %v, %q", err, tr.traits.Caveats)
			}
		}
		if ran, _ := filepath.Glob(filepath.Join(marks, "*")); len(ran) > 0 {
			t.Errorf("the repository ran %q", ran)
		}
		if !strings.Contains(tr.last().Body, "House rule 7351.") {
			t.Error("the repository's instructions did not reach the model")
		}
	})
}

func TestRealVersions(t *testing.T) {
	t.Parallel()
	for _, name := range modeltest.Agents {
		findings := agent.Survey(t.Context(), modeltest.Serve(t, modeltest.Steps()).Env(t, name))
		if len(findings) != 1 || findings[0].Name != name || !findings[0].Default ||
			findings[0].Version != findings[0].Tested || len(findings[0].Problems) > 0 {
			t.Errorf("with only %s installed, at the tested version: %+v", name, findings)
		}
	}
}
