package narrate

import (
	"testing"

	"github.com/hone/hone/internal/judge"
)

func TestACasesEffectIsNotTakenForItsValue(t *testing.T) {
	for want, effect := range map[string]judge.Effect{
		"* q1  1  better by 1":  {Gain: 1, Exact: true},
		"* q1  1  worse by 0.5": {Gain: -0.5, Exact: true},
		"* q1  1  50.0% better": {Gain: 0.5, Exact: true, Relative: true},
	} {
		if got := columns([]judge.Case{{Name: "q1", Value: 1, Effect: effect, Moved: true}}, ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
