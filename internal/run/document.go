package run

// Document is text that belongs to one iteration of a run and is too long for
// its row: a round's result and feedback, or the difference that a lens made.
type Document struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	// Diff marks Text as a unified diff.
	Diff bool `json:"diff,omitempty"`
}

// Documented is a machine that has documents to show.
type Documented interface {
	Documents(iteration int) []Document
}
