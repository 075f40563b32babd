//go:build agents

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/modeltest"
)

// reviewer is in the prompt of a review, and in no other.
const reviewer = "You are the reviewer in an automated optimisation loop"

// goExample is examples/go-bench, set up as its README says.
func goExample(t *testing.T, model *modeltest.Server) *project {
	repo := gittest.New(t, nil)
	if err := os.CopyFS(repo.Dir, os.DirFS("../examples/go-bench")); err != nil {
		t.Fatal(err)
	}
	repo.Commit("Start", nil)
	p := projectAt(t, repo)
	p.env = append(model.Env(t, "claude", "go"), goEnv...)
	p.hone("approve", "--yes").exits(0)
	return p
}

func TestGoExampleWithTheTuner(t *testing.T) {
	p := goExample(t, modeltest.Serve(t, modeltest.Steps()))
	s := p.hone("run", "--agent", "tune", "--iterations", "3", "--seed", "1", "--measure-time", "20s", "--json").finishes()
	if s.Keeps == 0 || s.Headline.Effect.Gain < 0.3 {
		t.Errorf("%d keeps, with the headline %+v", s.Keeps, s.Headline)
	}
}

// The model is a script: this tests hone and Claude Code, not a model's ideas.
func TestGoExampleWithClaudeCode(t *testing.T) {
	source, err := os.ReadFile("../examples/go-bench/wordfreq.go")
	if err != nil {
		t.Fatal(err)
	}
	const objection = "the table is sized for the benchmark"
	p := goExample(t, modeltest.Serve(t, func(prompt string) []modeltest.Step {
		size := "32768"
		switch {
		case strings.Contains(prompt, reviewer) && strings.Contains(prompt, size):
			return []modeltest.Step{modeltest.Say("VETO: " + objection)}
		case strings.Contains(prompt, reviewer):
			return []modeltest.Step{modeltest.Say("PASS")}
		case strings.Contains(prompt, objection):
			size = "65536"
		}
		return []modeltest.Step{
			modeltest.Write("wordfreq.go", strings.Replace(string(source), "buckets  = 8 ", "buckets  = "+size+" ", 1)),
			modeltest.Say("Hypothesis: use more buckets, because the chains are long"),
		}
	}))
	s := p.hone("run", "--iterations", "2", "--measure-time", "20s", "--json").exits(0, "Agent       claude", "Review      on").finishes()
	kept := p.wantVerdicts("vetoed", "improved")[2]
	equal(t, "description", kept.Description, "use more buckets, because the chains are long")
	equal(t, "reviewed", kept.Reviewed, true)
	if s.Tokens == 0 || s.Headline.Effect.Gain < 0.3 {
		t.Errorf("%d tokens, with the headline %+v", s.Tokens, s.Headline)
	}
}
