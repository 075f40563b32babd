package engine

import (
	"context"

	"github.com/hone/hone/internal/run"
)

// Job carries out one action on a goroutine of its own. An error means that
// hone itself cannot go on: the session closes as a blocker, and the action is
// tried again on resume. A failing agent or command is an outcome, not an error.
type Job[O any] func(context.Context) (O, error)

// Done returns a job that has nothing left to do.
func Done[O any](outcome O, err error) Job[O] {
	return func(context.Context) (O, error) { return outcome, err }
}

// Spender is an outcome that has used part of the budget. The engine records
// that spend even when the job failed or was abandoned.
type Spender interface{ Spent() run.Spend }

// Watcher is shown a run as it goes. Its methods must be safe for concurrent
// use, and must not block.
type Watcher interface {
	// Update follows every event.
	Update(run.Summary)
	// Row follows every new row of the log.
	Row(run.Row, run.Summary)
	// Revised follows a new verdict on a row that was shown before, and never a
	// mere new estimate. It gets that row, or all the rows of a proven group.
	Revised([]run.Row, run.Summary)
	// Activity is what an agent or a command is doing at this moment.
	Activity(line string)
	// Note is a line of narration.
	Note(text string)
	// Warn is something that the user should not miss.
	Warn(text string)
	// Confirm asks the user a question and does block. Without a terminal, or
	// without an answer before ctx ends, the answer is no.
	Confirm(ctx context.Context, question string) bool
}

// Options are the user's part in driving a run of any kind.
type Options struct {
	// Watcher is required by every kind of run. The engine itself can do without.
	Watcher Watcher
	// Resume is recorded first, to reopen a stopped or finished run.
	Resume *run.Control
	// Interrupt asks for a graceful stop. Cancelling Drive's context stops at once.
	Interrupt <-chan struct{}
	// OneOff marks a run that `hone resume` cannot take up, such as a plan or a rehearsal.
	OneOff bool
}

// Session says how to drive a run.
type Session[A run.Action, O any] struct {
	// Start turns an action into a job. It is called on Drive's goroutine, so it
	// may read the machine; the job may not. Required.
	Start func(A) Job[O]
	Options
	// Admit, when set, makes the session a single step: only the actions that it
	// admits are started, delayed ones are not waited for, and the run is left
	// waiting.
	Admit func(A) bool
	// Interlude, if set, may put work between the actions.
	Interlude Interlude[A]
	// Changed is called on Drive's goroutine after every event.
	Changed func()
}

// Interlude is work that needs the run to itself, such as a change that the user has asked for.
type Interlude[A run.Action] interface {
	// Due reports whether there is any. No action that it Defers starts meanwhile.
	Due() bool
	Defers(A) bool
	// Take does the work, once no action is under way, and returns what to journal. It has
	// a goroutine of its own, but may read the machine: only its clock and the user's requests change.
	Take(context.Context) (run.Control, error)
	// Taken is called on Drive's goroutine once that has reached the disk.
	Taken(context.Context, run.Control) error
}
