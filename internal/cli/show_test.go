package cli

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/testkit/runtest"
)

func TestShowKeepsAnEstimateApartFromAProof(t *testing.T) {
	rows := runtest.Decided()
	for i, phrases := range map[int][]string{
		5: {"Group       2 and 4 together are 3.5% better", "Value       873 alone", "Effect      perhaps 3.0% better", "not proven"},
		6: {"Verdict     keep, improved, after it was held", "Effect      2.1% better"},
		8: {"Verdict     held: ", "Effect      perhaps 1.5% better"},
	} {
		var b strings.Builder
		narrate.Clauses(&b, attemptClauses(rows[i], nil, nil, runtest.Summary(rows)))
		for _, phrase := range phrases {
			if !strings.Contains(b.String(), phrase) {
				t.Errorf("%q is missing from:\n%s", phrase, b.String())
			}
		}
	}
}
