package plan

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"text/template"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// maxRemarks bounds what is shown of the agent's final message.
const maxRemarks = 3000

//go:embed prompt.tmpl
var promptSource string

// call asks the agent for a draft, or to mend the last, and returns its final
// message. A call that fails for no fault of the agent's is made again.
func (p *Planner) call(ctx context.Context, last *flaw) (string, error) {
	number := p.result.Drafts + 1
	prompt, err := p.prompt(last)
	if err != nil {
		return "", err
	}
	var retries run.Retries
	for try := 1; ; try++ {
		left, err := p.left()
		if err != nil {
			return "", err
		}
		p.result.Drafts = number
		p.Watcher.Note(fmt.Sprintf("The agent is writing draft %d of at most %d.", number, p.request.Drafts))
		p.Watcher.Update(run.Summary{Phase: fmt.Sprintf("draft %d", number)})
		reply, err := p.trees.Call(ctx, host.Call{
			Agent: p.terms.Agent, Name: fmt.Sprintf("%d.plan-%d", number, try), Iteration: number, Phase: "plan",
			Request: agent.Request{
				Prompt: prompt, Dir: p.tree.Path(), Timeout: p.terms.AgentTimeout, Left: left, Sandbox: p.trees.Sandbox(p.tree), Activity: p.Watcher.Activity,
			},
		})
		p.result.Spend = p.result.Spend.Plus(reply.Spend)
		if err != nil {
			return "", err
		}
		switch f := reply.Failure; {
		case f == nil:
			return text.Head(strings.TrimSpace(text.Plain(reply.Text)), maxRemarks), nil
		case f.Kind == run.TimedOut:
			return "", flawf("the agent's time ran out before it had finished")
		case !retries.Fail(*f, time.Now(), p.terms.Backoff):
			return "", fmt.Errorf("the agent failed: %s", f.Explain())
		}
		if err := p.wait(ctx, retries.At, reply.Failure.Message); err != nil {
			return "", err
		}
	}
}

// left returns the room under the caps, and fails when there is none.
func (p *Planner) left() (run.Caps, error) {
	elapsed := awake.Since(p.began)
	if reached := p.terms.Caps.Reached(p.result.Spend, elapsed); reached != "" {
		return run.Caps{}, errBudget(reached)
	}
	return p.terms.Caps.Left(p.result.Spend, elapsed), nil
}

func errBudget(name string) error {
	flag := map[string]string{"time": "--duration", "cost": "--max-cost", "tokens": "--max-tokens"}[name]
	return fmt.Errorf("the budget of %s ran out before a draft worked; raise %s", name, flag)
}

func (p *Planner) wait(ctx context.Context, until time.Time, why string) error {
	if limit := p.terms.Caps.Duration; limit > 0 && time.Until(until) > limit-awake.Since(p.began) {
		return fmt.Errorf("the time budget ends before the agent can be tried again (%s)", why)
	}
	p.Watcher.Update(run.Summary{Stage: run.Pausing, Phase: fmt.Sprintf("waiting %s to try the agent again: %s", text.Duration(time.Until(until)), why)})
	// By the wall clock, because timers stand still while a laptop sleeps.
	for until = until.Round(0); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

func (p *Planner) prompt(last *flaw) (string, error) {
	fixed := p.request.Flags.only(draftable...)
	delete(fixed, "goal")
	data := struct {
		Goal, Fixed, Keys, Flaw, Output string
		Workspace                       run.Workspace
	}{Goal: p.terms.Goal, Keys: strings.Join(draftable, ", "), Workspace: p.terms.Workspace}
	if last != nil {
		data.Flaw, data.Output = last.what, last.output
	}
	var err error
	if data.Fixed, err = fixed.yaml(); err != nil {
		return "", err
	}
	t, err := template.New("").Funcs(template.FuncMap{"join": strings.Join, "fence": markdown.Fence}).Parse(promptSource)
	if err != nil {
		return "", err
	}
	var prompt strings.Builder
	err = t.Execute(&prompt, data)
	return prompt.String(), err
}
