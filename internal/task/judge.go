package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text"
)

// The reasons of a task's rows, besides status.Timeout and status.OutOfScope.
// A row has the reason of its round's first issue.
const (
	Accepted       run.Reason = "accepted"
	CheckFailed    run.Reason = "check_failed"
	Malformed      run.Reason = "malformed"
	Unreviewed     run.Reason = "unreviewed"
	BelowThreshold run.Reason = "below_threshold"
	Structure      run.Reason = "structure"
)

// Verdict is hone's judgement of a round.
type Verdict struct {
	// Grade is the one that counts: the agent's, or the reviewer's where that is
	// lower. It is empty when either cannot be relied on.
	Grade result.Grade `json:"grade"`
	// Issues is all that failed, the gravest first.
	Issues []Issue `json:"issues,omitempty"`
	// Progress means that the round got further than every earlier one in some respect.
	Progress bool `json:"progress,omitempty"`
	// Feedback is Markdown for the next round. It is empty for a pass.
	Feedback string `json:"feedback,omitempty"`
}

// Passed reports whether the round met every criterion.
func (v *Verdict) Passed() bool { return len(v.Issues) == 0 }

// Issue is one criterion that a round failed.
type Issue struct {
	Reason run.Reason `json:"reason"`
	// Text is one line.
	Text string `json:"text"`
	// Output is the end of a failing check's.
	Output string `json:"output,omitempty"`
}

func (i Issue) String() string { return i.Text }

func (v *Verdict) fail(reason run.Reason, format string, args ...any) {
	v.Issues = append(v.Issues, Issue{Reason: reason, Text: fmt.Sprintf(format, args...)})
}

func (m *Machine) judge(open *Round) (*Verdict, *run.Row) {
	r, v := *open, &Verdict{}
	r.Verdict = v
	if r.Work.Refused != "" {
		v.fail(run.OutOfScope, "None of the round's edits was recorded, because %s Undo that change.", r.Work.Refused)
	}
	if r.Work.Cut != "" {
		v.fail(run.Timeout, "%s", r.Work.Cut)
	}
	m.judgeChecks(&r)
	if r.Work.Cut == "" {
		m.judgeGrade(&r)
		m.judgeStructure(&r)
	}
	// An agent that was ended in the middle of its edits may only need more time.
	v.Progress = m.progresses(&r) || (r.Work.Cut != "" && r.Work.Commit != "")
	row := m.row(&r)
	if !v.Passed() {
		v.Feedback = m.feedback(&r, row.Status == run.Keep)
	}
	return v, &row
}

func (m *Machine) judgeChecks(r *Round) {
	if len(r.Checks) < len(m.Spec.Checks) {
		r.Verdict.fail(CheckFailed, "The checks were not run.")
	}
	for _, check := range r.Checks {
		if !check.Passed() {
			r.Verdict.Issues = append(r.Verdict.Issues, Issue{CheckFailed, fmt.Sprintf("The check %s %s.", Code(check.Command), check.Fault), check.Output})
		}
	}
}

func (m *Machine) judgeGrade(r *Round) {
	v, own := r.Verdict, r.Work.Result
	for _, problem := range own.Problems {
		v.fail(Malformed, "%s", problem)
	}
	grade, byReviewer := own.Grade, result.Grade{}
	switch {
	case r.Reviewed():
		byReviewer = r.Review.Grade
		grade = lower(grade, byReviewer)
	case r.Review != nil:
		v.fail(Unreviewed, "The reviewer gave no grade: %s", r.Review.Problems[0])
	case m.reviewable(r):
		v.fail(Unreviewed, "The budget ran out before the review.")
	}
	if len(own.Problems) == 0 && r.Work.Refused == "" && r.Reviewed() == m.Spec.Review {
		v.Grade = grade
	}

	whose := func(reviewers bool) string {
		if reviewers {
			return "The reviewer's"
		}
		return "The result's"
	}
	want := m.Spec.Criteria
	if grade.Status != "" && grade.Status != result.Success {
		v.fail(BelowThreshold, "%s status is %s, not success.", whose(grade.Status != own.Status), grade.Status)
	}
	if grade.Quality != "" && grade.Quality.Rank() < want.Quality.Rank() {
		v.fail(BelowThreshold, "%s quality is %s, below the threshold of %s.", whose(grade.Quality == byReviewer.Quality), grade.Quality, want.Quality)
	}
	if grade.Completeness != nil && *grade.Completeness < float64(want.Completeness) {
		v.fail(BelowThreshold, "%s completeness is %s, below the threshold of %d%%.", whose(grade.Percent() == byReviewer.Percent()), grade.Percent(), want.Completeness)
	}
}

