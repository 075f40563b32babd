package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
)

// station is a worker without Temporal: a clone, what its operator allows, and
// the runs that it has trees for. It is safe for concurrent use.
type station struct {
	member
	site   *host.Site
	remote *git.Remote
	// dir holds a folder for each run.
	dir  string
	lock *flock.Flock
	// freeSlots holds the agent workspaces that are not in use.
	freeSlots chan int
	sayf      func(format string, args ...any)
	alarm     alarm

	mu     sync.Mutex
	guests map[string]*guest
}

func openStation(ctx context.Context, s *host.Site, offer member, remote string) (*station, error) {
	// Agents and commands have no business with the server, or with its key.
	s.Environ = proc.Environ(s.Environ).Without("TEMPORAL_*")
	st := &station{
		member: offer, site: s, dir: filepath.Join(s.Home, "cluster", offer.Name, store.Key(s.Root())),
		freeSlots: make(chan int, offer.Slots), guests: map[string]*guest{},
	}
	for slot := range offer.Slots {
		st.freeSlots <- slot
	}
	var err error
	st.remote, err = s.Repo.OpenRemote(ctx, remote)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(st.dir, 0o700); err != nil {
		return nil, err
	}
	st.lock = flock.New(filepath.Join(st.dir, ".lock"))
	if locked, err := st.lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("a worker named %s is running here already; give this one another --name", offer.Name))
	}
	return st, nil
}

// admit returns nil if this machine's operator has allowed all that c would run.
// Approvals are read each time, so a change to them needs no restart.
func (st *station) admit(r role, c contract.Contract) error {
	if !st.serves(r) {
		return fmt.Errorf("it was not started for the role %q", r)
	}
	if err := c.Validate(); err != nil {
		return err
	}
	if name := c.Agent.Name; slices.Contains(agent.Names(), name) && !slices.Contains(st.Agents, name) {
		return fmt.Errorf("it does not allow the agent %s; start it with --allow-agent %s", name, name)
	}
	gate, err := st.site.Trust().Gate(nil, st.site.Root())
	if err != nil {
		return err
	}
	if gaps := gate.Gaps(c.Grants()); len(gaps) > 0 {
		return fmt.Errorf("these settings are not approved there, so nothing was run:\n%s"+
			"On that machine, run `hone-cluster approve` in %s, with the run's hone.yaml or flags", trust.Explain(gaps), st.site.Root())
	}
	return nil
}

// adapt returns an admitted contract as it applies to this machine.
func (st *station) adapt(r role, c contract.Contract) contract.Contract {
	c.Parallel = st.Slots // HONE_SLOT counts this machine's workspaces
	if r == proposing {
		// Best of all, the holdout's data is not on an agent's machine.
		c.Hide = slices.DeleteFunc(slices.Clone(c.Hide), func(name string) bool {
			_, err := os.Lstat(st.site.Path(name))
			return errors.Is(err, fs.ErrNotExist)
		})
	}
	return c
}

func (st *station) refusal(err error) string {
	return st.site.Masker.Mask(fmt.Sprintf("worker %s refuses the run: %v.", st.Name, err))
}

// greet says what this worker offers, and what it has against a run.
func (st *station) greet(ctx context.Context, g greeting) (member, error) {
	err := checkProtocol(g.Protocol)
	for _, r := range []role{measuring, proposing} {
		if c, asked := g.Shares[r]; err == nil && asked && st.serves(r) {
			if err = st.admit(r, c); err == nil {
				err = loopdrive.CheckMachine(ctx, st.site, st.adapt(r, c))
			}
		}
	}
	m := st.member
	if err != nil {
		m.Refusal = st.refusal(err)
	}
	return m, nil
}

// do carries out a job, and tells doing how it goes.
func (st *station) do(ctx context.Context, j job, doing func(string)) (r result) {
	err := j.check()
	if err == nil {
		err = st.admit(roleFor(j.Order.Action.Kind), j.Contract)
	}
	if err != nil {
		r.Problem = st.refusal(err)
	} else if r, err = st.carryOut(ctx, j, doing); err != nil {
		r.Problem = st.site.Masker.Mask(fmt.Sprintf("on worker %s: %v", st.Name, err))
	}
	r.Outcome.Worker = st.Name
	return r
}

func (st *station) carryOut(ctx context.Context, j job, doing func(string)) (r result, err error) {
	a := &j.Order.Action
	leave, err := st.takeTurn(ctx, a)
	if err != nil {
		return r, err
	}
	defer leave()
	g, err := st.guest(j)
	if err != nil {
		return r, err
	}
	defer g.visits.Done()
	w, err := st.workerFor(ctx, g, j, doing)
	if err != nil {
		return r, err
	}
	if err := g.exchange.Fetch(ctx, commits(*a)...); err != nil {
		return r, err
	}
	r.Outcome, err = w.Do(ctx, j.Order)
	r.Logs = takeLogs(g.run.Logs(), a.ID)
	// Being cut off can look like a command's failure, so no outcome counts then.
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return r, err
	}
	if p := r.Outcome.Proposal; p != nil && p.Commit != "" {
		err = g.exchange.Push(ctx, p.Commit)
	}
	return r, err
}

// takeTurn waits until the action may run here, and gives an agent call a
// workspace: the coordinator's slots mean nothing on this machine.
func (st *station) takeTurn(ctx context.Context, a *loop.Action) (leave func(), err error) {
	if a.Kind.Measures() {
		// A file, so that it also holds between this user's workers for other repositories.
		lock := flock.New(filepath.Join(st.site.Home, "cluster", ".measuring"))
		if locked, err := lock.TryLockContext(ctx, 20*time.Millisecond); !locked {
			return nil, errors.Join(err, lock.Close())
		}
		return func() { _ = lock.Close() }, nil
	}
	select {
	case a.Slot = <-st.freeSlots:
		return func() { st.freeSlots <- a.Slot }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
