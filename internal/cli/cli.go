// Package cli is hone's command line. Each command parses its flags, calls a
// package that does the work, and prints: results to stdout, narration to
// stderr. Errors become exit codes in one place.
package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

// Version is set by the release build.
var Version string

// App is what commands know of the world.
type App struct {
	Stdout, Stderr io.Writer
	Stdin          *bufio.Reader
	// Dir is the working folder.
	Dir     string
	Environ []string
	// Terminal means that a person can see stderr and answer on stdin.
	Terminal bool
	// TerminalOut means that stdout is a terminal.
	TerminalOut bool

	answers chan string
	// asJSON is the --json flag of the command that is running.
	asJSON bool
	// subject is the id of the run that the command is about, once that is known.
	// All advice on stderr then names it.
	subject string
	// fleet is nil except in hone-cluster.
	fleet Fleet
}

// NewApp returns the App of this process.
func NewApp() *App {
	dir, _ := os.Getwd() // commands that need it say that it is not a repository
	return &App{
		Stdout: os.Stdout, Stderr: os.Stderr, Stdin: bufio.NewReader(os.Stdin), Dir: dir, Environ: os.Environ(),
		Terminal:    term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())),
		TerminalOut: term.IsTerminal(int(os.Stdout.Fd())),
	}
}

// Main runs hone and returns its exit code.
func Main() int {
	app := NewApp()
	return app.Execute(app.Root(), os.Args[1:])
}

// Execute runs a command tree and returns the exit code.
func (app *App) Execute(root *cobra.Command, args []string) int {
	textfile.Warn = func(warning string) { fmt.Fprintln(app.Stderr, "warning:", text.Plain(warning)) }
	root.SetArgs(args)
	root.SetOut(app.Stdout)
	root.SetErr(app.Stderr)
	root.SilenceErrors, root.SilenceUsage = true, true
	// Whatever cobra refuses before a command starts is a mistake in the call.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(context.Background())
	if err != nil && !started {
		err = usagef("%w\nSee `%s --help`.", err, cmd.CommandPath())
	}
	return app.report(err)
}

// The headings of `hone --help`.
const (
	groupStart   = "start"
	groupFollow  = "follow"
	groupDeliver = "deliver"
	groupSetUp   = "setup"
)

// Root returns the whole command tree.
func (app *App) Root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "hone",
		Short: "Let a coding agent improve a repository, and keep only what holds up",
		Long: "hone lets a coding agent improve a git repository in bounded loops.\n" +
			"The agent proposes; hone measures, decides and records.\n\nNew here? Try `hone demo`.",
		Version: version(),
	}
	root.SetUsageFunc(printUsage)
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Start"},
		&cobra.Group{ID: groupFollow, Title: "Follow and control"},
		&cobra.Group{ID: groupDeliver, Title: "Review and deliver"},
		&cobra.Group{ID: groupSetUp, Title: "Set up"},
	)
	root.AddCommand(
		app.demoCommand(), app.compareCommand(), app.runCommand(), app.planCommand(), app.taskCommand(), app.refineCommand(), app.initCommand(), app.stepCommand(),
		app.statusCommand(), app.logCommand(), app.uiCommand(), app.steerCommand(), app.stopCommand(), app.resumeCommand(), app.amendCommand(),
		app.showCommand(), app.diffCommand(), app.reportCommand(), app.landCommand(), app.cleanCommand(),
		app.doctorCommand(), app.approveCommand(), app.measureCommand(), app.skillsCommand(), app.mcpCommand(),
		app.importCommand(), app.autoresearchCommand(), app.checkCommand(),
	)
	root.SetHelpCommandGroupID(groupSetUp)
	root.SetCompletionCommandGroupID(groupSetUp)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return info.Main.Version
	}
	return Version
}

func (app *App) site(ctx context.Context) (*host.Site, error) {
	s, err := host.Find(ctx, app.Dir, app.Environ)
	return s, usage(err)
}

// repository is site for commands that cannot work outside one.
func (app *App) repository(ctx context.Context) (*host.Site, error) {
	s, err := app.site(ctx)
	if err != nil {
		return nil, err
	}
	return s, usage(s.NeedRepo())
}
