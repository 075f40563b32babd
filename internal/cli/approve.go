package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/trust"
	taskdrive "github.com/hone/hone/internal/task/drive"
)

// approvalFlags are the operator's approvals for this one call.
type approvalFlags struct {
	yes bool
	host.Stated
}

func (f *approvalFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "approve what is typed on this command line")
	f.addStated(cmd)
}

func (f *approvalFlags) addStated(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Verify, "approved-verify", "", "approve a file's verify `command` if it is exactly this")
	cmd.Flags().StringVar(&f.Guard, "approved-guard", "", "approve a file's guard `command` if it is exactly this")
}

// approve returns nil only if the user approves a contract that they have been shown:
// now, with --yes for what they typed, or earlier with `hone approve`.
func (app *App) approve(ctx context.Context, d *draft, f *approvalFlags, question string) error {
	var subjects []string
	if d.run != nil {
		subjects = []string{d.run.Dir}
	}
	gate, err := d.site.Gate(f.Stated, subjects...)
	if err != nil {
		return err
	}
	stored, err := d.site.Trust().Load(d.site.Root())
	if err != nil {
		return err
	}
	gaps := gate.Gaps(d.contract.Grants())
	fromFile := slices.DeleteFunc(slices.Clone(gaps), func(g trust.Gap) bool { return !d.settings.FromFile(g.Setting) })
	seenBefore := stored.Version > 0 && stored.Settings == d.settings.File.Digest && (d.run == nil || d.settings.File.Name != "")
	byOperator := gate.Stated["verify"] != "" && d.settings.FromFile("verify")

	if dropped := droppedChecks(stored, d); len(dropped) > 0 && (f.yes || !app.Terminal) {
		return refusef("%s no longer has the %s that you approved, so nothing was run; if that is intended, run `hone approve`",
			d.settings.File.Name, strings.Join(dropped, " and "))
	}
	if err := app.confirmBoundary(ctx, &d.contract); err != nil {
		return err
	}
	switch {
	case len(fromFile) == 0 && (f.yes || (len(gaps) == 0 && (seenBefore || byOperator))):
		return nil
	case len(fromFile) > 0 && (!app.Terminal || f.yes):
		return refusef("%s holds settings that you have not approved, so nothing was run:\n%s"+
			"Read them, then run `%s approve`. --yes covers only what is typed on the command line.", d.settings.File.Name, trust.Explain(fromFile), app.program())
	case !app.Terminal:
		return refusef("the contract needs your approval; run again with --yes")
	case len(fromFile) > 0:
		app.sayf("These come from %s, and will run on this machine as you:\n%s", d.settings.File.Name, trust.Explain(fromFile))
	}
	if !app.confirm(ctx, question) {
		return refusef("not approved; nothing was run")
	}
	return nil
}

// droppedChecks names the approved safeguards that the settings file has lost.
func droppedChecks(stored trust.Approval, d *draft) []string {
	var dropped []string
	for _, g := range stored.Grants {
		isCheck := g.Setting == "guard" || g.Setting == "holdout"
		if isCheck && d.settings.FromFile("verify") && stored.Settings != d.settings.File.Digest && !d.settings.Given(g.Setting) {
			dropped = append(dropped, g.Setting)
		}
	}
	return dropped
}

func (app *App) confirmBoundary(ctx context.Context, c *contract.Contract) error {
	if c.Research == contract.ResearchOff || c.DataBoundary {
		return nil
	}
	c.DataBoundary = app.confirm(ctx, "Research lets the agent use the web. Do you accept that hone can tell it, but not force it, to keep private code and data off the web?")
	if !c.DataBoundary {
		return refusef("--research %s lets the agent use the web; add --confirm-data-boundary to confirm that no private code, secrets or data may be exposed", c.Research)
	}
	return nil
}

func (app *App) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `approve ["GOAL"]`,
		GroupID: groupSetUp,
		Short:   "Approve the commands in hone.yaml, or in a run",
		Long: "Show the contract in hone.yaml and record your approval of its exact commands and\n" +
			"paths, outside the repository. Changing one character voids the approval.",
		Example: "  hone approve\n  hone approve --run 20261225-081500-3f2a",
	}
	var yes, ofTask, ofState bool
	var runID string
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve without asking")
	cmd.Flags().StringVar(&runID, "run", "", "approve the stored run with this `id` instead")
	cmd.Flags().BoolVar(&ofTask, "task", false, "approve the configuration of hone task instead")
	cmd.Flags().BoolVar(&ofState, "state", false, "approve the commands in .autoresearch/state.json instead")
	cmd.MarkFlagsMutuallyExclusive("run", "task", "state")
	f := addContractFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := app.site(cmd.Context())
		if err != nil {
			return err
		}
		approval, err := app.toApprove(cmd.Context(), s, f, args, runID, ofTask, ofState)
		if err != nil {
			return err
		}
		if !yes && !app.Terminal {
			return refusef("there is no terminal to ask on; read the above, then run the same command with --yes")
		}
		if !yes && !app.confirm(cmd.Context(), "Approve these commands to run on this machine as you?") {
			return refusef("not approved")
		}
		if err := s.Trust().Save(approval); err != nil {
			return err
		}
		app.sayf("Approved.")
		return nil
	}
	return cmd
}

// toApprove shows what `hone approve` is about, and returns the approval to save.
func (app *App) toApprove(ctx context.Context, s *host.Site, f *contractFlags, args []string, runID string, ofTask, ofState bool) (trust.Approval, error) {
	if runID == "" && (ofTask || (len(args) == 0 && onlyTaskIsConfigured(s, f))) {
		return app.taskApproval(s, f.config)
	}
	if runID == "" && (ofState || onlyState(s, f)) {
		return app.stateToApprove(s)
	}
	if runID == "" {
		d, err := app.draft(ctx, f, args, loopdrive.Checks{NoAgent: true, Elsewhere: app.fleet != nil})
		if err != nil {
			return trust.Approval{}, err
		}
		app.showContract(s, d.contract, d.findings)
		return trust.Approval{Subject: s.Root(), Grants: d.contract.Grants(), Settings: f.File.Digest, Amended: f.Amended()}, nil
	}
	stored, err := s.Runs().Open(runID)
	if err != nil {
		return trust.Approval{}, err
	}
	kind, known := kinds[stored.Header.Kind]
	if !known {
		return trust.Approval{}, usagef("run %s is of kind %q, and runs nothing that could be approved", stored.ID, stored.Header.Kind)
	}
	grants, err := kind.grants(stored)
	if err != nil {
		return trust.Approval{}, err
	}
	approval := trust.Approval{Subject: stored.Dir, Grants: grants}
	if stored.Header.Kind == loop.RunKind {
		c, err := loopContract(stored)
		app.showContract(s, c, host.Findings{})
		return approval, err
	}
	// The agent will act on a task's text, so that is shown whole.
	if spec, err := taskdrive.ReadSpec(stored); err == nil {
		grants = append([]run.Grant{{Setting: "task", Value: spec.Task}}, grants...)
	}
	app.sayf("Run %s holds:\n%s", stored.ID, trust.Explain(trust.Gate{}.Gaps(grants)))
	return approval, nil
}
