package land

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Status is how a landing ended.
type Status string

// The statuses. The first three have a branch.
const (
	Ready       Status = "ready"
	Merged      Status = "merged"
	Proposed    Status = "proposed"
	UpToDate    Status = "up_to_date"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// Reason is why a landing failed, or why pruning kept or dropped a change. The
// reasons of a run's log, such as guard_failed, are used too.
type Reason = run.Reason

// The reasons of a landing.
const (
	NothingKept    Reason = "nothing_kept"
	NoGain         Reason = "no_gain"
	CheckFailed    Reason = "check_failed"
	BranchDiverged Reason = "branch_diverged"
	NeedsFilter    Reason = "needs_filter"
	CommitRefused  Reason = "commit_refused"
	NotApproved    Reason = "not_approved"
	MergeFailed    Reason = "merge_failed"
	PushFailed     Reason = "push_failed"
	PRFailed       Reason = "pr_failed"
	Internal       Reason = "error"
)

// The reasons of pruning. Only NoWorse drops a change.
const (
	NoWorse     Reason = "no_worse"
	Worse       Reason = "worse"
	OnlyChange  Reason = "only_change"
	BudgetSpent Reason = "budget_spent"
)

// Result is printed by --json, so a field may be added but never removed or renamed.
type Result struct {
	RunID  string `json:"run_id"`
	Status Status `json:"status"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`

	Onto       string     `json:"onto"`
	OntoCommit sha.Commit `json:"onto_commit"`
	// Branch and Commit are empty unless a branch was made.
	Branch  string     `json:"branch"`
	Commit  sha.Commit `json:"commit"`
	Commits []Commit   `json:"commits"`

	Metric string `json:"metric,omitempty"`
	Unit   string `json:"unit,omitempty"`
	// Gain compares the result with the target, on the gate's own samples.
	Gain *run.Headline `json:"gain,omitempty"`
	// Holdout does the same for the holdout, if that prints the metric.
	Holdout *run.Holdout `json:"holdout,omitempty"`
	// Passed names the rest of the gate, once all of it has passed.
	Passed   []string  `json:"passed,omitempty"`
	Pruning  []Removal `json:"pruning,omitempty"`
	URL      string    `json:"url,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
}

// Commit is one commit of the branch.
type Commit struct {
	ID      string `json:"commit"`
	Subject string `json:"subject"`
	// Iterations are the keeps of a metric run that it holds.
	Iterations []int `json:"iterations,omitempty"`
}

// Removal is what came of trying to do without one change.
type Removal struct {
	Iterations []int  `json:"iterations"`
	Subject    string `json:"subject"`
	Dropped    bool   `json:"dropped"`
	Reason     Reason `json:"reason"`
	Detail     string `json:"detail"`
	// Without compares the result that lacks this change, and those dropped
	// before it, with the full one.
	Without *judge.Comparison `json:"without,omitempty"`
}

// failure is a reason not to land, as opposed to a fault of hone's.
type failure struct {
	reason Reason
	// line stands alone; more is a command's output and what to try.
	line string
	more []string
}

func fail(reason Reason, line string, more ...string) *failure { return &failure{reason, line, more} }

func asFailure(err error) (*failure, bool) { return errors.AsType[*failure](err) }

func (f *failure) Error() string { return text.Paragraphs(append([]string{f.line}, f.more...)...) }

// explain says where a failure of the gate happened.
func (l *Landing) explain(err error) error {
	if f, failed := asFailure(err); failed {
		f.line = fmt.Sprintf("on %s, %s", l.target, f.line)
		f.more = append(f.more, l.hint)
		if slices.ContainsFunc(l.result.Pruning, func(p Removal) bool { return p.Dropped }) {
			f.more = append(f.more, "Changes were dropped, so try without --prune.")
		}
	}
	return err
}
