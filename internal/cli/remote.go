package cli

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
)

const clusterProgram = "hone-cluster"

// Fleet has a metric run's work done on other machines. It is an interface so
// that hone links nothing of its implementation.
type Fleet interface {
	// Flags are added to those of `hone run`.
	Flags() option.Group
	// Enlist completes a contract from the workers that are there. given reports
	// whether the user chose a setting.
	Enlist(ctx context.Context, s *host.Site, c *contract.Contract, given func(string) bool) error
	// Drive is Runner.Drive with the fleet as the worker.
	Drive(context.Context, *loopdrive.Runner, loopdrive.Options) (run.Summary, error)
}

// Usage marks an error, if there is one, as the caller's mistake.
func Usage(err error) error { return usage(err) }

// ClusterRoot returns the commands that hone-cluster shares with hone.
func (app *App) ClusterRoot(fleet Fleet) *cobra.Command {
	app.fleet = fleet
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: clusterProgram, Version: version()}
	root.SetUsageFunc(printUsage)
	run := app.runCommand()
	addGroups(run, fleet.Flags())
	for _, cmd := range []*cobra.Command{run, app.resumeCommand(), app.approveCommand()} {
		cmd.GroupID = ""
		root.AddCommand(cmd)
	}
	return root
}

func (app *App) program() string {
	if app.fleet != nil {
		return clusterProgram
	}
	return "hone"
}

func onCluster(stored *store.Run) bool {
	var c contract.Contract
	return stored.Header.Kind == loop.RunKind && stored.Spec(&c) == nil && c.Machines > 0
}

// handOver deals with a resume of the other program's run. hone becomes the
// hone-cluster that is installed beside it, so `hone resume` is good advice for any run.
func (app *App) handOver(stored *store.Run, flags []string) error {
	if app.fleet != nil {
		return usagef("run %s was not started on a cluster; go on with `hone resume --run %s`", stored.ID, stored.ID)
	}
	if self, err := os.Executable(); err == nil {
		program := filepath.Join(filepath.Dir(self), clusterProgram)
		_ = syscall.Exec(program, append([]string{program, "resume", "--run", stored.ID}, flags...), app.Environ) // returns only if there is none
	}
	return needsCluster(stored)
}

func needsCluster(stored *store.Run) error {
	return usagef("run %s works on a cluster; go on with `%s resume --run %s`", stored.ID, clusterProgram, stored.ID)
}
