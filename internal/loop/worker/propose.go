package worker

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

const (
	// maxText bounds a plan or an analysis, which later prompts repeat.
	maxText = 4000
	// maxFiles bounds the names in a row. The commit has them all.
	maxFiles = 20
	// maxReviewTime is short because nothing is measured during a review, and some agents wait out a limit in silence.
	maxReviewTime = 10 * time.Minute
)

func (w *Worker) call(ctx context.Context, o Order) (loop.Outcome, error) {
	a := o.Action
	if a.Kind == loop.Review {
		// It works in the code before the change. Agents take orders from files in their
		// folder, and the change may have edited those.
		a.Iteration, a.Commit = a.Reviewed, ""
	}
	tree, err := w.prepare(ctx, a)
	if err != nil {
		return loop.Outcome{}, err
	}
	readOnly, timeout := a.Kind.ReadOnly(), w.contract.AgentTimeout
	if a.Kind == loop.Review {
		timeout = min(timeout, maxReviewTime)
	}
	reply, err := w.trees.Call(ctx, host.Call{
		Agent: w.contract.Agent, Name: a.ID, Iteration: a.Iteration, Phase: string(a.Kind),
		Request: agent.Request{
			Prompt: o.Prompt, Dir: tree.Path(), ReadOnly: readOnly, Web: a.Web, Cheap: a.Cheap, Env: []string{slotVariable(a.Slot)},
			Timeout: timeout, Left: a.Left, Sandbox: w.trees.Sandbox(tree), Activity: w.activity,
		},
	})
	outcome := loop.Outcome{Spend: reply.Spend, Failure: reply.Failure}
	if err != nil {
		return outcome, err
	}
	if reply.Failure != nil {
		if reply.Failure.Kind == run.TimedOut && !readOnly {
			outcome.Proposal, err = w.salvage(ctx, tree, o)
		}
		return outcome, err
	}
	if readOnly {
		outcome.Text = text.Head(strings.TrimSpace(w.site.Masker.Mask(text.Plain(reply.Text))), maxText)
		return outcome, nil
	}
	hypothesis := cmp.Or(loop.HypothesisIn(reply.Hypothesis), loop.HypothesisOr(reply.Text, o.Hypothesis))
	if a.Kind == loop.Rework {
		hypothesis = o.Hypothesis
	}
	outcome.Proposal, outcome.Fault, err = w.snapshot(ctx, tree, a, hypothesis)
	if err != nil {
		return outcome, err
	}
	if strings.TrimSpace(reply.Text+reply.Hypothesis) == "" {
		outcome.Proposal.Silent, outcome.Proposal.Stderr = true, w.trees.Excerpt(reply.Stderr)
	}
	return outcome, nil
}

// salvage stores the edits of an agent that ran out of time. They may well be
// complete, since agents spend their last minutes checking their work. It returns
// nil if there are none, or if they break the scope.
func (w *Worker) salvage(ctx context.Context, tree *git.Tree, o Order) (*loop.Proposal, error) {
	proposal, fault, err := w.snapshot(ctx, tree, o.Action, cmp.Or(o.Hypothesis, "the edits of an agent that ran out of time"))
	if err != nil || fault != nil || proposal.Commit == "" {
		return nil, err
	}
	return proposal, nil
}

// prepare returns the action's workspace, holding the commit to be worked on.
func (w *Worker) prepare(ctx context.Context, a loop.Action) (*git.Tree, error) {
	tree, err := w.slot(ctx, a.Slot)
	if err != nil {
		return nil, err
	}
	tree.KeepCaches(a.Caches)
	if a.Kind == loop.Tune {
		return tree, tree.Checkout(ctx, a.Base)
	}
	fault, err := w.trees.Prepare(ctx, tree, cmp.Or(a.Commit, a.Base), a.ID, append(w.trees.Variables(a.Iteration), slotVariable(a.Slot)))
	// A change that broke the setup is for the agent to repair, and a review only reads.
	if fault != nil && a.Commit == "" && a.Kind != loop.Review {
		return nil, fmt.Errorf("in the agent's workspace, %s:\n%s", fault.Detail, fault.Output)
	}
	return tree, err
}

func (w *Worker) slot(ctx context.Context, slot int) (*git.Tree, error) {
	w.mu.Lock()
	tree := w.slots[slot]
	w.mu.Unlock()
	if tree != nil {
		return tree, nil
	}
	tree, err := w.trees.Open(ctx, "agent-"+strconv.Itoa(slot), true)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.slots[slot] = tree
	return tree, nil
}

func (w *Worker) snapshot(ctx context.Context, tree *git.Tree, a loop.Action, hypothesis string) (*loop.Proposal, *run.Fault, error) {
	s, err := tree.Snapshot(ctx, git.SnapshotRequest{
		Base: a.Base, Message: w.message(a, hypothesis), Ref: w.run.Refs() + a.ID, Rules: w.contract.Scope,
	})
	if err != nil {
		return nil, nil, err
	}
	p := &loop.Proposal{
		Hypothesis: hypothesis, Commit: s.Commit, Tree: s.Tree,
		Files: s.Files[:min(len(s.Files), maxFiles)], Lines: s.Added - s.Removed, Weakening: s.Weakening,
	}
	for i, file := range p.Files {
		p.Files[i] = w.site.Masker.Mask(file)
	}
	if v := s.Violation; v != nil {
		return p, &run.Fault{Reason: run.Reason(v.Reason), Detail: text.Line(w.site.Masker.Mask(v.Detail), 400)}, nil
	}
	return p, nil, nil
}

func (w *Worker) message(a loop.Action, hypothesis string) string {
	subject := loop.Subject(hypothesis, a.Iteration)
	body := ""
	if strings.HasSuffix(subject, "…") {
		body = hypothesis + "\n\n"
	}
	return fmt.Sprintf("%s\n\n%sHone-Run: %s\nHone-Iteration: %d\n", subject, body, w.run.ID, a.Iteration)
}
