package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/narrate"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/artifact"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/refiner"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/settings"
	"github.com/hone/hone/internal/site"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/text"
)

// refineFlags are the arguments of `hone refine`.
type refineFlags struct {
	spec                            refine.Spec
	file, lenses                    string
	autonomous, interactive, dryRun bool
	asJSON                          bool
}

func (f *refineFlags) add(cmd *cobra.Command) {
	spec := &f.spec
	group := func(name string, define func(*pflag.FlagSet)) {
		set := pflag.NewFlagSet(name, pflag.ContinueOnError)
		set.SortFlags = false
		define(set)
		addGroups(cmd, settings.Group{Name: name, Flags: set})
	}
	group("Essentials", func(set *pflag.FlagSet) {
		set.StringVar(&f.file, "from-file", "", "read the prompt from this `file`")
		set.Var(settings.Count(&spec.Rounds), "rounds", "apply `n` lenses, at most 10")
		set.BoolVar(&f.dryRun, "dry-run", false, "refine, and hand nothing off")
		set.BoolVar(&spec.Continue, "continue", false, "go on with the next steps of each result")
		set.BoolVarP(&spec.Approved, "yes", "y", false, "hand off without asking")
	})
	group("Refining", func(set *pflag.FlagSet) {
		set.StringVar(&f.lenses, "lenses", "repo,clarity,sizing,adversarial", "the `lenses`, in order")
		set.StringVar(&spec.Output, "output", "", "also write the refined prompt to this `file`")
		set.StringVar(&spec.Artifacts, "artifact-dir", "", "write the artifacts to this `folder` instead of "+refine.DefaultArtifacts)
	})
	group("Handoff", func(set *pflag.FlagSet) {
		set.StringVar((*string)(&spec.Target), "to", "", "hand off to `autospec|task` (default autospec if it is installed)")
		set.BoolVar(&f.autonomous, "autonomous", false, "let the target work without asking (the default)")
		set.BoolVar(&f.interactive, "interactive", false, "let autospec ask you its questions")
		set.StringArrayVar(&spec.Gate.Scope, "scope", nil, "ask first if a prompt would change files outside this `path` or glob; repeats")
		set.StringArrayVar(&spec.Checks, "check", nil, "a `command` that each task must pass; repeats")
		settings.WorkspaceFlags(set, &spec.Workspace)
	})
	group("Limits", func(set *pflag.FlagSet) {
		set.Var(settings.Count(&spec.Iterations), "max-iterations", "with --continue, stop after `n` iterations (default 5)")
		settings.CapFlags(set, &spec.Caps)
		set.Var(settings.Duration(&spec.AgentTimeout), "agent-timeout", "the deadline of one lens, or one round of a task")
		set.Var(settings.Duration(&spec.Backoff), "backoff", "the pause before a failed call is tried again")
	})
	group("Agent", func(set *pflag.FlagSet) {
		settings.AgentFlags(set, &spec.Agent)
		set.BoolVar(&spec.Sandbox, "sandbox", false, "hide your checkout from the lenses, and confine tasks, with bubblewrap")
	})
	addJSONFlag(cmd, &f.asJSON)
	shortenHelp(cmd)
}

// parse moves the flags that need more than a parser into the spec.
func (f *refineFlags) parse(cmd *cobra.Command, args []string) (err error) {
	switch {
	case len(args) > 1:
		return fmt.Errorf("the prompt is one argument, but there are %d; put it in quotes", len(args))
	case len(args) == 1 && f.file != "":
		return errors.New("there are two prompts; give either an argument or --from-file")
	case f.autonomous && f.interactive:
		return errors.New("--autonomous and --interactive contradict each other; give one of them")
	case cmd.Flags().Changed("max-iterations") && (!f.spec.Continue || f.spec.Iterations < 1):
		return errors.New("--max-iterations needs --continue, and must be 1 or more")
	case f.dryRun:
		f.spec.Mode = refine.DryRun
	case f.interactive:
		f.spec.Mode = refine.Interactive
	}
	f.spec.Prompt = strings.Join(args, "")
	f.spec.Lenses, err = lens.ParseList(f.lenses)
	return err
}

