package prompt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestEarlierDeadEndsAreBoundedAndShared(t *testing.T) {
	long := Earlier{Summary: run.Summary{Imported: true, Source: "long.tsv", Metric: "loss"}}
	for i := range 5000 {
		long.Rows = append(long.Rows, run.Row{Status: run.Discard, Description: fmt.Sprintf("idea %d %s", i, strings.Repeat("x", 300))})
	}
	short := Earlier{Summary: run.Summary{RunID: "r1", Metric: "score"}, Rows: []run.Row{
		{Status: run.Discard, Reason: run.Crash, Description: "threads"},
		{Status: run.Discard, Reason: run.OutOfScope, Description: "never measured"},
		{Status: run.Discard, Reason: run.Explored, Description: "groundwork", Step: &run.Step{Followed: true}},
		{Status: run.Discard, Description: "Second try"},
		{Status: run.Keep, Description: "second try"},
	}}
	got := EarlierDeadEnds([]Earlier{long, long, long, short}, "score")
	const want = "From hone's run r1, on score:\n- threads (crash)\n\nImported from long.tsv, on loss, not measured by hone:\n- idea 4999 "
	if !strings.HasPrefix(got, want) || len(got) > earlierBytes || strings.Count(got, "idea 4999 ") != 1 {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
}
