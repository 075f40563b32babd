package loop

import (
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
	"github.com/hone/hone/internal/tune"
)

// Event is a line of a metric run's journal.
type Event = run.Event[Action, Outcome]

// Kind says what an action does.
type Kind string

// The kinds of action.
const (
	// Plan, Modify, Rework and Learn call the agent. The last is an analyst.
	Plan   Kind = "plan"
	Modify Kind = "modify"
	Rework Kind = "rework"
	Learn  Kind = "learn"
	// Review calls it too, to ask whether a winner does the same work honestly.
	Review Kind = "review"
	// Tune asks the built-in proposer.
	Tune Kind = "tune"
	// Ask asks the user whether the agent may use the web.
	Ask Kind = "ask"

	// Sample, Guard and Holdout run that command for each of the Takes.
	Sample  Kind = "sample"
	Guard   Kind = "guard"
	Holdout Kind = "holdout"
	// Probe wrecks the scope in a workspace to see whether the commands notice.
	Probe Kind = "probe"
	// Profile runs that command on the commit that an agent is about to work on.
	Profile Kind = "profile"
	// Reapply moves a change onto the newest incumbent.
	Reapply Kind = "reapply"
	// Graft makes an attempt of the one change in Changes, on Base, and holds it to the scope.
	Graft Kind = "graft"

	// Record adds a Row to the log; for a keep, it moves the branch.
	Record Kind = "record"
	// Combine puts held attempts on the tip, one commit each, and opens a Stint.
	Combine Kind = "combine"
	// Settle closes a stint and revises the Rows of held attempts; for keeps, it moves the branch.
	Settle Kind = "settle"
	// End finishes the run.
	End Kind = "end"
)

// UnmarshalText refuses an action that this hone does not know.
func (k *Kind) UnmarshalText(name []byte) error {
	return run.ReadKind(k, name, "action", Plan, Modify, Rework, Learn, Review, Tune, Ask, Sample, Guard, Holdout, Probe, Profile, Reapply, Graft, Record, Combine, Settle, End)
}

// CallsAgent reports whether actions of this kind spend the budget.
func (k Kind) CallsAgent() bool { return k == Modify || k == Rework || k.ReadOnly() }

// ReadOnly reports whether actions of this kind call the agent for an answer alone.
func (k Kind) ReadOnly() bool { return k == Plan || k == Learn || k == Review }

// Measures reports whether actions of this kind need the bench to themselves.
func (k Kind) Measures() bool {
	return k == Sample || k == Guard || k == Holdout || k == Probe || k == Profile
}

// Phase groups actions into what one scheduled step does.
type Phase string

// The phases, in order.
const (
	PhaseInit   Phase = "init"
	PhasePlan   Phase = "plan"
	PhaseModify Phase = "modify"
	PhaseVerify Phase = "verify"
	PhaseDecide Phase = "decide"
	PhaseLearn  Phase = "learn"
	PhaseReport Phase = "report"
)

// Action is one thing for an executor to do.
type Action struct {
	run.Header
	Kind  Kind  `json:"kind"`
	Phase Phase `json:"phase"`
	// Iteration is 0 for the baseline, the headline and the end, and for work on
	// held attempts, which names their iterations in Members.
	Iteration int   `json:"iteration,omitempty"`
	Members   []int `json:"members,omitempty"`
	// Within is the time left in the run's budget. An action that outlasts it is
	// cut short. Zero is no limit.
	Within time.Duration `json:"within,omitempty"`

	// Slot is the workspace of an agent call or a tuner trial.
	Slot int `json:"slot,omitempty"`
	// Commit is the attempt to rework, reapply or review, or the one whose markers to tune.
	Commit sha.Commit `json:"commit,omitempty"`
	Web    bool       `json:"web,omitempty"`
	// Cheap selects the cheaper model, for an edit that follows a plan.
	Cheap bool `json:"cheap,omitempty"`
	// Left is how much an agent call may spend.
	Left run.Caps `json:"left,omitzero"`

	// Reviewed is the iteration that a Review is about, and Doubts are hone's own about it.
	Reviewed int      `json:"reviewed,omitempty"`
	Doubts   []string `json:"doubts,omitempty"`

	// Round is what to measure. Its Seed is also the tuner's.
	trial.Round
	// Trial is shared by the actions that measure one candidate. Trees are
	// restored when it changes, and not between its samples.
	Trial string `json:"trial,omitempty"`
	// Caches is Baseline.Caches. It is added on the way to a worker, and so is not journalled.
	Caches []string `json:"caches,omitempty"`
	// Quiet marks a Sample for the constraints alone, taken with no agent at work.
	Quiet bool `json:"quiet,omitempty"`
	// Apart marks a Sample in which each side runs twice, so that it follows itself.
	Apart bool `json:"apart,omitempty"`
	// Each marks a Sample against the starting commit, for the bound on each case.
	Each bool `json:"each,omitempty"`
	// Recheck marks a run of the incumbent alone, to tell a bad candidate from a
	// broken environment.
	Recheck bool `json:"recheck,omitempty"`
	// Early marks a Reapply ahead of the verdict. A change that then conflicts is
	// measured where it stands, because only a winner is worth another agent call.
	Early bool `json:"early,omitempty"`

	// Line names the one that an attempt is on. The first attempt of an excursion brings all its Lines.
	Line  string  `json:"line,omitempty"`
	Lines []Start `json:"lines,omitempty"`
	// Step marks a Sample against the line's last step, which can keep nothing.
	Step bool `json:"step,omitempty"`
	// Whole lets a Graft that conflicts replace what was kept since its Parent.
	Whole bool `json:"whole,omitempty"`

	// Changes are the members of a Combine, the most promising first.
	Changes []Change `json:"changes,omitempty"`
	Stint   *Stint   `json:"stint,omitempty"`

	// These are the decisions of a Record, a Settle and an End.
	Row       *run.Row    `json:"row,omitempty"`
	Rows      []run.Row   `json:"rows,omitempty"`
	Ending    *run.Ending `json:"ending,omitempty"`
	Estimates *Estimates  `json:"estimates,omitempty"`
}