func (app *App) refineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `refine "PROMPT"`,
		GroupID: groupStart,
		Short:   "Turn a rough request into a grounded prompt, and hand it off",
		Long: "Pass a request through lenses that tie it to this repository, give it acceptance\n" +
			"criteria, size it and probe it. Then, once you approve, have it carried out.",
		Example: `  hone refine "Add retries to the HTTP client" --rounds 4`,
		Args:    cobra.ArbitraryArgs,
	}
	cmd.AddCommand(app.refineStopCommand(), app.refineUpdateCommand())
	f := &refineFlags{spec: refiner.Defaults()}
	f.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if mode, err := runMode(cmd, args); mode {
			return err
		}
		if err := f.parse(cmd, args); err != nil {
			return usage(err)
		}
		ctx := cmd.Context()
		s, err := app.site(ctx)
		if err != nil {
			return err
		}
		notes, err := refiner.Prepare(ctx, s, &f.spec, f.file)
		if _, violation := errors.AsType[forbidden.Error](err); violation {
			return refusef("%w", err)
		} else if err != nil {
			return usage(err)
		}
		id := runs.NewID(time.Now())
		// All of it was typed, so it is approved. The handoff is asked about later.
		if err := approveRun(s, &runs.Run{Dir: filepath.Join(s.Runs().Dir, id)}, f.spec.Grants()); err != nil {
			return err
		}
		run, err := s.Runs().Create(id, refine.RunKind, f.spec)
		if err != nil {
			return err
		}
		narrate.Clauses(app.Stderr, append([]contract.Clause{{Label: "Run", Text: id}}, f.spec.Clauses()...))
		for _, note := range notes {
			app.sayf("note: %s", text.Plain(note))
		}
		app.sayf("")
		return app.driveRefinement(ctx, s, run, resumption{asJSON: f.asJSON})
	}
	return cmd
}

func refineGrants(run *runs.Run) ([]contract.Grant, error) {
	var spec refine.Spec
	if err := run.Spec(&spec); err != nil {
		return nil, err
	}
	return spec.Grants(), spec.Validate()
}

// driveRefinement drives an approved refinement to its end, and prints the result.
func (app *App) driveRefinement(ctx context.Context, s *site.Site, run *runs.Run, how resumption) error {
	app.subject = run.ID
	r, err := refiner.Open(s, run)
	if err != nil {
		return err
	}
	defer r.Close()
	m := r.Machine
	var w watcher
	if m.Spec.Mode == refine.Interactive { // the agent will need the terminal
		w = uninterrupting{narrate.New(app.Stderr, contract.Cadence{}, app.confirm)}
	} else {
		w = app.watch(contract.Cadence{}, m.Rows())
	}
	ctx, graceful, release := interruptible(ctx, w.Note)
	summary, err := r.Drive(ctx, refiner.Options{Watcher: w, Resume: how.control, Interrupt: graceful, Terminal: app.Terminal, Yes: how.yes})
	release()
	w.Close()
	if err == nil {
		err = app.printRefinement(s, m, summary, how.asJSON)
	}
	switch {
	case err != nil:
		return err
	case m.Refused():
		return exit(exitRefused)
	}
	return exit(exitFor(summary.Status, m.Ending()))
}

// uninterrupting knows of no phase, and so never prints that it is still in one.
type uninterrupting struct{ *narrate.Lines }

func (uninterrupting) Update(status.Summary) {}

func (app *App) printRefinement(s *site.Site, m *refine.Machine, summary status.Summary, asJSON bool) error {
	for _, warning := range summary.Warnings {
		app.sayf("warning: %s", text.Plain(warning))
	}
	result := struct {
		status.Summary
		Prompt   string `json:"final_prompt,omitempty"`
		Artifact string `json:"artifact,omitempty"`
		Loop     string `json:"loop_artifact,omitempty"`
	}{Summary: summary}
	var lines string
	if it := m.Current(); it != nil {
		stem := s.Path(artifact.StemOf(m, it))
		result.Prompt, result.Artifact = it.Final(), stem+".json"
		lines = fmt.Sprintf("refine-prompt: status=%s rounds_executed=%d artifact=%s.json\noverview: %[3]s.md\n", m.Status(it), len(it.Rounds), stem)
	}
	if m.Spec.Continue {
		result.Loop = s.Path(artifact.LoopStem(m.Spec)) + ".json"
		lines = artifact.NewLoop(m, summary.RunID).Markdown() + "Record: " + result.Loop + "\n"
	}
	if summary.Reason == refine.NoDispatcher {
		lines = result.Prompt + "\n\n" + lines
	}
	app.sayf("")
	if !asJSON {
		fmt.Fprint(app.Stdout, text.Plain(lines))
	} else if err := app.printJSON(result); err != nil {
		return err
	}
	narrate.Clauses(app.Stderr, []contract.Clause{{Label: "Spend", Text: narrate.Spend(summary)}, {Label: "Branch", Text: summary.Branch}})
	if summary.Detail != "" {
		app.sayf("%s", text.Plain(summary.Detail))
	} else if summary.Status == status.Interrupted || summary.Status == status.UserStop {
		app.sayf("`hone resume` goes on from here.")
	}
	if summary.Branch != "" {
		app.sayf("Read the change with `hone diff`, and ship it with `hone land`.")
	}
	return nil
}
