//go:build agents

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/modeltest"
)

// The model is a script: these test hone and the agents, not a model's work.

func TestTaskExampleWithClaudeCode(t *testing.T) {
	model := modeltest.Serve(t, func(prompt string) []modeltest.Step {
		if strings.Contains(prompt, "Feedback for Round 2") {
			return []modeltest.Step{modeltest.Say("Here it is.\n\n" + taskResult("success green 95%", "## Findings"))}
		}
		return []modeltest.Step{modeltest.Shell("cat authentication.py"), modeltest.Say(taskResult("partial YELLOW 70"))}
	})
	p := newProject(t, map[string]string{"authentication.py": "PASSWORD = 'admin'\n"})
	p.env = model.Env(t, "claude")
	p.hone("task", "Review authentication.py for OWASP Top 10 vulnerabilities").exits(0, "accepted in round 2")
	requests := model.Requests()
	contains(t, requests[0].Model, "opus")
	contains(t, strings.Join(requests[1].Results, "\n"), "PASSWORD")
	if s := p.status(); s.Tokens != 3*modeltest.Tokens || s.CostUSD == nil {
		t.Errorf("%+v", s)
	}
}

func TestTaskIsCheckedAndReviewedWithRealAgents(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			model := modeltest.Serve(t, func(prompt string) []modeltest.Step {
				if strings.Contains(prompt, "You are reviewing") {
					return []modeltest.Step{modeltest.Say("---\nquality: GREEN\ncompleteness: 91\n---\nIt is raised.")}
				}
				return []modeltest.Step{modeltest.Write("raised", "200\n"), modeltest.Say(taskResult(topGrade))}
			})
			p := newProject(t)
			p.env = model.Env(t, agent)
			s := p.hone("task", "Raise the value", "--check", "grep 200 raised", "--review", "--json").ends(0, run.GoalMet)
			equal(t, "completeness", *s.Best, 91)
			requests := model.Requests()
			review := requests[len(requests)-1]
			equal(t, "the model is opus", strings.Contains(review.Model, "opus"), agent == "claude")
			equal(t, "the reviewer can write", slices.Contains(review.Tools, "Write"), false)
		})
	}
}
