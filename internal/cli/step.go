package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/loop/step"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
	"github.com/hone/hone/internal/text"
)

// stepCall is the command line of one `hone step`.
type stepCall struct {
	*contractFlags
	args     []string
	approval approvalFlags
	runID    *string
	// typed holds the grants that the command line approves.
	typed []run.Grant
}

func (app *App) stepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `step ["GOAL"]`,
		GroupID: groupStart,
		Short:   "Do one phase of a run and exit, for cron and other schedulers",
		Long: "Do the next phase of the run that `hone init` made: plan, modify, verify, decide,\n" +
			"learn or the report. With nothing to do, print [SILENT]. Where there is no run,\n" +
			"make one as `hone init` would; only that step uses the settings of `hone run`.",
		Example: "  hone step\n  */10 * * * *  cd ~/project && hone step >> ~/hone.log 2>&1    # in a crontab",
	}
	call := &stepCall{runID: cmd.Flags().String("run", "", "the run's `id` (default the one in "+statefile.StateName+")")}
	call.approval.add(cmd)
	app.addJSONFlag(cmd)
	call.contractFlags = addScheduledFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		call.args, call.typed = args, step.Typed(call.Grants(), call.approval.yes)
		err := app.step(cmd.Context(), call)
		if errors.Is(err, store.ErrBusy) {
			return app.printStep(step.Busy())
		}
		if refusal, refused := errors.AsType[*step.Refusal](err); refused {
			return refusef("%w", refusal)
		}
		return err
	}
	return cmd
}

func (app *App) step(ctx context.Context, call *stepCall) error {
	s, settled, err := app.openStep(ctx, call)
	if err != nil {
		return err
	}
	if settled != nil {
		return app.printStep(settled)
	}
	defer s.Close()
	app.subject = s.Run.ID
	gate, err := call.gate(s.Site, s.Run.Dir)
	if err != nil {
		return err
	}
	if s.Finished() {
		if s.Unreported && len(gate.Gaps(s.Machine.Contract.Grants())) == 0 {
			watcher := app.watch(run.Cadence{}, nil)
			defer watcher.Close()
			_, err = s.CatchUp(ctx, watcher)
		}
		return errors.Join(err, app.printStep(s.Rest()))
	}
	for _, gap := range (trust.Gate{Stored: s.Machine.Contract.Grants()}).Gaps(call.Grants()) {
		app.sayf("warning: --%s is ignored, because run %s has its contract; `hone amend` changes that.", gap.Setting, s.Run.ID)
	}
	if err := s.Check(gate); err != nil {
		return err
	}
	options, err := s.Options()
	if err != nil {
		return err
	}
	summary, err := app.watching(ctx, app.loopSession(s.Runner, options), options.Resume)
	if err != nil {
		return err
	}
	if err := app.printStep(s.Result(summary)); err != nil {
		return err
	}
	return exit(exitFor(summary.Status, s.Machine.Ending()))
}

func (call *stepCall) gate(s *host.Site, subjects ...string) (trust.Gate, error) {
	gate, err := s.Gate(call.approval.Stated, append(subjects, statefile.In(s.Root()).State)...)
	gate.Stored = append(gate.Stored, call.typed...)
	return gate, err
}

// openStep locks the step's run, after making it if need be. For another tool's
// state with no work left it returns a result instead.
func (app *App) openStep(ctx context.Context, call *stepCall) (*step.Step, *step.Result, error) {
	s, err := app.repository(ctx)
	if err != nil {
		return nil, nil, err
	}
	unlock, err := step.Lock(s)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	subject, err := step.Find(s, *call.runID, len(call.args) > 0 || call.Given("goal") || call.config != "")
	if err != nil {
		return nil, nil, usage(err)
	}
	switch {
	case *call.runID == "" && step.Outdated(s, subject, call.config):
		app.sayf("The settings file has changed and nothing has been measured yet, so the run starts over.")
		subject = step.Subject{}
	case subject.Run != nil:
		opened, err := step.Open(s, subject.Run)
		return opened, nil, err
	case subject.Foreign != nil:
		if settled, err := step.Settle(s, subject.Foreign); err != nil || settled != nil {
			return nil, settled, err
		}
	}
	made, err := app.firstStep(ctx, s, call, subject.Foreign)
	return made, nil, err
}

