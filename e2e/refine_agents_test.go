//go:build agents

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/modeltest"
	"github.com/hone/hone/internal/text"
)

// withRealAgent makes a real agent the only one, and points it at a scripted model.
func (p *project) withRealAgent(model *modeltest.Server, name string) *project {
	p.env = model.Env(p.t, name)
	p.home = strings.TrimPrefix(p.env[0], "HOME=")
	return p
}

func isLens(prompt string) bool { return strings.Contains(prompt, "# Your lens: ") }

func TestRealRefineLoop(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			lenses, tasks := 0, 0
			model := modeltest.Serve(t, func(prompt string) []modeltest.Step {
				if isLens(prompt) {
					lenses++
					return []modeltest.Step{modeltest.Say(fmt.Sprintf("Add `part%d.txt` (new), draft %d.\n\n- [ ] it exists", tasks+1, lenses))}
				}
				tasks++
				next := fmt.Sprintf("- Add part %d", tasks+1)
				if tasks == 3 {
					next = "None."
				}
				return []modeltest.Step{modeltest.Shell(fmt.Sprintf("echo part > part%d.txt", tasks)), modeltest.Say(acceptedResult(next))}
			})
			p := newRefineProject(t).withRealAgent(model, name)
			r := p.hone("refine", "Add three parts", "--continue", "--yes", "--json", "--check", "test -e part1.txt", "--model", "other", "--cheap-model", "small").
				refined(0, "convergence_clean")
			equal(t, "iterations", r.Loop.IterationsExecuted, 3)
			equal(t, "the commits", p.Git("log", "--format=", "--name-only", "HEAD.."+r.Branch), "part3.txt\npart2.txt\npart1.txt")
			equal(t, "tokens", r.Loop.TokensUsed, (9+3*2)*modeltest.Tokens)
			equal(t, "the checkout", p.Git("status", "--porcelain"), "")
			for _, request := range model.Requests() {
				equal(t, "the model", request.Model, "other")
				if isLens(request.Prompt) {
					lacks(t, request.Body, p.Dir)
				}
			}
		})
	}
}

// Each agent gets the skill and the prompt to its model, and can then do the work.
func TestRealAutospecHandoff(t *testing.T) {
	for _, c := range [][2]string{
		{"claude", ".claude/skills/autospec/SKILL.md"},
		{"claude", ".claude/commands/autospec.md"},
		{"codex", ".agents/skills/autospec/SKILL.md"},
		{"codex", ".codex/skills/autospec/SKILL.md"},
		{"codex", ".codex/prompts/autospec.md"},
		{"opencode", ".config/opencode/agent/autospec.md"},
	} {
		t.Run(c[1], func(t *testing.T) {
			model := modeltest.Serve(t, func(prompt string) []modeltest.Step {
				if isLens(prompt) {
					return []modeltest.Step{modeltest.Say("Lower it, and quote !`touch expanded` as text.")}
				}
				return []modeltest.Step{modeltest.Write(".autospec/run-summary.md", "## PRs merged\n- #7 Lower\n"), modeltest.Say("Merged.")}
			})
			p := newRefineProject(t).withRealAgent(model, c[0])
			gittest.At(t, p.home).Write(c[1], "---\nname: autospec\ndescription: A stand-in\n---\nThe stand-in skill was loaded.\n")
			r := p.hone("refine", "Lower the score", "--rounds", "1", "--continue", "--yes", "--json").refined(0, "convergence_clean")
			equal(t, "the pull requests", fmt.Sprint(r.Loop.Iterations[0].HandoffPRNumbers), "[7]")
			contains(t, model.Requests()[1].Body, "The stand-in skill was loaded.", "--autonomous Lower it, and quote ")
			if _, err := os.Stat(p.Path("expanded")); err == nil {
				t.Error("the agent ran a command that stood in the prompt")
			}
		})
	}
}

func TestRealLensAndForbiddenPaths(t *testing.T) {
	const marker = "planted-8f3a1c77e2"
	t.Run("a read ends the run", func(t *testing.T) {
		model := modeltest.Serve(t, modeltest.Steps(modeltest.Tool("Read", map[string]any{"file_path": ".env"}), modeltest.Hang()))
		p := newProject(t, map[string]string{".env": marker}).withRealAgent(model, "claude")
		p.hone("refine", "Lower the score", "--dry-run", "--json").refined(3, "path_violation", pathViolation+".env")
		lacks(t, fmt.Sprint(model.Requests()), marker)
	})
	// Codex's read-only mode reads everywhere, and a search is not seen as a read.
	t.Run("the sandbox hides the checkout", func(t *testing.T) {
		p := newProject(t, map[string]string{".env": marker})
		model := modeltest.Serve(t, modeltest.Steps(modeltest.Shell("grep -r planted "+p.Dir+"; cat src/value"), modeltest.Say("Lower it.")))
		p.withRealAgent(model, "codex").hone("refine", "Lower the score", "--dry-run", "--rounds", "1", "--json", "--sandbox").refined(0, "completed")
		results := fmt.Sprint(model.Requests()[1].Results)
		contains(t, results, "100")
		lacks(t, results, marker)
	})
}

// With --interactive, each agent's own interface starts on the skill and the prompt.
func TestRealAutospecInteractive(t *testing.T) {
	for name, skill := range map[string]string{
		"claude": ".claude/skills/autospec/SKILL.md", "codex": ".codex/skills/autospec/SKILL.md", "opencode": ".config/opencode/agent/autospec.md",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := modeltest.Serve(t, modeltest.Steps(modeltest.Say("Which score?")))
			p := newRefineProject(t).withRealAgent(model, name)
			p.env = append(p.env, "TERM=xterm-256color")
			home := gittest.At(t, p.home)
			home.Write(skill, "---\nname: autospec\ndescription: A stand-in\n---\nThe stand-in skill was loaded.\n")
			want := "The stand-in skill was loaded."
			// These are the answers to the questions of a first start.
			switch name {
			case "claude":
				home.Write(".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy-key-for-tests"]},
					"projects": {%q: {"hasTrustDialogAccepted": true}}}`, p.Dir))
			case "codex":
				// Its interface would start a server and an updater that outlive the test.
				const alone = "features.daemon_auto_start = false\nfeatures.daemon_updates = false\n"
				home.Write(".codex/config.toml", alone+home.Read(".codex/config.toml")+fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", p.Dir))
			default:
				want = home.Path(skill)
			}
			term := p.inTerminal("refine", "Lower the score", "--agent-cmd", goodLens, "--rounds", "1", "--interactive", "--yes")
			t.Cleanup(func() {
				// The terminal made hone the leader of a group, which holds the agent.
				_ = syscall.Kill(-term.cmd.Process.Pid, syscall.SIGKILL)
				_ = term.cmd.Wait()
				if t.Failed() {
					t.Log(text.Tail(text.Plain(term.screen.String()), 1500))
				}
			})
			eventually(t, "the model is asked", func() bool { return len(model.Requests()) > 0 })
			contains(t, model.Requests()[0].Body, want, "Lower src/value")
			lacks(t, model.Requests()[0].Body, "--autonomous")
		})
	}
}
