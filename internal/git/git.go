package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/proc"
)

const (
	gitTimeout     = 30 * time.Minute // a first checkout of a huge repository is the slow case
	maxOutputBytes = 128 << 20
)

var errTooMuchOutput = fmt.Errorf("more than %d MB of output", maxOutputBytes>>20)

// overrides apply to every git command, and win over any config file.
var overrides = []string{
	"core.hooksPath=" + os.DevNull,
	"core.fsmonitor=",
	"core.quotePath=false",
	"color.ui=never",
	"gc.auto=0",
	"maintenance.auto=false",
	"commit.gpgSign=false",
	"log.showSignature=false",
	"i18n.commitEncoding=UTF-8",
	"core.fsync=objects,reference",
	"core.fsyncMethod=batch",
}

// redirections are the variables that point git at another repository or change
// how it reads its arguments. Hooks and aliases export several of them.
var redirections = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
	"GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_INTERNAL_SUPER_PREFIX",
	"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_ATTR_SOURCE", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
	"GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE",
}

// CleanEnv returns environ without the variables that would send git to a
// repository other than the one it is started in. Pass the environment of every
// agent and command through it.
func CleanEnv(environ []string) []string {
	return proc.Environ(environ).Without(redirections...)
}

// git is a folder to start git in, and variables to add to its environment.
type git struct {
	dir string
	env []string
}

func (g git) with(env ...string) git {
	return git{g.dir, slices.Concat(g.env, env)}
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

// feed is the one place that starts git. It returns stdout even on failure.
func (g git) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	argv := []string{"git"}
	for _, setting := range overrides {
		argv = append(argv, "-c", setting)
	}
	var stdout boundedBuffer
	spec := proc.Spec{Argv: append(argv, args...), Dir: g.dir, Env: g.environ(), Stdout: &stdout, Timeout: gitTimeout}
	if stdin != "" {
		spec.Stdin = strings.NewReader(stdin)
	}
	result, err := proc.Quick(ctx, spec)
	switch {
	case err != nil:
		return "", err
	case result.TimedOut:
		return "", fmt.Errorf("git %s did not finish within %v", args[0], gitTimeout)
	case stdout.overflowed:
		return "", fmt.Errorf("git %s: %w", args[0], errTooMuchOutput)
	case result.Exit != 0:
		return stdout.text.String(), &gitError{args[0], result.Exit, strings.TrimSpace(result.StderrTail)}
	}
	return stdout.text.String(), nil
}

func (g git) environ() []string {
	own := append([]string{
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_TERMINAL_PROMPT=0",
		// A partial clone fetches on demand, through programs that its config names.
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=",
	}, g.env...)
	return append(CleanEnv(os.Environ()), own...)
}

type gitError struct {
	command string
	exit    int
	stderr  string
}

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s exited with status %d", e.command, e.exit)
	}
	return fmt.Sprintf("git %s: %s", e.command, e.stderr)
}

// failed reports whether git ran and exited with an error.
func failed(err error) bool {
	_, ok := errors.AsType[*gitError](err)
	return ok
}

// saidNo reports whether git exited with 1, which is how its queries answer no.
func saidNo(err error) bool {
	e, ok := errors.AsType[*gitError](err)
	return ok && e.exit == 1
}

type boundedBuffer struct {
	text       strings.Builder
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.overflowed = b.overflowed || b.text.Len()+len(p) > maxOutputBytes
	if !b.overflowed {
		b.text.Write(p)
	}
	return len(p), nil
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

func nulTerminated(items []string) string {
	return strings.Join(append(slices.Clip(items), ""), "\x00")
}

func chomp(out string, err error) (string, error) { return strings.TrimSuffix(out, "\n"), err }
