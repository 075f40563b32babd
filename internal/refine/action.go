package refine

import (
	"github.com/hone/hone/internal/refine/autonomy"
	"github.com/hone/hone/internal/refine/harvest"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// Kind is what an action does.
type Kind string

// The kinds of action, in the order of an iteration.
const (
	// Survey opens an iteration: it looks at the stop flags and the repository.
	Survey Kind = "survey"
	// Call has the agent apply a lens, and checks the reply.
	Call Kind = "lens"
	// Settle records the verdict on a round. It has nothing to carry out.
	Settle Kind = "settle"
	// Ask puts a question to the operator.
	Ask Kind = "ask"
	// Hand has one part of the prompt carried out, and harvests the report.
	Hand Kind = "handoff"
	// End records why the run is over.
	End Kind = "end"
)

// UnmarshalText refuses an action that this hone does not know.
func (k *Kind) UnmarshalText(name []byte) error {
	return run.ReadKind(k, name, "action", Survey, Call, Settle, Ask, Hand, End)
}

// Action is one thing to do. Its ID starts with the number of its row in the log.
type Action struct {
	run.Header
	Kind      Kind `json:"kind"`
	Iteration int  `json:"iteration,omitempty"`
	// Prompt is what a Survey starts from, or what a Hand has carried out.
	Prompt string   `json:"prompt,omitempty"`
	Left   run.Caps `json:"left,omitzero"`

	Round int       `json:"round,omitempty"`
	Lens  lens.Name `json:"lens,omitempty"`
	// Checks are the lenses whose standard the reply to a Call must meet.
	Checks []lens.Name `json:"checks,omitempty"`
	// Converged and Degraded are a Settle's verdict.
	Converged bool `json:"converged,omitempty"`
	Degraded  bool `json:"degraded,omitempty"`

	Question *Question `json:"question,omitempty"`
	// Part counts from 1 to Parts.
	Part   int         `json:"part,omitempty"`
	Parts  int         `json:"parts,omitempty"`
	Ending *run.Ending `json:"ending,omitempty"`
}

// Question asks whether to go on.
type Question struct {
	// Handoff is set when a yes approves the handoff, and with it the loop.
	Handoff bool `json:"handoff,omitempty"`
	// Findings are the autonomy gate's.
	Findings []autonomy.Finding `json:"findings,omitempty"`
	// Again is set when an earlier session showed the operator this question.
	Again bool `json:"again,omitempty"`
}

// Answer is the operator's.
type Answer string

// The answers. Nobody means that there was no one to ask.
const (
	Yes    Answer = "yes"
	No     Answer = "no"
	Nobody Answer = "nobody"
)

// Outcome is what came of an action.
type Outcome struct {
	Spend   run.Spend    `json:"spend,omitzero"`
	Failure *run.Failure `json:"failure,omitempty"`
	// Halt ends the run: a stop flag, a forbidden path or a missing target.
	Halt *run.Ending `json:"halt,omitempty"`

	Context *Context `json:"context,omitempty"`
	Reply   *Reply   `json:"reply,omitempty"`
	Answer  Answer   `json:"answer,omitempty"`
	Handoff *Handoff `json:"handoff,omitempty"`
}

// Spent lets the engine count the spend of an abandoned action.
func (o Outcome) Spent() run.Spend { return o.Spend }

// Context is what a Survey found.
type Context struct {
	// Stamp is the time in the names of the iteration's artifacts.
	Stamp    string     `json:"stamp"`
	Head     sha.Commit `json:"head,omitempty"`
	Sparse   bool       `json:"sparse,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

// Reply is a lens's version of the prompt.
type Reply struct {
	Prompt   string         `json:"prompt"`
	Sources  []string       `json:"sources,omitempty"`
	Problems []lens.Problem `json:"problems,omitempty"`
}

// Handoff is how one part was carried out.
type Handoff struct {
	// Error says why the handoff failed. It is tried again on resume.
	Error string `json:"error,omitempty"`
	// Exit is the dispatcher's exit code, or the one that hone task would give.
	Exit int `json:"exit"`
	// Partial marks a task that ran to its end and was not accepted.
	Partial bool       `json:"partial,omitempty"`
	RunID   string     `json:"run_id,omitempty"`
	Commit  sha.Commit `json:"commit,omitempty"`
	Report  string     `json:"report,omitempty"`
	// Harvest and PullRequests are read from the report, with --continue.
	Harvest      *harvest.Result `json:"harvest,omitempty"`
	PullRequests []int           `json:"pull_requests,omitempty"`
}
