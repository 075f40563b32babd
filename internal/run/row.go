package run

import (
	"slices"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/text/sha"
)

// Verdict is the status of one row.
type Verdict string

// Each iteration ends in exactly one row that is not Rework.
const (
	Baseline Verdict = "baseline"
	Keep     Verdict = "keep"
	Discard  Verdict = "discard"
	Rework   Verdict = "rework"
	Blocked  Verdict = "blocker"
)

// Reason is why a row has its verdict.
type Reason string

// The reasons of the metric loop.
const (
	Improved         Reason = "improved"
	TieBreak         Reason = "tie_break"
	InGroup          Reason = "in_group"
	NotBetter        Reason = "not_better"
	Inconclusive     Reason = "inconclusive"
	GuardFailed      Reason = "guard_failed"
	HoldoutFailed    Reason = "holdout_failed"
	ConstraintFailed Reason = "constraint_failed"
	Vetoed           Reason = "vetoed"
	Explored         Reason = "explored"
	Dropped          Reason = "dropped"
	OutOfScope       Reason = "out_of_scope"
	Suppression      Reason = "suppression"
	NoChange         Reason = "no_change"
	Duplicate        Reason = "duplicate"
	Crash            Reason = "crash"
	Timeout          Reason = "timeout"
	NoMetric         Reason = "no_metric"
	// Conflict is a winner that no longer applies after another was kept. It
	// appears only on Rework rows.
	Conflict Reason = "conflict"
)

// Check is how the guard fared.
type Check string

// A guard is skipped when there is none, or when the attempt lost before it.
const (
	Pass Check = "pass"
	Fail Check = "fail"
	Skip Check = "skip"
)

// Row is one line of a run's log.
type Row struct {
	// Iteration is 0 for the baseline.
	Iteration int        `json:"iteration"`
	Status    Verdict    `json:"status"`
	Reason    Reason     `json:"reason"`
	Commit    sha.Commit `json:"commit"`
	Value     *float64   `json:"value"`
	// Samples counts the verify runs behind the verdict.
	Samples     int       `json:"samples"`
	Description string    `json:"description"`
	Time        time.Time `json:"time"`

	// Held marks an inconclusive discard that is neither proven nor refuted. Its
	// row is revised as evidence comes in, and may yet become a keep.
	Held bool `json:"held,omitempty"`
	// Group is the proof behind a keep whose reason is InGroup. Value and Effect
	// remain the attempt's own estimate, which its selection flatters.
	Group *Group `json:"group,omitempty"`
	// Late places the keep of an attempt that had been held.
	Late *Late `json:"late,omitempty"`

	// Detail puts the reason in words.
	Detail string `json:"detail,omitempty"`
	// Base is the parent of Commit.
	Base      sha.Commit         `json:"base,omitempty"`
	Files     []string           `json:"files,omitempty"`
	Effect    *judge.Effect      `json:"effect,omitempty"`
	Candidate []float64          `json:"candidate_samples,omitempty"`
	Incumbent []float64          `json:"incumbent_samples,omitempty"`
	Others    map[string]float64 `json:"others,omitempty"`
	// Cases are those of a suite.
	Cases []judge.Case `json:"cases,omitempty"`
	Guard Check        `json:"guard,omitempty"`
	// Unstated marks a Description that stands in for a hypothesis which the agent
	// never gave. It is not stored: replay finds it again, in old journals too.
	Unstated bool `json:"-"`
	// Tuned marks a trial of the built-in proposer.
	Tuned bool `json:"tuned,omitempty"`
	// Idea is the user's, if the attempt was told to try one.
	Idea string `json:"idea,omitempty"`
	// Offered marks a change that the user asked to have tried. RetryOf is the
	// earlier attempt that it repeats, and 0 for a change of their own.
	Offered bool `json:"offered,omitempty"`
	RetryOf int  `json:"retry_of,omitempty"`
	// Step places an attempt that was made on a line of an excursion.
	Step *Step `json:"step,omitempty"`
	// Former is the value from before an amendment, which cannot be compared with today's.
	Former *Former `json:"former,omitempty"`
	// Absorbed marks a dropped keep that is still in the code, because the run now starts from a commit that has it.
	Absorbed bool `json:"absorbed,omitempty"`
	// Fails says how a keep falls short of the contract as it was amended.
	Fails string `json:"fails,omitempty"`
	// Pivot marks the discard after which the agent must change its approach.
	Pivot bool `json:"pivot,omitempty"`
	// Suspect says why a gain looks too good to be true.
	Suspect string `json:"suspect,omitempty"`
	// Reviewed marks a keep that passed a review. Unreviewed says why one that was due gave no answer.
	Reviewed   bool   `json:"reviewed,omitempty"`
	Unreviewed string `json:"unreviewed,omitempty"`
	// Holdout is for the user alone. For a member of a group it is the whole group's.
	Holdout *Holdout `json:"holdout,omitempty"`
	Tokens  int64    `json:"tokens,omitempty"`
	// Imported marks a row that another tool recorded and hone did not measure.
	// Line is where its file had it.
	Imported bool `json:"imported,omitempty"`
	Line     int  `json:"line,omitempty"`
	// CostUSD is absent when the agent reports no cost.
	CostUSD float64 `json:"cost_usd,omitempty"`
}

// Group is several held attempts that beat the incumbent together, on pairs
// that had no part in choosing them.
type Group struct {
	// Iterations are the members, in the order of their commits.
	Iterations []int `json:"iterations"`
	// Value and Effect are those of all members together.
	Value  float64      `json:"value"`
	Effect judge.Effect `json:"effect"`
	Pairs  int          `json:"pairs"`
	Cases  []judge.Case `json:"cases,omitempty"`
	// Lost are the members that have since been dropped. It is not journalled; see WithLosses.
	Lost []int `json:"lost,omitempty"`
}

// Step is an attempt's place on a line. The row's Effect is against the step that it
// built on if its reason is Explored, and otherwise against the incumbent as usual.
type Step struct {
	Line     string `json:"line"`
	Strategy string `json:"strategy"`
	// From is the iteration that it built on, or 0 for the starting commit.
	From int `json:"from"`
	// Commit is the step itself. The row's own is the whole line as one change, if that was put on trial.
	Commit sha.Commit `json:"commit,omitempty"`
	// Value is the estimate of the line with this step. Followed means that its next attempt builds on it.
	Value    *float64 `json:"value,omitempty"`
	Followed bool     `json:"followed,omitempty"`
	// Path has the hypothesis of each step that a line on trial consists of, oldest first.
	Path []string `json:"path,omitempty"`
}

// Former is a value that was measured by another command, or on code that is no longer the row's.
type Former struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"`
}

// Late says when a held attempt reached the branch.
type Late struct {
	// After is the number of rows that the log had by then.
	After int `json:"after_row"`
	// Order counts the run's keeps, up to and including this one.
	Order int `json:"order"`
}

// Keeps returns the kept rows in the order of their commits on the branch. That
// is not the log's order, where a late keep stands in its iteration's place.
func Keeps(rows []Row) []Row {
	var prompt, late []Row
	for _, row := range rows {
		switch {
		case row.Status != Keep:
		case row.Late == nil:
			prompt = append(prompt, row)
		default:
			late = append(late, row)
		}
	}
	slices.SortFunc(late, func(a, b Row) int { return a.Late.Order - b.Late.Order })
	for _, row := range late {
		prompt = slices.Insert(prompt, min(max(row.Late.Order-1, 0), len(prompt)), row)
	}
	return prompt
}
