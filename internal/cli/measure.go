package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/desk"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/text"
)

func (app *App) measureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "measure",
		GroupID: groupSetUp,
		Short:   "Run a verify command once and show what hone reads from it",
		Long:    "Run a command once, in this folder, and read the metric as a run would.",
		Example: `  hone measure --metric ns/op --verify "go test -run '^$' -bench Parse ./parser"`,
		Args:    cobra.NoArgs,
	}
	c := contract.Contract{VerifyTimeout: 15 * time.Minute}
	cmd.Flags().StringVar(&c.Metric, "metric", "", "the `name` of the number to read, or wall, cpu or rss")
	cmd.Flags().StringVar(&c.Verify, "verify", "", "the `command` that prints it")
	loopconfig.ReadingFlags(cmd.Flags(), &c.Measuring)
	cmd.Flags().Var(option.Duration(&c.VerifyTimeout), "verify-timeout", "the command's deadline")
	cmd.Flags().StringArrayVar(&c.Measuring.Constraints, "constraint", nil, "also read the number that this `bound` is about")
	cmd.Flags().StringVar(&c.Measuring.TieBreak, "tie-break", "", "also read the number with this `name`")
	// These judge several samples. They are accepted so that a run's flags can be pasted.
	for _, name := range []string{"direction", "measure-time", "max-samples", "min-gain"} {
		cmd.Flags().String(name, "", "")
		cmd.Flags().Lookup(name).Hidden = true
	}
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if c.Metric == "" || c.Verify == "" {
			return usagef("give both --metric NAME and --verify CMD; `hone run --dry-run` tries the ones in hone.yaml")
		}
		queries := c.Commands().Metrics
		if _, err := metric.NewScanner(queries...); err != nil {
			return usage(err)
		}
		s, err := app.site(cmd.Context())
		if err != nil {
			return err
		}
		r, err := measure.Read(cmd.Context(), host.Shell{Site: s}, host.Command{
			Role: "verify", Text: c.Verify, Dir: app.Dir, Env: []string{"HONE_SEED=1"}, Timeout: c.VerifyTimeout, OKExit: c.Measuring.OKExit,
		}, queries, true)
		if err != nil {
			return err
		}
		if r.Fault != nil {
			return app.printNoReading(r)
		}
		if _, err := c.Terms(r.Form); err != nil {
			return usage(err)
		}
		return app.printReading(r, c.Metric)
	}
	return cmd
}

func (app *App) printReading(r measure.Result, name string) error {
	unit := r.Form.Units[name]
	var cases []metric.Case
	for i, name := range r.Form.Pins[0].CaseNames() {
		cases = append(cases, metric.Case{Name: name, Value: r.Sample.Cases[i]})
	}
	if app.asJSON {
		return app.printJSON(struct {
			Value  float64            `json:"value"`
			Unit   string             `json:"unit"`
			Line   string             `json:"line"`
			Others map[string]float64 `json:"others,omitempty"`
			Cases  []metric.Case      `json:"cases,omitempty"`
		}{r.Sample.Value, unit, r.Form.Line, r.Sample.Others, cases})
	}
	fmt.Fprintln(app.Stdout, metric.Format(r.Sample.Value, unit))
	app.sayf("Read from: %s", text.Line(r.Form.Line, 200))
	for _, c := range cases {
		app.sayf("Case: %s %s", text.Line(c.Name, 100), metric.Format(c.Value, unit))
	}
	for _, other := range slices.Sorted(maps.Keys(r.Sample.Others)) {
		app.sayf("Also read: %s %s", text.Line(other, 60), metric.Format(r.Sample.Others[other], ""))
	}
	return nil
}

func (app *App) printNoReading(r measure.Result) error {
	message := r.Fault.Detail + "\n" + r.Fault.Output
	if r.Fault.Reason == run.Crash {
		message += fmt.Sprintf("\nIf that exit code is normal for the tool, add --ok-exit 0,%d", r.Exit)
	}
	if app.asJSON {
		candidates := []string{}
		if r.Unreadable != nil {
			candidates = append(candidates, r.Unreadable.Candidates...)
		}
		if err := app.printJSON(map[string]any{"error": message, "candidates": candidates}); err != nil {
			return err
		}
	}
	return errors.New(message)
}

// checkCommand is for agents, whose prompt names a script that runs it.
func (app *App) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use: desk.CheckCommand + " FILE [profile]", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			check, err := desk.ReadCheck(args[0])
			if err != nil {
				return usage(err)
			}
			s, err := host.Find(cmd.Context(), check.Dir, app.Environ)
			if err != nil {
				return err
			}
			return check.Run(cmd.Context(), s, args[1:], app.Stdout)
		},
	}
}
