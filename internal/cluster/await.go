package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text"
)

const (
	// lookEvery paces the checks on a workflow that has not finished.
	lookEvery = 3 * time.Second
	// windDown is how long a cancelled job has to report its spend.
	windDown = 20 * time.Second
)

type answer struct {
	result
	err error
}

// await sees a workflow through. When ctx ends, or the server or the workers
// stay away too long, it cancels the workflow and returns what that had spent.
func (c *coordinator) await(ctx context.Context, id string, d dispatch) (result, error) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	answered := make(chan answer, 1)
	go func() { answered <- c.follow(ctx, following, id, d) }()
	absent := make(chan error, 1)
	go func() { absent <- c.oversee(following, id, roleFor(d.Job.Order.Action.Kind)) }()

	var why error
	select {
	case a := <-answered:
		return a.result, a.err
	case <-ctx.Done():
		why = ctx.Err()
	case why = <-absent:
	}
	limit := time.AfterFunc(windDown, stop)
	defer limit.Stop()
	for {
		// Repeated, because the workflow may be just starting.
		if err := c.desk.CancelWorkflow(following, id, ""); passing(err) {
			return result{}, why
		}
		select {
		case a := <-answered:
			return a.result, why
		case <-time.After(time.Second):
		}
	}
}

// follow starts the workflow, or finds the one that has its id, and waits for
// its result through any outage. Nothing is started once wanted has ended.
func (c *coordinator) follow(wanted, ctx context.Context, id string, d dispatch) (a answer) {
	options := client.StartWorkflowOptions{
		ID: id, TaskQueue: c.desk.taskQueue, WorkflowExecutionTimeout: longest,
		// With these, starting one that is running or has succeeded returns that one.
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
	}
	for started := false; ; {
		var run client.WorkflowRun
		if started {
			run, a.err = c.desk.GetWorkflow(ctx, id, ""), nil
		} else if a.err = wanted.Err(); a.err != nil {
			return a
		} else {
			run, a.err = c.desk.ExecuteWorkflow(ctx, options, actionWorkflow, d)
		}
		if a.err == nil {
			started, a.err = true, run.Get(ctx, &a.result)
		}
		if problem, ok := errors.AsType[*temporal.ApplicationError](a.err); ok && problem.Type() == problemType {
			a.err = cmp.Or(problem.Details(&a.result), errors.New(problem.Message()))
			return a
		}
		if a.err == nil {
			return a
		}
		if !passing(a.err) {
			a.err = fmt.Errorf("workflow %s at %s: %w", id, c.desk.address, a.err)
			return a
		}
		if !awake.Pause(ctx, time.Second) {
			return a
		}
	}
}

// oversee relays what a job is doing, and says what it is waiting for if that
// is missing. It returns once the run's patience is used up, or ctx has ended.
func (c *coordinator) oversee(ctx context.Context, id string, r role) error {
	var since awake.Instant
	for awake.Pause(ctx, lookEvery) {
		missing := c.look(ctx, id, r)
		switch {
		case ctx.Err() != nil:
		case missing == nil:
			since = awake.Instant{}
		default:
			if since.Wall.IsZero() {
				since = awake.Now()
			}
			patience := c.contract.Cluster.Patience
			if awake.Since(since) >= patience {
				return missing
			}
			c.warnWaiting(patience, missing)
		}
	}
	return ctx.Err()
}

func (c *coordinator) warnWaiting(limit time.Duration, missing error) {
	if c.alarm.due(missing.Error()) {
		c.watcher.Warn(waitingFor(limit, missing))
	}
}

func waitingFor(limit time.Duration, missing error) string {
	return fmt.Sprintf("Waiting up to %s: %v.", text.Duration(limit), missing)
}

// look returns what keeps a job from running. Waiting for a busy worker is fine.
func (c *coordinator) look(ctx context.Context, id string, r role) error {
	call, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	described, err := c.desk.DescribeWorkflow(call, id, "")
	if passing(err) {
		return fmt.Errorf("the Temporal server at %s does not answer", c.desk.address)
	}
	if err != nil {
		return nil // it has not started yet; follow reports anything worse
	}
	for _, pending := range described.RawResponse.GetPendingActivities() {
		if pending.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			members, err := c.rollCall(ctx, time.Now().Add(-rollCallEvery))
			if err != nil {
				return nil // the next look tells whether the server has gone
			}
			return c.desk.staffed(members, r)
		}
		var doing string
		if converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &doing) == nil && doing != "" {
			c.watcher.Activity(text.Line(pending.GetLastWorkerIdentity()+": "+doing, maxActivity))
		}
	}
	return nil
}

// alarm keeps many waiting jobs from all saying the same.
type alarm struct {
	mu   sync.Mutex
	said map[string]time.Time
}

func (a *alarm) due(message string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.said[message]) < 5*time.Minute {
		return false
	}
	if a.said == nil {
		a.said = map[string]time.Time{}
	}
	a.said[message] = time.Now()
	return true
}
