//go:build agents

package agent_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/modeltest"
)

// machineEnv is the environment before TestMain replaces HOME, and with it Go's caches.
var machineEnv = os.Environ()

var outage = flag.Duration("outage", 20*time.Second, "how long the model is overloaded in TestRealOutage")

func buildHone(t *testing.T) string {
	t.Helper()
	hone := filepath.Join(t.TempDir(), "hone")
	build := exec.Command("go", "build", "-o", hone, "../../cmd/hone")
	build.Env = machineEnv
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return hone
}

func TestRealOutage(t *testing.T) {
	t.Parallel()
	hone := buildHone(t)
	for program, status := range map[string]int{"claude": 529, "codex": 503} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			ends := time.Now().Add(*outage)
			model := modeltest.Serve(t, func(string) []modeltest.Step {
				if time.Now().Before(ends) {
					return []modeltest.Step{modeltest.Fail(status, "Overloaded")}
				}
				return []modeltest.Step{modeltest.Write("value.txt", "5\n"), modeltest.Say("Try 5")}
			})
			repo := gittest.New(t, map[string]string{"value.txt": "7\n", "measure.sh": `echo "size: $(cat value.txt)"`})
			cmd := exec.CommandContext(t.Context(), hone, "run", "Make it smaller", "--metric", "size", "--direction", "lower", "--verify", "sh measure.sh",
				"--scope", "value.txt", "--iterations", "1", "--duration", "1h", "--backoff", "20ms", "--review", "off", "--yes")
			// Claude would otherwise outlast a short outage by itself.
			cmd.Dir, cmd.Env = repo.Dir, append(model.Env(t, program), "CLAUDE_CODE_MAX_RETRIES=0")
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "keeps 1, discards 0") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// Through the built program, each agent makes one change that is reviewed and kept, and one that is not.
func TestRealRun(t *testing.T) {
	hone := buildHone(t)
	forEachSubject(t, func(t *testing.T, s subject) {
		tries := []string{"5\n", "9\n"}
		model := modeltest.Serve(t, func(prompt string) []modeltest.Step {
			if strings.Contains(prompt, "You are the reviewer") {
				return []modeltest.Step{modeltest.Say("PASS")}
			}
			if len(tries) == 0 {
				return nil
			}
			value := tries[0]
			tries = tries[1:]
			return []modeltest.Step{modeltest.Write("value.txt", value), modeltest.Say("Try " + value)}
		})
		repo := gittest.New(t, map[string]string{"value.txt": "7\n", "measure.sh": `echo "size: $(cat value.txt)"`})

		cmd := exec.CommandContext(t.Context(), hone, "run", "Make it smaller", "--metric", "size", "--direction", "lower",
			"--verify", "sh measure.sh", "--scope", "value.txt", "--iterations", "2", "--yes", "--json")
		if s.label == "acp" { // the others are left for hone to find
			cmd.Args = append(cmd.Args, "--agent", s.name)
		}
		if s.label == "claude" || s.label == "codex" { // the two that start quickly
			cmd.Args = append(cmd.Args, "--sandbox")
		}
		var stderr bytes.Buffer
		cmd.Dir, cmd.Stderr = repo.Dir, &stderr
		// These are what hone sees when it is itself started by an agent.
		cmd.Env = append(model.Env(t, s.program), "CLAUDECODE=1", "CODEX_SANDBOX_NETWORK_DISABLED=1", "GEMINI_CLI=1")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v\n%s%s", err, out, &stderr)
		}

		var run struct {
			Status, Branch          string
			Best                    float64
			Keeps, Discards, Tokens int
			Cost                    *float64 `json:"cost_usd"`
		}
		must(t, json.Unmarshal(out, &run))
		if run.Status != "cap_reached" || run.Keeps != 1 || run.Discards != 1 || run.Best != 5 || run.Tokens < 4*modeltest.InputTokens {
			t.Errorf("run = %s\n%s", out, &stderr)
		}
		if log := stderr.String(); !strings.Contains(log, "Review      on") || strings.Contains(log, "not reviewed") {
			t.Errorf("the keep was not reviewed:\n%s", log)
		}
		if priced := slices.Contains([]string{"claude", "opencode", "pi", "pi-old"}, s.label); priced != (run.Cost != nil) || priced && *run.Cost == 0 {
			t.Errorf("the cost is wrong in %s", out)
		}
		if kept, own := repo.Git("show", run.Branch+":value.txt"), repo.Read("value.txt"); kept != "5" || own != "7\n" {
			t.Errorf("the branch holds %q and the checkout %q", kept, own)
		}
	})
}
