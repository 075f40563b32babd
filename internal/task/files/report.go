package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// report is the account of a task. It quotes an agent only within single lines,
// so every heading in it is hone's own.
type report struct {
	reportHead
	Task    string        `json:"task"`
	RunID   string        `json:"run_id"`
	Reason  string        `json:"reason"`
	Branch  string        `json:"branch,omitempty"`
	Commit  sha.Commit    `json:"commit,omitempty"`
	Rounds  []loggedRound `json:"rounds"`
	Summary []string      `json:"summary"`
	// Checked, Reviewed and SelfReported sort the best round's verdicts by whose word they are.
	Checked      []string `json:"checked"`
	Reviewed     []string `json:"reviewed"`
	SelfReported []string `json:"self_reported"`
	Warnings     []string `json:"warnings"`
	NextSteps    []string `json:"next_steps"`
	Deliverables []string `json:"deliverables"`

	checks int
}

type reportHead struct {
	GeneratedBy  string          `json:"generated_by" yaml:"generated_by"`
	Completed    int             `json:"rounds_completed" yaml:"rounds_completed"`
	Accepted     bool            `json:"accepted" yaml:"accepted"`
	BestRound    *int            `json:"best_round" yaml:"best_round"`
	Status       *string         `json:"final_status" yaml:"final_status"`
	Quality      *result.Quality `json:"final_quality" yaml:"final_quality"`
	Completeness *float64        `json:"final_completeness" yaml:"final_completeness"`
}

func reportOf(m *task.Machine, summary run.Summary) report {
	r := report{
		reportHead: reportHead{GeneratedBy: "hone", Completed: len(m.Rounds), Accepted: m.Accepted(), Status: orNull(finalStatus(m))},
		Task:       m.Spec.Title(), RunID: summary.RunID, Reason: cmp.Or(summary.Reason, "under way"), Branch: summary.Branch, Commit: m.Head(),
		Rounds: roundsOf(m), checks: len(m.Spec.Checks), Warnings: list(summary.Warnings),
		Checked: []string{}, Reviewed: []string{}, SelfReported: []string{}, Deliverables: []string{},
	}
	r.Summary = []string{strings.ToUpper(r.Reason[:1]) + r.Reason[1:] + "."}
	best := m.Best
	if best == nil {
		r.NextSteps = []string{"Do the task, of which no round was finished: " + r.Task}
		return r
	}
	r.BestRound, r.Quality, r.Completeness = &best.Number, orNull(best.Verdict.Grade.Quality), best.Verdict.Grade.Completeness
	r.NextSteps = list(best.NextSteps())
	r.summarise(m)
	r.sortVerdicts(m.Spec, best)
	r.listDeliverables(m)
	return r
}

func (r *report) summarise(m *task.Machine) {
	first, best, last := m.Rounds[0], m.Best, m.Last()
	r.Summary = append(r.Summary, fmt.Sprintf("Best: round %d, %s.", best.Number, m.Describe(best)))
	if last != best {
		r.Summary = append(r.Summary, fmt.Sprintf("Last: round %d, %s.", last.Number, m.Describe(last)))
	}
	if from, to := first.Verdict.Grade, best.Verdict.Grade; from.String() != to.String() && from.Completeness != nil && to.Completeness != nil {
		r.Summary = append(r.Summary, fmt.Sprintf("Since round 1: %s to %s, and %+.4g points of completeness.", from.Quality, to.Quality, *to.Completeness-*from.Completeness))
	}
	r.Summary = append(r.Summary, fmt.Sprintf("Thresholds: %s and %d%%, for a task of type %s.", m.Spec.Criteria.Quality, m.Spec.Criteria.Completeness, m.Spec.Type))
}

func (r *report) sortVerdicts(s task.Spec, best *task.Round) {
	own, want := best.Work.Result, s.Criteria
	for _, check := range best.Checks {
		r.Checked = append(r.Checked, fmt.Sprintf("The check %s %s.", task.Code(check.Command), cmp.Or(check.Fault, "passed")))
	}
	verb := map[bool]string{true: "has", false: "lacks"}
	r.Checked = append(r.Checked, fmt.Sprintf("The result has %d lines, of %d required.", own.Lines, want.MinLines))
	outline := own.Outline()
	for _, section := range s.Sections() {
		r.Checked = append(r.Checked, fmt.Sprintf("The result %s %s.", verb[outline.Has(section)], task.DescribeSection(section)))
	}
	if want.Marker {
		r.Checked = append(r.Checked, fmt.Sprintf("The result %s the completion marker.", verb[own.Complete]))
	}
	if best.Reviewed() {
		r.Reviewed = append(r.Reviewed, "Quality and completeness: "+best.Review.String()+".")
	}
	if len(own.Problems) == 0 {
		r.SelfReported = append(r.SelfReported, "Status: "+string(own.Status)+".", "Quality and completeness: "+own.String()+".")
	}
}

