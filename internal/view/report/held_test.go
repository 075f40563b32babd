package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
)

func decidedRun(t *testing.T) *Run {
	rows := runtest.Decided()
	rows[8].Description += markup + key
	return record{summary: runtest.Summary(rows), rows: rows}.in(t.TempDir())
}

func TestTheLineStepsWhenALateKeepHappenedByItsProvenValue(t *testing.T) {
	want := []step{{iteration: 0, value: 1000}, {iteration: 1, value: 900}, {iteration: 6, value: 881, late: true}, {iteration: 7, value: 850, late: true}}
	if got := steps(decidedRun(t).log().verdicts); !slices.Equal(got, want) {
		t.Errorf("steps %v, want %v", got, want)
	}
}

func TestAHeldAttemptIsNotDrawnWithTheGainOfLaterKeeps(t *testing.T) {
	rows := []run.Row{
		{Status: run.Baseline, Value: new(1000.0)},
		{Iteration: 1, Status: run.Discard, Held: true, Value: new(495.0), Effect: &judge.Effect{Gain: 0.01, Relative: true}},
		{Iteration: 2, Status: run.Keep, Value: new(500.0), Effect: &judge.Effect{Gain: 0.5, Relative: true}},
	}
	for direction, want := range map[string]float64{"lower": 990, "higher": 1010} {
		if got := chartOf(run.Summary{Direction: direction}, rows).height(rows[1]); got != want {
			t.Errorf("where %s is better it is drawn at %v, want %v", direction, got, want)
		}
	}
}

func TestTheListAgreesWithTheHeadline(t *testing.T) {
	r := decidedRun(t)
	counts := map[string]int{}
	for _, e := range r.Entries() {
		counts[e.Group]++
	}
	page := pageOf(t, r)
	want := fmt.Sprintf("<dd>%d<small>%d held, %d discarded</small>", counts["keep"], counts["held"], counts["discard"])
	if counts["held"] != 1 || !strings.Contains(page, want) {
		t.Errorf("the list has %v, but the page lacks %s", counts, want)
	}
	if strings.Contains(page+r.Markdown(), "0123456789abcdef") || strings.Contains(page, "<i>") {
		t.Error("the text of a held attempt is not masked and escaped")
	}
}

func TestAGroupsGainIsGivenOnceAndNeverAsAMembers(t *testing.T) {
	r := decidedRun(t)
	progress, err := r.Progress()
	if err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{string(progress), r.Markdown()} {
		if strings.Count(out, "3.5% better") != 1 || strings.Contains(out, "3.0% better") || strings.Contains(out, "2.0% better") {
			t.Errorf("wrong effects in:\n%s", out)
		}
		if !strings.Contains(out, "perhaps 1.5% better") || !strings.Contains(out, "Discarded: 2 not better.") {
			t.Errorf("the held attempt is not set apart in:\n%s", out)
		}
	}
	const table = `| 5 | Skip the copy | 881 | 2.1% better (95% interval 1.1% to 3.1%) |
| 4 | Intern the names | 850 | 2 and 4 together are 3.5% better (95% interval 2.0% to 5.0%) |
| 2 | Inline the lexer |  | in the same group |`
	if md := Markdown(r.Summary, runtest.Decided()); !strings.Contains(md, table) {
		t.Errorf("the keeps are not in the branch's order:\n%s", md)
	}
	member, _ := r.Attempt(t.Context(), 4)
	for _, want := range []string{"2 and 4 together are 3.5% better", "873 alone", "perhaps 3.0% better"} {
		if !strings.Contains(string(member), want) {
			t.Errorf("%q is missing from:\n%s", want, member)
		}
	}
}
