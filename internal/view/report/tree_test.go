package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
	"github.com/hone/hone/internal/text/sha"
)

func outline(t *tree) string {
	var b strings.Builder
	numbers := func(leaves []leaf) {
		for _, l := range leaves {
			fmt.Fprintf(&b, map[bool]string{false: " %d", true: " (%d)"}[l.Aside], l.Iteration)
		}
	}
	for _, k := range t.Knots {
		fmt.Fprintf(&b, "%s %d:", k.Group, k.Iteration)
		numbers(k.Leaves)
		for _, s := range k.Strands {
			fmt.Fprintf(&b, " | %s from %s, joins %v, moved %v:", s.Name, s.From, s.Joins, s.Moved)
			numbers(s.Steps)
		}
		b.WriteString("\n")
	}
	return b.String()
}

func TestTheTreeHangsEachAttemptOnItsParent(t *testing.T) {
	rows := []run.Row{{Status: run.Baseline, Commit: "start"}}
	add := func(status run.Verdict, reason run.Reason, base sha.Commit, step *run.Step) {
		rows = append(rows, run.Row{Iteration: len(rows), Status: status, Reason: reason, Base: base, Commit: sha.Commit(fmt.Sprint("c", len(rows))), Step: step})
	}
	add(run.Keep, run.Improved, "start", nil)
	add(run.Discard, run.NotBetter, "start", nil) // beside 1, and decided after it
	add(run.Discard, run.Dropped, "c1", nil)
	add(run.Discard, run.Crash, "c3", nil)
	add(run.Discard, run.NotBetter, "mine", nil)
	add(run.Discard, run.Explored, "start", &run.Step{Line: "1a", Followed: true})
	add(run.Discard, run.Explored, "mine", &run.Step{Line: "1b", From: 1, Followed: true})
	add(run.Discard, run.Explored, "c6", &run.Step{Line: "1a", From: 6})
	add(run.Keep, run.Improved, "mine", &run.Step{Line: "1a", From: 6})
	add(run.Discard, run.NotBetter, "rewritten since", nil)
	add(run.Discard, run.Explored, "rewritten since", &run.Step{Line: "2a", From: 1, Followed: true})
	link := func(iteration int, commit sha.Commit) loop.Link {
		return loop.Link{Change: loop.Change{Iteration: iteration, Commit: commit}}
	}
	const want = `baseline 0: 2
keep 1: | 2a from attempt 1, joins false, moved false: 11
dropped 3: 4
by-hand -1: 5 | 1b from attempt 1, joins false, moved false: 7 | 1a from the start, joins true, moved true: 6 (8) 9
keep 9: 10
by-hand -1:
`
	if got := outline(treeOf(run.Summary{Metric: "score"}, rows, []loop.Link{link(1, "c1"), link(0, "mine"), link(9, "c9"), link(0, "last")})); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheTreeFoldsOnlyWhatIsWorthAFold(t *testing.T) {
	for keeps, want := range map[int]int{maxKnots: 0, maxKnots + 2: 0, maxKnots + 3: 4} {
		rows := []run.Row{{Status: run.Baseline}}
		for len(rows) <= keeps {
			rows = append(rows, run.Row{Iteration: len(rows), Status: run.Keep})
		}
		if got := len(treeOf(run.Summary{}, rows, nil).Older); got != want {
			t.Errorf("with %d keeps, %d commits are folded away, want %d", keeps, got, want)
		}
	}
}

func TestTheChartGivesNoKeepTheGainsOfThoseBeforeIt(t *testing.T) {
	rows := []run.Row{
		{Status: run.Baseline, Value: new(100.0)},
		{Iteration: 2, Status: run.Keep, Former: &run.Former{Value: 90}},
		{Iteration: 3, Status: run.Keep, Former: &run.Former{Value: 80}},
		{Iteration: 5, Status: run.Keep, Value: new(70.0)},
	}
	c := chartOf(run.Summary{Metric: "score", Direction: run.Lower}, rows)
	want := fmt.Sprintf("M%.1f %.1fL%.1f %.1f", c.xOf(2), c.yOf(100), c.xOf(5), c.yOf(70))
	if c.Lapses != want || strings.Contains(c.Best, "V") {
		t.Errorf("the line is %s, bridged by %s; want no step, and the bridge %s", c.Best, c.Lapses, want)
	}
}

func TestAnAmendedRunSetsNoFormerValueBesideTodays(t *testing.T) {
	rows := run.Timeline(run.WithLosses(runtest.Amended()))
	s := runtest.Summary(rows)
	s.Unit, s.Best = "s", new(1.5)
	c := chartOf(s, rows)
	if c.y.high > 3 || c.steps[len(c.steps)-1].value != 1.5 {
		t.Errorf("the chart reaches %g, with the steps %v", c.y.high, c.steps)
	}
	written := Markdown(s, rows)
	wantAll(t, written, "**Fails the amended contract:** the guard", "before the drop of 2", "1 dropped")
	if strings.Contains(written, "850") || strings.Contains(written, "900") {
		t.Errorf("a former value is in:\n%s", written)
	}
}

func TestAStepIsDrawnOffWhatItBuiltOn(t *testing.T) {
	// The values are from when the branch had a keep that has since been dropped.
	step := func(iteration, from int, gain float64) run.Row {
		return run.Row{Iteration: iteration, Status: run.Discard, Reason: run.Explored, Value: new(50.0), Effect: &judge.Effect{Gain: gain}, Step: &run.Step{From: from}}
	}
	rows := []run.Row{{Status: run.Baseline, Value: new(100.0)}, step(1, 0, -10), step(2, 0, -5), step(3, 1, 4)}
	c := chartOf(run.Summary{Metric: "score", Direction: run.Lower}, rows)
	if got := fmt.Sprint(c.height(rows[1]), c.height(rows[2]), c.height(rows[3])); got != "110 105 106" {
		t.Errorf("the steps are drawn at %s", got)
	}
}
