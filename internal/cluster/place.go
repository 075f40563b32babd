package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
)

// place has an order carried out by a worker that accepts the run. One that joined
// late, or whose approval has changed, is only known to refuse once it has had a job.
func (c *coordinator) place(ctx context.Context, o worker.Order) (result, error) {
	a := o.Action
	d := dispatch{
		Job:   job{Protocol: protocol, Run: c.run.ID, Contract: share(c.contract, roleFor(a.Kind)), Order: o, Patience: c.contract.Cluster.Patience},
		Queue: c.desk.queue, LostAfter: c.contract.Cluster.LostAfter,
	}
	if c.roster.divided() {
		// To find out whether it has approved the run since. The job need not wait for that.
		ask := c.greeter(ctx) // now, since this may outlast the job and so the contract
		go func() { _, _ = c.roster.refresh(time.Now().Add(-rollCallEvery), ask) }()
	}
	var spent run.Spend
	for lost := 0; ; {
		d.Prefer = c.roster.book(a)
		r, err := c.await(ctx, workflowID(c.run.ID, a, c.epoch), d)
		spent, lost = spent.Plus(r.Outcome.Spend), lost+r.Lost
		r.Outcome.Spend, r.Lost = spent, lost
		c.roster.drop(r.PassedOver)
		if err == nil {
			c.roster.release(a, d.Prefer, r.Outcome.Worker)
			return r, nil
		}
		c.roster.release(a, d.Prefer, "")
		if ctx.Err() != nil || !c.refuses(ctx, r.Outcome.Worker) {
			return r, err
		}
		if err := c.awaitWilling(ctx); err != nil {
			return r, err
		}
	}
}

// refuses asks anew whether a worker refuses the run, as opposed to having failed at a job.
func (c *coordinator) refuses(ctx context.Context, name string) bool {
	if !validName(name) {
		return false
	}
	members, _ := c.rollCall(ctx, time.Now(), name) // without an answer, the job's own failure stands
	return slices.ContainsFunc(members, func(m member) bool { return m.Name == name && m.Refusal != "" })
}

// awaitWilling waits, as for workers that have gone, until all the work has one that accepts it.
func (c *coordinator) awaitWilling(ctx context.Context) error {
	patience := c.contract.Cluster.Patience
	for began := awake.Now(); ; {
		members, err := c.rollCall(ctx, time.Now().Add(-lookEvery))
		if err == nil {
			err = c.refused(members)
		}
		if err == nil {
			c.reportRefusals(members)
			return nil
		}
		if awake.Since(began) >= patience {
			return err
		}
		c.warnWaiting(patience, err)
		if !awake.Pause(ctx, lookEvery) {
			return ctx.Err()
		}
	}
}

// rollCall returns the workers' answers to the contract, from no earlier than since.
func (c *coordinator) rollCall(ctx context.Context, since time.Time, named ...string) ([]member, error) {
	return c.roster.refresh(since, c.greeter(ctx, named...))
}

func (c *coordinator) greeter(ctx context.Context, named ...string) func() ([]member, error) {
	g := greeting{Shares: shares(c.contract)}
	return func() ([]member, error) { return c.desk.rollCall(ctx, g, named...) }
}

// refused returns the refusals of all the workers for some part of the run's
// work, or nil if each part has a worker that is willing, or none at all.
func (c *coordinator) refused(members []member) error {
	for _, work := range slices.Sorted(maps.Keys(shares(c.contract))) {
		var refusals error
		willing := false
		for _, m := range members {
			if m.serves(work) && m.Refusal != "" {
				refusals = errors.Join(refusals, errors.New(m.Refusal))
			} else if m.serves(work) {
				willing = true
			}
		}
		if refusals != nil && !willing {
			return refusals
		}
	}
	return nil
}

func (c *coordinator) reportRefusals(members []member) {
	for _, m := range members {
		if _, told := c.reported.LoadOrStore(m.Refusal, true); m.Refusal != "" && !told {
			c.watcher.Warn("The other workers carry on, but " + m.Refusal)
		}
	}
}
