package drive

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/prompt"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text"
)

const overBudget = "The budget ran out before the agent gave a result."

func (r *Runner) start(a task.Action) engine.Job[task.Outcome] {
	r.debugf("start %s", a.ID)
	var prompt string
	if a.Kind == task.Do || a.Kind == task.Review {
		var err error
		prompt, err = r.prompt(a)
		if err != nil {
			return engine.Done(task.Outcome{}, err)
		}
	}
	return func(ctx context.Context) (o task.Outcome, err error) {
		switch {
		case a.Kind == task.Do:
			return r.work(ctx, a, prompt)
		case a.Kind == task.Review:
			return r.review(ctx, a, prompt)
		case a.Kind == task.RunChecks:
			o.Checks, err = r.check(ctx, a)
		case a.Kind == task.Record && a.Row.Status == run.Keep && !r.spec.InPlace:
			_, err = r.Site.Repo.MoveBranch(ctx, r.Run.Branch(), a.Base)
		}
		return o, err
	}
}

func (r *Runner) prompt(a task.Action) (_ string, err error) {
	var material prompt.TaskMaterial
	if folder, err := filepath.Rel(r.Site.Root(), r.spec.Dir); err == nil && !r.spec.InPlace && folder != "." && filepath.IsLocal(folder) {
		material.Folder = folder
	}
	if a.Kind == task.Review && a.Base != r.spec.Start {
		material.Change, err = r.Site.Repo.Diff(context.Background(), r.spec.Start, a.Base, false)
		if err != nil {
			return "", err
		}
	}
	return prompt.Task(r.Machine, a, material)
}

func (r *Runner) work(ctx context.Context, a task.Action, prompt string) (task.Outcome, error) {
	at, fault, err := r.enter(ctx, agentTree, &a)
	switch {
	case err != nil:
		return task.Outcome{}, err
	case fault == outOfTime:
		return task.Outcome{TimedOut: true, Work: &task.Work{Result: result.Parse(""), Cut: overBudget}}, nil
	case fault != nil && a.Base == r.spec.Start: // a change that broke the setup is for the agent to repair
		return task.Outcome{}, fmt.Errorf("in the agent's workspace, %s:\n%s", fault.Detail, fault.Output)
	}
	began := awake.Now()
	reply, o, err := r.call(ctx, a, at, prompt)
	if err != nil || o.Failure != nil {
		return o, err
	}
	o.Work = &task.Work{Result: result.Parse(reply.Text), Seconds: awake.Since(began).Seconds()}
	switch own := &o.Work.Result; {
	case o.TimedOut:
		o.Work.Cut = fmt.Sprintf("The agent was ended at its timeout of %s, before it gave a result.", text.Duration(r.spec.RoundTimeout))
	case reply.OverBudget && len(own.Problems) > 0:
		o.Work.Cut = overBudget
	case own.Lines == 0 && reply.Stderr != "":
		r.watcher.Note("The agent gave no result. Its last lines:\n" + reply.Stderr)
	}
	if at.tree == nil {
		return o, nil
	}
	return o, r.snapshot(ctx, at.tree, a, o.Work)
}

func (r *Runner) review(ctx context.Context, a task.Action, prompt string) (task.Outcome, error) {
	// Reading needs no setup, so its failure is left to the checks.
	at, fault, err := r.enter(ctx, checkTree, &a)
	if err != nil {
		return task.Outcome{}, err
	}
	if fault == outOfTime {
		return task.Outcome{TimedOut: true, Review: &result.Result{Problems: []string{overBudget}}}, nil
	}
	reply, o, err := r.call(ctx, a, at, prompt)
	switch {
	case err != nil || o.Failure != nil:
	case o.TimedOut:
		o.Review = &result.Result{Problems: []string{"It was ended at its timeout."}}
	default:
		o.Review = new(result.ParseReview(reply.Text))
	}
	return o, err
}

// call asks the agent. A timeout is the agent's own doing, and so no Failure.
func (r *Runner) call(ctx context.Context, a task.Action, at place, prompt string) (agent.Reply, task.Outcome, error) {
	r.debugf("the prompt is in %s.prompt.md", filepath.Join(r.Run.Logs(), a.ID))
	reply, err := r.trees.Call(ctx, host.Call{
		Agent: r.spec.Agent, Name: a.ID, Iteration: a.Round, Phase: string(a.Kind),
		Request: agent.Request{
			Prompt: prompt, Dir: at.dir, ReadOnly: a.Kind == task.Review, Web: r.spec.Web,
			Timeout: r.spec.RoundTimeout, MaxTurns: r.spec.MaxTurns, Left: a.Left, Sandbox: at.sandbox,
			Activity: func(line string) {
				r.watcher.Activity(line)
				r.debugf("agent: %s", line)
			},
		},
	})
	o := task.Outcome{Spend: reply.Spend}
	if f := reply.Failure; f != nil && f.Kind == run.TimedOut {
		o.TimedOut = true
		return reply, o, err
	}
	o.Failure = reply.Failure
	if o.Failure != nil && o.Failure.Output != "" {
		r.watcher.Note("The agent's last lines:\n" + o.Failure.Output)
	}
	return reply, o, err
}

func (r *Runner) check(ctx context.Context, a task.Action) ([]task.Check, error) {
	at, unprepared, err := r.enter(ctx, checkTree, &a)
	if err != nil {
		return nil, err
	}
	began := awake.Now()
	checks := make([]task.Check, len(r.spec.Checks))
	for i, command := range r.spec.Checks {
		check, timeout := &checks[i], r.spec.CheckTimeout
		check.Command = r.Site.Masker.Mask(command)
		if a.Left.Duration > 0 {
			timeout = min(timeout, a.Left.Duration-awake.Since(began))
		}
		if timeout <= 0 {
			unprepared = outOfTime
		}
		if unprepared != nil {
			check.Fault, check.Output = "was not run, because "+unprepared.Detail, unprepared.Output
			continue
		}
		r.watcher.Activity(check.Command)
		c := host.Command{Role: "check-" + strconv.Itoa(i+1), Text: command, Dir: at.dir, Log: a.ID, Env: r.trees.Variables(a.Round), Timeout: timeout, Sandbox: at.sandbox}
		ran, fault, err := r.trees.Run(ctx, c)
		if err != nil {
			return nil, err
		}
		if fault != nil {
			check.Fault, check.Output = c.Fate(ran), fault.Output
		}
	}
	return checks, nil
}
