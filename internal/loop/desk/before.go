package desk

import (
	"fmt"
	"math"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Before is hone's latest reading of the code that an agent starts from.
type Before struct {
	Value float64   `json:"value"`
	Cases []float64 `json:"cases,omitempty"`
	// Judge has the direction and the names of the cases.
	Judge judge.Config `json:"judge"`
	// Exact means that another reading would be the same. Otherwise Noise is the share by which they vary, if that is known.
	Exact bool    `json:"exact,omitempty"`
	Noise float64 `json:"noise,omitempty"`
}

// BeforeOf returns nil if hone has no reading of the commit.
func BeforeOf(m *loop.Machine, commit sha.Commit) *Before {
	sight, c := m.Sight(commit), m.Terms.Judge
	if sight.Verify == "" {
		return nil
	}
	p := m.Model.Profile(c)
	b := &Before{Value: sight.Sample.Value, Cases: sight.Sample.Cases, Judge: judge.Config{Higher: c.Higher, Percent: c.Percent, Cases: c.Cases}, Exact: p.Exact}
	// The noise of pairs that run together is not that of a run on its own.
	if !c.Together && !m.Model.AroundZero(c) {
		b.Noise = max(p.Noise, p.SeedNoise)
	}
	return b
}

// compare returns the sentences that follow a reading of the agent's.
func (b *Before) compare(now judge.Sample, unit string) string {
	if b == nil {
		return ""
	}
	effect := judge.Between(b.Judge, b.Value, now.Value)
	words := fmt.Sprintf(" Before your edit it read %s: %s.", metric.Format(b.Value, unit), effect)
	const telling = 3 * math.Sqrt2 // standard deviations of one reading
	switch {
	case b.Exact:
		return words + b.changedCases(now.Cases, unit)
	case b.Noise == 0:
		return words + " The metric may be noisy, and then one reading means little."
	case math.Abs(effect.Gain) < telling*b.Noise:
		return words + " That means little: readings of the same code vary by about " + text.Percent(b.Noise) + ". hone will judge by paired runs."
	}
	return words + " That is beyond the usual noise of " + text.Percent(b.Noise) + ", but it is one reading, and the machine's load may have changed."
}

func (b *Before) changedCases(now []float64, unit string) (lines string) {
	if len(now) != len(b.Cases) || len(now) != len(b.Judge.Cases) {
		return ""
	}
	var better, worse []string
	for i, name := range b.Judge.Cases {
		switch gain := judge.Between(b.Judge, b.Cases[i], now[i]).Gain; {
		case gain > 0:
			better = append(better, prompt.Move(name, b.Cases[i], now[i], unit))
		case gain < 0:
			worse = append(worse, prompt.Move(name, b.Cases[i], now[i], unit))
		}
	}
	list := func(moves []string, how string) string {
		if len(moves) == 0 {
			return ""
		}
		return "\n" + text.Count(len(moves), "case") + " " + how + ": " + text.Head(strings.Join(moves, "; "), 4<<10)
	}
	return list(better, "better") + list(worse, "worse")
}
