package cli

import (
	"fmt"
	"slices"
	"strings"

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
	more := &how.control.More
	option.Caps(cmd.Flags(), more)
	cmd.Flags().Lookup("duration").Usage = "allow this much more time, such as 2h"
	allowNone(cmd.Flags().Lookup("max-cost"), &more.USD, "allow this many more `dollars`")
	allowNone(cmd.Flags().Lookup("max-tokens"), &more.Tokens, "allow `n` more tokens")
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

// allowNone lets a flag that adds to a cap take that cap away instead.
func allowNone[N int64 | float64](f *pflag.Flag, more *N, usage string) {
	f.Value, f.Usage = amountOrNone[N]{f.Value, more}, usage+`; "none" takes the cap away`
}

type amountOrNone[N int64 | float64] struct {
	pflag.Value
	more *N
}

func (v amountOrNone[N]) Set(given string) error {
	if strings.EqualFold(strings.TrimSpace(given), "none") {
		*v.more = run.NoCap
		return nil
	}
	if err := v.Value.Set(given); err != nil {
		return fmt.Errorf("%w, or none to take the cap away", err)
	}
	return nil
}

func (v amountOrNone[N]) String() string {
	if *v.more == run.NoCap {
		return "none"
	}
	return v.Value.String()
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
