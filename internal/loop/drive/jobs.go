package drive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/lessons"
)

// askTimeout keeps a question from holding up a run that nobody is watching.
const askTimeout = 5 * time.Minute

type job = engine.Job[loop.Outcome]

func (r *Runner) start(a loop.Action) job {
	switch {
	case len(a.Keeps()) > 0:
		return r.keep(a.Keeps())
	case a.Kind == loop.Record || a.Kind == loop.Settle || a.Kind == loop.End:
		return engine.Done(loop.Outcome{}, nil)
	case a.Kind == loop.Ask:
		return r.ask
	}
	order, err := r.order(a)
	if err != nil {
		return engine.Done(loop.Outcome{}, err)
	}
	if !a.Kind.CallsAgent() || a.Kind == loop.Review {
		return func(ctx context.Context) (loop.Outcome, error) { return r.work(ctx, order) }
	}
	complete := r.withRecord(order)
	return func(ctx context.Context) (loop.Outcome, error) {
		order, err := complete(ctx)
		if err != nil {
			return loop.Outcome{}, fmt.Errorf("write the agent's record: %w", err)
		}
		return r.work(ctx, order)
	}
}

// work cuts the order short when the run's time runs out.
func (r *Runner) work(ctx context.Context, order worker.Order) (loop.Outcome, error) {
	if within := order.Action.Within; within > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, within)
		defer cancel()
	}
	outcome, err := r.Worker.Do(ctx, order)
	if err != nil && awake.Expired(ctx) {
		return loop.Outcome{Cut: true, Spend: outcome.Spend}, nil
	}
	if f := outcome.Failure; f != nil && f.Output != "" {
		r.Watcher.Note("The agent's last lines:\n" + f.Output)
	}
	if a := order.Action; a.Kind == loop.Probe && len(a.Caches) > 0 && err == nil {
		r.Watcher.Note(cacheNote(a.Caches, outcome.Uncacheable))
	}
	if f := outcome.Fault; f != nil && order.Action.Kind == loop.Profile {
		r.Watcher.Warn(text.Paragraphs("The agent goes on without a profile, because "+f.Detail+".", text.Tail(f.Output, 600)))
	}
	return outcome, err
}

func cacheNote(caches []string, uncacheable string) string {
	names := text.Line(strings.Join(caches, ", "), 200)
	if uncacheable != "" {
		return "The build output in " + names + " is not kept, so every attempt builds from scratch: " + uncacheable + "."
	}
	return "Each tree keeps its build output in " + names + "."
}

// benchOrder adds to an action what the baseline has taught about the commands.
func benchOrder(m *loop.Machine, a loop.Action) worker.Order {
	a.Caches = m.Baseline.Caches
	if a.Kind == loop.Holdout {
		return worker.Order{Action: a, Form: m.Baseline.HoldoutForm}
	}
	return worker.Order{Action: a, Form: m.Baseline.Form}
}

func (r *Runner) order(a loop.Action) (order worker.Order, err error) {
	m := r.Machine
	order = benchOrder(m, a)
	switch {
	case a.Kind == loop.Graft:
		order.Hypothesis = m.Attempt(a.Iteration).Theme()
	case a.Kind == loop.Tune:
		order.Search = &worker.Search{History: slices.Clone(m.Trials), Loss: m.Loss(m.Model.Best())}
		if made := m.Attempt(a.Iteration).Proposal; made != nil {
			order.Search.Again = made.Values
		}
		for _, other := range m.Open {
			if other.Tuned && other.Proposal != nil {
				order.Search.Pending = append(order.Search.Pending, other.Proposal.Values)
			}
		}
	case a.Kind == loop.Review:
		order.Prompt, err = r.reviewPrompt(a)
	case a.Kind.CallsAgent():
		attempt := m.Attempt(a.Iteration)
		order.Hypothesis, order.Notes = loop.HypothesisIn(attempt.Plan), r.censor()(m.NotesFor(a))
		if attempt.Proposal != nil {
			order.Hypothesis = attempt.Proposal.Hypothesis
		}
		order.Prompt, err = r.prompt(a, attempt)
	}
	return order, err
}

func (r *Runner) prompt(a loop.Action, attempt *loop.Attempt) (string, error) {
	c := r.Machine.Contract
	file, err := files.ReadLessons(r.Site, c.Lessons)
	r.warnOnce(err)
	topic := strings.Join(append([]string{c.Goal, c.Metric}, c.Scope.Allow...), " ")
	recalled, sight := r.recall(), r.Machine.Sight(a.Base)
	material := prompt.Material{
		Output: r.output(sight.Verify, "verify"), Profile: r.output(sight.Profile, "profile"), Code: r.vocabulary(a.Base),
		Context: r.context, EarlierDeadEnds: recalled.deadEnds,
		Lessons: lessons.Relevant(append([]string{file}, recalled.lessons...), topic, r.Run.ID, prompt.LessonBytes),
	}
	if a.Kind == loop.Rework && attempt.Fault.Reason == run.Conflict {
		material.Patch, err = r.Site.Repo.Diff(context.Background(), attempt.Parent, attempt.Proposal.Commit, false)
		if err != nil {
			return "", err
		}
	}
	return r.censored(prompt.Loop(r.Machine, a, material))
}

func (r *Runner) reviewPrompt(a loop.Action) (string, error) {
	patch, err := r.Site.Repo.Diff(context.Background(), a.Base, a.Commit, false)
	if err != nil {
		return "", err
	}
	return r.censored(prompt.Review(r.Machine.Contract, a, patch))
}

func (r *Runner) censored(prompt string, err error) (string, error) { return r.censor()(prompt), err }

// censor returns a function that takes the holdout's command and any secret out of
// what an agent is given. A context file, a lesson or a diff may quote them.
func (r *Runner) censor() func(string) string {
	c, mask := r.Machine.Contract, r.Site.Masker.Mask
	if c.Holdout == "" || strings.Contains(c.Verify+"\n"+c.Guard, c.Holdout) {
		return mask
	}
	return func(s string) string { return mask(strings.ReplaceAll(s, c.Holdout, "[withheld]")) }
}

// keep moves the branch past rows in one step, because only the last has been measured.
func (r *Runner) keep(rows []run.Row) job {
	hook, summary := r.Machine.Contract.Hooks.Keep, r.Engine.Summary()
	return func(ctx context.Context) (loop.Outcome, error) {
		if _, err := r.Site.Repo.MoveBranch(ctx, r.Run.Branch(), rows[len(rows)-1].Commit); err != nil {
			return loop.Outcome{}, err
		}
		for _, row := range rows {
			r.hook(ctx, "keep", hook, summary, &row)
		}
		return loop.Outcome{}, nil
	}
}

func (r *Runner) ask(ctx context.Context) (loop.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	granted := r.Watcher.Confirm(ctx, "Two pivots have brought nothing. May the agent use the web?")
	if !granted {
		r.Watcher.Note("Web research was not approved, so the agent goes on without it.")
	}
	return loop.Outcome{Granted: granted}, nil
}
