package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/awake"
)

// lastWords is how long an interrupted agent has before it is ended.
const lastWords = 3 * time.Second

// interruptOnCue becomes its arguments, which get SIGINT once a line arrives on
// the pipe $0. The signal is sent from beside the agent because hone does not
// know its process, which may be in a sandbox's namespace.
const interruptOnCue = `{ read -r cue <"$0" && kill -INT $$; } >/dev/null 2>&1 & exec "$@"`

// runInterrupting is proc.Run for an agent that reports its spend when it is
// interrupted, and not when it is terminated.
func (c *call) runInterrupting(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	if err := ctx.Err(); err != nil {
		return proc.Result{}, err
	}
	path := filepath.Join(c.scratch, "interrupt")
	if syscall.Mkfifo(path, 0o600) != nil {
		return proc.Run(ctx, spec) // some file systems have no pipes
	}
	cue, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return proc.Result{}, err
	}
	defer cue.Close()

	allowed, cancel := awake.WithTimeout(ctx, spec.Timeout)
	defer cancel()
	running, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	defer context.AfterFunc(allowed, func() {
		_, _ = cue.WriteString("\n") // if it fails, the agent is only ended later
		awake.Pause(running, lastWords)
		end()
	})()
	spec.Argv = slices.Concat([]string{"/bin/sh", "-c", interruptOnCue, path}, spec.Argv)
	spec.Timeout += 2 * lastWords
	result, err := proc.Run(running, spec)
	if err != nil && !errors.Is(err, context.Canceled) {
		return result, err
	}
	result.TimedOut = awake.Expired(allowed) && !c.finished
	return result, ctx.Err()
}
