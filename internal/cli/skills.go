package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/skills"
	"github.com/hone/hone/internal/text"
)

func (app *App) skillsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skills",
		GroupID: groupSetUp,
		Short:   "Teach your coding agents to call hone",
		Long: "Give Claude Code, Codex, OpenCode, Gemini, pi and Hermes three short skills that\n" +
			"call hone: " + strings.Join(skills.Names, ", ") + ".\n" +
			"Someone else's skill, or one that you edited, is never touched.",
		Example: "  hone skills install\n  hone skills install --project --agent claude",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		app.skillsAction("install", "Install the skills, or bring them up to date", skills.Install),
		app.skillsAction("uninstall", "Remove the skills that hone installed", skills.Uninstall),
	)
	return cmd
}

func (app *App) skillsAction(name, short string, act func([]skills.Folder) ([]skills.Change, error)) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	var agents []string
	var project bool
	cmd.Flags().StringSliceVar(&agents, "agent", nil, "only for the agent with this `name`; repeats")
	cmd.Flags().BoolVar(&project, "project", false, "in this repository instead of your home folder")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		folders, err := app.skillFolders(cmd.Context(), project)
		if err == nil {
			folders, err = skills.For(folders, agents)
		}
		if err != nil {
			return usage(err)
		}
		changes, err := act(folders)
		if len(changes) == 0 && err == nil {
			app.sayf("None of hone's skills is installed there.")
		}
		return errors.Join(err, app.printSkills(changes))
	}
	return cmd
}

func (app *App) skillFolders(ctx context.Context, project bool) ([]skills.Folder, error) {
	s, err := app.site(ctx)
	switch {
	case err != nil:
		return nil, err
	case project:
		return skills.ProjectFolders(s.Root()), s.NeedRepo()
	}
	return skills.UserFolders(s.Getenv)
}

func (app *App) printSkills(changes []skills.Change) error {
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	seen := map[skills.Outcome]bool{}
	for _, c := range changes {
		seen[c.Outcome] = true
		if !app.asJSON {
			fmt.Fprintf(table, "%s\t%s\t%s\n", c.Outcome, text.Plain(c.Path), strings.Join(c.Agents, ", "))
		} else if err := app.printJSON(c); err != nil {
			return err
		}
	}
	err := table.Flush()
	if seen[skills.Edited] {
		app.sayf("\nedited: left alone, with your changes. Delete the file if you no longer want them.")
	}
	if seen[skills.Foreign] {
		app.sayf("\nforeign: someone else's skill, or a link, is in the way and was left alone.\nTo have hone's instead, move it and run this again.")
	}
	return err
}
