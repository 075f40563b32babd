package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/compare"
	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/trust"
	"github.com/hone/hone/internal/text"
)

// compareSettings are those of a run that a comparison goes by.
var compareSettings = []string{
	"metric", "direction", "verify", "pattern", "ok-exit", "if-missing", "measure-time", "max-samples", "pairing", "min-gain", "constraint",
	"verify-timeout", "setup", "build", "copy", "link", "cache", "sandbox", "seed",
}

// compareCall is the command line of one `hone compare`.
type compareCall struct {
	*loopconfig.Settings
	request        compare.Request
	approval       approvalFlags
	config, format string
}

func (app *App) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compare [BASE [OTHER]]",
		GroupID: groupStart,
		Short:   "Find out whether one commit is really better than another",
		Long: "Measure two commits in alternating pairs until the answer is known. It needs no agent.\n" +
			"BASE defaults to where you left the default branch, and OTHER to your working tree.",
		Example: `  hone compare --metric 'ns/op#geomean' --verify "go test -run '^$' -bench . -benchtime 50ms"`,
		Args:    cobra.MaximumNArgs(2),
	}
	call := &compareCall{Settings: loopconfig.New()}
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, name := range compareSettings {
		flags.AddFlag(call.All().Lookup(name))
	}
	flags.Lookup("direction").Usage = "which way is better, if the unit does not tell: `lower|higher`"
	flags.Lookup("measure-time").Usage = "the most time to spend in verify"
	flags.Lookup("max-samples").Usage = "at most `n` pairs"
	flags.Lookup("min-gain").Usage = "the `amount` within which the two count as the same (default 1%)"
	flags.StringVar(&call.request.FailIfWorse, "fail-if-worse", "", "exit 1 if OTHER is shown to be worse by more than this `amount`, such as 2%")
	flags.StringVar(&call.format, "format", "text", "print the result as `text|md`")
	flags.StringVar(&call.config, "config", "", "read settings from this `file` instead of hone.yaml")
	call.approval.add(cmd)
	flags.Lookup("yes").Hidden = true // what is typed needs no approval, but scripts pass it everywhere
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args = append(args, "", "")
		call.request.Base, call.request.Other = args[0], args[1]
		return app.compare(cmd.Context(), call)
	}
	return cmd
}

func (app *App) compare(ctx context.Context, call *compareCall) error {
	s, err := app.repository(ctx)
	if err != nil {
		return err
	}
	if err := call.read(s); err != nil {
		return usage(err)
	}
	if err := app.approveComparison(ctx, s, call); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	call.request.Note = func(line string) { app.sayf("%s", text.Plain(line)) }
	// Exit code 1 means "worse", so nothing else may end with it.
	result, err := compare.Compare(ctx, s, call.request)
	if err != nil {
		return usage(cmp.Or(ctx.Err(), err))
	}
	switch {
	case app.asJSON:
		err = app.printJSON(result)
	case call.format == "md":
		result.Markdown(app.Stdout)
	default:
		app.sayf("")
		result.Print(app.Stdout)
	}
	if err == nil && result.Gate != nil && !result.Gate.Passed {
		return exit(exitFailed)
	}
	return usage(err)
}

func (call *compareCall) read(s *host.Site) (err error) {
	if call.format != "text" && call.format != "md" {
		return fmt.Errorf("--format is text or md, not %q", call.format)
	}
	if limit := call.request.FailIfWorse; limit != "" {
		if q, err := metric.ParseQuantity(limit); err != nil || q.Value < 0 {
			return fmt.Errorf("--fail-if-worse takes an amount that is not negative, such as 2%% or 5ms, not %q", limit)
		}
	}
	if err := call.Load(s.Root(), call.config); err != nil {
		return err
	}
	if !call.Given("metric") || !call.Given("verify") {
		verify := cmp.Or(call.Guess(s.Root(), "verify"), "./bench.sh")
		return fmt.Errorf("say what to measure, with flags or in hone.yaml. For example:\n  hone compare --metric %s --verify %s",
			text.ShellQuote(strings.Replace(cmp.Or(call.Guess(s.Root(), "metric"), "wall"), "ns/op", "ns/op#geomean", 1)), text.ShellQuote(verify))
	}
	call.request.Contract, err = call.Terms()
	return err
}

// approveComparison wants an approval only for what a file contributes and a comparison runs.
func (app *App) approveComparison(ctx context.Context, s *host.Site, call *compareCall) error {
	gate, err := s.Gate(call.approval.Stated)
	if err != nil {
		return usage(err)
	}
	gaps := gate.Gaps(slices.DeleteFunc(call.Grants(), func(g run.Grant) bool {
		return !call.FromFile(g.Setting) || !slices.Contains(compareSettings, g.Setting)
	}))
	switch {
	case len(gaps) == 0:
		return nil
	case !app.Terminal || call.approval.yes:
		return refusef("%s holds settings that you have not approved, so nothing was run:\n%sRead them, then run `hone approve`, or give them as flags.", call.File.Name, trust.Explain(gaps))
	}
	app.sayf("These come from %s, and will run on this machine as you:\n%s", call.File.Name, trust.Explain(gaps))
	if !app.confirm(ctx, "Run them?") {
		return refusef("not approved; nothing was run")
	}
	return nil
}
