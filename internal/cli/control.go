package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text"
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
		_, v, others, err := app.controlled(cmd.Context(), *runID)
		if err != nil {
			return err
		}
		said := v.Ended()
		if v.Summary().Open() {
			if err := stopAndWait(v, now); err != nil {
				return err
			}
			said = cmp.Or(v.StopState(), v.Ended())
		}
		app.sayf("%s", text.Plain(said+others))
		if !app.asJSON {
			return nil
		}
		return app.printJSON(v.Summary())
	}
	return cmd
}

func stopAndWait(v *view.View, now bool) error {
	if err := v.Run.Stop(now); err != nil {
		return err
	}
	for deadline := time.Now().Add(stopWait); now && v.Run.Live() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	return v.Refresh()
}

// controlled opens the run that a stop or a note is for. If the user named none,
// others ends the answer with the runs that they may have meant instead.
func (app *App) controlled(ctx context.Context, id string) (_ *host.Site, _ *view.View, others string, err error) {
	s, stored, err := app.findRun(ctx, view.Controlled, id)
	if err != nil {
		return nil, nil, "", err
	}
	v, err := view.Open(stored)
	if err == nil && id == "" {
		others = v.Others(s.Runs())
	}
	return s, v, others, err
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
		s, v, others, err := app.controlled(cmd.Context(), *runID)
		if err != nil {
			return err
		}
		said, err := v.Steer(s.Masker.Mask(strings.Join(args, " ")))
		if err != nil {
			return usage(err)
		}
		app.sayf("%s", text.Plain(said+others))
		return nil
	}
	return cmd
}
