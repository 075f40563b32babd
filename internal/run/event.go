package run

import (
	"encoding/json"
	"time"

	"github.com/hone/hone/internal/text/sha"
)

// Header is what every action has. Machines embed it in their action type.
type Header struct {
	// ID is unique within a run. An action that is run again after a crash keeps
	// its ID, so executors can use it as an idempotency key.
	ID string `json:"id"`
	// Base is the commit that the action starts from.
	Base sha.Commit `json:"base,omitempty"`
	// Reserve is set aside from the budget while the action is under way.
	Reserve Spend `json:"reserve,omitzero"`
	// NotBefore delays the start. Until then the action is only an offer, which
	// the machine may withdraw.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Durable asks that the journal reach the disk first, because the action
	// changes something that the user can see.
	Durable bool `json:"durable,omitempty"`
}

// Head makes any type that embeds a Header an Action.
func (h Header) Head() Header { return h }

// Action is plain data that an executor carries out.
type Action interface{ Head() Header }

// Event is one line of a journal. Exactly one of its pointers is set.
type Event[A Action, O any] struct {
	Time     time.Time    `json:"time"`
	Started  *A           `json:"started,omitempty"`
	Finished *Finished[O] `json:"finished,omitempty"`
	Control  *Control     `json:"control,omitempty"`
}

// Finished is the outcome of the action with that ID.
type Finished[O any] struct {
	ID      string `json:"id"`
	Outcome O      `json:"outcome"`
}

// Record is the part of a machine that views read.
type Record interface {
	// Summary takes constant time. The engine fills in the run's id and kind.
	Summary() Summary
	// Rows never shrinks, and takes constant time.
	Rows() []Row
}

// Reviser is a Record whose rows can change after they were added.
type Reviser interface {
	// Revised lists the index in Rows of each row that changed, once for every
	// change, oldest first. It only ever grows, and takes constant time.
	Revised() []int
}

// Revised returns what a Reviser lists, and nothing for any other record.
func Revised(r Record) []int {
	if reviser, ok := r.(Reviser); ok {
		return reviser.Revised()
	}
	return nil
}

// Machine is a run's rules and state. It does no I/O and reads no clock.
type Machine[A Action, O any] interface {
	Record
	// Apply fails only for an event that cannot follow the ones before it.
	Apply(Event[A, O]) error
	// Ready returns actions that may start now and changes nothing. They are
	// alternatives: starting one may withdraw the others. When it returns none
	// and none is under way, the run is over.
	Ready() []A
}

// ControlKind names something that happens to a run from outside.
type ControlKind string

// The controls.
const (
	// Opened and Closed bracket the time during which a process drives the run.
	// A crash leaves no Closed.
	Opened ControlKind = "opened"
	Closed ControlKind = "closed"
	// Tick records the passing of time during a long action, or in sleep.
	Tick ControlKind = "tick"
	// Stop asks the run to end.
	Stop ControlKind = "stop"
	// Steer carries the user's guidance for later agent calls.
	Steer ControlKind = "steer"
	// Resume reopens a run, and may raise its caps.
	Resume ControlKind = "resume"
	// Spent records what an abandoned action had used.
	Spent ControlKind = "spent"
	// Abandon gives up the actions that a dead process left unfinished, so that an Amend can follow.
	Abandon ControlKind = "abandon"
	// Amend changes a run that has nothing under way.
	Amend ControlKind = "amend"
)

// UnmarshalText refuses a control that this hone does not know.
func (k *ControlKind) UnmarshalText(name []byte) error {
	return ReadKind(k, name, "control", Opened, Closed, Tick, Stop, Steer, Resume, Spent, Abandon, Amend)
}

// Control is an event that no action caused.
type Control struct {
	Kind ControlKind `json:"kind"`
	// Message names the inbox entry that the control came from, so that it is
	// recorded once.
	Message string `json:"message,omitempty"`

	// Aside marks a control for a run that is not being driven, so that its clock stands still.
	Aside bool `json:"aside,omitempty"`
	// Amendment is that of an Amend, in the terms of the run's kind.
	Amendment json.RawMessage `json:"amendment,omitempty"`

	// Asleep is how much of the time before a Tick the process or its machine slept.
	Asleep time.Duration `json:"asleep,omitempty"`
	// Stepping says that an Opened session drives a single phase.
	Stepping bool `json:"stepping,omitempty"`
	// Ending is how a Stop wants the run to end, or why a session Closed
	// before the run did.
	Ending *Ending `json:"ending,omitempty"`
	// Now makes a Stop abandon the actions under way.
	Now  bool   `json:"now,omitempty"`
	Text string `json:"text,omitempty"`
	// Iterations and More are what a Resume adds to the caps.
	Iterations int   `json:"iterations,omitempty"`
	More       Caps  `json:"more,omitzero"`
	Spend      Spend `json:"spend,omitzero"`
}
