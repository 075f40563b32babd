package land

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text"
)

// taskRun lands the best round of `hone task` as one commit. Its gate is the task's checks.
type taskRun struct {
	*Landing
	m *task.Machine
}

func newTaskRun(l *Landing, m *task.Machine) (*taskRun, error) {
	switch {
	case m.Spec.InPlace:
		return nil, fmt.Errorf("task %s worked in place, so its changes are in your files already; commit them yourself", l.run.ID)
	case l.Prune || l.Pairs > 0:
		return nil, errors.New("--prune and --pairs need a metric, and a task has none; leave them out")
	}
	l.trees.Workspace, l.trees.Confined = m.Spec.Workspace, m.Spec.Sandbox
	return &taskRun{l, m}, nil
}

// title speaks for the whole of a refinement, of which the task is only the end.
func (r *taskRun) title() string {
	spec := r.m.Spec
	if whole := new(refine.Spec); r.named != r.run && r.named.Spec(whole) == nil {
		spec.Task = whole.Prompt
	}
	return text.Line(spec.Title(), subjectWidth)
}

func (r *taskRun) changes() []change {
	m := r.m
	if m.Head() == m.Spec.Start {
		return nil
	}
	verdict := "accepted"
	if !m.Accepted() {
		verdict = "not accepted"
	}
	body := fmt.Sprintf("From hone task %s, round %d, %s: %s.", r.run.ID, m.Best.Number, verdict, m.Describe(m.Best))
	return []change{{from: m.Spec.Start, to: m.Head(), subject: text.Line(m.Spec.Title(), subjectWidth), body: wrap(body)}}
}

func (r *taskRun) refine(_ context.Context, s series) (series, error) { return s, nil }

func (r *taskRun) gate(ctx context.Context, s series) error {
	if !r.m.Accepted() {
		r.warnf("The task was not accepted; `hone status --run %s` says what it lacks.", r.run.ID)
	}
	if r.m.Best != nil {
		r.result.Warnings = append(r.result.Warnings, r.m.Caveats()...)
	}
	spec := r.m.Spec
	if len(spec.Checks) == 0 {
		r.warnf("The task has no checks, so nothing was tested.")
		return nil
	}
	tree, err := r.trees.Open(ctx, ownTree, false)
	if err != nil {
		return err
	}
	if err := r.prepare(ctx, tree, s.tip()); err != nil {
		return err
	}
	env := r.trees.Variables(len(r.m.Rounds))
	for i, check := range spec.Checks {
		r.notef("Check %d: %s", i+1, text.Line(r.site.Masker.Mask(check), 200))
		_, fault, err := r.trees.Run(ctx, host.Command{
			Role: "check-" + strconv.Itoa(i+1), Text: check, Dir: tree.Path(), Log: ownTree, Env: env, Timeout: spec.CheckTimeout, Sandbox: r.trees.Sandbox(tree),
		})
		if err != nil {
			return err
		}
		if fault != nil {
			return r.explain(fail(CheckFailed, fault.Detail, fault.Output))
		}
	}
	r.result.Passed = []string{text.Count(len(spec.Checks), "check")}
	return nil
}
