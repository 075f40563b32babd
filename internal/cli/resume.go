package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/view"
)

func (app *App) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume",
		GroupID: groupFollow,
		Short:   "Go on with a stopped, crashed, blocked or finished run",
		Long: "Go on from where a run stopped, repeating at most the phase that was under way.\n" +
			"The limits given here are added to the run's own.",
		Example: "  hone resume --iterations 10",
		Args:    cobra.NoArgs,
	}
	how := resumption{control: &run.Control{Kind: run.Resume}}
	var approval approvalFlags
	var background bool
	runID := addRunFlag(cmd)
	cmd.Flags().Var(option.Count(&how.control.Iterations), "iterations", "allow `n` more attempts")
	option.Caps(cmd.Flags(), &how.control.More)
	cmd.Flags().BoolVar(&background, "background", false, "detach from the terminal")
	approval.add(cmd)
	cmd.Flags().Lookup("yes").Usage = "approve the handoff that a refinement is waiting for"
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, stored, err := app.findRun(cmd.Context(), view.Driven, *runID)
		if err != nil {
			return err
		}
		if onCluster(stored) != (app.fleet != nil) {
			return app.handOver(stored, forwarded(cmd.Flags(), "run"))
		}
		kind, known := kinds[stored.Header.Kind]
		if !known {
			return usagef("run %s is of kind %q, which cannot be resumed; name another with --run", stored.ID, stored.Header.Kind)
		}
		if err := kind.checkApproved(s, stored, approval.Stated); err != nil {
			return err
		}
		how.yes = approval.yes
		if !background {
			return app.drive(cmd.Context(), s, stored, how)
		}
		if stored.Live() {
			return fmt.Errorf("%w (%s); follow it with `hone status`", store.ErrBusy, stored.ID)
		}
		return app.detach(stored, forwarded(cmd.Flags(), "background", "run", "json")...)
	}
	return cmd
}

// forwarded returns the flags that were given, less some, as arguments.
func forwarded(flags *pflag.FlagSet, except ...string) []string {
	var args []string
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(except, f.Name) {
			args = append(args, "--"+f.Name+"="+f.Value.String())
		}
	})
	return args
}
