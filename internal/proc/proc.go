// Package proc starts every child process of hone.
//
// Each has a deadline, a session of its own and bounded capture. On Linux no
// descendant of a command started by [Run] survives the command, its deadline
// or hone's death, even by SIGKILL. macOS has no way to make sure of that. There a
// descendant escapes if it leaves the command's process group, is orphaned within
// a quarter of a second, and shows nothing of the command's environment.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hone/hone/internal/proc/shim"
	"github.com/hone/hone/internal/run/awake"
)

const (
	// lingerGrace is how long a command may take to exit after Spec.Finished.
	lingerGrace = 2 * time.Second
	// patience bounds each wait that only a stuck system would prolong.
	patience = 30 * time.Second
)

// Spec describes a command.
type Spec struct {
	Argv []string // Argv[0] is looked up on the PATH in Env
	Dir  string   // PWD is set to match
	Env  []string // the complete environment, in which the last duplicate wins; nil inherits

	// Stdin is copied to the command, whose input is then closed; nil is
	// /dev/null. A Read that still blocks when the command ends is abandoned.
	Stdin io.Reader
	// Stdout and Stderr, if set, get the whole stream as it arrives. They are
	// never called concurrently, nor after Run returns, so they must not block
	// for good. One that fails gets no more output, and the command runs on.
	Stdout, Stderr io.Writer

	Timeout time.Duration // required; only time awake counts
	// Finished, if set, is closed once the command has done its work. It then
	// has a short grace to exit before it is ended.
	Finished <-chan struct{}
	Sandbox  *Sandbox // optional
	Ledger   string   // optional folder in which the live command is recorded, for Reap
	Lane     *Lane    // optional; see Together
	// Gentle is for the user's own git. Daemons that it starts, such as gpg-agent,
	// are left running. If hone dies it gets a moment to finish, and then SIGTERM.
	Gentle bool
}

// Result is how a command ended.
type Result struct {
	Exit     int           // 128+N for signal N
	TimedOut bool          // ended at Spec.Timeout
	Lingered bool          // ended after Spec.Finished
	Wall     time.Duration // without the start-up of the shim or the sandbox
	CPU      time.Duration // user and system time of the command and its descendants
	// MaxRSS is the peak size in bytes of the largest of those processes. Linux
	// counts from the size of the process that forked: a few megabytes of shim
	// under Run, but all of hone under Quick.
	MaxRSS     int64
	Tail       string // the last 8 KB of both streams, as valid UTF-8
	StderrTail string
}

// Shell returns the arguments that run command with sh.
func Shell(command string) []string {
	return []string{"sh", "-c", command}
}

// Run runs a command and ends whatever it leaves behind. A command that fails
// or times out is not an error. An error means that it could not be started or
// supervised, or is ctx.Err(), and comes with whatever output there was.
func Run(ctx context.Context, spec Spec) (Result, error) {
	return run(ctx, spec, startShimmed)
}

// Quick is [Run] without the shim, for short trusted commands such as git. It
// reaches the command's process group only. On Linux the command gets SIGTERM
// when hone dies, which lets git remove its lock files.
func Quick(ctx context.Context, spec Spec) (Result, error) {
	if spec.Sandbox != nil || spec.Lane != nil {
		return Run(ctx, spec)
	}
	return run(ctx, spec, startDirect)
}

// child is a command that has started.
type child struct {
	group     int           // the process group whose death ends the command
	terminate func()        // SIGTERM now, SIGKILL after shim.Grace
	ended     <-chan ending // receives once
}

type ending struct {
	shim.Outcome
	err error
}

type starter func(shim.Request, *streams, Spec) (child, error)

func run(ctx context.Context, spec Spec, start starter) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if spec.Timeout <= 0 {
		return Result{}, errors.New("a command needs a timeout")
	}
	request, err := resolve(spec.Argv, spec.Dir, spec.Env)
	if err != nil {
		return Result{}, err
	}
	request.Gentle = spec.Gentle
	stdio, err := openStreams(spec)
	if err != nil {
		return Result{}, cannotStart(spec.Argv[0], err)
	}

	var result Result
	command, startErr := start(request, stdio, spec)
	if startErr == nil {
		result, err = command.watch(ctx, spec)
	}
	result.Tail, result.StderrTail = stdio.finish()
	if startErr != nil {
		return result, cannotStart(spec.Argv[0], withLastWords(startErr, result.StderrTail))
	}
	return result, err
}

// watch waits for the command, ending it when its time is up.
func (c child) watch(ctx context.Context, spec Spec) (Result, error) {
	forget, err := record(spec.Ledger, c.group)
	if err != nil {
		c.stop()
		return Result{}, fmt.Errorf("record the running command: %w", err)
	}
	defer forget()

	deadline, cancel := awake.WithTimeout(context.Background(), spec.Timeout)
	defer cancel()
	finished := spec.Finished
	var linger <-chan time.Time
	for {
		select {
		case end := <-c.ended:
			return end.result(), end.err
		case <-ctx.Done():
			return c.stop().result(), ctx.Err()
		case <-finished:
			finished, linger = nil, time.After(lingerGrace)
			continue
		case <-linger:
		case <-deadline.Done():
		}
		end := c.stop()
		result := end.result()
		result.Lingered = linger != nil
		// The command may have ended in time unnoticed.
		result.TimedOut = !result.Lingered && (end.Wall >= spec.Timeout || end.err != nil)
		return result, end.err
	}
}

func (c child) stop() ending {
	c.terminate()
	stuck, cancel := awake.WithTimeout(context.Background(), patience)
	defer cancel()
	select {
	case end := <-c.ended:
		return end
	case <-stuck.Done():
		shim.Kill(c.group)
		return ending{err: fmt.Errorf("process group %d does not end after SIGKILL; look for a stuck disk, mount or driver", c.group)}
	}
}

func (e ending) result() Result {
	return Result{Exit: e.Exit, Wall: e.Wall, CPU: e.CPU, MaxRSS: e.MaxRSS}
}

func cannotStart(name string, err error) error {
	return fmt.Errorf("cannot start %s: %w", name, err)
}
