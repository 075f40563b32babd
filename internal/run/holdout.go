package run

import "github.com/hone/hone/internal/judge"

// Holdout is a commit's score on the inputs that were held back. An agent that
// saw it could fit them too, so it must reach no prompt, lesson, file in the
// checkout, commit message or MCP answer.
type Holdout struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"`
	// Before is the score of the commit that it is compared with, if there is one.
	Before *float64 `json:"before,omitempty"`
	// Effect and Pairs are set when the two were measured in pairs.
	Effect *judge.Effect `json:"effect,omitempty"`
	Pairs  int           `json:"pairs,omitempty"`
}

// HoldoutOf returns the score that a comparison gives, or nil if it has no pair.
func HoldoutOf(c judge.Comparison, unit string) *Holdout {
	if c.Pairs == 0 {
		return nil
	}
	return &Holdout{Value: c.Candidate, Unit: unit, Before: &c.Incumbent, Effect: &c.Effect, Pairs: c.Pairs}
}
