package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// contractFlags are the arguments of every command that draws up a contract.
type contractFlags struct {
	*loopconfig.Settings
	config string
	// asks reports whether the command would put questions to a terminal.
	asks func() bool
	// fleet, if there is one, completes the contract.
	fleet Fleet
}

func addContractFlags(cmd *cobra.Command) *contractFlags {
	f := &contractFlags{Settings: loopconfig.New()}
	f.asks = func() bool { return cmd.Flags().Lookup("yes") != nil && !cmd.Flags().Changed("yes") }
	addGroups(cmd, f.Groups...)
	cmd.Flags().StringVar(&f.config, "config", "", "read settings from this `file` instead of hone.yaml")
	cmd.Args = oneArgument("goal", "glob and command")
	shortenHelp(cmd)
	return f
}

// draft is a contract that has been checked but not approved.
type draft struct {
	site     *host.Site
	settings *loopconfig.Settings
	contract contract.Contract
	findings host.Findings
	// run is the one whose contract it is to replace, if any.
	run *store.Run
}

// draft reads the flags and the settings file, asks for what is missing, and
// checks the result. It runs none of the contract's commands.
func (app *App) draft(ctx context.Context, f *contractFlags, args []string, checks loopdrive.Checks) (*draft, error) {
	s, err := app.repository(ctx)
	if err != nil {
		return nil, err
	}
	if len(args) > 0 {
		if err := f.Set("goal", args[0]); err != nil {
			return nil, usage(err)
		}
	}
	if err := f.Load(s.Root(), f.config); err != nil {
		return nil, usage(err)
	}
	if err := app.askForMissing(ctx, s, f); err != nil {
		return nil, err
	}
	d := &draft{site: s, settings: f.Settings}
	d.contract, err = f.Contract()
	if err != nil {
		return nil, usage(err)
	}
	// The file is read again, because a flag hides what it says of the same setting.
	if source, _, err := loopconfig.SourceOf(s.Root(), f.config); err == nil {
		d.contract.Source = source
	}
	if f.fleet != nil {
		if err := f.fleet.Enlist(ctx, s, &d.contract, f.Given); err != nil {
			return nil, err
		}
	}
	checks.FreezeNamed, checks.Config = checks.FreezeNamed || f.File.WholeRepository, f.config
	d.findings, err = loopdrive.Preflight(ctx, s, &d.contract, checks)
	if err != nil {
		return nil, usage(err)
	}
	if ignored := f.File.Ignored; len(ignored) > 0 {
		d.findings.Warn("hone does not use these keys of %s: %s.", f.File.Name, strings.Join(ignored, ", "))
	}
	return d, nil
}

var questions = map[string]string{
	"goal":      "What is the goal, in a sentence?",
	"metric":    "Which number should improve?",
	"direction": "Is lower or higher better?",
	"verify":    "Which command prints it?",
	"scope":     "Which file or folder may the agent change?",
	"guard":     "Which command must keep passing? (none for no guard)",
}

func (app *App) askForMissing(ctx context.Context, s *host.Site, f *contractFlags) error {
	missing := f.Missing()
	if len(missing) == 0 {
		return nil
	}
	if !app.Terminal {
		fail := usagef
		if f.asks() {
			fail = refusef // like any question that cannot be asked
		}
		return fail("the contract lacks --%s; give each as a flag or in %s, or let `hone plan \"GOAL\"` draft them",
			strings.Join(missing, ", --"), cmp.Or(f.File.Name, "hone.yaml"))
	}
	if !f.Given("guard") {
		missing = append(missing, "guard")
	}
	for _, name := range missing {
		answer, ok := app.ask(ctx, questions[name], f.Guess(s.Root(), name))
		if !ok || (answer == "" && name != "guard") {
			return usagef("the contract needs --%s", name)
		}
		if name == "guard" && cmp.Or(answer, "none") == "none" {
			continue
		}
		if err := f.Set(name, answer); err != nil {
			return usage(err)
		}
	}
	return nil
}

func (app *App) showContract(s *host.Site, c contract.Contract, findings host.Findings) {
	app.showClauses(s, c.Clauses(), findings)
}

func (app *App) showClauses(s *host.Site, clauses []run.Clause, findings host.Findings) {
	for i := range clauses {
		clauses[i].Text = s.Masker.Mask(clauses[i].Text)
	}
	narrate.Clauses(app.Stderr, clauses)
	app.sayf("")
	for _, note := range findings.Notes {
		app.sayf("%s", app.wrap("note: "+text.Plain(note)))
	}
	for _, warning := range findings.Warnings {
		app.sayf("%s", app.wrap("warning: "+text.Plain(warning)))
	}
	if len(findings.Notes)+len(findings.Warnings) > 0 {
		app.sayf("")
	}
}

// wrap breaks prose between words for a terminal. A log gets whole lines.
func (app *App) wrap(prose string) string {
	if !app.Terminal {
		return prose
	}
	return text.Fill(prose, helpWidth-3, "  ")
}
