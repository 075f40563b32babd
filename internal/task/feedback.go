package task

import (
	"fmt"
	"slices"
	"strings"
)

// advice is what a type of task should have, but need not.
var advice = map[string]string{
	"code":     "Include test cases.",
	"research": "Include a section on the method.",
	"review":   "Give each finding a severity.",
}

// Advice returns the recommendation for the task's type, or "".
func (s Spec) Advice() string { return advice[s.Type] }

// feedback tells the next round everything that is known against this one.
func (m *Machine) feedback(r *Round, best bool) string {
	var b strings.Builder
	section := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "\n## %s\n\n- %s\n", title, strings.Join(items, "\n- "))
		}
	}
	fmt.Fprintf(&b, "# Feedback for Round %d\n\nRound %d was not accepted: %s.\n", r.Number+1, r.Number, m.Describe(r))
	if !best {
		fmt.Fprintf(&b, "It fell behind round %d: %s.\n", m.Best.Number, m.Describe(m.Best))
	}

	own, outline := r.Work.Result, r.Work.Result.Outline()
	var critical []string
	for _, issue := range r.Verdict.Issues {
		critical = append(critical, issue.Text)
		if issue.Output != "" {
			// Indented, it is a code block that nothing inside it can end.
			critical[len(critical)-1] += " Its output ends:\n\n      " + strings.ReplaceAll(issue.Output, "\n", "\n      ") + "\n"
		}
	}
	critical = slices.Concat(critical, r.Defects(), labelled("Listed under Issues: ", outline.Items("## Issues")))
	section("Critical Issues (Must Fix)", critical)

	suggested := slices.Concat(own.Warnings, outline.Items("## Warnings"))
	if r.Reviewed() {
		suggested = append(suggested, labelled("From the reviewer: ", r.Review.Warnings)...)
	}
	if tip := m.Spec.Advice(); tip != "" {
		suggested = append(suggested, tip)
	}
	section("Suggested Improvements", suggested)

	var strengths []string
	for _, check := range r.Checks {
		if check.Passed() {
			strengths = append(strengths, "The check "+Code(check.Command)+" passes.")
		}
	}
	for _, required := range m.Spec.Sections() {
		if outline.Has(required) {
			strengths = append(strengths, "The result has "+DescribeSection(required)+".")
		}
	}
	section("Strengths to Preserve", strengths)
	return b.String()
}

// Defects returns what the agent and the reviewer say is wrong with the work.
func (r *Round) Defects() []string {
	defects := labelled("From the result: ", r.Work.Result.Errors)
	if r.Reviewed() {
		defects = append(defects, labelled("From the reviewer: ", r.Review.Errors)...)
	}
	return defects
}

// NextSteps returns what is left after a round: all that failed, then what the
// agent itself proposed.
func (r *Round) NextSteps() []string {
	return slices.Concat(labelled("Fix: ", r.Verdict.Failures()), r.Defects(), r.Work.Result.Outline().Items("## Next steps"))
}

func labelled(label string, items []string) []string {
	var all []string
	for _, item := range items {
		all = append(all, label+item)
	}
	return all
}
