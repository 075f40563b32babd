package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text/secret"
	"github.com/hone/hone/internal/view"
)

const (
	markup = `<i>"'</script>`
	key    = "k3y<&>0123456789abcdef"
)

// record stands in for a machine.
type record struct {
	summary   run.Summary
	rows      []run.Row
	documents []run.Document
	notes     run.Notes
}

func (r record) Summary() run.Summary         { return r.summary }
func (r record) Rows() []run.Row              { return r.rows }
func (r record) Documents(int) []run.Document { return r.documents }

func (r record) in(dir string) *Run {
	stored := &store.Run{ID: "r1", Dir: dir, Header: journal.Header{Kind: r.summary.Kind}}
	return Of(&host.Site{Masker: secret.FromEnv([]string{"API_KEY=" + key})}, &view.View{Run: stored, Record: r, Notes: func() run.Notes { return r.notes }})
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b bytes.Buffer
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func pageOf(t *testing.T, r *Run) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return r.HTML(t.Context(), w) })
}

func wellFormed(svg string) error {
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func TestTextIsEscapedAndMaskedInEveryFormat(t *testing.T) {
	const said = markup + key + "\x1b[31m\x00\u202e"
	s, rows := sampleRun()
	s.Outcome = said
	s.Goal, s.Reason, s.Metric, s.Unit, s.Detail, s.Lesson, s.Warnings = said, said, said, said, said, said, []string{said}
	row := &rows[2]
	row.Description, row.Detail, row.Suspect, row.Files, row.Others = said, said, said, []string{said}, map[string]float64{said: 1}
	row.Idea = said
	notes := run.Notes{Lessons: []run.Clause{{Text: said}}, Contract: []run.Clause{{Text: said}}, UntriedIdeas: []string{said}}
	r := record{s, rows, []run.Document{{Title: said, Text: said}, {Title: said, Text: "+" + said, Diff: true}}, notes}.in(t.TempDir())
	svg := written(t, r.SVG)
	if err := wellFormed(svg); err != nil {
		t.Error(err)
	}
	for format, out := range map[string]string{"html": pageOf(t, r), "svg": svg, "md": r.Markdown()} {
		for _, leak := range []string{"<i>", "0123456789abcdef", "\x1b", "\x00", "\u202e"} {
			if strings.Contains(out, leak) {
				t.Errorf("%s holds %q", format, leak)
			}
		}
		if !strings.Contains(out, "masked API") {
			t.Errorf("%s does not show that a secret was masked", format)
		}
	}
}

func TestImportedValuesAreMarked(t *testing.T) {
	s, rows := sampleRun()
	s.Imported, s.Headline = true, nil
	r := record{summary: s, rows: rows}.in(t.TempDir())
	attempt, err := r.Attempt(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{pageOf(t, r), written(t, r.SVG), r.Markdown(), string(attempt)} {
		if !strings.Contains(out, "not measured by hone") {
			t.Errorf("no mark in:\n%.2000s", out)
		}
	}
}

func TestARunWithoutAMetricShowsItsDocuments(t *testing.T) {
	r := record{
		run.Summary{Traits: refine.New(refine.Spec{}).Summary().Traits, Status: run.GoalMet, Reason: "converged", Iterations: 1},
		[]run.Row{{Iteration: 1, Status: run.Keep, Description: "Scope lens"}},
		[]run.Document{{Title: "Lens", Text: "--- a\n+++ b\n@@ -1 +1 @@\n--- rule\n+new\n", Diff: true}},
		run.Notes{Product: &run.Document{Title: "The prompt as it stands", Text: "new"}},
	}.in(t.TempDir())
	page := pageOf(t, r)
	for _, want := range []string{"Converged", "Step 1", "The prompt as it stands", `<span class="remove">--- rule`, "<ins>+1</ins> <del>−1</del>"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if err := r.SVG(io.Discard); !errors.Is(err, ErrNoChart) {
		t.Errorf("SVG: %v", err)
	}
}

func TestATasksBestRoundIsNotShownAsPassed(t *testing.T) {
	rows := []run.Row{{Iteration: 1, Status: run.Keep, Reason: "check_failed"}, {Iteration: 2, Status: run.Keep, Reason: "accepted"}}
	entries := record{summary: run.Summary{Traits: task.New(task.Defaults()).Summary().Traits}, rows: rows}.in(t.TempDir()).Entries()
	if entries[0].Group != "failed" || entries[1].Group != "keep" {
		t.Errorf("%+v", entries)
	}
}

func TestLogsAreBoundedAndNeverReachedThroughALink(t *testing.T) {
	s, rows := sampleRun()
	own, linked := t.TempDir(), t.TempDir()
	logs := filepath.Join(own, "logs")
	err := errors.Join(os.Mkdir(logs, 0o755), os.Symlink(logs, filepath.Join(linked, "logs")),
		os.WriteFile(filepath.Join(logs, "2.log"), []byte("first\n"+strings.Repeat("filler\n", maxLog)+"last"), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	for dir, shown := range map[string]bool{own: true, linked: false} {
		html, err := record{summary: s, rows: rows}.in(dir).Attempt(t.Context(), 2)
		if out := string(html); err != nil || strings.Contains(out, "filler\nlast") != shown || strings.Contains(out, "first") {
			t.Errorf("%d bytes, error %v; the log's end should show: %t", len(out), err, shown)
		}
	}
}

func TestDriftIsExplained(t *testing.T) {
	s, rows := sampleRun()
	if note := drift(s, rows); note != "" {
		t.Errorf("without drift: %s", note)
	}
	s.Headline.Start = 0.1
	if note := drift(s, rows); !strings.Contains(note, "200 ms at first and 100 ms at the end") {
		t.Errorf("with drift: %q", note)
	}
}

func TestAnOutlierDoesNotFlattenTheChart(t *testing.T) {
	s := fit([]float64{100, 90}, []float64{95, 102, 104, 5000})
	if !s.holds(104) || s.holds(200) || s.log {
		t.Errorf("scale %+v", s)
	}
	if s := fit([]float64{1000, 2}, nil); !slices.Equal(s.ticks(7), []float64{10, 100, 1000}) {
		t.Errorf("ticks %v", s.ticks(7))
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	values := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, -1, math.MaxFloat64, -math.MaxFloat64, 5e-324}))
	verdicts := rapid.SampledFrom([]run.Verdict{run.Keep, run.Discard})
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		s, rows := sampleRun()
		rows[0].Value = new(values.Draw(t, "baseline"))
		for i := 1; i < len(rows); i++ {
			rows[i].Value, rows[i].Status = rapid.Ptr(values, true).Draw(t, "value"), verdicts.Draw(t, "verdict")
		}
		s.Headline = nil
		r := record{summary: s, rows: rows}.in(dir)
		var svg strings.Builder
		if err := r.SVG(&svg); err != nil || strings.Contains(svg.String(), "NaN") || strings.Contains(svg.String(), "Inf") {
			t.Fatalf("%v\n%s", err, svg.String())
		}
		for _, e := range r.Entries() {
			if inside := e.X >= 0 && e.X <= 100 && e.Y >= 0 && e.Y <= share(floor, plotHeight); !inside {
				t.Fatalf("%+v is outside the chart", e)
			}
		}
	})
}

func TestWarningsGoWhereverTheClaimGoes(t *testing.T) {
	s, rows := sampleRun()
	s.Warnings = []string{"Read `<i>`.", "A lone ` stays."}
	r := record{summary: s, rows: rows}.in(t.TempDir())
	claim, _ := Claim(s)
	page := pageOf(t, r)
	for want, out := range map[string]string{
		"25.0% better · 2 warnings": claim, "The run has 2 warnings.": written(t, r.SVG),
		"Read <code>&lt;i&gt;</code>.": page, "A lone ` stays.": page,
	} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%.2000s", want, out)
		}
	}
}

