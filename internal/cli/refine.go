package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	refinedrive "github.com/hone/hone/internal/refine/drive"
	refinefiles "github.com/hone/hone/internal/refine/files"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view/term"
)

// refineFlags are the arguments of `hone refine`.
type refineFlags struct {
	spec                            refine.Spec
	file, lenses                    string
	autonomous, interactive, dryRun bool
}

func (f *refineFlags) add(cmd *cobra.Command) {
	spec := &f.spec
	var flags option.Settings

	set := flags.Group("Essentials")
	set.StringVar(&f.file, "from-file", "", "read the prompt from this `file`")
	set.Var(option.Count(&spec.Rounds), "rounds", "apply `n` lenses, at most 10")
	set.BoolVar(&f.dryRun, "dry-run", false, "refine, and hand nothing off")
	set.BoolVar(&spec.Continue, "continue", false, "go on with the next steps of each result")
	set.BoolVarP(&spec.Approved, "yes", "y", false, "hand off without asking")

	set = flags.Group("Refining")
	set.StringVar(&f.lenses, "lenses", "repo,clarity,sizing,adversarial", "the `lenses`, in order")
	set.StringVar(&spec.Output, "output", "", "also write the refined prompt to this `file`")
	set.StringVar(&spec.Artifacts, "artifact-dir", "", "write the artifacts to this `folder` instead of "+refine.DefaultArtifacts)

	set = flags.Group("Handoff")
	set.StringVar((*string)(&spec.Target), "to", "", "hand off to `autospec|task` (default autospec if it is installed)")
	set.BoolVar(&f.autonomous, "autonomous", false, "let the target work without asking (the default)")
	set.BoolVar(&f.interactive, "interactive", false, "let autospec ask you its questions")
	set.StringArrayVar(&spec.Gate.Scope, "scope", nil, "ask first if a prompt would change files outside this `path` or glob; repeats")
	set.StringArrayVar(&spec.Checks, "check", nil, "a `command` that each task must pass; repeats")
	option.Workspace(set, &spec.Workspace)

	set = flags.Group("Limits")
	set.Var(option.Count(&spec.Iterations), "max-iterations", "with --continue, stop after `n` iterations (default 5)")
	option.Caps(set, &spec.Caps)
	set.Var(option.Duration(&spec.AgentTimeout), "agent-timeout", "the deadline of one lens, or one round of a task")
	set.Var(option.Duration(&spec.Backoff), "backoff", "the pause before a failed call is tried again")

	set = flags.Group("Agent")
	option.Agent(set, &spec.Agent)
	set.BoolVar(&spec.Sandbox, "sandbox", false, "hide your checkout from the lenses, and confine tasks, with bubblewrap")
	addGroups(cmd, flags.Groups...)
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
	f := &refineFlags{spec: refinedrive.Defaults()}
	f.add(cmd)
	app.addJSONFlag(cmd)
	shortenHelp(cmd)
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
		notes, err := refinedrive.Prepare(ctx, s, &f.spec, f.file)
		if _, violation := errors.AsType[forbidden.Error](err); violation {
			return refusef("%w", err)
		} else if err != nil {
			return usage(err)
		}
		// All of it was typed, so it is approved. The handoff is asked about later.
		stored, err := s.Create(ctx, host.NewRun{ID: store.NewID(time.Now()), Kind: refine.RunKind, Spec: f.spec, Approved: f.spec.Grants()})
		if err != nil {
			return err
		}
		narrate.Clauses(app.Stderr, append([]run.Clause{{Label: "Run", Text: stored.ID}}, f.spec.Clauses()...))
		app.sayEach("note", notes...)
		app.sayf("")
		return app.drive(ctx, s, stored, resumption{})
	}
	return cmd
}

func refineGrants(stored *store.Run) ([]run.Grant, error) {
	var spec refine.Spec
	if err := stored.Spec(&spec); err != nil {
		return nil, err
	}
	return spec.Grants(), spec.Validate()
}

// openRefinement never sets ended: the machine decides for itself whether there is more to do.
func openRefinement(app *App, s *host.Site, stored *store.Run, how resumption) (*session, error) {
	r, err := refinedrive.Open(s, stored)
	if err != nil {
		return nil, err
	}
	return &session{
		Closer: r,
		watch: func() watcher {
			if r.Machine.Spec.Mode == refine.Interactive { // the agent will need the terminal
				return uninterrupting{term.NewLines(app.Stderr, run.Cadence{}, app.confirm)}
			}
			return app.watch(run.Cadence{}, r.Machine.Rows())
		},
		drive: func(ctx context.Context, o engine.Options) (run.Summary, error) {
			return r.Drive(ctx, refinedrive.Options{Options: o, Terminal: app.Terminal, Yes: how.yes})
		},
		print: func(summary run.Summary) error { return app.printRefinement(s, r.Machine, summary) },
	}, nil
}

// uninterrupting knows of no phase, and so never prints that it is still in one.
type uninterrupting struct{ *term.Lines }

func (uninterrupting) Update(run.Summary) {}

func (app *App) printRefinement(s *host.Site, m *refine.Machine, summary run.Summary) error {
	app.sayEach("warning", summary.Warnings...)
	result := struct {
		run.Summary
		Prompt   string `json:"final_prompt,omitempty"`
		Artifact string `json:"artifact,omitempty"`
		Loop     string `json:"loop_artifact,omitempty"`
	}{Summary: summary}
	var lines string
	if it := m.Current(); it != nil {
		stem := s.Path(refinefiles.StemOf(m, it))
		result.Prompt, result.Artifact = it.Final(), stem+".json"
		lines = fmt.Sprintf("refine-prompt: status=%s rounds_executed=%d artifact=%s.json\noverview: %[3]s.md\n", m.Status(it), len(it.Rounds), stem)
	}
	if m.Spec.Continue {
		result.Loop = s.Path(refinefiles.LoopStem(m.Spec)) + ".json"
		lines = refinefiles.NewLoop(m, summary.RunID).Markdown() + "Record: " + result.Loop + "\n"
	}
	if summary.Reason == refine.NoDispatcher {
		lines = result.Prompt + "\n\n" + lines
	}
	app.sayf("")
	if err := app.printResult(result, text.Plain(lines)); err != nil {
		return err
	}
	narrate.Clauses(app.Stderr, []run.Clause{{Label: "Spend", Text: narrate.Spend(summary)}, {Label: "Branch", Text: summary.Branch}})
	if summary.Detail != "" {
		app.sayf("%s", text.Plain(summary.Detail))
	} else {
		app.sayResumable(summary)
	}
	if summary.Branch != "" {
		app.sayf("Read the change with `hone diff`, and ship it with `hone land`.")
	}
	if m.Refused() {
		return exit(exitRefused)
	}
	return exit(exitFor(summary.Status, m.Ending()))
}
