package loop

import (
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/trial"
)

// Estimates are the judge's figures for the whole run. They are journalled with
// every decision, so that a later judge never changes what an old run reported.
type Estimates struct {
	Best  float64 `json:"best"`
	Noise float64 `json:"noise,omitempty"`
	// Headline comes only with the End, and with an amendment.
	Headline *run.Headline `json:"headline,omitempty"`
}

func (m *Machine) estimatesOf(model *judge.Model) *Estimates {
	return &Estimates{Best: model.Best(), Noise: model.SampleNoise(m.Terms.Judge)}
}

// estimatesAfter returns the estimates as they will be once t's candidate is kept.
func (m *Machine) estimatesAfter(t trial.Trial) *Estimates {
	model := m.Model
	model.Keep(m.Terms.Judge, t.Trial, string(t.Candidate))
	return m.estimatesOf(&model)
}

// reported returns the figures to show. A format 1 journal has none of its own,
// so there they come from its samples.
func (m *Machine) reported() Estimates {
	if m.estimates != nil {
		return *m.estimates
	}
	return *m.estimatesOf(&m.Model)
}
