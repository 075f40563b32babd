package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	temporalworker "go.temporal.io/sdk/worker"

	"github.com/hone/hone/internal/cli"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text"
)

const (
	// beatEvery is also how soon a worker learns that a job was cancelled.
	beatEvery = time.Second
	// checkEvery paces the worker's own look at the server.
	checkEvery = 10 * time.Second
	sweepEvery = time.Hour
)

var errShutdown = errors.New("the worker is shutting down")

// service offers a station to a fleet.
type service struct {
	*station
	server *server
	// open ends when the worker is asked to stop.
	open context.Context
}

// serve takes jobs until s.open ends. Those under way then go to other workers.
func (s *service) serve() error {
	if err := s.claimName(); err != nil {
		return err
	}
	defer proc.KeepAwake(s.open, s.site.Environ)()
	fatal := make(chan error, 1)
	q := s.server.queue
	// The order is that of starting: a worker is present only once it is ready.
	queues := []struct {
		name string
		// room is how many tasks it takes at once. Measurements still wait for their turn.
		room   int
		served bool
	}{
		{q.own(s.Name), 1000, true},
		{q.shared(measuring), 1, s.Measures},
		{q.shared(proposing), s.Slots, s.Slots > 0},
		{q.presence(), 1, true},
	}
	var pollers []temporalworker.Worker
	defer func() {
		var stopping sync.WaitGroup
		for _, p := range pollers {
			stopping.Go(p.Stop)
		}
		stopping.Wait()
	}()
	for _, taskQueue := range queues {
		if !taskQueue.served {
			continue
		}
		p := s.poller(taskQueue.name, taskQueue.room, fatal)
		if err := p.Start(); err != nil {
			return err
		}
		pollers = append(pollers, p)
	}
	s.sayf("Worker %s serves the queue %q at %s.", s.Name, q, s.server.address)
	return s.attend(fatal)
}

// claimName fails if a live worker has this one's name. The two would pass for one machine.
func (s *service) claimName() error {
	if names, err := s.server.pollers(s.open); !slices.Contains(names, s.Name) {
		return err
	}
	s.sayf("A worker named %s was here lately; giving it %s to answer.", s.Name, answerWithin)
	d, err := openDesk(s.open, s.server.queue, rand.Text())
	if err != nil {
		return err
	}
	defer d.close()
	alive, err := d.circulate(s.open, []string{s.Name}, greetActivity, greeting{Protocol: protocol})
	if len(alive) > 0 {
		return cli.Usage(fmt.Errorf("a worker named %s already serves the queue %q; give this one another --name", s.Name, d.queue))
	}
	return err
}

func (s *service) poller(taskQueue string, room int, fatal chan<- error) temporalworker.Worker {
	p := temporalworker.New(s.server.Client, taskQueue, temporalworker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: room, WorkerStopTimeout: windDown,
		OnFatalError: func(err error) {
			select {
			case fatal <- err:
			default:
			}
		},
	})
	p.RegisterActivityWithOptions(s.work, activity.RegisterOptions{Name: workActivity})
	p.RegisterActivityWithOptions(s.greet, activity.RegisterOptions{Name: greetActivity})
	p.RegisterActivityWithOptions(s.dismiss, activity.RegisterOptions{Name: dismissActivity})
	return p
}

// attend keeps house, and says when the server goes and comes back.
func (s *service) attend(fatal <-chan error) error {
	var swept time.Time
	for reachable := true; ; {
		if time.Since(swept) > sweepEvery {
			if err := s.sweep(s.open); err != nil && s.open.Err() == nil {
				s.sayf("Could not clear up after earlier runs: %v", err)
			}
			swept = time.Now()
		}
		select {
		case <-s.open.Done():
			s.sayf("Stopping.")
			return nil
		case err := <-fatal:
			return fmt.Errorf("the Temporal server at %s: %w", s.server.address, err)
		case <-time.After(checkEvery):
		}
		switch _, err := s.server.pollers(s.open); {
		case s.open.Err() != nil:
		case err != nil && reachable:
			reachable = false
			s.sayf("The Temporal server at %s does not answer; waiting for it: %v", s.server.address, err)
		case err == nil && !reachable:
			reachable = true
			s.sayf("The Temporal server is back.")
		}
	}
}

// work is the activity. Whatever goes wrong is in its result, beside the spend.
func (s *service) work(task context.Context, j job) (result, error) {
	ctx, cancel := context.WithCancelCause(task)
	defer cancel(nil)
	defer context.AfterFunc(s.open, func() { cancel(errShutdown) })()
	var doing atomic.Value
	doing.Store("")
	go s.beat(ctx, activity.GetInfo(task).TaskToken, &doing, cancel)

	began := time.Now()
	r := s.do(ctx, j, func(line string) { doing.Store(text.Line(s.site.Masker.Mask(line), maxActivity)) })
	name := text.Line(j.Run+" "+j.Order.Action.ID, maxActivity)
	switch cause := context.Cause(ctx); {
	case r.Problem == "":
		s.sayf("%s: done in %s", name, text.Duration(time.Since(began)))
	case cause != nil:
		r.Left = errors.Is(cause, errShutdown)
		s.sayf("%s: abandoned: %v", name, cause)
	default:
		s.sayf("%s: %s", name, r.Problem)
	}
	return r, nil
}

// beat sends heartbeats until ctx ends. It goes round the SDK's own, which end
// an activity as soon as the server is out of reach: a restart of the server
// must not cost an hour's work.
func (s *service) beat(ctx context.Context, token []byte, doing *atomic.Value, cancel context.CancelCauseFunc) {
	for awake.Pause(ctx, beatEvery) {
		err := s.server.RecordActivityHeartbeat(ctx, token, doing.Load())
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			cancel(errors.New("the server has given up on it"))
		} else if temporal.IsCanceledError(err) {
			cancel(errors.New("the coordinator called it off"))
		}
	}
}
