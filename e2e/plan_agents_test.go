//go:build agents

package e2e

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/modeltest"
)

// The program is the real Claude Code; the model behind it is a script.
func TestPlanWithClaudeCodeReachesAKeep(t *testing.T) {
	t.Parallel()
	model := modeltest.Serve(t, func(prompt string) []modeltest.Step {
		switch {
		case strings.Contains(prompt, reviewer):
			return []modeltest.Step{modeltest.Say("PASS")}
		case strings.Contains(prompt, "It cannot be used"):
			return []modeltest.Step{modeltest.Write("checks/value.sh", draftGuard), modeltest.Say("I added the missing guard.")}
		case strings.Contains(prompt, "write that yardstick"):
			return []modeltest.Step{
				modeltest.Write("src/score.sh", draftVerify), modeltest.Write("hone.yaml", draftSettings), modeltest.Say("It reads the value."),
			}
		}
		return []modeltest.Step{modeltest.Write("src/value", "90\n"), modeltest.Say("Hypothesis: a lower value scores lower")}
	})
	p := projectAt(t, gittest.New(t, unmeasured))
	p.env = append(model.Env(t, "claude"), "T="+p.scratch)

	report := p.hone("plan", "Lower the score", "--iterations", "1", "--yes", "--json").plans(0, "ready", "I added the missing guard.")
	equal(t, "drafts", report.Drafts, 2)
	requests := model.Requests()
	equal(t, "tokens", report.Tokens, len(requests)*modeltest.Tokens)
	lacks(t, strings.Join(requests[0].Tools, " "), "WebFetch", "WebSearch")
	contains(t, report.Command, "--agent claude")

	p.paste(report.Command).exits(0)
	equal(t, "reviewed", p.wantVerdicts("improved")[1].Reviewed, true)
	requests = model.Requests()
	lacks(t, strings.Join(requests[len(requests)-1].Tools, " "), "Write", "Edit", "WebFetch")
	equal(t, "checkout", p.Git("status", "--porcelain"), "")
}
