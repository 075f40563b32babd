package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/view"
)

// stopWait is how long `hone stop --now` waits to see the run end.
const stopWait = 30 * time.Second

func addControlledRunFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("run", "", "the run's `id` (default the newest that is running, or else the newest)")
}

func (app *App) stopCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stop", GroupID: groupFollow, Short: "Stop a run after the iteration under way", Args: cobra.NoArgs}
	var now bool
	runID := addControlledRunFlag(cmd)
	cmd.Flags().BoolVar(&now, "now", false, "abandon the work under way; a resume repeats it")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, stored, err := app.findRun(cmd.Context(), view.Controlled, *runID)
		if err != nil {
			return err
		}
		summary, err := view.Summary(stored)
		if err != nil {
			return err
		}
		if !summary.Open() {
			app.sayf("Run %s has already ended (%s).", stored.ID, summary.Status)
		} else if err := stored.Stop(now); err != nil {
			return err
		} else {
			for deadline := time.Now().Add(stopWait); now && stored.Live() && time.Now().Before(deadline); {
				time.Sleep(20 * time.Millisecond)
			}
			app.sayf("%s", stopMessage(stored.ID, stored.Live()))
		}
		if !app.asJSON {
			return nil
		}
		summary, err = view.Summary(stored)
		if err != nil {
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
		s, stored, err := app.findRun(cmd.Context(), view.Controlled, *runID)
		if err != nil {
			return err
		}
		if err := stored.Steer(s.Masker.Mask(strings.Join(args, " "))); err != nil {
			return usage(err)
		}
		if stored.Live() {
			app.sayf("The agent's next call will have it, in run %s.", stored.ID)
		} else {
			app.sayf("Saved. The agent will have it when run %s goes on.", stored.ID)
		}
		return nil
	}
	return cmd
}
