package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// ask returns the user's answer to a question, or fallback for an empty one. It
// returns false if no answer comes. Call it only in a terminal.
func (app *App) ask(ctx context.Context, question, fallback string) (string, bool) {
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	fmt.Fprint(app.Stderr, question+" ")
	// A read cannot be cancelled, so one that was given up on serves the next
	// question, unless it has caught a late answer to the last.
	if app.answers == nil || len(app.answers) > 0 {
		answers := make(chan string, 1)
		app.answers = answers
		go func() {
			defer close(answers)
			if line, err := app.Stdin.ReadString('\n'); err == nil {
				answers <- line
			}
		}()
	}
	select {
	case line, ok := <-app.answers:
		app.answers = nil
		return cmp.Or(strings.TrimSpace(line), fallback), ok
	case <-ctx.Done():
		fmt.Fprintln(app.Stderr)
		return "", false
	}
}

// confirm asks a question whose default is no. Without a terminal it asks nothing.
func (app *App) confirm(ctx context.Context, question string) bool {
	if !app.Terminal {
		return false
	}
	answer, _ := app.ask(ctx, question+" [y/N]", "")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// interruptible handles signals while a run is driven. The first Ctrl-C closes
// graceful; a second, SIGTERM or SIGHUP cancels the context.
func interruptible(parent context.Context, note func(string)) (ctx context.Context, graceful <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancel(parent)
	signals, first := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, stopSignals()...)
	go func() {
		defer cancel()
		for asked := false; ; asked = true {
			select {
			case <-ctx.Done():
				return
			case s := <-signals:
				if asked || s != os.Interrupt {
					return
				}
				note("Stopping after the work under way. Press Ctrl-C again to stop at once.")
				close(first)
			}
		}
	}()
	return ctx, first, func() { signal.Stop(signals); cancel() }
}

// stopSignals are the signals that end work under way.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}
