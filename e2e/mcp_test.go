package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone/internal/run"
)

type toolArgs = map[string]any

// mcpClient is an agent's end of `hone mcp`.
type mcpClient struct {
	*sdk.ClientSession
	t      testing.TB
	server *exec.Cmd
}

func (p *project) mcp(env ...string) mcpClient {
	p.t.Helper()
	cmd := p.command("mcp", "--dir", p.Dir)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.home, slices.Concat(p.env, env), &syscall.SysProcAttr{Setpgid: true}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(p.t.Context(), &sdk.CommandTransport{Command: cmd, TerminateDuration: patience}, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = session.Close() })
	return mcpClient{session, p.t, cmd}
}

// call reports a tool's error as exit code 1.
func (c mcpClient) call(tool string, args toolArgs) result {
	c.t.Helper()
	answer, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.t.Fatal(err)
	}
	r := result{t: c.t, stdout: answer.Content[0].(*sdk.TextContent).Text}
	if answer.IsError {
		r.code = 1
	}
	return r
}

// writeContract writes a hone.yaml for the score project.
func (p *project) writeContract(agent, more string) {
	p.t.Helper()
	quoted, _ := json.Marshal(agent)
	content := fmt.Sprintf("goal: Lower the score\nmetric: score\ndirection: lower\nverify: sh score.sh\nscope: src\nagent_cmd: %s\n%s\n", quoted, more)
	if err := os.WriteFile(p.Path("hone.yaml"), []byte(content), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// stopAtEnd keeps a background run from outliving a test that fails.
func (p *project) stopAtEnd() { p.t.Cleanup(func() { p.hone("stop", "--now") }) }

func TestMCPStartsOnlyWhatTheOperatorApproved(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.stopAtEnd()
	c := p.mcp("HONE_APPROVED_VERIFY=sh score.sh")
	refused := func(args toolArgs, why string) {
		t.Helper()
		lacks(t, c.call("start", args).exits(1, why).stdout, "--yes")
	}
	refused(nil, "there is no hone.yaml")
	p.writeContract(countDown, "iterations: 50")
	refused(nil, "has not been approved")
	p.hone("approve", "--yes", "--iterations", "2").exits(0)
	refused(nil, "together with flags")

	p.writeContract(countDown, "iterations: 3\nmax_cost: 2\nmax_tokens: 1000\nduration: 1h")
	p.hone("approve", "--yes").exits(0)
	for name, value := range (toolArgs{"iterations": 4, "max_cost": 2.5, "max_tokens": 1001, "duration": "61m"}) {
		refused(toolArgs{name: value}, "that the user approved")
	}
	refused(toolArgs{"iterations": -1}, "must be positive")
	refused(toolArgs{"duration": "soon"}, "cannot be")
	for _, name := range []string{"yes", "scope", "verify", "config"} {
		refused(toolArgs{name: "x"}, name)
	}
	p.mcp("HONE_RUN_ID=outer").call("start", nil).exits(1, "hone itself started you")
	p.writeContract(countDown, "iterations: 300")
	refused(nil, "has changed since")

	c.call("status", nil).exits(1, "nothing has been run")
	c.call("status", toolArgs{"run": "../.."}).exits(1, "--all")
	if err := c.Close(); err != nil {
		t.Errorf("the server did not end cleanly: %v", err)
	}
}

func TestMCPRunOutlivesItsServer(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.stopAtEnd()
	p.writeContract(byIteration(pause("first")+"; "+set(90), pause("second")+"; "+set(95)), "")
	p.hone("approve", "--yes").exits(0)
	first := p.mcp()
	var started struct{ Run run.Summary }
	first.call("start", toolArgs{"duration": "1h"}).exits(0).decode(&started)
	equal(t, "limits", fmt.Sprint(started.Run.IterationCap, started.Run.DurationSeconds), "20 3600")
	p.await("first")
	first.call("start", nil).exits(1, "still under way")

	// Some clients end their server's process group, and others its descendants.
	var output string
	eventually(t, "the run's process is named", func() bool {
		output = p.Read(".git/hone/runs/" + started.Run.RunID + "/output.log")
		return strings.Contains(output, "as process")
	})
	stat, _ := os.ReadFile("/proc/" + regexp.MustCompile(`as process (\d+)`).FindStringSubmatch(output)[1] + "/stat")
	if fields := strings.Fields(string(stat)); len(fields) > 3 && fields[3] == strconv.Itoa(first.server.Process.Pid) {
		t.Error("the run is a child of the server")
	}
	_ = syscall.Kill(-first.server.Process.Pid, syscall.SIGKILL)

	// An import is newer than the run, and must not hide it.
	p.Write("results.tsv", "iteration\tmetric\tstatus\tdescription\n0\t10\tbaseline\tstart\n1\t9\tkeep\tcache\n")
	var imported run.Summary
	p.hone("import", "results.tsv", "--direction", "lower", "--json").exits(0).decode(&imported)
	c := p.mcp()
	c.call("log", toolArgs{"run": imported.RunID}).exits(0, "cache")
	c.call("steer", toolArgs{"run": imported.RunID, "text": "Go on"}).exits(1, "imported history")
	c.call("status", nil).ends(0, run.Running)
	c.call("steer", toolArgs{"text": " "}).exits(1, "guidance must be")
	c.call("steer", toolArgs{"text": "Try the cache"}).exits(0, "next call")
	eventually(t, "the guidance is journalled", func() bool {
		return strings.Contains(p.Read(".git/hone/runs/"+started.Run.RunID+"/journal.jsonl"), "Try the cache")
	})
	p.leave("first.go", "")
	p.await("second")
	contains(t, p.note("prompt.2.modify"), "Try the cache")

	c.call("log", nil).exits(0, `"baseline"`, "idea 1", `"earlier":0`)
	lacks(t, c.call("log", toolArgs{"last": 1}).exits(0, "idea 1", `"earlier":1`).stdout, `"baseline"`)
	c.call("log", toolArgs{"skip": 9}).exits(0, `"rows":[]`)
	c.call("show", toolArgs{"iteration": 1, "run": started.Run.RunID}).exits(0, `-100\n+90`, "modify.prompt.md")
	c.call("show", toolArgs{"iteration": 7}).exits(1, "no iteration 7")

	c.call("stop", toolArgs{"now": true}).exits(0, "asked to stop")
	eventually(t, "the run has stopped", func() bool { return strings.Contains(c.call("stop", nil).stdout, "already ended (user_stop)") })
}
