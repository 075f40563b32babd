package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
)

func wantAll(t *testing.T, out string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("no %q in:\n%.3000s", phrase, out)
		}
	}
}

func TestEachIdeaIsListedOnceWithItsFate(t *testing.T) {
	rows := runtest.Decided()
	for i := range rows[1:] {
		rows[i+1].Idea = fmt.Sprint("Idea ", rows[i+1].Iteration)
	}
	s := runtest.Summary(rows)
	s.Status = run.CapReached
	rows = append(rows, run.Row{Iteration: 99, Status: run.Rework, Idea: "Cut short"})
	r := record{summary: s, rows: rows, notes: run.Notes{UntriedIdeas: []string{"Cut short"}}}.in(t.TempDir())
	md := r.Markdown()
	wantAll(t, md, "| Idea 1 | 1 | kept | 10.0% better", "| kept in a group |", "| held | perhaps", "| Cut short |  | not tried |  |")
	if strings.Count(md, "Cut short") != 1 {
		t.Errorf("an idea without a verdict is not listed once:\n%s", md)
	}
	wantAll(t, pageOf(t, r), "<h2>Your ideas", `id="idea-1" data-open="1"`, "not tried", "<dt>Your idea</dt><dd>Idea 1</dd>")
}

func TestTheAgentsNotesStayText(t *testing.T) {
	s, rows := sampleRun()
	r := record{summary: s, rows: rows, notes: run.Notes{Notebook: "```\n<i>@you " + key + "\x1b[31m"}}.in(t.TempDir())
	wantAll(t, r.Markdown(), notebookCaveat, "``````\n```\n<i>@you [masked API_KEY]\n``````")
	wantAll(t, pageOf(t, r), notebookCaveat, "&lt;i&gt;@you [masked API_KEY]</pre>")
}

func TestIdeasAndNotesFitInADescription(t *testing.T) {
	s, _ := sampleRun()
	long := strings.Repeat("@", 400)
	rows := slices.Repeat([]run.Row{{Status: run.Keep, Description: long, Idea: long}}, 500)
	for i := range rows {
		rows[i].Iteration = i + 1
	}
	md := record{summary: s, rows: rows, notes: run.Notes{Notebook: strings.Repeat("`", 100_000)}}.in(t.TempDir()).Markdown()
	if len(md) > 65536 {
		t.Errorf("the description has %d bytes", len(md))
	}
	wantAll(t, md, "### Kept", "more, which the HTML report lists", notebookCaveat)
}
