package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/signal"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/view"
)

type amendFlags struct {
	settings                 contract.Settings
	drop                     []int
	onto, try, ideas, config string
	approval                 approvalFlags
}

// amendment is the result of `hone amend --json`.
type amendment struct {
	run.Summary
	Changes []run.Clause `json:"changes"`
	// Amended is "done", "queued" for a run that has yet to take it up, "unchanged", or "not_approved".
	Amended string `json:"amended"`
}

func (app *App) amendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "amend",
		GroupID: groupFollow,
		Short:   "Change a run: its contract, its keeps or its base",
		Long: "Show what would change, ask, and record it. A live run takes it up at its next iteration.\n" +
			"A setting that you give replaces the run's own, and an empty one goes back to its default.\n" +
			"With no flags, take up what you have edited in hone.yaml.",
		Example: "  hone amend --drop 7\n  hone amend --guard \"go test -race ./...\"\n  hone amend --onto main\n  hone amend --try fix.patch",
		Args:    cobra.NoArgs,
	}
	f := amendFlags{settings: contract.Settings{}}
	own := option.Group{Name: "Essentials", Flags: pflag.NewFlagSet("amend", pflag.ContinueOnError)}
	own.Flags.SortFlags = false
	own.Flags.IntSliceVar(&f.drop, "drop", nil, "take the keep of iteration `n` off the branch; repeats")
	own.Flags.StringVar(&f.onto, "onto", "", "rebase the keeps onto this `ref`, and measure the baseline there")
	own.Flags.StringVar(&f.try, "try", "", "judge a `ref|patch|n` next: your own change, or an earlier attempt again")
	own.Flags.StringVar(&f.ideas, "ideas", "", "add the ideas in this `file` to those to try first")
	addGroups(cmd, append([]option.Group{own}, loopconfig.Amendments(f.settings)...)...)
	cmd.Flags().StringVar(&f.config, "config", "", "take up this `file` instead of hone.yaml")
	runID := addControlledRunFlag(cmd)
	f.approval.add(cmd)
	app.addJSONFlag(cmd)
	shortenHelp(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, stored, err := app.findRun(cmd.Context(), view.Controlled, *runID)
		if err != nil {
			return err
		}
		if stored.Header.Kind != loop.RunKind {
			return usagef("run %s is of kind %q, and only a metric run can be amended; name one with --run, or guide this one with `hone steer`", stored.ID, stored.Header.Kind)
		}
		if err := s.NeedRepo(); err != nil {
			return usage(err)
		}
		ctx, release := signal.NotifyContext(cmd.Context(), stopSignals()...)
		defer release()
		return app.amend(ctx, s, stored, &f)
	}
	return cmd
}

func (app *App) amend(ctx context.Context, s *host.Site, stored *store.Run, f *amendFlags) error {
	if err := kinds[loop.RunKind].checkApproved(s, stored, host.Stated{}); err != nil {
		return err
	}
	m, _, err := engine.Replay(stored, loop.New)
	if err != nil {
		return err
	}
	request, settings, err := f.request(ctx, s, m)
	if err != nil {
		return usage(err)
	}
	d, err := loopdrive.DraftAmendment(ctx, s, stored, m, request)
	if err == nil {
		err = d.CheckOffer(ctx, s.Repo)
	}
	if err != nil {
		return usage(fmt.Errorf("%w\nNothing was changed", err))
	}
	if len(d.Changes) == 0 && len(stored.Queued()) == 0 {
		app.sayf("Run %s is already so. `hone help amend` lists what can be changed.", stored.ID)
		return app.printAmendment(ctx, s, stored, d, "unchanged")
	}

	app.sayf("Amending run %s:\n", stored.ID)
	app.showClauses(s, d.Changes, d.Findings)
	asked := &draft{site: s, settings: settings, contract: d.Contract, run: stored}
	if err := app.approveAmendment(ctx, asked, m.Contract, f); err != nil {
		return errors.Join(err, app.printAmendment(ctx, s, stored, d, "not_approved"))
	}
	if asked.contract.DataBoundary != d.Contract.DataBoundary {
		request.Settings["confirm-data-boundary"] = []string{"true"}
	}
	encoded, err := loopdrive.Approve(ctx, s, stored, request, d)
	if err != nil {
		return err
	}
	here := m.Contract.Machines == 0
	if here && !stored.Live() {
		if err := app.amendNow(ctx, s, stored, request, d); !errors.Is(err, store.ErrBusy) {
			return err
		}
	}
	if err := stored.Queue(encoded); err != nil {
		return err
	}
	when := "before its next iteration"
	switch {
	case stored.Live():
	case here: // it has ended this very moment
		if err := app.amendNow(ctx, s, stored, amend.Request{}, d); !errors.Is(err, store.ErrBusy) {
			return err
		}
	default:
		when = "at the next `hone resume`, since only its workers can measure"
	}
	app.sayf("The run takes this up %s. `hone status` says whether it has, and what the checks found.", when)
	return app.printAmendment(ctx, s, stored, d, "queued")
}