// Keeps returns the rows that the action puts on the branch, in the order of their commits.
func (a Action) Keeps() []run.Row {
	rows := slices.Clone(a.Rows)
	if a.Row != nil {
		rows = append(rows, *a.Row)
	}
	return slices.DeleteFunc(rows, func(row run.Row) bool { return row.Status != run.Keep })
}

// Job returns what the measuring trees need of an action that Measures.
func (a Action) Job(form *bench.Form) bench.Job {
	return bench.Job{ID: a.ID, Kind: bench.Kind(a.Kind), Round: a.Round, Trial: a.Trial, Baseline: a.Phase == PhaseInit, Caches: a.Caches, Form: form}
}

// Take is one run of a command on one commit.
type Take = trial.Take

// Change is the commit that holds one attempt and nothing else.
type Change struct {
	Iteration int        `json:"iteration"`
	Commit    sha.Commit `json:"commit"`
	Parent    sha.Commit `json:"parent"`
}

// LeftOut is a change that a Combine could not fit in.
type LeftOut struct {
	Iteration int `json:"iteration"`
	// Empty means that it would add nothing. Otherwise it conflicts.
	Empty bool `json:"empty,omitempty"`
	// Alone means that the tip is the cause, and not another member.
	Alone bool `json:"alone,omitempty"`
}

func (l LeftOut) iteration() int { return l.Iteration }

// Stint is the terms of one spell of measuring held attempts.
type Stint struct {
	Purpose Purpose `json:"purpose"`
	// Pairs is the most that it takes. The first Free of them cost no earned time.
	Pairs int `json:"pairs"`
	Free  int `json:"free,omitempty"`
}

// Purpose is what a stint is for.
type Purpose string

// The purposes.
const (
	// Sort gathers evidence on one attempt, to see whether it belongs in a group.
	Sort Purpose = "sort"
	// Prove tests attempts together, and LastTrial does so at the end of the run.
	Prove     Purpose = "prove"
	LastTrial Purpose = "last"
)

// Outcome is what came of an action.
type Outcome struct {
	// Cut means that the run's time ran out first.
	Cut bool `json:"cut,omitempty"`
	// Seconds is how long the work took, checkouts and builds included.
	Seconds float64 `json:"seconds,omitempty"`

	Spend   run.Spend    `json:"spend,omitzero"`
	Failure *run.Failure `json:"failure,omitempty"`
	// Text is an agent's final message, or what is wrong with the tuner's markers.
	Text string `json:"text,omitempty"`
	// Notes is what the agent left in its notes, if it changed them.
	Notes *string `json:"notes,omitempty"`
	// Proposal is nil after a Tune that had nothing left to try.
	Proposal *Proposal `json:"proposal,omitempty"`
	Granted  bool      `json:"granted,omitempty"`

	// Links is the chain of commits that a Combine made, from the tip on.
	Links   []Change  `json:"links,omitempty"`
	LeftOut []LeftOut `json:"left_out,omitempty"`

	// Readings has one entry for each take, up to the one that had a Fault.
	Readings []bench.Reading `json:"readings,omitempty"`
	Fault    *run.Fault      `json:"fault,omitempty"`
	bench.Findings
	// Worker names the machine, when the run has several.
	Worker string `json:"worker,omitempty"`
}

func (o Outcome) fits(a Action) error {
	if (a.Kind == Sample || a.Kind == Holdout) && !o.Cut && o.Fault == nil && len(o.Readings) != len(a.Takes) {
		return fmt.Errorf("action %s has %d readings for %d takes", a.ID, len(o.Readings), len(a.Takes))
	}
	return nil
}

// Spent lets the engine count the spend of a call that was abandoned.
func (o Outcome) Spent() run.Spend { return o.Spend }

// Round sorts the readings of an action without a fault by side.
func (o Outcome) Round(a Action) judge.Round { return bench.Sort(a.Round, o.Readings) }

// Proposal is a change that an agent or the tuner made.
type Proposal struct {
	Hypothesis string `json:"hypothesis,omitempty"`
	// Commit and Tree are empty when nothing changed or the change was refused.
	Commit sha.Commit `json:"commit,omitempty"`
	Tree   string     `json:"tree,omitempty"`
	Files  []string   `json:"files,omitempty"`
	// Lines is the number of lines added less those removed.
	Lines     int             `json:"lines,omitempty"`
	Weakening scope.Weakening `json:"weakening,omitzero"`
	// Marks means that the change adds markers for the tuner.
	Marks bool `json:"marks,omitempty"`
	// Values are the tuner's, and Replaced those of the base.
	Values   tune.Values `json:"values,omitempty"`
	Replaced tune.Values `json:"replaced,omitempty"`
	// Silent means that the agent said nothing; Stderr may tell why.
	Silent bool   `json:"silent,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}
