// Package autoresearch stands in for the record-keeping command line of that
// name, with its flags, JSON and exit codes. It writes down what it is told: it
// runs no command, measures nothing, and needs no git repository.
package autoresearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/text"
)

// Tool is one invocation's surroundings.
type Tool struct {
	Stdout, Stderr io.Writer
	Dir            string
	Environ        []string
	Version        string
}

// failure is an error with exit code 1. Every other error has code 2.
type failure string

func (f failure) Error() string { return string(f) }

// call is a command under way.
type call struct {
	Tool
	flags
	files statefile.Files
}

var commands = map[string]func(*call, context.Context) error{
	"init": (*call).init, "launch": (*call).launch, "record": (*call).record, "validate": (*call).validate,
	"stop": (*call).stop, "resume": (*call).resume, "complete": (*call).complete,
	"status": (*call).status, "history": (*call).history, "summary": (*call).summary, "report": (*call).report, "export": (*call).export,
}

// counterparts names what does the job of each of the original's other commands.
var counterparts = map[string]string{
	"explain": "hone status", "config": "hone status", "digest": "hone status", "contract": "hone run --dry-run",
	"wizard": `hone plan "GOAL"`, "goal": `hone plan "GOAL"`, "suggest": `hone plan "GOAL"`,
	"doctor": "hone doctor", "completion": "hone completion", "score": "hone measure", "scores": "hone log",
	"leaderboard": "hone status --all", "pack": "hone report", "worker": "hone step", "queue": "hone step",
}

const help = `Usage: autoresearch COMMAND [--FLAG VALUE]...

Keeps the records of a loop that something else runs. To have hone run it, use ` + "`hone step`" + `.

  init, launch  --goal --metric --verify [--guard --scope --direction --mode --iterations
                --duration --baseline --run-tag --stop-condition --max-no-progress
                --required-keep-labels --required-stop-labels --fresh-start]
  validate      check the flags of init
  record        --decision keep|discard|needs_human [--metric-value --verify-status
                --guard-status --hypothesis --change-summary --labels --note --iteration]
  stop, resume, complete
  status, summary, report, history [--limit N], export [--format json|md]

Every command takes --repo, --state-path, --results-path, --json and --dry-run.
`

// Run carries out a command line, and returns the exit code.
func (t Tool) Run(ctx context.Context, args []string) int {
	err := t.run(ctx, args)
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(t.Stderr, text.Plain(err.Error()))
	}
	if errors.As(err, new(failure)) {
		return 1
	}
	return 2
}

func (t Tool) run(ctx context.Context, args []string) error {
	name := "help"
	if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	f, err := parse(args)
	command, known := commands[name]
	switch {
	case name == "-v" || name == "--version" || name == "version":
		fmt.Fprintf(t.Stdout, "autoresearch (hone %s)\n", t.Version)
		return nil
	case name == "help" || name == "-h" || name == "--help" || f.on("help"):
		fmt.Fprint(t.Stderr, help)
		return nil
	case counterparts[name] != "":
		return failure(fmt.Sprintf("This autoresearch is hone, and has no %s command; use `%s`.", name, counterparts[name]))
	case !known:
		return failure(fmt.Sprintf("Unknown command: %s; see `autoresearch --help`.", name))
	case err != nil:
		return err
	}
	if len(f.ignored) > 0 {
		fmt.Fprintf(t.Stderr, "warning: ignored %s\n", text.Line(strings.Join(f.ignored, " "), 200))
	}
	root := resolve(t.Dir, f.values["repo"])
	return command(&call{t, f, statefile.Files{
		Root:    root,
		State:   resolve(root, cmp.Or(f.values["state-path"], statefile.StateName)),
		Results: resolve(root, cmp.Or(f.values["results-path"], statefile.ResultsName)),
	}}, ctx)
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// object is a JSON object.
type object = map[string]any

func (t Tool) printJSON(v any) error { return text.WriteJSON(t.Stdout, v, "  ") }

// say prints a line that may hold text from the files.
func (t Tool) say(format string, args ...any) {
	fmt.Fprintln(t.Stdout, text.Plain(fmt.Sprintf(format, args...)))
}