// approveAmendment is approve, and also refuses to let a file that the user has not
// seen take the guard or the holdout away. Grants cannot catch that: they cover only what is added.
func (app *App) approveAmendment(ctx context.Context, d *draft, was contract.Contract, f *amendFlags) error {
	approved, err := d.site.Trust().Load(d.site.Root())
	if err != nil {
		return err
	}
	unseen := (f.approval.yes || !app.Terminal) && approved.Settings != d.settings.File.Digest
	for _, safeguard := range []struct{ flag, was, now string }{
		{"guard", was.Guard, d.contract.Guard},
		{"holdout", was.Holdout, d.contract.Holdout},
	} {
		_, typed := f.settings[safeguard.flag]
		if unseen && !typed && safeguard.was != "" && safeguard.now == "" {
			return refusef("%s no longer has the run's %s, so nothing was changed; if that is intended, say so with `hone amend --%[2]s ''`", d.settings.File.Name, safeguard.flag)
		}
	}
	return app.approve(ctx, d, &f.approval, "Amend the run?")
}

// request returns what the flags ask for, and the settings that came from a file.
func (f *amendFlags) request(ctx context.Context, s *host.Site, m *loop.Machine) (request amend.Request, filed *loopconfig.Settings, err error) {
	filed, request.Settings = loopconfig.New(), contract.Settings{}
	bare := len(f.settings) == 0 && len(f.drop) == 0 && cmp.Or(f.onto, f.try, f.ideas) == ""
	if bare || f.config != "" {
		request, filed, err = loopdrive.EditedSettings(s, m.Contract, f.config)
		if err != nil {
			return request, nil, err
		}
		if filed.File.Name == "" { // a file that is gone asks for nothing
			request = amend.Request{Settings: contract.Settings{}}
		}
	}
	maps.Copy(request.Settings, f.settings)
	request.Drop, request.OntoName = f.drop, f.onto
	stack, err := amend.StackOf(s.Repo, m)
	if f.onto != "" && err == nil {
		request.Onto, err = s.Repo.Resolve(ctx, f.onto)
	}
	if f.try != "" && err == nil {
		request.Try, err = stack.Offer(ctx, f.try)
	}
	if f.ideas != "" && err == nil {
		request.Ideas, err = loopconfig.ReadIdeas(f.ideas)
	}
	return request, filed, err
}

func (app *App) amendNow(ctx context.Context, s *host.Site, stored *store.Run, request amend.Request, d *loopdrive.Draft) error {
	r, err := loopdrive.Open(s, stored)
	if err != nil {
		return err
	}
	r.Engine.MarkIdle()
	defer proc.KeepAwake(ctx, app.Environ)()
	w, earlier := app.watch(run.Cadence{}, nil), len(r.Machine.Amendments())
	err = r.Amend(ctx, w, request)
	w.Close()
	switch {
	case errors.Is(err, context.Canceled):
		err = exitError{exitInterrupted, errors.New("interrupted; `hone status` shows the run as it stands")}
	case err == nil && r.Machine.Refused() != "" && len(r.Machine.Amendments()) == earlier:
		err = errors.New("the amendment that was waiting has been refused, so nothing was changed")
	}
	if err != nil {
		return errors.Join(err, r.Close())
	}
	outlook := "`hone resume` goes on from here"
	if unfit := r.Machine.Unfit(); unfit != nil {
		outlook = "The run cannot go on while " + unfit.Reason
	} else if why := r.Machine.Resumable(0, run.Caps{}); why != "" {
		outlook = "The run has nothing left to do: " + why
	}
	if err := r.Close(); err != nil {
		return err
	}
	if err := app.printAmendment(ctx, s, stored, d, "done"); err != nil {
		return err
	}
	app.sayf("\nAmended. %s.", outlook)
	return nil
}

func (app *App) printAmendment(ctx context.Context, s *host.Site, stored *store.Run, d *loopdrive.Draft, state string) error {
	summary, err := view.Summary(stored)
	if err != nil {
		return err
	}
	summary = view.WithBranch(ctx, s.Repo, stored, summary)
	switch {
	case app.asJSON:
		return app.printJSON(amendment{summary, append([]run.Clause{}, d.Changes...), state})
	case state == "done":
		app.sayf("")
		narrate.Summary(app.Stdout, summary)
	}
	return nil
}

// noticeSettings warns that a metric run will not go by an edited settings file.
func (app *App) noticeSettings(s *host.Site, c contract.Contract) {
	if notice := loopdrive.SettingsNotice(s, c); notice != "" {
		app.sayf("%s", app.wrap("warning: "+notice))
	}
}