func TestTheListGivesNoFigureWithinNoise(t *testing.T) {
	s, rows := sampleRun()
	rows[1].Effect = &judge.Effect{Gain: 0.007, Low: -0.03, High: 0.04, Relative: true, Bounded: true}
	if e := (record{summary: s, rows: rows}).in(t.TempDir()).Entries(); e[1].Effect != "within noise" || e[2].Effect != "25.0% better" {
		t.Errorf("%+v", e)
	}
}

func TestACostThatIsKnownInPartIsShown(t *testing.T) {
	if f := spendFigure(run.Summary{Tokens: 9000, CostAtLeast: 5.25}); f.Value != "≥ $5.25" {
		t.Errorf("%+v", f)
	}
}

func TestTheClockRunsOnlyWhileTheRunDoes(t *testing.T) {
	now := time.Now()
	for state, want := range map[run.Status]string{run.Running: "20m", run.Interrupted: "30s"} {
		s := run.Summary{Status: state, ElapsedSeconds: 30, UpdatedAt: now.Add(-20 * time.Minute)}
		if got := timeFigure(s, now).Value; got != want {
			t.Errorf("%s: %s, want %s", state, got, want)
		}
	}
}

func TestAFullLegendWraps(t *testing.T) {
	s, rows := sampleRun()
	rows = append(rows, run.Row{Iteration: 4, Reason: run.GuardFailed, Value: new(0.16)}, run.Row{Iteration: 5, Value: new(9.0)})
	if svg := written(t, record{summary: s, rows: rows}.in(t.TempDir()).SVG); !strings.Contains(svg, "translate(0 18)") {
		t.Errorf("the legend has one line:\n%s", svg)
	}
}

