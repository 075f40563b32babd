// Package engine drives a state machine. It journals the start of each ready
// action, hands the action to an executor, and journals the outcome before
// anything acts on it. Opening a run replays its journal, and actions that had
// started but not finished are carried out again under the same id.
//
// The machine is touched by one goroutine only, the one that calls Drive.
package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
)

// Engine is a run that this process has locked and replayed.
type Engine[A run.Action, O any] struct {
	run     *store.Run
	machine run.Machine[A, O]
	journal *journal.Writer
	release func()

	// unfinished holds the started actions, in the order that they started.
	unfinished []A
	// received holds the inbox entries that are in the journal.
	received map[string]bool
	// recorded is when this process last journalled an event, if it has.
	recorded awake.Instant
}

// Open locks the run and replays its journal into machine.
func Open[A run.Action, O any](stored *store.Run, machine run.Machine[A, O]) (*Engine[A, O], error) {
	release, err := stored.Lock()
	if err != nil {
		return nil, err
	}
	e := &Engine[A, O]{run: stored, machine: machine, release: release, received: map[string]bool{}}
	end, err := journal.Read(stored.Journal(), journal.Position{}, e.apply)
	if err == nil {
		e.journal, err = journal.Continue(stored.Journal(), end)
	}
	if err != nil {
		release()
		return nil, err
	}
	return e, nil
}

// Replay folds a run's journal into the machine that build makes of its spec. It
// takes no lock, so another process may be driving the run.
func Replay[S any, M run.Machine[A, O], A run.Action, O any](stored *store.Run, build func(S) M) (M, run.Summary, error) {
	machine, err := store.Fresh(stored, build)
	if err != nil {
		return machine, run.Summary{}, err
	}
	driven := stored.HasDriver()
	_, err = journal.Read(stored.Journal(), journal.Position{}, machine.Apply)
	return machine, stored.Observed(machine.Summary(), driven), err
}

// MarkIdle says that the run was opened for something else than Drive.
func (e *Engine[A, O]) MarkIdle() { e.release = e.run.MarkIdle(e.release) }

// Close saves the checkpoint and unlocks the run.
func (e *Engine[A, O]) Close() error {
	defer e.release()
	e.checkpoint()
	return e.journal.Close()
}

// Summary returns the run's summary.
func (e *Engine[A, O]) Summary() run.Summary { return e.run.Identify(e.machine.Summary()) }

// Unfinished returns the actions that Drive will carry out again.
func (e *Engine[A, O]) Unfinished() []A { return slices.Clone(e.unfinished) }

// Record journals a control outside Drive, and has it reach the disk.
func (e *Engine[A, O]) Record(c run.Control) error {
	if err := e.record(run.Event[A, O]{Control: &c}); err != nil {
		return err
	}
	return e.journal.Sync()
}

// record journals an event, and before it any sleep since the last one.
func (e *Engine[A, O]) record(ev run.Event[A, O]) error {
	before := e.recorded
	e.recorded = awake.Now()
	if asleep := e.recorded.Asleep - before.Asleep; asleep > 0 && !before.Wall.IsZero() {
		if err := e.append(run.Event[A, O]{Control: &run.Control{Kind: run.Tick, Asleep: asleep}}); err != nil {
			return err
		}
	}
	return e.append(ev)
}

func (e *Engine[A, O]) append(ev run.Event[A, O]) error {
	ev.Time = e.recorded.Wall.UTC()
	if err := e.journal.Append(ev); err != nil {
		return err
	}
	return e.apply(ev)
}

func (e *Engine[A, O]) apply(ev run.Event[A, O]) error {
	switch {
	case ev.Started != nil:
		// Ids become the names of files and refs.
		if id := (*ev.Started).Head().ID; !store.ValidID(strings.ReplaceAll(id, ".", "_")) {
			return fmt.Errorf("%q is not an action's id", id)
		}
		e.unfinished = append(e.unfinished, *ev.Started)
	case ev.Finished != nil:
		e.unfinished = slices.DeleteFunc(e.unfinished, func(a A) bool { return a.Head().ID == ev.Finished.ID })
	case ev.Control != nil && ev.Control.Kind == run.Abandon:
		e.unfinished = nil
	case ev.Control != nil && ev.Control.Message != "":
		e.received[ev.Control.Message] = true
	}
	return e.machine.Apply(ev)
}

func (e *Engine[A, O]) checkpoint() {
	_ = e.run.SaveCheckpoint(e.machine.Summary()) // without one, status replays the journal
}
