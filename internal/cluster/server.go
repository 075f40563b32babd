package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	temporalworker "go.temporal.io/sdk/worker"
	"google.golang.org/grpc/codes"
)

// callTimeout bounds one request to the server, with the SDK's retries of it.
const callTimeout = 10 * time.Second

// server is a connection to Temporal, for one fleet.
type server struct {
	client.Client
	address string
	queue   queue
}

// dial connects as Temporal's own tools do: by TEMPORAL_ADDRESS and its
// relatives, or by a profile in temporal.toml.
func dial(ctx context.Context, q queue, identity string) (*server, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read Temporal's settings (TEMPORAL_* variables and temporal.toml): %w", err)
	}
	// hone says what matters in its own words.
	options.Identity, options.Logger = identity, log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	options.ConnectionOptions.GetSystemInfoTimeout = callTimeout
	s := &server{address: cmp.Or(options.HostPort, client.DefaultHostPort), queue: q}
	s.Client, err = client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("no Temporal server answers at %s: %w\nSet TEMPORAL_ADDRESS and any TLS settings, or start one with `temporal server start-dev`", s.address, err)
	}
	if _, err := s.pollers(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("the Temporal server at %s: %w\nCheck TEMPORAL_NAMESPACE and your credentials", s.address, err)
	}
	return s, nil
}

// passing reports whether a request that failed may succeed later.
func passing(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || slices.Contains([]codes.Code{
		codes.Unavailable, codes.DeadlineExceeded, codes.Canceled, codes.ResourceExhausted, codes.Aborted, codes.Internal,
	}, serviceerror.ToStatus(err).Code())
}

// pollers names the workers that the server has heard from in the last few minutes.
func (s *server) pollers(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := s.DescribeTaskQueue(ctx, s.queue.presence(), enums.TASK_QUEUE_TYPE_ACTIVITY)
	var names []string
	for _, poller := range described.GetPollers() {
		if validName(poller.GetIdentity()) {
			names = append(names, poller.GetIdentity())
		}
	}
	return names, err
}

// desk executes a coordinator's workflows. Since no worker does, a worker's
// death never holds one up, and none can be of another version.
type desk struct {
	*server
	taskQueue string
	executor  temporalworker.Worker
}

// openDesk takes over the workflows that were started under id.
func openDesk(ctx context.Context, q queue, id string) (*desk, error) {
	s, err := dial(ctx, q, "")
	if err != nil {
		return nil, err
	}
	d := &desk{server: s, taskQueue: q.workflows(id)}
	d.executor = temporalworker.New(s.Client, d.taskQueue, temporalworker.Options{
		LocalActivityWorkerOnly: true,
		// How long the server waits for a coordinator that has crashed.
		StickyScheduleToStartTimeout: time.Second,
		// The default of a second mistakes a busy machine for a deadlock.
		DeadlockDetectionTimeout: time.Minute,
	})
	d.executor.RegisterWorkflow(actionWorkflow)
	d.executor.RegisterWorkflow(circularWorkflow)
	if err := d.executor.Start(); err != nil {
		s.Close()
		return nil, err
	}
	return d, nil
}

func (d *desk) close() {
	d.executor.Stop()
	d.Close()
}

// rollCall returns the workers that are alive now, by name. It also tries
// those named, which may be too new for the server to list.
func (d *desk) rollCall(ctx context.Context, g greeting, named ...string) ([]member, error) {
	names, err := d.pollers(ctx)
	if err != nil {
		return nil, err
	}
	g.Protocol, names = protocol, slices.Compact(slices.Sorted(slices.Values(append(names, named...))))
	return d.circulate(ctx, names, greetActivity, g)
}

func (d *desk) circulate(ctx context.Context, workers []string, activity string, input any) (members []member, err error) {
	if len(workers) == 0 {
		return nil, nil
	}
	const limit = 6 * answerWithin
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	options := client.StartWorkflowOptions{ID: d.taskQueue + "/" + activity + "/" + rand.Text(), TaskQueue: d.taskQueue, WorkflowExecutionTimeout: limit}
	run, err := d.ExecuteWorkflow(ctx, options, circularWorkflow, circular{d.queue, workers, activity, input})
	if err == nil {
		err = run.Get(ctx, &members)
	}
	if err != nil {
		return nil, fmt.Errorf("call the workers through %s: %w", d.address, err)
	}
	return members, nil
}

// staffed fails when none of members serves the role.
func (s *server) staffed(members []member, r role) error {
	if slices.ContainsFunc(members, func(m member) bool { return m.serves(r) }) {
		return nil
	}
	work := map[role]string{measuring: "measurements", proposing: "agent calls"}[r]
	return fmt.Errorf("no worker is polling for %s on the queue %q at %s; start `hone-cluster worker --queue %s` in a clone of the repository", work, s.queue, s.address, s.queue)
}