// firstStep makes the run, from another tool's state if there is one.
func (app *App) firstStep(ctx context.Context, s *host.Site, call *stepCall, foreign *statefile.State) (*step.Step, error) {
	var notes []string
	checks := loopdrive.Checks{NoAgent: true}
	var err error
	if foreign != nil {
		notes, checks.FreezeNamed, err = step.Adopt(s, foreign, call.Settings, call.config)
		if err != nil {
			return nil, usage(err)
		}
	} else if call.bringsNothing(s) {
		return nil, refusef("there is no run here, and no hone.yaml or %s to make one from; create one with `hone init`", loopconfig.AutoresearchConfig)
	}
	d, err := app.draftScheduled(ctx, call.contractFlags, call.args, checks)
	if err != nil {
		return nil, err
	}
	d.findings.Notes = append(notes, d.findings.Notes...)
	refusal, err := app.vetFirstStep(ctx, d, call, foreign != nil)
	if err != nil {
		return nil, err
	}
	var digest string
	if foreign == nil {
		digest = call.File.Digest
		if err := step.MakeRoom(s); err != nil { // an outdated state may be in the way
			return nil, err
		}
	}
	if refusal != nil {
		return nil, step.Refuse(s, d.contract, digest, refusal)
	}
	stored, err := s.Trust().Load(statefile.In(s.Root()).State)
	if err != nil {
		return nil, err
	}
	made, err := step.Create(ctx, s, d.contract, slices.Concat(call.typed, stored.Grants), foreign)
	if err != nil {
		return nil, err
	}
	if err := made.DraftedFrom(digest); err != nil {
		return nil, errors.Join(err, made.Close())
	}
	return made, nil
}

// bringsNothing reports whether neither the command line nor a file has any setting.
func (call *stepCall) bringsNothing(s *host.Site) bool {
	file := loopconfig.New()
	return len(call.args) == 0 && !call.Amended() && file.Load(s.Root(), call.config) == nil && file.File.Name == ""
}

// vetFirstStep shows the contract if a run can be made of it. Unapproved commands
// do not prevent that, unless they are to be adopted: the run then waits for them.
func (app *App) vetFirstStep(ctx context.Context, d *draft, call *stepCall, adopting bool) (*step.Refusal, error) {
	if refusal, err := step.Dropped(d.site, d.contract, call.typed); refusal != nil || err != nil {
		return refusal, err
	}
	gate, err := call.gate(d.site)
	if err != nil {
		return nil, err
	}
	// An unapproved command is worse news than a missing agent, so it comes first.
	agent, err := loopdrive.CheckAgent(ctx, d.site, &d.contract)
	if gaps := gate.Gaps(d.contract.Grants()); len(gaps) > 0 && (adopting || err != nil) {
		return step.Unapproved(gaps), nil
	} else if err != nil {
		return nil, usage(step.AdvisePath(err))
	}
	d.findings.Notes = append(d.findings.Notes, agent.Notes...)
	app.showContract(d.site, d.contract, d.findings)
	return nil, app.confirmBoundary(ctx, &d.contract)
}

func (app *App) printStep(r *step.Result) error {
	if r.Idle != "" && !app.asJSON {
		app.sayf("Nothing to do: %s.", text.Plain(r.Idle))
	}
	return app.printResult(r, r.Message+"\n")
}

// onlyState reports whether the state file has the only commands that `hone
// approve` could be about. A settings file comes first: it is what people read.
func onlyState(s *host.Site, f *contractFlags) bool {
	file := loopconfig.New()
	_, err := os.Lstat(statefile.In(s.Root()).State)
	return err == nil && !f.Given("verify") && file.Load(s.Root(), f.config) == nil && !file.Given("verify")
}

// stateToApprove shows the state file's commands, and returns their approval.
func (app *App) stateToApprove(s *host.Site) (trust.Approval, error) {
	files := statefile.In(s.Root())
	state, err := files.Read()
	if err != nil {
		return trust.Approval{}, usage(err)
	}
	grants := step.StateGrants(state)
	app.sayf("%s holds these commands, for the goal: %s\n%s", statefile.StateName, text.Line(state.Text("goal"), 400), trust.Explain(trust.Gate{}.Gaps(grants)))
	return trust.Approval{Subject: files.State, Grants: grants}, nil
}
