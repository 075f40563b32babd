package loop

import (
	"time"

	"github.com/hone/hone/internal/budget"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/tune"
)

// Event is a line of a metric run's journal.
type Event = event.Event[Action, Outcome]

// Kind says what an action does.
type Kind string

// The kinds of action.
const (
	// Plan, Modify, Rework and Learn call the agent. The last is an analyst.
	Plan   Kind = "plan"
	Modify Kind = "modify"
	Rework Kind = "rework"
	Learn  Kind = "learn"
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
	// Reapply moves a change onto the newest incumbent.
	Reapply Kind = "reapply"

	// Record adds a Row to the log; for a keep, it moves the branch.
	Record Kind = "record"
	// End finishes the run.
	End Kind = "end"
)

// CallsAgent reports whether actions of this kind spend the budget.
func (k Kind) CallsAgent() bool { return k == Plan || k == Modify || k == Rework || k == Learn }

// Measures reports whether actions of this kind need the measuring trees.
func (k Kind) Measures() bool { return k == Sample || k == Guard || k == Holdout || k == Probe }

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
	event.Header
	Kind  Kind  `json:"kind"`
	Phase Phase `json:"phase"`
	// Iteration is 0 for the baseline, the headline and the end.
	Iteration int `json:"iteration,omitempty"`
	// Within is the time left in the run's budget. An action that outlasts it is
	// cut short. Zero is no limit.
	Within time.Duration `json:"within,omitempty"`

	// Slot is the workspace of an agent call or a tuner trial.
	Slot int `json:"slot,omitempty"`
	// Commit is the attempt to rework or reapply.
	Commit string `json:"commit,omitempty"`
	Web    bool   `json:"web,omitempty"`
	// Cheap selects the cheaper model, for an edit that follows a plan.
	Cheap bool `json:"cheap,omitempty"`
	// Left is how much an agent call may spend.
	Left budget.Caps `json:"left,omitzero"`

	// Seed is HONE_SEED for the takes, or the tuner's seed.
	Seed int64 `json:"seed,omitempty"`
	// Trial is shared by the actions that measure one candidate. Trees are
	// restored when it changes, and not between its samples.
	Trial string `json:"trial,omitempty"`
	// Takes run back to back, in this order, on one machine.
	Takes []Take `json:"takes,omitempty"`
	// Together runs the two takes of a Sample at once instead, on one core.
	Together bool `json:"together,omitempty"`
	// Padding is how many bytes to add to the environment of the takes. Its size
	// moves the stack, which would otherwise favour one commit in every pair.
	Padding int `json:"padding,omitempty"`
	// Caches is Baseline.Caches. It is added on the way to a worker, and so is not journalled.
	Caches []string `json:"caches,omitempty"`
	// Recheck marks a run of the incumbent alone, to tell a bad candidate from a
	// broken environment.
	Recheck bool `json:"recheck,omitempty"`
	// Early marks a Reapply ahead of the verdict. A change that then conflicts is
	// measured where it stands, because only a winner is worth another agent call.
	Early bool `json:"early,omitempty"`

	Row    *status.Row    `json:"row,omitempty"`
	Ending *status.Ending `json:"ending,omitempty"`
}

// Take is one run of a command on one commit.
type Take struct {
	Commit string `json:"commit"`
	// Tree is which of the two measuring trees holds the commit.
	Tree      int  `json:"tree,omitempty"`
	Incumbent bool `json:"incumbent,omitempty"`
	// Inspect asks which tracked files the command changed.
	Inspect bool `json:"inspect,omitempty"`
}

// Outcome is what came of an action.
type Outcome struct {
	// Cut means that the run's time ran out first.
	Cut bool `json:"cut,omitempty"`
	// Seconds is how long the work took, checkouts and builds included.
	Seconds float64 `json:"seconds,omitempty"`

	Spend   budget.Spend    `json:"spend,omitzero"`
	Failure *budget.Failure `json:"failure,omitempty"`
	// Text is a plan, an analysis, or what is wrong with the tuner's markers.
	Text string `json:"text,omitempty"`
	// Proposal is nil after a Tune that had nothing left to try.
	Proposal *Proposal `json:"proposal,omitempty"`
	Granted  bool      `json:"granted,omitempty"`

	// Readings has one entry for each take, up to the one that had a Fault.
	Readings []Reading `json:"readings,omitempty"`
	Fault    *Fault    `json:"fault,omitempty"`
	// Tampered lists the tracked files that inspected takes changed.
	Tampered []string `json:"tampered,omitempty"`
	// GuardBlind means that a Probe's guard passed on the wrecked scope.
	GuardBlind bool `json:"guard_blind,omitempty"`
	// Unpinnable is a Probe's reason why this machine cannot keep a command on
	// one core, or "" if it can.
	Unpinnable string `json:"unpinnable,omitempty"`
	// Caches lists the folders of build output that an action of the baseline was the first to leave.
	Caches []string `json:"caches,omitempty"`
	// Uncacheable is a Probe's reason why those folders must not be kept after all.
	Uncacheable string `json:"uncacheable,omitempty"`
	// Worker names the machine, when the run has several.
	Worker string `json:"worker,omitempty"`
}

// Spent lets the engine count the spend of a call that was abandoned.
func (o Outcome) Spent() budget.Spend { return o.Spend }

// Proposal is a change that an agent or the tuner made.
type Proposal struct {
	Hypothesis string `json:"hypothesis,omitempty"`
	// Commit and Tree are empty when nothing changed or the change was refused.
	Commit string   `json:"commit,omitempty"`
	Tree   string   `json:"tree,omitempty"`
	Files  []string `json:"files,omitempty"`
	// Lines is the number of lines added less those removed.
	Lines int `json:"lines,omitempty"`
	// Values are the tuner's, and Replaced those of the base.
	Values   tune.Values `json:"values,omitempty"`
	Replaced tune.Values `json:"replaced,omitempty"`
	// Silent means that the agent said nothing; Stderr may tell why.
	Silent bool   `json:"silent,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// Reading is one run of verify or the holdout.
type Reading struct {
	Sample judge.Sample `json:"sample"`
	// Form is present only when nothing was pinned yet.
	Form *Form `json:"form,omitempty"`
}

// Form is how the baseline's output was read. Later output is read the same way.
type Form struct {
	// Pins follows the order of contract.Metrics. It is empty for a holdout that
	// prints no number, of which only the exit status counts.
	Pins  []metric.Pin      `json:"pins,omitempty"`
	Units map[string]string `json:"units,omitempty"`
	Line  string            `json:"line,omitempty"`
}

// Fault is something that keeps an attempt from being kept.
type Fault struct {
	Reason status.Reason `json:"reason"`
	// Detail is one line.
	Detail string `json:"detail"`
	// Output is the end of what the command or the agent printed.
	Output string `json:"output,omitempty"`
	// Incumbent means that the fault is not the candidate's.
	Incumbent bool `json:"incumbent,omitempty"`
}
