package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// check is one thing that hone needs, or can use.
type check struct {
	Name     string `json:"name"`
	Found    string `json:"found,omitempty"`
	Problem  string `json:"problem,omitempty"`
	Required bool   `json:"required"`
}

func newCheck(name string, required bool, found string, err error) check {
	if err != nil {
		return check{Name: name, Required: required, Problem: err.Error()}
	}
	return check{Name: name, Required: required, Found: found}
}

func (app *App) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", GroupID: groupSetUp, Short: "Show the agents and tools that hone finds, and what is wrong",
		Long: "Show the agents and tools that hone finds. It calls no model, so it cannot tell\nwhether an agent's credentials work.",
		Args: cobra.NoArgs,
	}
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		checks, agents := app.checkMachine(cmd.Context()), agent.Survey(cmd.Context(), app.Environ)
		healthy := !slices.ContainsFunc(checks, func(c check) bool { return c.Required && c.Problem != "" })
		if app.asJSON {
			if err := app.printJSON(map[string]any{"version": version(), "ok": healthy, "checks": checks, "agents": append([]agent.Finding{}, agents...)}); err != nil {
				return err
			}
		} else {
			app.printChecks(checks, agents)
		}
		if !healthy {
			return exit(exitFailed)
		}
		return nil
	}
	return cmd
}

func (app *App) checkMachine(ctx context.Context) []check {
	gitVersion, gitErr := git.Version(ctx)
	home, homeErr := store.Home(proc.Environ(app.Environ).Get)
	if homeErr == nil {
		homeErr = writable(home)
	}
	var root string
	s, repoErr := app.repository(ctx)
	if repoErr == nil {
		root = s.Root()
	}
	sandbox, sandboxErr := "bubblewrap works", proc.CheckSandbox(ctx)
	if sandboxErr == nil && !proc.CanDiscard(ctx, proc.Environ(app.Environ).Get("HOME")) {
		sandbox += ", but cannot discard writes to HOME: that takes bubblewrap 0.11, Linux 5.11 and no mount below HOME"
	}
	name, agentErr := agent.Detect(app.Environ)
	return []check{
		newCheck("git", true, gitVersion, gitErr),
		newCheck("state", true, home, homeErr),
		newCheck("repository", false, root, repoErr),
		newCheck("sandbox", false, sandbox, sandboxErr),
		newCheck("agent", false, name+" is the default", agentErr),
	}
}

func writable(dir string) error {
	var probe *os.File
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		probe, err = os.CreateTemp(dir, "doctor")
	}
	if err == nil {
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	return fmt.Errorf("%w; set HONE_HOME to a folder that you can write", err)
}

func (app *App) printChecks(checks []check, agents []agent.Finding) {
	line := func(mark, name, detail string) {
		const indent = "\n                  "
		fmt.Fprintf(app.Stdout, "%-5s %-11s %s\n", mark, name, strings.ReplaceAll(strings.TrimSpace(text.Plain(detail)), "\n", indent))
	}
	line("ok", "hone", version())
	for _, c := range checks {
		switch {
		case c.Problem == "":
			line("ok", c.Name, c.Found)
		case c.Required:
			line("FAIL", c.Name, c.Problem)
		default:
			line("note", c.Name, c.Problem)
		}
	}
	for _, a := range agents {
		if a.Path != "" {
			line("ok", a.Name, fmt.Sprintf("%s at %s, found by %s", a.Version, a.Path, a.FoundBy))
		}
		for _, problem := range a.Problems {
			line("note", a.Name, problem)
		}
	}
}
