package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hone/hone/internal/run"
)

const (
	// answerWithin is how long a worker has to take a task from its own queue.
	answerWithin = 10 * time.Second
	// maxLost keeps a job that brings machines down from going round the fleet.
	maxLost = 5
	// longest is only a backstop: every command has a deadline on its worker.
	longest = 30 * 24 * time.Hour
	// problemType marks a workflow's failure whose details are a result.
	problemType = "hone.problem"
)

var once = &temporal.RetryPolicy{MaximumAttempts: 1}

// actionWorkflow has a job done. It retries by itself, not through a policy,
// because a second try goes to another queue and the first may have cost money.
// It fails when there is no outcome, which frees its id for another run.
func actionWorkflow(ctx workflow.Context, d dispatch) (result, error) {
	var spent run.Spend
	var passedOver string
	for lost := 0; ; {
		var r result
		err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, d.options()), workActivity, d.Job).Get(ctx, &r)
		spent = spent.Plus(r.Outcome.Spend)
		timeout, timedOut := errors.AsType[*temporal.TimeoutError](err)
		if timedOut && timeout.TimeoutType() != enums.TIMEOUT_TYPE_SCHEDULE_TO_START {
			lost++
		}
		switch {
		case lost == maxLost:
			r.Problem = fmt.Sprintf("%d workers in a row fell silent during %s; see whether it runs them out of memory, or the network is failing", lost, d.Job.Order.Action.ID)
		case (timedOut || r.Left) && ctx.Err() == nil:
			passedOver, d.Prefer = cmp.Or(passedOver, d.Prefer), ""
			continue
		case err != nil:
			r.Problem = err.Error()
		}
		r.Outcome.Spend, r.Lost, r.PassedOver = spent, lost, passedOver
		if r.Problem != "" {
			return result{}, temporal.NewNonRetryableApplicationError(r.Problem, problemType, nil, r)
		}
		return r, nil
	}
}

func (d dispatch) options() workflow.ActivityOptions {
	a := d.Job.Order.Action
	o := workflow.ActivityOptions{
		TaskQueue: d.Queue.shared(roleFor(a.Kind)), Summary: a.ID, RetryPolicy: once,
		StartToCloseTimeout: longest, HeartbeatTimeout: d.LostAfter,
		// A cancelled agent call still reports its spend.
		WaitForCancellation: true,
	}
	if d.Prefer != "" {
		o.TaskQueue, o.ScheduleToStartTimeout = d.Queue.own(d.Prefer), answerWithin
	}
	return o
}

// circular is a message for several workers.
type circular struct {
	Queue    queue    `json:"queue"`
	Workers  []string `json:"workers"`
	Activity string   `json:"activity"`
	Input    any      `json:"input"`
}

// circularWorkflow returns the answers of the workers that are alive.
func circularWorkflow(ctx workflow.Context, c circular) ([]member, error) {
	var answers []workflow.Future
	for _, name := range c.Workers {
		answers = append(answers, workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			TaskQueue: c.Queue.own(name), RetryPolicy: once, ScheduleToStartTimeout: answerWithin, StartToCloseTimeout: 2 * answerWithin,
		}), c.Activity, c.Input))
	}
	var members []member
	for i, answer := range answers {
		var m member
		if answer.Get(ctx, &m) == nil {
			m.Name = c.Workers[i]
			members = append(members, m)
		}
	}
	return members, nil
}
