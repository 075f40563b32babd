package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/step"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/trust"
)

func (app *App) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `init ["GOAL"]`,
		GroupID: groupStart,
		Short:   "Create a run for a scheduler to drive with `hone step`",
		Long: "Create a run from flags, hone.yaml or autoresearch-config.json, and write its\n" +
			".autoresearch/state.json. None of its commands is run until `hone step`.",
		Example: `  hone init "Shrink the bundle" --metric bytes --direction lower \` + "\n" +
			`    --verify "sh size.sh" --guard "npm test" --scope src --yes`,
	}
	f := addScheduledFlags(cmd)
	var approval approvalFlags
	var fresh bool
	approval.add(cmd)
	cmd.Flags().BoolVar(&fresh, "fresh-start", false, "archive the state of an unfinished run, and start over")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, typed := cmd.Context(), step.Typed(f.Grants(), approval.yes)
		d, err := app.draftScheduled(ctx, f, args, loopdrive.Checks{})
		if err != nil {
			return err
		}
		if err := step.CheckRoom(d.site, fresh); err != nil {
			return usage(err)
		}
		approved, gaps, err := app.approveForLater(ctx, d, &approval, typed)
		if err != nil {
			return err
		}
		s, err := replaceScheduled(ctx, d, approved, fresh)
		if err != nil {
			return err
		}
		defer s.Close()
		app.subject = s.Run.ID
		if len(gaps) > 0 {
			app.sayf("No step will run until these are approved:\n%sRead them, then run `hone approve --run %s`.\n", trust.Explain(gaps), s.Run.ID)
		}
		app.sayf("Created. Each `hone step` does one phase of the run, and `hone resume` all that is left.")
		return app.printStep(s.Created())
	}
	return cmd
}

// addScheduledFlags is addContractFlags for a run that steps drive.
func addScheduledFlags(cmd *cobra.Command) *contractFlags {
	f := addContractFlags(cmd)
	cmd.Flags().Lookup("background").Hidden = true // such a run always is
	return f
}

// draftScheduled is draft for a run that steps drive.
func (app *App) draftScheduled(ctx context.Context, f *contractFlags, args []string, checks loopdrive.Checks) (*draft, error) {
	d, err := app.draft(ctx, f, args, checks)
	if err == nil {
		d.contract.Background = true // as its state file will say
	}
	return d, err
}

// approveForLater shows the contract, and sorts its grants into those that are
// approved now and those that a step would refuse.
func (app *App) approveForLater(ctx context.Context, d *draft, f *approvalFlags, typed []run.Grant) ([]run.Grant, []trust.Gap, error) {
	app.showContract(d.site, d.contract, d.findings)
	if refusal, err := step.Dropped(d.site, d.contract, typed); err != nil {
		return nil, nil, err
	} else if refusal != nil {
		return nil, nil, refusef("%w", refusal)
	}
	if err := app.confirmBoundary(ctx, &d.contract); err != nil {
		return nil, nil, err
	}
	gate, err := d.site.Gate(f.Stated)
	if err != nil {
		return nil, nil, err
	}
	gate.Stored = append(gate.Stored, typed...)
	grants := d.contract.Grants()
	gaps := gate.Gaps(grants)
	if len(gaps) > 0 && app.Terminal && !f.yes {
		if !app.confirm(ctx, "Approve this contract, for steps to run on this machine as you?") {
			return nil, nil, refusef("not approved; no run was made")
		}
		gaps = nil
	}
	return slices.DeleteFunc(grants, func(g run.Grant) bool {
		return slices.ContainsFunc(gaps, func(gap trust.Gap) bool { return gap.Grant == g })
	}), gaps, nil
}

// replaceScheduled makes the draft the run that steps drive.
func replaceScheduled(ctx context.Context, d *draft, approved []run.Grant, fresh bool) (*step.Step, error) {
	unlock, err := step.Lock(d.site)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// Again, because a step may have come while the user was reading.
	if err := step.CheckRoom(d.site, fresh); err != nil {
		return nil, usage(err)
	}
	if err := step.MakeRoom(d.site); err != nil {
		return nil, err
	}
	return step.Create(ctx, d.site, d.contract, approved, nil)
}
