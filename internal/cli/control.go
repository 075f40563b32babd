package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/view"
)

// stopWait is how long `hone stop --now` waits to see the run end.
const stopWait = 30 * time.Second

func addControlledRunFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("run", "", "the run's `id` (default the newest that is running, or else the newest)")
}

func (app *App) stopCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stop", GroupID: groupFollow, Short: "Stop a run after the iteration under way", Args: cobra.NoArgs}
	var now, asJSON bool
	runID := addControlledRunFlag(cmd)
	cmd.Flags().BoolVar(&now, "now", false, "abandon the work under way; a resume repeats it")
	addJSONFlag(cmd, &asJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, run, err := app.findRun(cmd.Context(), view.Controlled, *runID)
		if err != nil {
			return err
		}
		summary, err := view.Summary(run)
		if err != nil {
			return err
		}
		if summary.Status != status.Running && summary.Status != status.Waiting && summary.Status != status.Interrupted {
			app.sayf("Run %s has already ended (%s).", run.ID, summary.Status)
		} else if err := run.Stop(now); err != nil {
			return err
		} else {
			for deadline := time.Now().Add(stopWait); now && run.Live() && time.Now().Before(deadline); {
				time.Sleep(20 * time.Millisecond)
			}
			app.sayf("%s", stopMessage(run.ID, run.Live()))
		}
		if !asJSON {
			return nil
		}
		if summary, err = view.Summary(run); err != nil {
			return err
		}
		return app.printJSON(summary)
	}
	return cmd
}

func stopMessage(id string, live bool) string {
	if live {
		return "Run " + id + " will stop after the work under way. `hone stop --now` does not wait."
	}
	return "Run " + id + " is stopped. `hone resume` goes on with it."
}

func (app *App) steerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `steer "TEXT"`,
		GroupID: groupFollow,
		Short:   "Give the agent guidance, from its next call on",
		Example: `  hone steer "Leave the tokenizer alone; look at allocations"`,
		Args:    cobra.MinimumNArgs(1),
	}
	runID := addControlledRunFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, run, err := app.findRun(cmd.Context(), view.Controlled, *runID)
		if err != nil {
			return err
		}
		if err := run.Steer(s.Masker.Mask(strings.Join(args, " "))); err != nil {
			return usage(err)
		}
		if run.Live() {
			app.sayf("The agent's next call will have it, in run %s.", run.ID)
		} else {
			app.sayf("Saved. The agent will have it when run %s goes on.", run.ID)
		}
		return nil
	}
	return cmd
}
