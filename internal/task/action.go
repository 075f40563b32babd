package task

import (
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text/sha"
)

// Event is one line of a task's journal.
type Event = run.Event[Action, Outcome]

// Kind says what an action does. For an agent call it is also HONE_PHASE.
type Kind string

// The kinds, in the order of a round.
const (
	// Do has the agent work on the task, from the commit Base.
	Do Kind = "task"
	// RunChecks runs every check on the commit Base.
	RunChecks Kind = "checks"
	// Review has a read-only agent grade the result and the commit Base.
	Review Kind = "review"
	// Record ends a round. For a keep, the branch moves to Base.
	Record Kind = "record"
	// End ends the task.
	End Kind = "end"
)

// UnmarshalText refuses an action that this hone does not know.
func (k *Kind) UnmarshalText(name []byte) error {
	return run.ReadKind(k, name, "action", Do, RunChecks, Review, Record, End)
}

// Action is one step of a task.
type Action struct {
	run.Header
	Kind  Kind `json:"kind"`
	Round int  `json:"round,omitempty"`
	// Left is the room under the caps.
	Left run.Caps `json:"left,omitzero"`
	// Mend leaves the refused edits of the round before in the workspace, so
	// that the agent need only undo what was wrong with them.
	Mend bool `json:"mend,omitempty"`

	Verdict *Verdict    `json:"verdict,omitempty"`
	Row     *run.Row    `json:"row,omitempty"`
	Ending  *run.Ending `json:"ending,omitempty"`
}

// Outcome is what came of an action.
type Outcome struct {
	Spend run.Spend `json:"spend,omitzero"`
	// Failure is an outage, a limit or bad credentials. It costs no round.
	Failure *run.Failure `json:"failure,omitempty"`
	// TimedOut means that the agent was ended before it could report its spend.
	TimedOut bool `json:"timed_out,omitempty"`

	Work   *Work          `json:"work,omitempty"`
	Checks []Check        `json:"checks,omitempty"`
	Review *result.Result `json:"review,omitempty"`
}

// Spent lets the engine count an outcome that it drops.
func (o Outcome) Spent() run.Spend { return o.Spend }

func (o Outcome) fits(a Action, s Spec) bool {
	switch a.Kind {
	case Do:
		return o.Failure != nil || o.Work != nil
	case Review:
		return o.Failure != nil || o.Review != nil
	case RunChecks:
		return len(o.Checks) == len(s.Checks)
	default:
		return true
	}
}

// Work is what the agent did in a round.
type Work struct {
	Result  result.Result `json:"result"`
	Seconds float64       `json:"seconds"`
	// Cut says why the agent was ended before it had finished.
	Cut string `json:"cut,omitempty"`

	// Commit is empty when nothing changed, the edits were refused, or the agent
	// works in place.
	Commit sha.Commit `json:"commit,omitempty"`
	Files  []string   `json:"files,omitempty"`
	// Refused says why the edits were not recorded.
	Refused string `json:"refused,omitempty"`
	// Yardstick lists the changed files that the checks may rest on.
	Yardstick []string `json:"yardstick,omitempty"`
}

// Check is how one check fared.
type Check struct {
	// Command has its secrets masked.
	Command string `json:"command"`
	// Fault is empty for a pass.
	Fault  string `json:"fault,omitempty"`
	Output string `json:"output,omitempty"`
}

// Passed reports whether the command exited 0.
func (c Check) Passed() bool { return c.Fault == "" }
