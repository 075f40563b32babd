package run

import "cmp"

// A kind of run describes itself with the types in this file, so that no view
// has to ask which kind it is showing.

// Traits are how a kind of run differs from a metric run, whose traits are the
// zero value. They follow from the spec alone, so they are never stored.
type Traits struct {
	// Counts is what Summary.Iterations counts, such as "round".
	Counts string
	// Row is what a row of the log is called, if there are more rows than that.
	Row string
	// Passed is set by a kind that keeps its best try even when that one falls
	// short. Only a row with this reason is then a success.
	Passed Reason
	// Value is what a row's value measures, in a run without a metric.
	Value string
	// Endings has words for each Summary.Reason that is a code for programs.
	Endings map[string]string
}

// Noun returns what the summary's iterations are called.
func (t Traits) Noun() string { return cmp.Or(t.Counts, "attempt") }

// RowNoun returns what one row of the log is called.
func (t Traits) RowNoun() string { return cmp.Or(t.Row, t.Noun()) }

// FallsShort reports whether a row has failed to pass, even if it was kept.
func (t Traits) FallsShort(r Row) bool { return t.Passed != "" && r.Reason != t.Passed }

// Notes are what a run has to show besides its summary and its rows. Any may be empty.
type Notes struct {
	Contract, Lessons []Clause
	// LessonsFile is where the run writes its lessons, if it chose a file.
	LessonsFile string
	// Notebook is what the agents have written for each other.
	Notebook string
	// UntriedIdeas are those of the user's that have no row yet.
	UntriedIdeas []string
	// Product is the text that the run is working on, as it stands.
	Product *Document
}

// Document is text that belongs to one iteration of a run and is too long for
// its row: a round's result and feedback, or the difference that a lens made.
type Document struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	// Diff marks Text as a unified diff.
	Diff bool `json:"diff,omitempty"`
}
