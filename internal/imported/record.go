package imported

import (
	"errors"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
)

// RunKind is the kind, in a journal's header, of an imported history.
const RunKind = "import"

// Spec heads the journal of an import.
type Spec struct {
	// Source is the base name of the file.
	Source string `json:"source"`
}

// Event is one line of an import's journal. Exactly one field is set. The summary
// comes last. It is stored, so that a later reader's rules never change an earlier import.
type Event struct {
	Row     *run.Row     `json:"row,omitempty"`
	Lesson  string       `json:"lesson,omitempty"`
	Summary *run.Summary `json:"summary,omitempty"`
}

// Events returns the history as the lines of a journal.
func (h History) Events() []Event {
	var events []Event
	for i := range h.Rows {
		events = append(events, Event{Row: &h.Rows[i]})
	}
	for _, lesson := range h.Lessons {
		events = append(events, Event{Lesson: lesson})
	}
	return append(events, Event{Summary: &h.Summary})
}

// Record is an import's journal, folded.
type Record struct {
	Spec
	history  History
	complete bool
}

// Apply folds in the next event.
func (r *Record) Apply(e Event) error {
	switch {
	case r.complete:
		return errors.New("an event follows the end of the import")
	case e.Row != nil:
		e.Row.Imported = true
		r.history.Rows = append(r.history.Rows, *e.Row)
	case e.Summary != nil:
		r.history.Summary, r.complete = *e.Summary, true
	default:
		r.history.Lessons = append(r.history.Lessons, e.Lesson)
	}
	return nil
}

// Rows returns the attempts, oldest first.
func (r *Record) Rows() []run.Row { return r.history.Rows }

// Lessons returns the entries of an imported lessons file, in Markdown.
func (r *Record) Lessons() []string { return r.history.Lessons }

// Notes returns the lessons.
func (r *Record) Notes() (notes run.Notes) {
	for _, lesson := range r.Lessons() {
		notes.Lessons = append(notes.Lessons, run.Clause{Label: "Imported", Text: strings.TrimSpace(lesson)})
	}
	return notes
}

// Summary reports the history as stopped, since it is not hone's to go on with.
func (r *Record) Summary() run.Summary {
	s := r.history.Summary
	s.Imported, s.Source = true, r.Source
	s.Status, s.Reason = run.UserStop, "imported from "+r.Source
	s.Warnings = slices.Clip(s.Warnings)
	if !s.StartedAt.IsZero() && s.UpdatedAt.After(s.StartedAt) {
		s.ElapsedSeconds = s.UpdatedAt.Sub(s.StartedAt).Seconds()
	}
	if !r.complete {
		s.Status, s.Reason = run.Interrupted, "the import was cut short; import "+r.Source+" again"
	}
	return s
}
