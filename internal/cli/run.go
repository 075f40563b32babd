package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	loopprompt "github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/view"
)

const runExample = `  hone run "Make parsing faster" --metric BenchmarkParse --direction lower \
    --verify "go test -run '^$' -bench Parse ./parser" \
    --guard "go test ./..." --scope parser`

func (app *App) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `run "GOAL"`,
		GroupID: groupStart,
		Short:   "Improve a metric, keeping only measured gains",
		Long: "Let an agent try one change at a time, measure each, and keep the real gains\n" +
			"on a branch. Your checkout is not touched. Settings can also stand in hone.yaml.",
		Example: runExample,
	}
	f := addContractFlags(cmd)
	f.fleet = app.fleet
	var approval approvalFlags
	var dryRun bool
	approval.add(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the contract and measure the baseline, without the agent")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		d, err := app.draft(ctx, f, args, loopdrive.Checks{NoAgent: dryRun && !f.Given("agent"), Elsewhere: app.fleet != nil})
		if err != nil {
			return err
		}
		app.showContract(d.site, d.contract, d.findings)
		if err := app.approve(ctx, d, &approval, "Approve this contract and start?"); err != nil {
			return err
		}
		stored, err := loopdrive.Create(ctx, d.site, d.contract, d.contract.Grants())
		switch {
		case err != nil:
			return err
		case dryRun:
			return app.rehearse(ctx, d.site, stored)
		case d.contract.Background:
			return app.detach(stored)
		}
		app.sayf("Run %s", stored.ID)
		return app.drive(ctx, d.site, stored, resumption{})
	}
	return cmd
}

// loopContract returns a metric run's contract as it stands, amendments included.
func loopContract(stored *store.Run) (contract.Contract, error) {
	m, _, err := engine.Replay(stored, loop.New)
	if err != nil {
		return contract.Contract{}, err
	}
	return m.Current(), m.Contract.Validate()
}

func loopGrants(stored *store.Run) ([]run.Grant, error) {
	c, err := loopContract(stored)
	return c.Grants(), err
}

func openLoop(app *App, s *host.Site, stored *store.Run, how resumption) (*session, error) {
	r, err := loopdrive.Open(s, stored)
	if err != nil {
		return nil, err
	}
	if how.control != nil {
		app.noticeSettings(s, r.Machine.Current())
	}
	return app.loopSession(r, loopdrive.Options{}), nil
}

// loopSession returns the session of a metric run. o is empty except for a step or a rehearsal.
func (app *App) loopSession(r *loopdrive.Runner, o loopdrive.Options) *session {
	m := r.Machine
	return &session{
		Closer: r, ended: m.Ended != nil && len(r.Run.Queued()) == 0, idle: m.Resumable, catchUp: r.CatchUp,
		watch: func() watcher { return app.watch(m.Contract.Progress, m.Rows()) },
		drive: func(ctx context.Context, user engine.Options) (run.Summary, error) {
			o.Options, o.Imported = user, func() []loopprompt.Earlier { return view.Imported(r.Site.Runs()) }
			switch {
			case m.Contract.Machines == 0:
				return r.Drive(ctx, o)
			case app.fleet == nil:
				return run.Summary{}, needsCluster(r.Run)
			}
			return app.fleet.Drive(ctx, r, o)
		},
		print: func(s run.Summary) error {
			if err := app.printSummary(s); err != nil {
				return err
			}
			if !o.Rehearsal && !app.sayResumable(s) && s.Keeps > 0 {
				app.sayf("\nRead the change with `hone diff`, see the run with `hone ui`, and ship it with `hone land`.")
			}
			return exit(exitFor(s.Status, m.Ending()))
		},
	}
}

// rehearse takes a run as far as its baseline, reports, and removes it.
func (app *App) rehearse(ctx context.Context, s *host.Site, stored *store.Run) (err error) {
	defer func() { err = errors.Join(err, removeRun(context.WithoutCancel(ctx), s, stored)) }()
	r, err := loopdrive.Open(s, stored)
	if err != nil {
		return err
	}
	defer r.Close()
	rehearsal := app.loopSession(r, r.Rehearse())
	summary, err := app.watching(ctx, rehearsal, nil)
	if err != nil {
		return err
	}
	summary.Branch = ""
	switch {
	case r.Machine.Baseline.Blind:
		summary.Status, summary.Reason = run.Blocker, "verify does not see the workspace"
	case summary.Status == run.Waiting:
		summary.Reason = "dry run: the contract works, and no agent was called"
	}
	return rehearsal.print(summary)
}

// detach hands a run to a hone that outlives this one and its terminal.
func (app *App) detach(stored *store.Run, resumeArgs ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	before, err := view.Summary(stored)
	if err != nil {
		return err
	}
	output := filepath.Join(stored.Dir, "output.log")
	pid, err := proc.Detach(append([]string{self, "resume", "--run", stored.ID}, resumeArgs...), app.Dir, app.Environ, output)
	if err != nil {
		return err
	}
	// Until it holds the lock, `hone status` would call the run interrupted.
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		gone := syscall.Kill(pid, 0) != nil
		summary, err := view.Summary(stored)
		if err != nil {
			return err
		}
		if summary.Status == run.Running || summary.UpdatedAt.After(before.UpdatedAt) {
			app.sayf("Running in the background as process %d, with its output in %s\nFollow it with `hone status --run %s`, and end it with `hone stop --run %[3]s`.", pid, output, stored.ID)
			return app.printResult(summary, stored.ID+"\n")
		}
		if gone {
			return fmt.Errorf("run %s did not go on; `hone resume --run %[1]s` without --background says why", stored.ID)
		}
	}
	return errors.New("the background run did not start; see " + output + ", then try `hone resume --run " + stored.ID + "`")
}
