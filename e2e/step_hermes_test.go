//go:build agents

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hone/hone/internal/testkit/modeltest"
)

// The recipe is taken from the manual, and fired by Hermes's own scheduler.
func TestHermesRecipeFiresSteps(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	model := modeltest.Serve(t, func(string) []modeltest.Step {
		t.Error("the scheduler called a model")
		return nil
	})
	p.env = append(model.Env(t, "hermes", binary), "T="+p.scratch)
	home := strings.TrimPrefix(p.env[slices.IndexFunc(p.env, func(v string) bool { return strings.HasPrefix(v, "HOME=") })], "HOME=")
	shell := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = home, p.env
		return p.launch(cmd).wait().exits(0).stdout
	}
	if err := os.Symlink(p.Dir, filepath.Join(home, "project")); err != nil {
		t.Fatal(err)
	}
	p.hone(initArgs(phased(countDown), 1)...).exits(0)

	manual, err := os.ReadFile("../docs/scheduling.md")
	if err != nil {
		t.Fatal(err)
	}
	shell(string(regexp.MustCompile("(?s)## Hermes.*?```sh\n(.*?)```").FindSubmatch(manual)[1]))

	// Instead of waiting ten minutes, move the job's next time into the past.
	tick := func() string {
		t.Helper()
		path := filepath.Join(home, ".hermes/cron/jobs.json")
		jobs, err := os.ReadFile(path)
		if err == nil {
			jobs, err = sjson.SetBytes(jobs, "jobs.0.next_run_at", time.Now().Add(-time.Second).Format(time.RFC3339))
		}
		if err == nil {
			err = os.WriteFile(path, jobs, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		shell("rm -rf ~/.hermes/cron/output/*; hermes cron tick")
		equal(t, "the job's status", gjson.Get(shell("cat "+path), "jobs.0.last_status").Str, "ok")
		return shell("cat ~/.hermes/cron/output/*/*")
	}
	contains(t, tick(), "Iteration 1, plan: idea 1")
	p.wantState("memory.hermes_phase", "modify", "metric.baseline", "100")

	p.hone("resume", "--json").finishes()
	contains(t, tick(), "[SILENT]")
}
