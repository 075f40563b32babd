package cli

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/settings"
	"github.com/hone/hone/internal/site"
	"github.com/hone/hone/internal/status"
)

const clusterProgram = "hone-cluster"

// Fleet has a metric run's work done on other machines. It is an interface so
// that hone links nothing of its implementation.
type Fleet interface {
	// Flags are added to those of `hone run`.
	Flags() settings.Group
	// Enlist completes a contract from the workers that are there. given reports
	// whether the user chose a setting.
	Enlist(ctx context.Context, s *site.Site, c *contract.Contract, given func(string) bool) error
	// Drive is Runner.Drive with the fleet as the worker.
	Drive(context.Context, *runner.Runner, runner.Options) (status.Summary, error)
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

func (app *App) driveFleet(ctx context.Context, r *runner.Runner, o runner.Options) (status.Summary, error) {
	if app.fleet == nil {
		return status.Summary{}, needsCluster(r.Run)
	}
	return app.fleet.Drive(ctx, r, o)
}

func onCluster(run *runs.Run) bool {
	var c contract.Contract
	return run.Header.Kind == loop.RunKind && run.Spec(&c) == nil && c.Machines > 0
}

// handOver deals with a resume of the other program's run. hone becomes the
// hone-cluster that is installed beside it, so `hone resume` is good advice for any run.
func (app *App) handOver(run *runs.Run, flags []string) error {
	if app.fleet != nil {
		return usagef("run %s was not started on a cluster; go on with `hone resume --run %s`", run.ID, run.ID)
	}
	if self, err := os.Executable(); err == nil {
		program := filepath.Join(filepath.Dir(self), clusterProgram)
		_ = syscall.Exec(program, append([]string{program, "resume", "--run", run.ID}, flags...), app.Environ) // returns only if there is none
	}
	return needsCluster(run)
}

func needsCluster(run *runs.Run) error {
	return usagef("run %s works on a cluster; go on with `%s resume --run %s`", run.ID, clusterProgram, run.ID)
}
