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
	"github.com/hone/hone/internal/loop/desk"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

const (
	// maxText bounds a final message, which is journalled, and which later prompts may repeat.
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
	readOnly := a.Kind.ReadOnly()
	request := agent.Request{
		Prompt: o.Prompt, Dir: tree.Path(), ReadOnly: readOnly, Web: a.Web, Cheap: a.Cheap, Env: []string{slotVariable(a.Slot)},
		Timeout: w.contract.AgentTimeout, Left: a.Left, Sandbox: w.trees.Sandbox(tree), Activity: w.activity,
	}
	var lent *desk.Desk
	if a.Kind == loop.Review {
		// It gets no desk: the notes and the record hold the author's plea.
		request.Timeout = min(request.Timeout, maxReviewTime)
	} else {
		lent, err = w.equip(&request, o)
		if err != nil {
			return loop.Outcome{}, err
		}
	}
	reply, err := w.trees.Call(ctx, host.Call{Agent: w.contract.Agent, Name: a.ID, Iteration: a.Iteration, Phase: string(a.Kind), Request: request})
	outcome := loop.Outcome{Spend: reply.Spend, Failure: reply.Failure}
	if err != nil {
		return outcome, err
	}
	if !readOnly {
		outcome.Notes = w.collectNotes(lent, o.Notes)
	}
	if reply.Failure != nil {
		if reply.Failure.Kind == run.TimedOut && !readOnly {
			outcome.Proposal, err = w.salvage(ctx, tree, o)
		}
		return outcome, err
	}
	outcome.Text = text.Head(strings.TrimSpace(w.site.Masker.Mask(text.Plain(reply.Text))), maxText)
	if readOnly {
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

// equip lays out the desk of the order's slot, and tells the agent where everything is.
func (w *Worker) equip(r *agent.Request, o Order) (*desk.Desk, error) {
	d := desk.At(w.trees.Dir, o.Action.Slot, w.contract.Machines > 0)
	if err := d.Lay(o.Notes, o.Record); err != nil {
		return nil, err
	}
	paths := []string{"HONE_RECORD=" + d.Record, "HONE_NOTES=" + d.Notes, "HONE_SCRATCH=" + d.Scratch}
	r.Env, r.Readable = append(r.Env, paths...), []string{d.Record}
	if r.ReadOnly {
		r.Prompt += prompt.Places(paths[:1], "", false)
		return d, nil
	}
	r.Writable = d.Writable()
	commands := w.openCommands()
	command, err := d.OfferCheck(desk.Check{Dir: r.Dir, Base: o.Action.Base, Before: o.Before, Commands: commands, Form: o.Form})
	r.Prompt += prompt.Places(paths, command, commands.Profile != "")
	return d, err
}

// openCommands returns the run's commands, without all that could tell an agent of the holdout.
func (w *Worker) openCommands() bench.Commands {
	c := w.contract.Commands()
	if c.Holdout != "" && strings.Contains(c.Profile, c.Holdout) {
		c.Profile = ""
	}
	c.Guard, c.Holdout, c.Scope.Frozen = "", "", prompt.Frozen(w.contract)
	return c
}

// collectNotes returns the notes if the agent has changed them.
func (w *Worker) collectNotes(d *desk.Desk, before string) *string {
	notes, readable := d.ReadNotes()
	notes = loop.BoundNotes(w.site.Masker.Mask(text.Plain(notes)))
	if !readable || notes == before {
		return nil
	}
	return &notes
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
	if !a.Kind.CallsAgent() {
		return tree, tree.Checkout(ctx, cmp.Or(a.Commit, a.Base))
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
		Marks: addsMarker().MatchString(s.Patch),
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
	if !strings.HasSuffix(subject, hypothesis) {
		body = hypothesis + "\n\n"
	}
	return fmt.Sprintf("%s\n\n%sHone-Run: %s\nHone-Iteration: %d\n", subject, body, w.run.ID, a.Iteration)
}
