package bench

import (
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
)

// Reading is one run of verify or the holdout.
type Reading struct {
	Sample judge.Sample `json:"sample"`
	// Form is present only when nothing was pinned yet.
	Form *Form `json:"form,omitempty"`
}

// Form is how the baseline's output was read. Later output is read the same way.
type Form struct {
	// Pins follows the order of contract.Metrics. It is empty for a holdout that
	// prints no number, of which only the exit status counts.
	Pins  []metric.Pin      `json:"pins,omitempty"`
	Units map[string]string `json:"units,omitempty"`
	Line  string            `json:"line,omitempty"`
}
