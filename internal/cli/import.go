package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/imported/importer"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/view"
)

func (app *App) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import FILE",
		GroupID: groupSetUp,
		Short:   "Read another tool's history or lessons",
		Long: "Store another tool's history as a run, to list and chart it, and so that new runs\n" +
			"know its dead ends. FILE is a results.tsv, autoresearch-results.tsv, autoresearch.jsonl,\n" +
			"autoresearch-loop.log or state.json, or a lessons or memory file. Nothing in it is run.",
		Example: "  hone import results.tsv --direction lower\n  hone import ../old/autoresearch-lessons.md",
		Args:    cobra.ExactArgs(1),
	}
	var o imported.Options
	var encoding string
	cmd.Flags().StringVar(&o.Direction, "direction", "", "which is better, `lower|higher`, if the file does not show it")
	cmd.Flags().StringVar(&o.Metric, "metric", "", "the metric's column, by `name` or number, or its name if the file has none")
	cmd.Flags().StringVar(&encoding, "encoding", "", "the file's encoding by `name`, such as windows-1251, gbk or shift_jis, if it is not UTF-8")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Direction = strings.ToLower(o.Direction)
		if o.Direction != "" && o.Direction != run.Lower && o.Direction != run.Higher {
			return usagef("--direction must be lower or higher, not %q", o.Direction)
		}
		s, err := app.site(cmd.Context())
		if err != nil {
			return err
		}
		file, err := importer.Read(app.absolute(args[0]), encoding, o, s.Masker)
		if err != nil {
			return usage(err)
		}
		stored, err := file.Store(s.Runs())
		if err != nil {
			return err
		}
		return app.printImport(file, stored)
	}
	return cmd
}

// printImport prints the newest run, as `hone status` now would, and names the others.
func (app *App) printImport(file importer.File, runs []*store.Run) (err error) {
	var s run.Summary
	for i, stored := range runs {
		s, err = view.Summary(stored)
		if err != nil {
			return err
		}
		if len(runs) > 1 {
			app.sayf("Part %d of %d is run %s: %s, %d iterations.", i+1, len(runs), stored.ID, s.Metric, s.Iterations)
		}
		if n := len(file.Histories[i].Lessons); n > 0 {
			app.sayf("Lessons stored for new runs to read: %d.", n)
		}
	}
	if !app.asJSON {
		narrate.Summary(app.Stdout, s)
		return nil
	}
	app.sayEach("warning", s.Warnings...)
	return app.printJSON(s)
}