func (r *report) listDeliverables(m *task.Machine) {
	r.Deliverables = []string{"The result: " + task.Code(task.Numbered(m.Spec.Output.Result, m.Best.Number))}
	var changed []string
	for _, round := range m.Rounds[:m.Best.Number] {
		if round.Work.Commit != "" {
			changed = append(changed, round.Work.Files...)
		}
	}
	if slices.Sort(changed); len(changed) > 0 {
		r.Deliverables = append(r.Deliverables, fmt.Sprintf("The edits: branch %s, at %.10s", task.Code(r.Branch), r.Commit))
	}
	for _, file := range slices.Compact(changed) {
		r.Deliverables = append(r.Deliverables, "Changed: "+task.Code(file))
	}
	for _, item := range m.Best.Work.Result.Outline().Items("## Output Files") {
		r.Deliverables = append(r.Deliverables, "Named by the agent: "+item)
	}
}

func (r report) markdown() string {
	var b strings.Builder
	section := func(heading string, items []string, otherwise string) {
		if len(items) == 0 {
			items = []string{otherwise}
		}
		fmt.Fprintf(&b, "\n%s\n\n", heading)
		for _, item := range items {
			fmt.Fprintf(&b, "- %s\n", inert(item))
		}
	}
	fmt.Fprintf(&b, "---\n%s---\n\n# Iterative Refinement Report\n\nTask: %s\n", task.YAML(r.reportHead), inert(r.Task))
	b.WriteString("\n## Quality History\n\n| Round | Status | Quality | Completeness | Graded by | Checks | Verdict |\n|---|---|---|---|---|---|---|\n")
	for _, round := range r.Rounds {
		fmt.Fprintf(&b, "| %s |\n", strings.Join(r.cells(round), " | "))
	}
	section("## Final Summary", slices.Concat(r.Summary, r.Warnings), "")
	b.WriteString("\n## Verdicts\n")
	if r.checks == 0 {
		b.WriteString("\nNo check command was given, so hone verified the form of the result, but not that it is right.\n")
	}
	section("### Checked by hone", r.Checked, "Nothing.")
	section("### Graded by a reviewing agent", r.Reviewed, "Nothing: there was no review.")
	section("### Only self-reported", r.SelfReported, "Nothing that could be read.")
	section("## Next steps", r.NextSteps, "None.")
	section("## Deliverables", r.Deliverables, "None.")
	return b.String() + "\n" + result.Marker + "\n"
}

func (r report) cells(round loggedRound) []string {
	quality, grader, checks, verdict := "-", "-", "-", "failed"
	if round.Quality != nil {
		quality, grader = string(*round.Quality), "self-reported"
	}
	if round.Review != nil {
		grader = "agent and reviewer"
	}
	if r.checks > 0 {
		passed := slices.DeleteFunc(slices.Clone(round.Checks), func(c loggedCheck) bool { return !c.Passed })
		checks = fmt.Sprintf("%d of %d", len(passed), r.checks)
	}
	if round.Passed {
		verdict = "accepted"
	} else if round.ID == *r.BestRound {
		verdict = "failed, but the best"
	}
	completeness := cmp.Or(result.Grade{Completeness: round.Completeness}.Percent(), "-")
	return []string{fmt.Sprint(round.ID), string(round.Status), quality, completeness, grader, checks, verdict}
}

// inert keeps a line of someone else's text from opening a heading, a fence or
// HTML. Code spans are safe as they stand.
func inert(line string) string {
	line = text.Line(line, 2000)
	var b strings.Builder
	if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
		b.WriteByte('\\')
	}
	for line != "" {
		length := 1
		if ticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]; ticks != "" {
			length = len(ticks) + spanEnd(line[len(ticks):], len(ticks))
		} else if line[0] == '\\' {
			length = min(2, len(line))
		} else if line[0] == '<' {
			b.WriteByte('\\')
		}
		b.WriteString(line[:length])
		line = line[length:]
	}
	return b.String()
}

// spanEnd returns where the first run of exactly n backticks ends, or 0.
func spanEnd(s string, n int) int {
	run := 0
	for i, r := range s + " " {
		switch {
		case r == '`':
			run++
		case run == n:
			return i
		default:
			run = 0
		}
	}
	return 0
}
