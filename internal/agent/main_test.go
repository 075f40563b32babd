package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	os.Exit(gittest.Main(m))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config run.Agent, env []string) *agent.Agent {
	t.Helper()
	a, err := agent.Open(config, env)
	must(t, err)
	return a
}

// standIn returns an environment whose PATH holds a few shell tools and the
// named programs, each of which runs script. $DATA is the testdata folder.
func standIn(t *testing.T, script string, names ...string) []string {
	t.Helper()
	data, err := filepath.Abs("testdata")
	must(t, err)
	bin := t.TempDir()
	for _, tool := range []string{"sh", "cat", "sleep", "head", "tr", "sed", "env", "mkfifo"} {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(bin, tool)))
	}
	for _, name := range names {
		must(t, os.Symlink(filepath.Join(data, "stand-in"), filepath.Join(bin, name)))
	}
	return []string{"PATH=" + bin, "STAND_IN=" + script, "DATA=" + data}
}

// ask makes a call, with a folder and a generous timeout unless req has them.
func ask(t *testing.T, a *agent.Agent, req agent.Request) agent.Reply {
	t.Helper()
	if req.Dir == "" {
		req.Dir = t.TempDir()
	}
	if req.Timeout == 0 {
		req.Timeout = time.Minute
	}
	reply, err := a.Call(t.Context(), req)
	must(t, err)
	return reply
}

// play calls an agent whose program is script.
func play(t *testing.T, name, script string, req agent.Request) agent.Reply {
	t.Helper()
	config := run.Agent{Name: name}
	switch name {
	case "cmd":
		config.Command = "program"
	case "acp":
		config.Name = "acp:program"
	}
	return ask(t, open(t, config, standIn(t, script, name, "program")), req)
}

func kindOf(reply agent.Reply) run.FailureKind {
	if reply.Failure == nil {
		return ""
	}
	return reply.Failure.Kind
}