// lower returns the worse of two grades in each field. A reviewer may leave the status out.
func lower(own, review result.Grade) result.Grade {
	if review.Status == result.Failure || (review.Status == result.Partial && own.Status == result.Success) {
		own.Status = review.Status
	}
	if review.Quality.Rank() < own.Quality.Rank() {
		own.Quality = review.Quality
	}
	if completeness(review) < completeness(own) {
		own.Completeness = review.Completeness
	}
	return own
}

func completeness(g result.Grade) float64 {
	if g.Completeness == nil {
		return -1
	}
	return *g.Completeness
}

func (m *Machine) judgeStructure(r *Round) {
	v, own, want := r.Verdict, r.Work.Result, m.Spec.Criteria
	if own.Lines < want.MinLines {
		v.fail(Structure, "The result needs at least %d lines, and has %d.", want.MinLines, own.Lines)
	}
	outline := own.Outline()
	for _, section := range m.Spec.Sections() {
		if !outline.Has(section) {
			v.fail(Structure, "The result lacks %s.", DescribeSection(section))
		}
	}
	if want.Marker && !own.Complete {
		v.fail(Structure, "The result's last line is not the completion marker %s.", Code(result.Marker))
	}
}

// standing is what rounds are ranked by, the weightiest first.
func (r *Round) standing() []float64 {
	passed := 0.0
	if r.Verdict.Passed() {
		passed = 1
	}
	grade := r.Verdict.Grade
	return []float64{passed, float64(r.ChecksPassed()), float64(grade.Quality.Rank()), completeness(grade)}
}

// progresses reports whether r sets a record: in any part of its standing, or
// for the fewest issues among the rounds that have a grade.
func (m *Machine) progresses(r *Round) bool {
	marks := func(r *Round) []float64 {
		issues := len(r.Verdict.Issues)
		if r.Verdict.Grade.Quality == "" {
			issues += 1 << 20 // an ungraded round hides issues
		}
		return append(r.standing(), -float64(issues))
	}
	for i, mark := range marks(r) {
		if !slices.ContainsFunc(m.Rounds, func(earlier *Round) bool { return marks(earlier)[i] >= mark }) {
			return true
		}
	}
	return false
}

func (m *Machine) row(r *Round) run.Row {
	v := r.Verdict
	row := run.Row{
		Iteration: r.Number, Status: run.Discard, Reason: Accepted, Time: m.Now,
		Base: r.Base, Commit: r.Work.Commit, Files: r.Work.Files,
		Value: v.Grade.Completeness, Description: m.Describe(r), Guard: run.Skip,
		Tokens: r.Spend.Tokens, CostUSD: *cmp.Or(r.Spend.Cost(), new(0.0)),
	}
	// Of two equal rounds the later wins, since it has had the feedback.
	if m.Best == nil || slices.Compare(r.standing(), m.Best.standing()) >= 0 {
		row.Status = run.Keep
	}
	if !v.Passed() {
		row.Reason, row.Detail = v.Issues[0].Reason, v.Issues[0].Text
	}
	if more := len(v.Issues) - 1; more > 0 {
		row.Detail += fmt.Sprintf(" The feedback has %d more.", more)
	}
	if len(r.Checks) > 0 {
		row.Guard = run.Fail
		if r.ChecksPassed() == len(r.Checks) {
			row.Guard = run.Pass
		}
	}
	return row
}

// Failures returns the text of each issue.
func (v *Verdict) Failures() []string { return text.Strings(v.Issues) }

// DescribeSection puts a required section in words.
func DescribeSection(section string) string {
	if strings.HasPrefix(section, result.CodeBlock) {
		return strings.Join(strings.Fields("a fenced "+strings.TrimLeft(section, "`")+" code block"), " ")
	}
	return "a section headed " + Code(section)
}

// Code returns s, on one line, as a Markdown code span.
func Code(s string) string {
	s, ticks := text.Line(s, 300), "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}
