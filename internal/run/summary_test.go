package run

import "testing"

func TestProgress(t *testing.T) {
	for want, s := range map[string]Summary{
		"25.0% better":    {Direction: Lower, Baseline: new(80.0), Best: new(60.0)},
		"25.0% worse":     {Direction: Higher, Baseline: new(80.0), Best: new(60.0)},
		"5 points better": {Direction: Higher, Unit: "%", Baseline: new(80.0), Best: new(85.0)},
	} {
		if got := s.Progress().String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
