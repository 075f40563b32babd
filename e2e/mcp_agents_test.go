//go:build agents

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/cli/skills"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/modeltest"
)

// Each real agent, set up as the manual says, lists the skills, loads one, and
// starts a run through `hone mcp` that goes on after the agent has gone.
func TestRealAgentsReachHone(t *testing.T) {
	const request = "Lower the score."
	type reach struct {
		// register is a shell command that makes $HONE an MCP server, and start is its tool's name.
		register, start string
		argv            []string
		load            modeltest.Step
	}
	// Codex and pi read a skill as a file, and OpenCode's tool for it would download ripgrep.
	read := modeltest.Shell(`cat "$HOME/.agents/skills/autoresearch/SKILL.md"`)
	named := func(tool, argument string) modeltest.Step {
		return modeltest.Tool(tool, toolArgs{argument: "autoresearch"})
	}
	agents := map[string]reach{
		"claude": {`claude mcp add hone -- "$HONE" mcp`, "mcp__hone__start",
			[]string{"-p", request, "--allowedTools", "mcp__hone,Skill"}, named("Skill", "skill")},
		"codex": {`codex mcp add hone -- "$HONE" mcp`, "mcp__hone.start",
			[]string{"exec", "--model", modeltest.Model("codex"), "-c", "mcp_servers.hone.required=true", "-c", `mcp_servers.hone.default_tools_approval_mode="approve"`, request}, read},
		"opencode": {`echo "{\"mcp\":{\"hone\":{\"type\":\"local\",\"command\":[\"$HONE\",\"mcp\"]}}}" > opencode.json`, "hone_start",
			[]string{"run", "--title", "test", request}, read},
		"gemini": {`gemini mcp add --scope user hone "$HONE" mcp`, "mcp_hone_start",
			[]string{"--yolo", "--prompt", request}, named("activate_skill", "name")},
		"pi":     {argv: []string{"--print", request}, load: read},
		"hermes": {argv: []string{"chat", "--quiet", "--query", request, "--toolsets", "skills"}, load: named("skill_view", "name")},
	}
	for _, agent := range modeltest.Agents {
		t.Run(agent, func(t *testing.T) {
			a, p := agents[agent], newProject(t)
			steps := []modeltest.Step{a.load}
			if a.start != "" {
				steps = append(steps, modeltest.Tool(a.start, toolArgs{"iterations": 1}))
			}
			model := modeltest.Serve(t, modeltest.Steps(steps...))
			p.env = append(model.Env(t, agent), "HONE="+binary, "PWD="+p.Dir, "GEMINI_CLI_TRUST_WORKSPACE=true")
			p.stopAtEnd()
			// Not every agent passes its environment on to a server.
			p.writeContract(fmt.Sprintf("T='%s'; %s; %s", p.scratch, pause("agent"), set(90)), "iterations: 5")
			p.hone("approve", "--yes").exits(0)
			p.hone("skills", "install").exits(0)

			program := filepath.Join(os.Getenv("HONE_TEST_AGENTS"), "bin", agent)
			var last result
			for _, cmd := range []*exec.Cmd{exec.Command("sh", "-c", a.register), exec.Command(program, a.argv...)} {
				cmd.Dir, cmd.Env = p.Dir, p.env
				last = p.launch(cmd).wait().exits(0)
			}
			requests := model.Requests()
			if len(requests) <= len(steps) {
				t.Fatalf("only %d requests\n%s%s", len(requests), last.stdout, last.stderr)
			}
			for _, name := range skills.Names {
				if !strings.Contains(requests[0].Body, name) {
					t.Errorf("the skill %s was not offered to the model", name)
				}
			}
			results := strings.Join(requests[len(requests)-1].Results, "\n")
			if !strings.Contains(requests[1].Body, "Your part is to help the user write the contract") {
				t.Errorf("the skill was not loaded:\n%s", results)
			}
			if a.start == "" {
				return
			}
			if !strings.Contains(results, "run_id") {
				t.Fatalf("no run was started:\n%s\ntools: %v", results, requests[0].Tools)
			}
			p.leave("agent.go", "")
			eventually(t, "the run has ended", func() bool { return p.status().Status != run.Running })
			equal(t, "status", p.status().Status, run.CapReached)
			p.wantVerdicts("improved")
		})
	}
}
