package cli

import (
	"context"
	"errors"
	"os/signal"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/land"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

type landFlags struct {
	land.Options
	approval approvalFlags
	margin   string
	merge    bool
}

func (app *App) landCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "land",
		GroupID: groupDeliver,
		Short:   "Turn a run into a tested branch that is ready to merge",
		Long: "Rebase a run's changes onto your branch in a workspace, test them there, and commit\n" +
			"them on a new branch. A conflict or a failed test changes nothing. The commits are\n" +
			"yours: git runs your hooks and signing program for them, without asking.",
		Example: "  hone land --prune\n  hone land --squash --merge\n  hone land --onto origin/main --pr",
		Args:    cobra.NoArgs,
	}
	f := landFlags{Options: land.Options{PruneBudget: land.DefaultPruneBudget}}
	runID, flags := addRunFlag(cmd), cmd.Flags()
	flags.StringVar(&f.Onto, "onto", "", "land on this `ref` (default the current branch)")
	flags.StringVar(&f.Branch, "branch", "", "the `name` of the new branch (default hone/land-RUN)")
	flags.BoolVar(&f.Prune, "prune", false, "drop the changes that the result is no worse without")
	flags.Var(option.Duration(&f.PruneBudget), "prune-budget", "the most `time` to spend on pruning")
	flags.StringVar(&f.margin, "prune-margin", "", "the `share` of the metric that pruning may cost in all, like 2%")
	flags.Var(option.Count(&f.Pairs), "pairs", "take `n` pairs of samples in each comparison")
	flags.BoolVar(&f.Squash, "squash", false, "make one commit")
	flags.BoolVar(&f.merge, "merge", false, "fast-forward the target, once you approve")
	flags.BoolVar(&f.PR, "pr", false, "push the branch and open a pull request with gh")
	flags.BoolVarP(&f.approval.yes, "yes", "y", false, "with --merge, do not ask")
	f.approval.addStated(cmd)
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.settle(flags.Changed("prune-budget")); err != nil {
			return usage(err)
		}
		s, stored, err := app.findRun(cmd.Context(), view.Driven, *runID)
		if err != nil {
			return err
		}
		return app.land(cmd.Context(), s, stored, &f)
	}
	return cmd
}

func (f *landFlags) settle(budgetGiven bool) error {
	switch {
	case f.merge && f.PR:
		return errors.New("--merge and --pr are two ways to deliver; give one of them")
	case !f.Prune && (budgetGiven || f.margin != ""):
		return errors.New("--prune-budget and --prune-margin need --prune")
	case f.margin == "":
		return nil
	}
	number, isShare := strings.CutSuffix(f.margin, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	f.Margin = percent / 100
	if isShare && err == nil && percent > 0 && percent < 100 {
		return nil
	}
	return errors.New("--prune-margin is a share of the metric between 0% and 100%; write it like 2%")
}

func (app *App) land(ctx context.Context, s *host.Site, named *store.Run, f *landFlags) error {
	if err := s.NeedRepo(); err != nil {
		return usage(err)
	}
	stored, approved, err := land.Subject(s.Runs(), named)
	if err != nil {
		return err
	}
	// A kind without a driver runs nothing, and is refused below.
	if kind, known := kinds[approved.Header.Kind]; known {
		if err := kind.checkApproved(s, approved, f.approval.Stated); err != nil {
			return err
		}
	}
	if len(stored.Queued()) > 0 && !stored.Live() {
		return usagef("run %s has an amendment that it has yet to take up; `hone resume` does that first, and so does `hone amend --yes` unless the run is on a cluster", stored.ID)
	}
	if stored.Header.Kind == loop.RunKind {
		c, err := loopContract(stored)
		if err != nil {
			return err
		}
		app.noticeSettings(s, c)
	}
	if f.merge && !f.approval.yes && !app.Terminal {
		return refusef("--merge moves your branch, which needs your approval; add --yes, or leave --merge out to get a branch to review")
	}
	f.Note = func(line string) { app.sayf("%s", text.Plain(line)) }
	shown := false
	if f.merge {
		f.Merge = func(ctx context.Context, r land.Result) bool {
			shown = !f.approval.yes && app.TerminalOut
			return f.approval.yes || app.approveMerge(ctx, r)
		}
	}
	ctx, release := signal.NotifyContext(ctx, stopSignals()...)
	defer release()
	landing, err := land.Open(ctx, s, named, stored, f.Options)
	if err != nil {
		return usage(err)
	}
	defer landing.Close()
	defer proc.KeepAwake(ctx, app.Environ)()
	result, err := landing.Land(ctx)
	if app.asJSON {
		err = errors.Join(err, app.printJSON(result))
	} else if result.Branch != "" && !shown {
		app.sayf("")
		result.Print(app.Stdout)
	}
	if err != nil {
		return err
	}
	return app.concludeLanding(result)
}

func (app *App) approveMerge(ctx context.Context, r land.Result) bool {
	app.sayf("")
	r.Print(app.Stderr)
	app.sayf("\nTo read it first, in another terminal: git log -p %.12s..%.12s", r.OntoCommit, r.Commit)
	return app.confirm(ctx, "Fast-forward "+text.Plain(r.Onto)+"?")
}

func (app *App) concludeLanding(r land.Result) error {
	left := "Nothing was changed."
	if r.Branch != "" {
		left = "The result is on " + r.Branch + "."
	}
	onto := text.Plain(r.Onto)
	switch {
	case r.Status == land.Failed:
		return errors.New(r.Detail + "\n\n" + left)
	case r.Status == land.Interrupted:
		return exitError{exitInterrupted, errors.New("interrupted. " + left)}
	case r.Reason == land.NotApproved:
		return refusef("not merged. %s", left)
	case r.Status == land.UpToDate:
		app.sayf("Nothing to land: %s has all that the run changed.", onto)
	case r.Status == land.Merged:
		app.sayf("\nMerged: %s is now at %.12s.", onto, r.Commit)
	case r.Status == land.Ready:
		app.sayf("\nRead it with `git log -p %.12s..%s`,\nand take it, on %s, with `git merge --ff-only %[2]s`.", r.OntoCommit, text.ShellQuote(r.Branch), onto)
	}
	return nil
}
