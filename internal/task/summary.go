package task

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text"
)

// Summary returns the task as it stands.
func (m *Machine) Summary() run.Summary {
	s, out := m.Life.Summary(), m.Spec.Output
	s.Goal, s.Unit, s.Start, s.Head = m.Spec.Title(), "%", m.Spec.Start, m.Head()
	s.Iterations, s.IterationCap, s.Keeps = len(m.Rounds), m.Cap, len(run.Keeps(m.rows))
	s.Discards = s.Iterations - s.Keeps
	s.Traits = run.Traits{Counts: "round", Passed: Accepted, Value: "completeness"}
	s.Phase, s.Stage = m.activity()
	if m.Best == nil {
		return s
	}
	s.Best, s.Outcome = m.Best.Verdict.Grade.Completeness, fmt.Sprintf("round %d: %s", m.Best.Number, m.Describe(m.Best))
	s.Output, s.Report = out.Path(Numbered(out.Result, m.Best.Number)), out.Path(out.Report)
	s.Warnings = m.Caveats()
	if m.Ended != nil && s.Detail == "" && !m.Accepted() {
		s.Detail = "Still failing:\n- " + strings.Join(m.Best.Verdict.Failures(), "\n- ")
		if work := m.Best.Work; work.Cut != "" || work.Result.Status == "" {
			s.Detail += "\nIf the agent needs longer to reach a result, raise --agent-timeout or --max-turns."
		}
	}
	return s
}

func (m *Machine) activity() (string, run.Stage) {
	switch {
	case m.Ended != nil:
	case m.running == nil && m.failure != nil:
		return fmt.Sprintf("waiting until %s to try the agent again: %s", m.retries.At.UTC().Format("Jan 2 15:04:05 MST"), m.failure.Message), run.Pausing
	case m.running != nil:
		if doing := map[Kind]string{Do: "working on", RunChecks: "checking", Review: "reviewing"}[m.running.Kind]; doing != "" {
			return fmt.Sprintf("%s round %d", doing, m.running.Round), run.Working
		}
	}
	return "", run.Working
}

// Describe sums a judged round up, and says whose word its grade is.
func (m *Machine) Describe(r *Round) string {
	line := "no grade"
	if grade := r.Verdict.Grade; grade.Quality != "" {
		source := "self-reported"
		if r.Reviewed() {
			source = "reviewed"
		}
		line = fmt.Sprintf("%s, %s (%s)", grade.Status, grade, source)
	}
	if len(m.Spec.Checks) > 0 {
		line += fmt.Sprintf("; %d of %d checks passed", r.ChecksPassed(), len(m.Spec.Checks))
	}
	return line
}

// Caveats returns what a reader of the best round's verdict must also know.
func (m *Machine) Caveats() []string {
	var caveats, touched []string
	for _, r := range m.Rounds[:m.Best.Number] {
		touched = append(touched, r.Work.Yardstick...)
	}
	if slices.Sort(touched); len(touched) > 0 {
		caveats = append(caveats, "The agent changed files that the checks may rest on, so read those changes: "+
			text.Line(strings.Join(slices.Compact(touched), ", "), 400)+".")
	}
	if last := m.Last(); m.Spec.InPlace && last != m.Best {
		caveats = append(caveats, fmt.Sprintf("Round %d was the best, but the work was done in place, so the files are as round %d left them.", m.Best.Number, last.Number))
	}
	return caveats
}

// Documents returns a round's result, review and feedback.
func (m *Machine) Documents(round int) []run.Document {
	if round < 1 || round > len(m.Rounds) {
		return nil
	}
	r := m.Rounds[round-1]
	documents := []run.Document{{Title: "Result", Text: m.ResultText(r)}}
	if r.Reviewed() {
		documents = append(documents, run.Document{Title: "Review", Text: r.Review.String() + "\n\n" + r.Review.Body + "\n"})
	}
	if r.Verdict.Feedback != "" {
		documents = append(documents, run.Document{Title: "Feedback", Text: r.Verdict.Feedback})
	}
	return documents
}

// FrontMatter is the head of a result as hone stores it: what the agent stated,
// in the standard form, with the round and its duration filled in.
type FrontMatter struct {
	result.Grade `yaml:",inline"`
	Errors       []string `json:"errors" yaml:"errors"`
	Warnings     []string `json:"warnings" yaml:"warnings"`
	TaskName     string   `json:"task_name" yaml:"task_name"`
	Round        int      `json:"round" yaml:"round"`
	DurationSec  int      `json:"duration_sec" yaml:"duration_sec"`
	Problems     []string `json:"problems,omitempty" yaml:"problems,omitempty"`
}

// FrontMatter returns the head of a round's result.
func (m *Machine) FrontMatter(r *Round) FrontMatter {
	own := r.Work.Result
	return FrontMatter{
		Grade: own.Grade, Errors: append([]string{}, own.Errors...), Warnings: append([]string{}, own.Warnings...),
		TaskName: cmp.Or(own.TaskName, m.Spec.Title()), Round: r.Number, DurationSec: int(math.Round(r.Work.Seconds)), Problems: own.Problems,
	}
}

// ResultText returns a round's result as hone stores it.
func (m *Machine) ResultText(r *Round) string {
	return "---\n" + YAML(m.FrontMatter(r)) + "---\n\n" + r.Work.Result.Body + "\n"
}

// YAML encodes plain data, with no line folded, since other tools read these
// files line by line.
func YAML(v any) string {
	data, err := yaml.Dump(v, yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
	if err != nil {
		panic(err) // only a type that YAML cannot hold fails
	}
	return string(data)
}
