package refine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// The log numbers its rows straight through: the prompt as given is 0, and then
// comes a row for each round, each handoff and each harvested prompt.

// The reasons of a refinement's rows.
const (
	refined   run.Reason = "refined"
	handedOff run.Reason = "handed_off"
	harvested run.Reason = "harvested"
	partial   run.Reason = "not_accepted"
)

// Rows returns the log, oldest first.
func (m *Machine) Rows() []run.Row { return m.rows }

// Documents returns the texts behind a row: a lens's diff, or a prompt.
func (m *Machine) Documents(row int) []run.Document {
	if row < 0 || row >= len(m.documents) {
		return nil
	}
	return m.documents[row]
}

// Notes returns the newest prompt.
func (m *Machine) Notes() (notes run.Notes) {
	if it := m.Current(); it != nil {
		notes.Product = &run.Document{Title: "The prompt as it stands", Text: it.Final()}
	}
	return notes
}

func (m *Machine) log(row run.Row, spend run.Spend, documents ...run.Document) {
	row.Iteration, row.Time, row.Tokens = len(m.rows), m.Now, spend.Tokens
	if !spend.Unpriced {
		row.CostUSD = spend.USD
	}
	m.rows, m.documents = append(m.rows, row), append(m.documents, documents)
}

func words(prompt string) *float64 { return new(float64(lens.Words(prompt))) }

func (m *Machine) logPrompt(it *Iteration) {
	row := run.Row{Status: run.Baseline, Value: words(it.Prompt), Description: text.Line(it.Prompt, 200)}
	if it.Number > 1 {
		row.Status, row.Reason, row.Detail = run.Keep, harvested, fmt.Sprintf("iteration %d", it.Number)
	}
	m.log(row, run.Spend{}, run.Document{Title: "Prompt", Text: it.Prompt})
}

func (m *Machine) logRound(a Action, r Round, before string) {
	row := run.Row{
		Status: run.Keep, Reason: refined, Value: words(r.Prompt),
		Description: fmt.Sprintf("round %d, %s", a.Round, a.Lens), Detail: lens.Summarize(before, r.Prompt),
	}
	documents := []run.Document{{Title: "What " + string(a.Lens) + " changed", Text: lens.Diff(before, r.Prompt), Diff: true}}
	switch {
	case r.Prompt == before:
		row.Status, row.Reason, row.Detail, documents = run.Discard, run.NoChange, "", nil
	case r.Degraded:
		row.Reason = Degraded
	}
	if len(r.SentBack) > 0 {
		documents = append(documents, run.Document{Title: "Sent back", Text: strings.Join(text.Strings(r.SentBack), "\n")})
	}
	m.log(row, m.round.spend, append(documents, run.Document{Title: "Prompt", Text: r.Prompt})...)
}

func (m *Machine) logHandoff(a Action, h Handoff) {
	row := run.Row{Status: run.Keep, Reason: handedOff, Description: m.describe(a), Detail: h.RunID}
	if h.Commit != "" && h.Commit != a.Base {
		row.Base, row.Commit = a.Base, h.Commit
	}
	switch {
	case h.Error != "":
		row.Status, row.Reason, row.Detail = run.Blocked, HandoffFailed, text.Line(h.Error, 200)
	case h.Partial:
		row.Reason = partial
	}
	m.log(row, m.PartSpent, run.Document{Title: "Handed off", Text: a.Prompt})
}

func (m *Machine) describe(a Action) string {
	switch {
	case a.Kind == Call:
		return fmt.Sprintf("round %d, %s", a.Round, a.Lens)
	case a.Kind == Hand && a.Parts > 1:
		return fmt.Sprintf("%s, child %d of %d", m.Spec.Handoff(), a.Part, a.Parts)
	case a.Kind == Hand:
		return m.Spec.Handoff()
	case a.Kind == Survey:
		return "reading the repository"
	case a.Kind == Ask:
		return "approval"
	}
	return ""
}

func (m *Machine) warn(it *Iteration, warning string) {
	if !slices.Contains(it.Warnings, warning) {
		it.Warnings = append(it.Warnings, warning)
	}
	if !slices.Contains(m.warnings, warning) {
		m.warnings = append(m.warnings, warning)
	}
}

func (m *Machine) lastHandoff() Handoff {
	for _, it := range slices.Backward(m.Iterations) {
		if n := len(it.Handoffs); n > 0 {
			return it.Handoffs[n-1]
		}
	}
	return Handoff{}
}

// Summary counts a single refinement's rounds, or a loop's iterations, of which
// those that were handed off count as kept.
func (m *Machine) Summary() run.Summary {
	s := m.Life.Summary()
	s.Goal, s.Unit, s.Warnings = text.Line(m.Spec.Prompt, 400), "words", m.warnings
	s.Traits = run.Traits{Counts: m.either("round", "iteration"), Row: "step", Endings: endings}
	if m.Head != m.Spec.Start {
		s.Start, s.Head = m.Spec.Start, m.Head
	}
	if last := m.lastHandoff(); m.Spec.Continue && last.Partial {
		s.Warnings = append(slices.Clip(s.Warnings), fmt.Sprintf("The last task was not accepted; `hone status --run %s` says what it lacks.", last.RunID))
	}
	if it := m.Current(); m.Spec.Continue {
		s.Continued, s.Iterations, s.IterationCap = true, len(m.Iterations), m.Cap
		s.Keeps = s.Iterations
		if it != nil && len(it.Handoffs) == 0 {
			s.Keeps--
		}
	} else if it != nil {
		s.Iterations, s.Keeps, s.IterationCap = len(it.Rounds), len(it.Rounds), len(m.Spec.Planned())
	}
	switch {
	case m.Ending() != nil:
	case m.underWay != nil:
		s.Phase = m.describe(*m.underWay)
	case m.setback.failure != nil && !m.setback.hopeless && m.obstacle() == nil:
		s.Phase, s.Stage = m.setback.describe(), run.Pausing
	}
	return s
}
