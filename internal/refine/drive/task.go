package drive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	taskdrive "github.com/hone/hone/internal/task/drive"
)

// taskFor returns the task that carries out a refined prompt.
func taskFor(s *host.Site, spec refine.Spec, prompt string) task.Spec {
	t := task.Defaults()
	t.Task, t.Agent, t.Workspace, t.Checks = prompt, spec.Agent, spec.Workspace, spec.Checks
	// A refined prompt says "check" or "fix" whatever it is about, and is bounded by time alone.
	t.Type, t.MaxTurns, t.RoundTimeout, t.Backoff = task.General, 0, spec.AgentTimeout, spec.Backoff
	t.Output.Dir = s.Path(spec.Artifacts + "/tasks")
	return t
}

// task refuses now what the first task would refuse after the lenses have been paid for.
func (p *preflight) task(ctx context.Context) error {
	spec := *p.spec
	trial := taskFor(p.Site, spec, spec.Prompt)
	if _, err := taskdrive.Prepare(ctx, p.Site, &trial); err != nil {
		return err
	}
	if len(spec.Checks) == 0 {
		p.Note("Each task grades its own work. --check CMD adds a verdict that is not the agent's.")
	}
	if p.Site.Repo == nil {
		p.Note("This is no git repository, so the task will edit this folder itself.")
		return nil
	}
	dirty, err := p.Site.Repo.Dirty(ctx)
	if len(dirty) > 0 && spec.Workspace.From == "" {
		p.Note("The lenses see your uncommitted work, but the task starts from HEAD without it.")
	}
	return err
}

// runTask runs, or goes on with, the task of one part. counted is what earlier
// sessions have recorded of its spend.
func (r *Refiner) runTask(ctx context.Context, spec refine.Spec, a refine.Action, counted run.Spend) (refine.Outcome, error) {
	atRoot := *r.Site // the prompt's paths count from there
	atRoot.Dir = r.Site.Root()
	id := store.PartID(r.Run.ID, fmt.Sprintf("%d-%d", a.Iteration, a.Part))
	t := taskFor(r.Site, spec, a.Prompt)
	t.Caps, t.Sandbox = a.Left, spec.Sandbox
	if a.Base != "" { // each part builds on the one before
		t.Workspace.From, t.Workspace.IncludeDirty = string(a.Base), false
	}
	result, err := taskdrive.Do(ctx, &atRoot, taskdrive.Request{ID: id, Spec: t, Watcher: partWatcher{r.Watcher}, Interrupt: r.stopping.Done(), Notes: r.notes})
	total, summary := result.Spend, result.Summary
	outcome := refine.Outcome{Spend: run.Spend{Tokens: max(0, total.Tokens-counted.Tokens), USD: max(0, total.USD-counted.USD), Unpriced: total.Unpriced}}
	h := &refine.Handoff{RunID: id, Partial: !result.Accepted, Commit: result.Commit, Report: strings.TrimPrefix(result.Report, r.Site.Root()+"/")}
	if !result.Accepted {
		h.Exit = 1
	}
	switch {
	case err != nil:
		return outcome, err
	case summary.Status == run.UserStop || summary.Status == run.Interrupted:
		outcome.Halt = &run.Ending{Status: run.UserStop, Reason: refine.OperatorStop, Detail: "Task " + id + " was stopped. `hone resume` goes on."}
		return outcome, nil
	case summary.Status == run.Blocker:
		// The advice will name the refinement, which resuming the task alone would leave where it is.
		h.Error = fmt.Sprintf("Task %s is blocked: %s\n%s", id, summary.Reason, result.Advice)
	case spec.Continue:
		r.harvest(h, result.Report, nil) // the task has just written it from its journal
	}
	outcome.Handoff = h
	if h.Error != "" || h.Commit == "" || h.Commit == a.Base {
		return outcome, nil
	}
	warnings, err := r.MoveBranch(ctx, h.Commit)
	for _, warning := range warnings {
		r.Watcher.Warn(warning)
	}
	return outcome, err
}

// notes returns all the user's guidance so far. A note leaves the inbox only once
// the machine has it, so reading them in this order misses none.
func (r *Refiner) notes() []string {
	unread := r.Run.Notes()
	return slices.Concat(*r.steering.Load(), unread)
}

// partWatcher shows a task as a part of the refinement, whose summary stands.
type partWatcher struct{ engine.Watcher }

func (partWatcher) Update(run.Summary) {}

func (w partWatcher) Row(row run.Row, s run.Summary) {
	w.Note("  task" + narrate.Row(row, s.Unit))
}
