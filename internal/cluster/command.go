package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/cli"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/text"
)

// Main runs hone-cluster and returns its exit code.
func Main() int {
	app := cli.NewApp()
	return app.Execute(Root(app), os.Args[1:])
}

// Root returns hone-cluster's command tree.
func Root(app *cli.App) *cobra.Command {
	root := app.ClusterRoot(&fleet{})
	root.Long = "hone-cluster is `hone run` with the agents and the measuring on other machines.\n" +
		"Follow, stop and land its runs with hone. It finds a Temporal server by\n" +
		"TEMPORAL_ADDRESS and its relatives, or by a profile in temporal.toml."
	for _, cmd := range root.Commands() {
		cmd.Example = strings.ReplaceAll(cmd.Example, "  hone ", "  hone-cluster ")
	}
	root.AddCommand(workerCommand(app))
	return root
}

func workerCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do agent calls and measurements for runs started elsewhere",
		Long: "Serve a fleet from this clone of the repository, until interrupted. A worker runs\n" +
			"only the commands that `hone-cluster approve` has approved in this clone.",
		Example: "  hone-cluster worker --allow-agent claude\n  hone-cluster worker --only measure",
		Args:    cobra.NoArgs,
	}
	var where contract.Cluster
	var only string
	hostname, _ := os.Hostname() // without one, --name is asked for
	offer := member{Slots: 1}
	flags := cmd.Flags()
	addFleetFlags(flags, &where)
	flags.StringVar(&offer.Name, "name", "", "this worker's `name` in the fleet (default the host's)")
	flags.StringVar(&only, "only", "", "take one kind of work: `agent|measure`")
	flags.StringArrayVar(&offer.Agents, "allow-agent", nil, "let runs use the agent with this `name`, on your account; repeats")
	flags.Var(option.Count(&offer.Slots), "slots", "take `n` agent calls at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		offer.Name = cmp.Or(offer.Name, hostname)
		if err := errors.Join(offer.settle(role(only)), checkName("queue", where.Queue)); err != nil {
			return cli.Usage(err)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		s, err := host.Find(ctx, app.Dir, app.Environ)
		if err == nil {
			err = s.NeedRepo()
		}
		if err != nil {
			return cli.Usage(fmt.Errorf("a worker runs in a clone of the repository: %w", err))
		}
		st, err := openStation(ctx, s, offer, anchored(app.Dir, where.Remote))
		if err != nil {
			return cli.Usage(err)
		}
		defer st.lock.Close()
		server, err := dial(ctx, queue(where.Queue), offer.Name)
		if err != nil {
			return err
		}
		defer server.Close()
		lines := log.New(app.Stderr, "", log.LstdFlags)
		st.sayf = func(format string, args ...any) { lines.Print(text.Plain(fmt.Sprintf(format, args...))) }
		return (&service{station: st, server: server, open: ctx}).serve()
	}
	return cmd
}

// settle checks what the flags offer, and narrows it to one role if there is one.
func (m *member) settle(only role) error {
	if m.Slots < 1 || m.Slots > contract.MaxParallel {
		return fmt.Errorf("--slots is 1 to %d, not %d; for no agents, give --only measure", contract.MaxParallel, m.Slots)
	}
	for _, name := range m.Agents {
		if !slices.Contains(agent.Names(), name) {
			return fmt.Errorf("--allow-agent is one of %s, not %q; any other agent is a command, which `hone-cluster approve` allows", strings.Join(agent.Names(), ", "), name)
		}
	}
	switch only {
	case "":
		m.Measures = true
	case measuring:
		m.Measures, m.Slots, m.Agents = true, 0, nil
	case proposing:
	default:
		return fmt.Errorf("--only is agent or measure, not %q", only)
	}
	return checkName("name", m.Name)
}
