package drive

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/plan"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// maxRemarks bounds what is shown of the agent's final message.
const maxRemarks = 3000

//go:embed prompt.tmpl
var promptSource string

var render = markdown.Templates(promptSource, nil)

// call asks the agent for a draft, or to mend the last.
func (p *Planner) call(ctx context.Context, a plan.Action, last *plan.Flaw) (plan.Outcome, error) {
	prompt, err := p.prompt(last)
	if err != nil {
		return plan.Outcome{}, err
	}
	if last != nil && a.Try == 1 {
		p.Watcher.Note("The draft goes back to the agent: " + last.Error())
	}
	p.Watcher.Note(fmt.Sprintf("The agent is writing draft %d of at most %d.", a.Draft, p.request.Drafts))
	reply, err := p.trees.Call(ctx, host.Call{
		Agent: p.terms.Agent, Name: fmt.Sprintf("%d.plan-%d", a.Draft, a.Try), Iteration: a.Draft, Phase: "plan",
		Request: agent.Request{
			Prompt: prompt, Dir: p.tree.Path(), Timeout: p.terms.AgentTimeout, Left: a.Left, Sandbox: p.trees.Sandbox(p.tree), Activity: p.Watcher.Activity,
		},
	})
	mask, o := p.Site.Masker.Mask, plan.Outcome{Spend: reply.Spend}
	switch f := reply.Failure; {
	case err != nil:
	case f == nil:
		o.Remarks = text.Head(strings.TrimSpace(text.Plain(mask(reply.Text))), maxRemarks)
	case f.Kind == run.TimedOut:
		err = flawf("the agent's time ran out before it had finished")
	default:
		f.Message, f.Output = mask(f.Message), mask(f.Output)
		o.Failure = f
	}
	return o, err
}

func (p *Planner) prompt(last *plan.Flaw) (string, error) {
	fixed := p.request.Flags.only(draftable...)
	delete(fixed, "goal")
	settings, err := fixed.yaml()
	if err != nil {
		return "", err
	}
	data := struct {
		Goal, Fixed, Keys, Flaw, Output string
		Workspace                       run.Workspace
	}{Goal: p.terms.Goal, Fixed: settings, Keys: strings.Join(draftable, ", "), Workspace: p.terms.Workspace}
	if last != nil {
		data.Flaw, data.Output = last.What, last.Output
	}
	return render("", data)
}
