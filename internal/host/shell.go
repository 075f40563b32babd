package host

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

const (
	// maxOutput is how much of a failing command's output is journalled and shown.
	maxOutput = 4000
	// minFreeBytes is the room below which a failure is blamed on the disk.
	minFreeBytes = 4 << 20
)

// Shell runs the user's approved commands, and calls agents, for one run.
type Shell struct {
	Site *Site
	// RunID is empty for a command that belongs to no run.
	RunID string
	// Logs is the folder for output, or "" to keep none.
	Logs   string
	Ledger string
}

// Shell returns the shell of a run.
func (s *Site) Shell(stored *store.Run) Shell {
	return Shell{Site: s, RunID: stored.ID, Logs: stored.Logs(), Ledger: stored.Ledger(s.Home)}
}

// Variables returns what tells a child which run and iteration it works for.
func (s Shell) Variables(iteration int) []string {
	return []string{"HONE_RUN_ID=" + s.RunID, "HONE_ITERATION=" + strconv.Itoa(iteration)}
}

// Command is one run of one command.
type Command struct {
	// Role names the command in messages: verify, guard, setup.
	Role string
	Text string
	Dir  string
	// Log is the start of the log file's name.
	Log     string
	Env     []string
	Timeout time.Duration
	// OKExit lists the exit codes besides 0 that are not a failure.
	OKExit         []int
	Sandbox        *proc.Sandbox
	Lane           *proc.Lane
	Stdout, Stderr io.Writer
}

// Environ returns a command's environment, in which the last entry for a name wins.
func (s Shell) Environ(c Command) []string {
	return slices.Concat(s.Site.Environ, s.Site.ownOutputs(c.Dir), c.Env)
}

// Run runs a command. The fault is a Crash or a Timeout; an error is hone's own.
func (s Shell) Run(ctx context.Context, c Command) (proc.Result, *run.Fault, error) {
	spec := proc.Spec{
		Argv: proc.Shell(c.Text), Dir: c.Dir, Env: s.Environ(c),
		Stdout: c.Stdout, Stderr: c.Stderr, Timeout: c.Timeout, Sandbox: c.Sandbox, Ledger: s.Ledger, Lane: c.Lane,
	}
	if s.Logs != "" {
		log, err := openLog(filepath.Join(s.Logs, c.Log+"-"+c.Role+".log"), s.Site.Masker)
		if err != nil {
			return proc.Result{}, nil, err
		}
		defer log.Close()
		spec.Stdout, spec.Stderr = proc.Tee{log, c.Stdout}, proc.Tee{log, c.Stderr}
	}
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return result, nil, fmt.Errorf("run %s: %w", c.Role, err)
	}
	fault := run.Fault{Reason: run.Crash, Detail: c.Role + " " + c.Fate(result)}
	switch {
	case result.TimedOut:
		fault.Reason = run.Timeout
	case result.Exit == 0 || slices.Contains(c.OKExit, result.Exit):
		return result, nil, nil
	}
	fault.Output = s.Excerpt(result.Tail)
	return result, &fault, CheckDisk(c.Dir)
}

// Fate says how the command ended, in words that follow its name.
func (c Command) Fate(r proc.Result) string {
	if r.TimedOut {
		return "was ended after " + text.Duration(c.Timeout)
	}
	return fmt.Sprintf("exited with code %d", r.Exit)
}

// Excerpt returns the end of some output, fit for a prompt or a terminal.
func (s Shell) Excerpt(output string) string {
	return strings.TrimSpace(text.Tail(text.Plain(s.Site.Masker.Mask(output)), maxOutput))
}

// CheckDisk fails when the disk under dir is full. Everything fails on a full
// disk, and none of that says anything about a change.
func CheckDisk(dir string) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFreeBytes {
		return fmt.Errorf("%s: %w", dir, syscall.ENOSPC)
	}
	return nil
}
