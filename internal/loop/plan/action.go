package plan

import (
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Event is one line of a plan's journal.
type Event = run.Event[Action, Outcome]

// Kind says what an action does.
type Kind string

// The kinds, in the order in which a draft meets them.
const (
	// Prepare checks Base out in the agent's workspace, once.
	Prepare Kind = "prepare"
	// Call has the agent write a draft in its workspace, or mend the last.
	Call Kind = "call"
	// Record commits the workspace on top of Base, if it holds a sound draft.
	Record Kind = "record"
	// Keep moves the branch to Base. It is apart from Record because a commit that
	// is made again after a crash is another commit, which the branch would refuse.
	Keep Kind = "keep"
	// Rehearse runs the commands of the approved draft Base.
	Rehearse Kind = "rehearse"
	// End gives up.
	End Kind = "end"
)

// UnmarshalText refuses an action that this hone does not know.
func (k *Kind) UnmarshalText(name []byte) error {
	return run.ReadKind(k, name, "action", Prepare, Call, Record, Keep, Rehearse, End)
}

// Action is one step of a plan.
type Action struct {
	run.Header
	Kind Kind `json:"kind"`
	// Draft counts the agent's drafts, and Try the calls for this one.
	Draft int `json:"draft,omitempty"`
	Try   int `json:"try,omitempty"`
	// Left is the room under the caps.
	Left   run.Caps    `json:"left,omitzero"`
	Ending *run.Ending `json:"ending,omitempty"`
}

// Outcome is what came of an action. Its text has its secrets masked.
type Outcome struct {
	Spend run.Spend `json:"spend,omitzero"`
	// Failure is an outage, a limit or bad credentials. It costs no draft.
	Failure *run.Failure `json:"failure,omitempty"`
	Flaw    *Flaw        `json:"flaw,omitempty"`

	// Remarks come of a Call, Commit of a Record, Branch of a Keep, and the rest of a Rehearse.
	Remarks  string     `json:"remarks,omitempty"`
	Commit   sha.Commit `json:"commit,omitempty"`
	Branch   string     `json:"branch,omitempty"`
	Baseline *float64   `json:"baseline,omitempty"`
	Unit     string     `json:"unit,omitempty"`
	// ProfileFailed is no flaw, because a run can do without a profile.
	ProfileFailed bool `json:"profile_failed,omitempty"`
}

// Spent lets the engine count an outcome that it drops.
func (o Outcome) Spent() run.Spend { return o.Spend }

// Flaw is something wrong with a draft that the agent can put right.
type Flaw struct {
	What   string `json:"what"`
	Output string `json:"output,omitempty"`
}

func (f *Flaw) Error() string { return text.Paragraphs(f.What, f.Output) }
