package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/demo"
	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text"
)

func (app *App) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "demo", GroupID: groupStart, Short: "Watch a real run in a scratch repository; needs no agent",
		Long: "Make a small scratch repository and improve it. A script with prepared edits\n" +
			"stands in for the agent, and every number is measured as you watch. It needs\n" +
			"only git and sh.",
		Args: cobra.NoArgs,
	}
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return app.demo(cmd.Context()) }
	return cmd
}

func (app *App) demo(ctx context.Context) (err error) {
	app.Dir, err = os.MkdirTemp("", "hone-demo-")
	if err == nil {
		app.Dir, err = filepath.EvalSymlinks(app.Dir)
	}
	if err != nil {
		return err
	}
	if err := demo.Create(app.Dir); err != nil {
		return err
	}
	if err := app.commitDemo(ctx); err != nil {
		return err
	}
	f := &contractFlags{Settings: loopconfig.New()}
	for name, value := range demo.Flags() {
		if err := f.Set(name, value); err != nil {
			return err
		}
	}
	d, err := app.draft(ctx, f, []string{demo.Goal}, loopdrive.Checks{})
	if err != nil {
		return err
	}
	d.contract.Measuring.FirstPairs = demo.FirstPairs
	app.sayf("A real run, in the scratch repository %s\nA script with prepared edits stands in for the agent. Every number is measured as you watch.\n", app.Dir)
	app.showContract(d.site, d.contract, host.Findings{Warnings: d.findings.Warnings})
	stored, err := loopdrive.Create(ctx, d.site, d.contract, d.contract.Grants())
	if err != nil {
		return err
	}
	if err := app.drive(ctx, d.site, stored, resumption{}); err != nil {
		return err
	}
	app.sayf("Those work in the scratch repository: cd %s\n\nFor a repository of your own, with your coding agent:\n\n%s", text.ShellQuote(app.Dir), runExample)
	return nil
}

// commitDemo needs no identity, and runs none of the user's hooks or signing.
func (app *App) commitDemo(ctx context.Context) error {
	command := []string{"git", "-c", "core.hooksPath=/dev/null", "-c", "commit.gpgSign=false", "-c", "user.name=hone", "-c", "user.email=hone@localhost"}
	for _, args := range [][]string{{"init", "--quiet", "--template="}, {"add", "--all", "--force"}, {"commit", "--quiet", "--message", "Add the workload"}} {
		result, err := proc.Quick(ctx, proc.Spec{Argv: slices.Concat(command, args), Dir: app.Dir, Env: git.CleanEnv(app.Environ), Timeout: time.Minute})
		if err != nil {
			return fmt.Errorf("the demo needs git: %w", err)
		}
		if result.Exit != 0 {
			return fmt.Errorf("git %s: %s", args[0], result.Tail)
		}
	}
	return nil
}
