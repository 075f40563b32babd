package refine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/refine/autonomy"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// RunKind names refinements in a journal's header.
const RunKind = "refine"

// MaxRounds is the hard limit on the rounds of one refinement.
const MaxRounds = 10

// DefaultArtifacts is the artifacts' folder, from the repository's root.
const DefaultArtifacts = ".autospec/refinements"

// Mode is what happens to the refined prompt.
type Mode string

// The modes.
const (
	Autonomous  Mode = "autonomous"
	Interactive Mode = "interactive"
	DryRun      Mode = "dry-run"
)

// Target is what carries a prompt out.
type Target string

// The targets.
const (
	Autospec Target = "autospec"
	Task     Target = "task"
)

// Spec is what a refinement was asked to do. Journals store it.
type Spec struct {
	Prompt string `json:"prompt"`
	// Rounds is what was asked for, and may be above RoundCap.
	Rounds   int         `json:"rounds"`
	RoundCap int         `json:"round_cap"`
	Lenses   []lens.Name `json:"lenses"`
	Mode     Mode        `json:"mode"`
	Target   Target      `json:"target"`
	// Approved is set when the operator approved the handoff beforehand.
	Approved bool `json:"approved,omitempty"`

	Continue   bool            `json:"continue,omitempty"`
	Iterations int             `json:"iterations,omitempty"`
	Gate       autonomy.Limits `json:"gate"`

	Caps run.Caps `json:"caps,omitzero"`
	// TokensAssumed marks a token cap that is only the default. An agent that
	// reports no tokens does not block the run then.
	TokensAssumed bool `json:"tokens_assumed,omitempty"`

	Agent        run.Agent     `json:"agent"`
	AgentTimeout time.Duration `json:"agent_timeout"`
	Backoff      time.Duration `json:"backoff"`
	Sandbox      bool          `json:"sandbox,omitempty"`

	// Start is the commit that the work starts from, if there is one.
	Start     sha.Commit    `json:"start,omitempty"`
	Workspace run.Workspace `json:"workspace,omitzero"`
	// Checks are the commands that each task must pass.
	Checks []string `json:"checks,omitempty"`

	// Artifacts and Output are absolute, or count from the repository's root.
	Artifacts string `json:"artifacts"`
	Output    string `json:"output,omitempty"`
}

// Validate says what is wrong with a spec, in terms of its flags.
func (s Spec) Validate() error {
	switch {
	case s.Prompt == "":
		return errors.New(`the prompt is empty; give it as hone refine "PROMPT", or with --from-file`)
	case len(s.Prompt) > lens.MaxBytes:
		return fmt.Errorf("the prompt is over %d KB; move the detail to a file in the repository, and name that", lens.MaxBytes>>10)
	case s.Rounds < 1 || s.RoundCap < 1 || s.RoundCap > MaxRounds:
		return fmt.Errorf("--rounds must be 1 or more, and at most %d are run", MaxRounds)
	case slices.ContainsFunc(s.Lenses, func(name lens.Name) bool { return !slices.Contains(lens.All(), name) }):
		return fmt.Errorf("--lenses must be among %s", lens.Join(lens.All()))
	case s.Target != Autospec && s.Target != Task:
		return fmt.Errorf("--to must be autospec or task, not %q", s.Target)
	case s.Continue && s.Iterations < 1:
		return errors.New("--max-iterations must be 1 or more")
	case s.Mode == Interactive && s.Continue:
		return errors.New("--continue runs unattended; leave out --interactive")
	case s.Mode == Interactive && s.Target == Task:
		return errors.New("hone task asks no questions; leave out --interactive, or use --to autospec")
	case s.Mode == Interactive && s.Sandbox:
		return errors.New("an --interactive session runs on your terminal, outside any sandbox; leave out one of --interactive and --sandbox")
	case s.Target == Autospec && s.NeedsTask():
		return errors.New("--check, --setup, --copy, --link and --from are for hone task; add --to task")
	}
	return s.Agent.Validate()
}

// NeedsTask reports whether the spec has settings that only hone task can honour.
func (s Spec) NeedsTask() bool {
	w := s.Workspace
	return w.Setup+w.From != "" || len(s.Checks)+len(w.Copy)+len(w.Link) > 0
}

// Handoff names the handoff as the artifacts do.
func (s Spec) Handoff() string {
	switch {
	case s.Mode == DryRun:
		return "dry-run"
	case s.Target == Task:
		return "hone task"
	case s.Mode == Interactive:
		return "/autospec"
	}
	return "/autospec --autonomous"
}

// Planned returns the lens of each round.
func (s Spec) Planned() []lens.Name {
	var planned []lens.Name
	for round := range min(s.Rounds, s.RoundCap, MaxRounds) {
		planned = append(planned, lens.ForRound(s.Lenses, round+1))
	}
	return planned
}

// Clauses describes the spec for the operator.
func (s Spec) Clauses() []run.Clause {
	var limits []string
	if s.Continue {
		limits = append(limits, fmt.Sprintf("%d iterations", s.Iterations))
	}
	if s.Caps.Duration > 0 {
		limits = append(limits, text.Duration(s.Caps.Duration))
	}
	if s.Caps.Tokens > 0 {
		limits = append(limits, fmt.Sprintf("%d tokens", s.Caps.Tokens))
	}
	if s.Caps.USD > 0 {
		limits = append(limits, fmt.Sprintf("$%g", s.Caps.USD))
	}
	return []run.Clause{
		{Label: "Lenses", Text: lens.Join(s.Planned())},
		{Label: "Agent", Text: s.Agent.Name},
		{Label: "Handoff", Text: s.Handoff()},
		{Label: "Scope", Text: strings.Join(s.Gate.Scope, ", ")},
		{Label: "Limits", Text: strings.Join(limits, ", ")},
	}
}

// Grants lists what needs approval before a stored refinement is driven. The
// prompt is among them, because an agent with a shell may act on it.
func (s Spec) Grants() []run.Grant {
	handoff := s.Handoff()
	if s.Continue {
		handoff += ", continued"
	}
	if s.Approved {
		handoff += ", without asking"
	}
	return slices.Concat(
		s.Workspace.Grants(), s.Agent.Grants(), run.Granted("prompt", s.Prompt), run.Granted("to", handoff),
		run.Granted("check", strings.Join(s.Checks, "\n")), run.Granted("artifact-dir", s.Artifacts), run.Granted("output", s.Output),
	)
}
