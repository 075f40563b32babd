package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/cli"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
)

const minLostAfter = 5 * time.Second

// fleet is the workers as `run` and `resume` see them.
type fleet struct {
	cluster  contract.Cluster
	machines int
}

func addFleetFlags(f *pflag.FlagSet, c *contract.Cluster) {
	f.StringVar(&c.Queue, "queue", "hone", "the `name` of the fleet; one for each repository")
	f.StringVar(&c.Remote, "remote", "origin", "the git remote that commits travel by: a `name`, URL or path")
}

func (f *fleet) Flags() option.Group {
	flags := pflag.NewFlagSet("Cluster", pflag.ContinueOnError)
	flags.SortFlags = false
	addFleetFlags(flags, &f.cluster)
	f.cluster.LostAfter, f.cluster.Patience = 30*time.Second, 10*time.Minute
	flags.Var(option.Count(&f.machines), "machines", "measure on `n` workers at once (default all that are there)")
	flags.Var(option.Duration(&f.cluster.LostAfter), "lost-after", "give a silent worker's job to another after this long")
	flags.Var(option.Duration(&f.cluster.Patience), "patience", "wait this long for a server, remote or workers that have gone")
	return option.Group{Name: "Cluster", Flags: flags}
}

func (f *fleet) Enlist(ctx context.Context, s *host.Site, c *contract.Contract, given func(string) bool) error {
	c.Cluster, c.Machines = f.cluster, f.machines
	c.Cluster.Remote = anchored(s.Dir, c.Cluster.Remote)
	if err := checkSettings(s, *c); err != nil {
		return cli.Usage(err)
	}
	if _, err := s.Repo.OpenRemote(ctx, c.Cluster.Remote); err != nil {
		return cli.Usage(err)
	}
	d, err := openDesk(ctx, queue(c.Cluster.Queue), rand.Text())
	if err != nil {
		return err
	}
	defer d.close()
	members, err := d.muster(ctx, *c, greeting{})
	if err != nil {
		return err
	}
	return cli.Usage(fit(c, members, given("parallel")))
}

// anchored makes a relative path mean the same from any folder.
func anchored(dir, remote string) string {
	if strings.HasPrefix(remote, ".") {
		return filepath.Join(dir, remote)
	}
	return remote
}

func checkSettings(s *host.Site, c contract.Contract) error {
	sent, err := json.Marshal(shares(c))
	switch {
	case err != nil:
		return err
	case s.Masker.Mask(string(sent)) != string(sent):
		return errors.New("the contract holds the value of a secret variable, which would pass through the server; " +
			"write $NAME inside single quotes, and set the variable on the workers")
	case c.Machines > contract.MaxParallel:
		return fmt.Errorf("--machines is 1 to %d, not %d", contract.MaxParallel, c.Machines)
	case c.Cluster.LostAfter < minLostAfter:
		return fmt.Errorf("--lost-after is at least %s, or healthy workers would be taken for lost", minLostAfter)
	}
	return checkName("queue", c.Cluster.Queue)
}

// muster is a roll call that fails unless there are workers for all of a run's work.
func (d *desk) muster(ctx context.Context, c contract.Contract, g greeting) ([]member, error) {
	members, err := d.rollCall(ctx, g)
	if err == nil {
		err = d.staffed(members, measuring)
	}
	if err == nil && !c.TunerOnly() {
		err = d.staffed(members, proposing)
	}
	return members, err
}

// fit fills in what the user left open, so that every worker has work.
func fit(c *contract.Contract, members []member, parallelGiven bool) error {
	var machines, slots int
	var agents []string
	for _, m := range members {
		if m.Measures {
			machines++
		}
		if m.Slots > 0 && slots == 0 {
			agents = slices.Clone(m.Agents)
		} else if m.Slots > 0 {
			agents = slices.DeleteFunc(agents, func(name string) bool { return !slices.Contains(m.Agents, name) })
		}
		slots += m.Slots
	}
	c.Machines = cmp.Or(c.Machines, min(machines, contract.MaxParallel))
	if c.TunerOnly() {
		slots = c.Machines
	}
	if !parallelGiven {
		// Each slot has two attempts open, so with fewer some lanes would stand empty.
		c.Parallel = min(max(slots, c.Machines/2+1), contract.MaxParallel)
	}
	if c.Agent.Name == "" {
		if len(agents) == 0 {
			return errors.New("no agent is allowed on every worker; start each with --allow-agent NAME or --only measure, or give --agent-cmd")
		}
		c.Agent.Name = agents[0]
	}
	return c.Validate()
}

func (f *fleet) Drive(ctx context.Context, r *loopdrive.Runner, o loopdrive.Options) (run.Summary, error) {
	c, err := coordinate(ctx, r, o.Watcher)
	if err != nil {
		return run.Summary{}, err
	}
	defer c.desk.close()
	o.Worker = c
	summary, err := r.Drive(ctx, o)
	// A run that may well be resumed keeps its trees, as it does on one machine.
	over := o.Rehearsal || summary.Status.RanItsCourse()
	c.tidy(context.WithoutCancel(ctx), over)
	return summary, err
}