func TestADiffThatIsCutIsCountedWhole(t *testing.T) {
	diff := run.Document{Text: "@@ -1 +1,20001 @@\n" + strings.Repeat("+a line of some length\n", 20001) + "-old\n", Diff: true}
	if d := (record{}).in(t.TempDir()).document(diff, ""); d.Added != 20001 || d.Removed != 1 || len(d.Lines) > 10000 || d.Note == "" {
		t.Errorf("+%d -%d in %d lines; note %q", d.Added, d.Removed, len(d.Lines), d.Note)
	}
}

func TestATasksChartShowsWhichRoundWasAccepted(t *testing.T) {
	rows := []run.Row{
		{Iteration: 1, Status: run.Keep, Reason: "check_failed", Value: new(90.0)},
		{Iteration: 2, Status: run.Discard, Reason: "check_failed", Value: new(5.0)},
		{Iteration: 3, Status: run.Keep, Reason: task.Accepted, Value: new(100.0)},
	}
	s := task.New(task.Defaults()).Summary()
	marks := map[string]int{}
	for _, series := range chartOf(s, rows).Series {
		marks[series.Name] = strings.Count(series.Path, "M")
	}
	if want := map[string]int{"Accepted": 1, "Not accepted": 2}; !maps.Equal(marks, want) {
		t.Errorf("marks %v, want %v", marks, want)
	}
	svg := written(t, record{summary: s, rows: rows}.in(t.TempDir()).SVG)
	if !strings.Contains(svg, "completeness by round") || strings.Contains(svg, `class="best"`) || strings.Contains(svg, "is better") {
		t.Error(svg)
	}
}

func TestLongLabelsMoveThePlotAside(t *testing.T) {
	s, rows := sampleRun()
	s.Unit, s.Headline, s.Target = "ops", nil, nil
	rows[0].Value = new(9876543210.0)
	if svg := written(t, record{summary: s, rows: rows[:1]}.in(t.TempDir()).SVG); !strings.Contains(svg, `<svg x="140" y="112" width="752"`) {
		t.Error(svg)
	}
}
