package agent_test

import (
	"os"
	"testing"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/gittest"
)

func TestMain(m *testing.M) {
	os.Exit(gittest.Main(m))
}

func open(t *testing.T, config agent.Config, env []string) *agent.Agent {
	t.Helper()
	a, err := agent.Open(config, env)
	if err != nil {
		t.Fatal(err)
	}
	return a
}
