package run

import (
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/text/sha"
)

// Status is the state of a whole run.
type Status string

// A run is running, waiting or interrupted until it ends in one of the others.
const (
	Running       Status = "running"
	Waiting       Status = "waiting" // between steps
	Interrupted   Status = "interrupted"
	GoalMet       Status = "goal_met"
	CapReached    Status = "cap_reached"
	BudgetReached Status = "budget_reached"
	UserStop      Status = "user_stop"
	Blocker       Status = "blocker"
)

// Ending is why a run is not being driven.
type Ending struct {
	Status Status `json:"status"`
	// Reason is one line.
	Reason string `json:"reason,omitempty"`
	// Detail is a command's output and what to try, for a blocker.
	Detail string `json:"detail,omitempty"`
	// BadInput marks a blocker that the user's settings caused.
	BadInput bool `json:"bad_input,omitempty"`
}

// Summary is a run at one moment.
type Summary struct {
	RunID      string   `json:"run_id"`
	Kind       string   `json:"kind"`
	Status     Status   `json:"status"`
	Reason     string   `json:"reason"`
	Branch     string   `json:"branch"`
	Baseline   *float64 `json:"baseline"`
	Best       *float64 `json:"best"`
	Iterations int      `json:"iterations"`
	Keeps      int      `json:"keeps"`
	Discards   int      `json:"discards"`
	Pivots     int      `json:"pivots"`
	Tokens     int64    `json:"tokens"`
	// CostUSD is null when the agent reports no cost.
	CostUSD *float64 `json:"cost_usd"`
	// CostAtLeast is what the other calls cost, when only some reported none.
	CostAtLeast float64 `json:"cost_usd_at_least,omitempty"`

	Goal      string   `json:"goal"`
	Metric    string   `json:"metric,omitempty"`
	Unit      string   `json:"unit,omitempty"`
	Direction string   `json:"direction,omitempty"`
	Target    *float64 `json:"target,omitempty"`
	// Noise is the relative standard deviation of one sample.
	Noise    float64   `json:"noise,omitempty"`
	Headline *Headline `json:"headline,omitempty"`
	// Holdout is for the user alone. It sets the newest keep's score against the baseline's.
	Holdout *Holdout `json:"holdout,omitempty"`

	// Held lists the attempts that are undecided, the most promising first.
	Held []Held `json:"held,omitempty"`
	// Ideas is set once a run that had ideas of the user's has ended.
	Ideas *Ideas `json:"ideas,omitempty"`
	// Outcome is the result in words, for a kind of run that has no metric.
	Outcome string `json:"outcome,omitempty"`
	// Continued marks a refinement that loops, and so counts iterations, not rounds.
	Continued bool `json:"continued,omitempty"`
	// Output and Report are the paths of such a run's result and of its account.
	Output string `json:"output,omitempty"`
	Report string `json:"report,omitempty"`

	// Imported marks another tool's history, none of whose values hone measured.
	// Source is the name of its file.
	Imported bool   `json:"imported,omitempty"`
	Source   string `json:"source,omitempty"`

	// Start and Head are the first and the newest commit of the kept chain.
	Start sha.Commit `json:"start,omitempty"`
	Head  sha.Commit `json:"head,omitempty"`
	// Landed is set by views that have the repository, once Head has been landed.
	Landed *Landed `json:"landed,omitempty"`
	// Phase is what the run is doing, or will do next.
	Phase        string `json:"phase,omitempty"`
	IterationCap int    `json:"iteration_cap,omitempty"`

	StartedAt       time.Time `json:"started_at,omitzero"`
	UpdatedAt       time.Time `json:"updated_at,omitzero"`
	ElapsedSeconds  float64   `json:"elapsed_seconds"`
	DurationSeconds float64   `json:"duration_seconds,omitempty"`

	Detail   string   `json:"detail,omitempty"`
	Lesson   string   `json:"lesson,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	Traits Traits `json:"-"`
	// Stage is what sort of thing Phase describes. It is for those who watch a live machine.
	Stage Stage `json:"-"`
	// Pairs is how far the trial that Phase describes has come, for the same watchers.
	Pairs int `json:"-"`
}

// Landed is the last commit of a landing.
type Landed struct {
	Commit sha.Commit `json:"commit"`
	// Merged means that the user's HEAD leads to it.
	Merged bool `json:"merged"`
}

// Stage sorts a run's phases.
type Stage int

// The stages.
const (
	// Working is any phase of an iteration.
	Working Stage = iota
	// Gauging is measuring the start or the result, outside any iteration.
	Gauging
	// Pausing is waiting to try a failed agent again.
	Pausing
)

// HasMetric reports whether the run is judged by a number. An imported history
// may have values and no name for them.
func (s Summary) HasMetric() bool { return s.Metric != "" || s.Baseline != nil }

// Open reports whether the run can still be stopped or steered. An import that
// was cut short is interrupted too, but nothing will ever drive it.
func (s Summary) Open() bool {
	return !s.Imported && (s.Status == Running || s.Status == Waiting || s.Status == Interrupted)
}

// Headline compares the final commit with the starting one, on samples that
// played no part in any decision.
type Headline struct {
	Start  float64      `json:"start"`
	Final  float64      `json:"final"`
	Effect judge.Effect `json:"effect"`
	Pairs  int          `json:"pairs"`
	Cases  []judge.Case `json:"cases,omitempty"`
}

// HeadlineOf names the parts of a comparison as a summary does.
func HeadlineOf(c judge.Comparison) *Headline {
	return &Headline{Start: c.Incumbent, Final: c.Candidate, Effect: c.Effect, Pairs: c.Pairs, Cases: c.Cases}
}

// Held is an attempt that is neither proven nor refuted. It counts among the discards.
type Held struct {
	Iteration   int          `json:"iteration"`
	Description string       `json:"description"`
	Effect      judge.Effect `json:"effect"`
}

// RanItsCourse tells a run that is over from one that may well be resumed.
func (s Status) RanItsCourse() bool { return s == GoalMet || s == CapReached || s == BudgetReached }

// Progress compares the best value with the baseline, which must be above zero.
// Unlike the headline, it may be flattered by the samples that won.
func (s Summary) Progress() judge.Effect {
	effect := judge.Effect{Gain: (*s.Best - *s.Baseline) / *s.Baseline, Relative: true}
	if s.Direction == Lower {
		effect.Gain = -effect.Gain
	}
	if s.Unit == "%" {
		effect.PercentOf = *s.Baseline
	}
	return effect
}
