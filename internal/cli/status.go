package cli

import (
	"context"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

func addRunFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("run", "", "the run's `id` (default the newest)")
}

// findRun opens the command's run, and makes it the subject. open says which
// runs the command can mean: it is Store.Open, view.Driven or view.Controlled.
func (app *App) findRun(ctx context.Context, open func(store.Store, string) (*store.Run, error), id string) (*host.Site, *store.Run, error) {
	s, err := app.site(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := open(s.Runs(), id)
	if errors.Is(err, view.ErrImported) {
		err = usage(err)
	}
	if err != nil {
		return nil, nil, err
	}
	app.subject = stored.ID
	return s, stored, nil
}

// viewing completes a command that reads one run: it adds --run and --json, and
// calls show with the run folded.
func (app *App) viewing(cmd *cobra.Command, show func(ctx context.Context, s *host.Site, v *view.View, args []string) error) *cobra.Command {
	runID := addRunFlag(cmd)
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, stored, err := app.findRun(cmd.Context(), store.Store.Open, *runID)
		if err != nil {
			return err
		}
		v, err := view.Open(stored)
		if err != nil {
			return err
		}
		return show(cmd.Context(), s, v, args)
	}
	return cmd
}

func (app *App) statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", GroupID: groupFollow, Short: "Show how a run stands", Args: cobra.NoArgs}
	var all bool
	runID := addRunFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list every run, newest first")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if all {
			return app.listRuns(cmd.Context())
		}
		s, stored, err := app.findRun(cmd.Context(), store.Store.Open, *runID)
		if err != nil {
			return err
		}
		summary, err := view.Summary(stored)
		if err != nil {
			return err
		}
		summary = view.WithBranch(cmd.Context(), s.Repo, stored, summary)
		if app.asJSON {
			return app.printJSON(summary)
		}
		narrate.Summary(app.Stdout, summary)
		return nil
	}
	return cmd
}

func (app *App) listRuns(ctx context.Context) error {
	s, err := app.site(ctx)
	if err != nil {
		return err
	}
	summaries, problems := view.All(s.Runs())
	for _, problem := range problems {
		app.sayf("warning: %s", text.Plain(problem.Error()))
	}
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	for _, r := range summaries {
		if !app.asJSON {
			fmt.Fprintf(table, "%s\t%s\t%s\t%d/%d kept\t%s\n", r.RunID, text.Line(r.Kind, 10), text.Line(string(r.Status), 20), r.Keeps, r.Iterations, text.Line(r.Goal, 50))
		} else if err := app.printJSON(r); err != nil {
			return err
		}
	}
	return table.Flush()
}

func (app *App) logCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "log", GroupID: groupFollow, Short: "List a run's attempts, oldest first", Args: cobra.NoArgs}
	return app.viewing(cmd, func(_ context.Context, _ *host.Site, v *view.View, _ []string) error {
		unit := v.Summary().Unit
		for _, row := range v.Rows() {
			if err := app.printResult(row, text.Plain(narrate.Row(row, unit))+"\n"); err != nil {
				return err
			}
		}
		return nil
	})
}
