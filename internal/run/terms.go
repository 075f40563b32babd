package run

import (
	"fmt"
	"time"

	"github.com/hone/hone/internal/text"
)

// The directions of a metric.
const (
	Lower  = "lower"
	Higher = "higher"
)

// Workspace is how each tree is prepared.
type Workspace struct {
	Setup        string   `json:"setup,omitempty"`
	Build        string   `json:"build,omitempty"`
	Copy         []string `json:"copy,omitempty"`
	Link         []string `json:"link,omitempty"`
	Cache        []string `json:"cache,omitempty"`
	From         string   `json:"from,omitempty"`
	IncludeDirty bool     `json:"include_dirty,omitempty"`
}

// Cadence is how often progress is reported: every so many iterations, or
// every so often.
type Cadence struct {
	Iterations int           `json:"iterations,omitempty"`
	Interval   time.Duration `json:"interval,omitempty"`
}

// String describes the cadence, and is empty when there is none.
func (c Cadence) String() string {
	switch {
	case c.Iterations > 0:
		return fmt.Sprintf("progress every %d iterations", c.Iterations)
	case c.Interval > 0:
		return "progress every " + text.Duration(c.Interval)
	}
	return ""
}

// DueAfter reports whether the row ends an iteration after which progress is due.
func (c Cadence) DueAfter(row Row, s Summary) bool {
	return c.Iterations > 0 && row.Status != Rework && s.Iterations > 0 && s.Iterations%c.Iterations == 0
}

// Clause is one labelled line of the contract as the user sees it.
type Clause struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Tuner is the agent name of the built-in proposer.
const Tuner = "tune"

// The run files that need no approval, in the repository's root.
const (
	DefaultLog     = "autoresearch-loop.log"
	DefaultLessons = "autoresearch-lessons.md"
)
