package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/cli/skills"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	taskconfig "github.com/hone/hone/internal/task/config"
	taskdrive "github.com/hone/hone/internal/task/drive"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

// taskFlags are the arguments of `hone task`.
type taskFlags struct {
	*taskconfig.Config
	taskFile, configFile string
	yes, fresh           bool
}

func (app *App) taskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `task "TASK"`,
		GroupID: groupStart,
		Short:   "Do any task in rounds, until its result passes",
		Long: "Have an agent do a task, judge the result, and send it back with feedback until it\n" +
			"passes. In a repository the edits arrive on a branch; elsewhere they are made in place.",
		Example: `  hone task "Implement rate limiting for the login route" --check "go test ./..." --review`,
		Args:    oneArgument("task", "command"),
	}
	f := &taskFlags{Config: taskconfig.New()}
	input := pflag.NewFlagSet("", pflag.ContinueOnError)
	input.StringVar(&f.taskFile, "task-file", "", "read the task from this `file`")
	input.StringVar(&f.configFile, "config", "", "read settings from this `file` instead of "+taskconfig.FileName)
	addGroups(cmd, append(f.Groups, option.Group{Name: f.Groups[0].Name, Flags: input})...)
	cmd.Flags().BoolVar(&f.fresh, "fresh", false, "start anew, even if the same task is unfinished")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "never ask")
	cmd.Flags().Lookup("yes").Hidden = true // what is typed needs no approval, but scripts pass it everywhere
	app.addJSONFlag(cmd)
	shortenHelp(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return app.startTask(cmd.Context(), f, args) }
	return cmd
}

func (app *App) startTask(ctx context.Context, f *taskFlags, args []string) error {
	s, err := app.site(ctx)
	if err != nil {
		return err
	}
	spec, err := app.readTask(s, f, args)
	if err != nil {
		return usage(err)
	}
	if err := app.approveTaskConfig(ctx, s, f); err != nil {
		return err
	}
	findings, err := taskdrive.Prepare(ctx, s, &spec)
	if err != nil {
		return usage(err)
	}
	if f.Defaults != "" {
		findings.Note("The defaults come from %s.", f.Defaults)
	}
	if len(f.Ignored) > 0 {
		findings.Warn("hone does not use these keys of %s: %s.", filepath.Base(f.Path), strings.Join(f.Ignored, ", "))
	}
	if !f.fresh {
		if stored := taskdrive.Unfinished(s, spec); stored != nil {
			app.sayf("Resuming run %s, which is the same task, unfinished. --fresh starts anew.", stored.ID)
			return app.drive(ctx, s, stored, resumption{control: &run.Control{Kind: run.Resume}})
		}
	}
	app.showTask(s, spec, findings)
	stored, err := taskdrive.Create(ctx, s, store.NewID(time.Now()), spec)
	if err != nil {
		return usage(err)
	}
	app.sayf("Run %s", stored.ID)
	return app.drive(ctx, s, stored, resumption{})
}

func (app *App) readTask(s *host.Site, f *taskFlags, args []string) (_ task.Spec, err error) {
	var description string
	switch {
	case len(args) > 0 && f.taskFile != "":
		return task.Spec{}, errors.New("the task is given both as an argument and with --task-file; give one of them")
	case len(args) > 0:
		description = args[0]
	case f.taskFile == "":
		return task.Spec{}, errors.New(`there is no task; give it as in hone task "Review auth.py", or with --task-file`)
	default:
		description, err = textfile.Read(app.absolute(f.taskFile), task.MaxTaskBytes)
		if err != nil {
			return task.Spec{}, fmt.Errorf("--task-file: %w", err)
		}
	}
	ofUser, _ := skills.UserFolders(s.Getenv) // without a HOME there are none
	var folders []string
	for _, folder := range slices.Concat(skills.ProjectFolders(s.Dir), skills.ProjectFolders(s.Root()), ofUser) {
		folders = append(folders, folder.Path)
	}
	if err := f.LoadDefaults(folders...); err != nil {
		return task.Spec{}, err
	}
	if err := f.Load(app.absolute(f.configFile), s.Dir, s.Root()); err != nil {
		return task.Spec{}, err
	}
	return f.Spec(description)
}

// absolute resolves a path that the user typed. An empty one stays empty.
func (app *App) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(app.Dir, path)
}

func (app *App) showTask(s *host.Site, spec task.Spec, findings host.Findings) {
	want := spec.Criteria
	accepts := []string{fmt.Sprintf("success, %s and %d%%", want.Quality, want.Completeness), fmt.Sprintf("%d lines", want.MinLines)}
	for _, section := range spec.Sections() {
		accepts = append(accepts, task.DescribeSection(section))
	}
	if spec.Review {
		accepts = append(accepts, "graded by a reviewer too")
	}
	edits := fmt.Sprintf("in a workspace, from %.10s; your checkout is not touched", spec.Start)
	if spec.InPlace {
		edits = "in place, in " + spec.Dir
	}
	clauses := []run.Clause{
		{Label: "Task", Text: spec.Title()},
		{Label: "Type", Text: spec.Type},
		{Label: "Accepts", Text: strings.Join(accepts, "; ")},
		{Label: "Checks", Text: strings.Join(spec.Checks, "\n")},
		{Label: "Agent", Text: strings.TrimSuffix(cmp.Or(text.Line(spec.Agent.Command, 200), spec.Agent.Name)+", model "+spec.Agent.Strong.Name, ", model ")},
		{Label: "Rounds", Text: fmt.Sprintf("at most %d, of %s each", spec.MaxRounds, text.Duration(spec.RoundTimeout))},
		{Label: "Edits", Text: edits},
		{Label: "Config", Text: spec.ConfigFile},
	}
	app.showClauses(s, clauses, findings)
}

func taskGrants(stored *store.Run) ([]run.Grant, error) {
	spec, err := taskdrive.ReadSpec(stored)
	return spec.Grants(), err
}

func openTask(app *App, s *host.Site, stored *store.Run, _ resumption) (*session, error) {
	r, err := taskdrive.Open(s, stored)
	if err != nil {
		return nil, err
	}
	m := r.Machine
	return &session{
		Closer: r, drive: r.Drive, ended: m.Ended != nil, idle: m.Resumable,
		watch:   func() watcher { return app.watch(run.Cadence{}, m.Rows()) },
		catchUp: func(ctx context.Context, _ engine.Watcher) (run.Summary, error) { return r.CatchUp(ctx) },
		print:   func(s run.Summary) error { return app.printTask(m, s) },
	}, nil
}

func (app *App) printTask(m *task.Machine, s run.Summary) error {
	if err := app.printSummary(s); err != nil {
		return err
	}
	switch {
	case app.sayResumable(s):
	case s.Status == run.CapReached:
		app.sayf("\n`hone show %d` has the best round. To go on: `hone steer \"...\"`, then `hone resume --iterations 2`.", m.Best.Number)
	case m.Accepted() && s.Head != s.Start:
		app.sayf("\nRead the change with `hone diff`, and ship it with `hone land`.")
	}
	switch {
	case s.Status == run.Interrupted:
		return exit(exitInterrupted)
	case !m.Accepted():
		return exit(exitFailed)
	}
	return nil
}
