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
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/term"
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
	var dryRun, asJSON bool
	approval.add(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the contract and measure the baseline, without the agent")
	addJSONFlag(cmd, &asJSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		d, err := app.draft(ctx, f, args, loopdrive.Checks{NoAgent: dryRun && !f.Given("agent"), Elsewhere: app.fleet != nil})
		if err != nil {
			return err
		}
		if err := app.approveDraft(ctx, d, &approval); err != nil {
			return err
		}
		stored, err := createRun(ctx, d)
		switch {
		case err != nil:
			return err
		case dryRun:
			return app.rehearse(ctx, d.site, stored, asJSON)
		case d.contract.Background:
			return app.detach(stored, asJSON)
		}
		app.sayf("Run %s", stored.ID)
		return app.driveLoop(ctx, d.site, stored, resumption{asJSON: asJSON})
	}
	return cmd
}

// createRun records an approved draft.
func createRun(ctx context.Context, d *draft) (*store.Run, error) {
	id := store.NewID(time.Now())
	// First, so that no crash can leave a run that cannot be resumed.
	if err := approveRun(d.site, &store.Run{Dir: filepath.Join(d.site.Runs().Dir, id)}, d.contract.Grants()); err != nil {
		return nil, err
	}
	return loopdrive.Create(ctx, d.site, id, d.contract)
}

func loopGrants(stored *store.Run) ([]run.Grant, error) {
	var c contract.Contract
	if err := stored.Spec(&c); err != nil {
		return nil, err
	}
	return c.Grants(), c.Validate()
}

// driveLoop drives an approved metric run to its end, and prints the summary.
func (app *App) driveLoop(ctx context.Context, s *host.Site, stored *store.Run, how resumption) error {
	app.subject = stored.ID
	r, err := loopdrive.Open(s, stored)
	if err != nil {
		return err
	}
	defer r.Close()
	if how.control != nil && r.Machine.Ended != nil {
		if why := r.Machine.Resumable(how.control.Iterations, how.control.More); why != "" {
			app.sayf("Run %s has nothing left to do: %s.", stored.ID, why)
			lines := term.NewLines(app.Stderr, run.Cadence{}, nil)
			defer lines.Close()
			return errors.Join(r.CatchUp(ctx, lines), app.printSummary(r.Engine.Summary(), how.asJSON))
		}
	}
	summary, err := app.drive(ctx, r, loopdrive.Options{Resume: how.control})
	if err != nil {
		return err
	}
	if err := app.printSummary(summary, how.asJSON); err != nil {
		return err
	}
	app.sayNext(summary)
	return exit(exitFor(summary.Status, r.Machine.Ending()))
}

// drive gives a runner its narration and its signals.
func (app *App) drive(ctx context.Context, r *loopdrive.Runner, o loopdrive.Options) (run.Summary, error) {
	watcher := app.watch(r.Machine.Contract.Progress, r.Machine.Rows())
	defer watcher.Close()
	ctx, graceful, release := interruptible(ctx, watcher.Note)
	defer release()
	o.Watcher, o.Interrupt = watcher, graceful
	if r.Machine.Contract.Machines > 0 {
		return app.driveFleet(ctx, r, o)
	}
	return r.Drive(ctx, o)
}

func (app *App) printSummary(s run.Summary, asJSON bool) error {
	if asJSON {
		if s.Status == run.Blocker {
			app.sayf("hone: %s", text.Plain(s.Reason+"\n\n"+s.Detail))
		}
		return app.printJSON(s)
	}
	app.sayf("")
	narrate.Summary(app.Stdout, s)
	return nil
}

func (app *App) sayNext(s run.Summary) {
	switch {
	case s.Status == run.Interrupted || s.Status == run.UserStop:
		app.sayf("\n`hone resume` goes on from here.")
	case s.Keeps > 0:
		app.sayf("\nRead the change with `hone diff`, see the run with `hone ui`, and ship it with `hone land`.")
	}
}

// rehearse takes a run as far as its baseline, reports, and removes it.
func (app *App) rehearse(ctx context.Context, s *host.Site, stored *store.Run, asJSON bool) (err error) {
	defer func() { err = errors.Join(err, removeRun(context.WithoutCancel(ctx), s, stored)) }()
	r, err := loopdrive.Open(s, stored)
	if err != nil {
		return err
	}
	defer r.Close()
	summary, err := app.drive(ctx, r, loopdrive.Options{Rehearsal: true, Admit: func(a loop.Action) bool {
		return a.Phase == loop.PhaseInit || (a.Kind == loop.End && !r.Machine.Baseline.Done)
	}})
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
	if err := app.printSummary(summary, asJSON); err != nil {
		return err
	}
	return exit(exitFor(summary.Status, r.Machine.Ending()))
}

// detach hands a run to a hone that outlives this one and its terminal.
func (app *App) detach(stored *store.Run, asJSON bool, resumeArgs ...string) error {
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
			if asJSON {
				return app.printJSON(summary)
			}
			_, err := app.Stdout.Write([]byte(stored.ID + "\n"))
			return err
		}
		if gone {
			return fmt.Errorf("run %s did not go on; `hone resume --run %[1]s` without --background says why", stored.ID)
		}
	}
	return errors.New("the background run did not start; see " + output + ", then try `hone resume --run " + stored.ID + "`")
}
