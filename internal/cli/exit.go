package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// The exit codes. Programs depend on them.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitInterrupted = 130
)

// exitError gives an error its exit code. With a nil err, all has been said.
type exitError struct {
	code int
	err  error
}

func (e exitError) Unwrap() error { return e.err }

func (e exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

// exit ends a command that has printed its own result.
func exit(code int) error {
	if code == exitOK {
		return nil
	}
	return exitError{code: code}
}

// usage marks an error, if there is one, as the caller's mistake.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUsage, err}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

func refusef(format string, args ...any) error {
	return exitError{exitRefused, fmt.Errorf(format, args...)}
}

func (app *App) report(err error) int {
	if err == nil {
		return exitOK
	}
	if message := err.Error(); message != "" {
		app.sayf("hone: %s", text.Plain(message))
	}
	var coded exitError
	switch {
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, agent.ErrNotFound), errors.As(err, new(host.Refusal)):
		return exitRefused
	case errors.As(err, &coded):
		return coded.code
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrBusy), errors.Is(err, agent.ErrUnknown):
		return exitUsage
	}
	return exitFailed
}

// exitFor returns the exit code of a session that left its run so.
func exitFor(s run.Status, ending *run.Ending) int {
	switch {
	case s == run.Interrupted:
		return exitInterrupted
	case s == run.Blocker && ending != nil && ending.BadInput:
		return exitUsage
	case s == run.Blocker:
		return exitFailed
	}
	return exitOK
}
