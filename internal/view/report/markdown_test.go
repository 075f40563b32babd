package report

import (
	"bytes"
	"html"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	_ "github.com/hone/hone/internal/testkit/seeded"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

func sampleRun() (run.Summary, []run.Row) {
	effect := judge.Effect{Gain: 0.25, Low: 0.2, High: 0.3, Relative: true, Bounded: true}
	s := run.Summary{
		RunID: "r1", Kind: "loop", Status: run.CapReached, Goal: "Parse faster", Metric: "time", Unit: "s", Direction: "lower",
		Baseline: new(0.2), Best: new(0.15), Noise: 0.02, Iterations: 3, Keeps: 1, Discards: 2,
		Headline: &run.Headline{Start: 0.2, Final: 0.15, Effect: effect, Pairs: 10},
		Warnings: []string{"There is no guard."},
	}
	return s, []run.Row{
		{Status: run.Baseline, Value: new(0.2)},
		{Iteration: 1, Status: run.Discard, Reason: run.NotBetter, Value: new(0.21), Description: "Unroll"},
		{Iteration: 2, Status: run.Keep, Reason: run.Improved, Value: new(0.15), Description: "Reuse the buffer", Effect: &effect},
		{Iteration: 3, Status: run.Discard, Reason: run.Crash, Description: "Drop the check"},
	}
}

func TestMarkdown(t *testing.T) {
	const want = `## Parse faster

**25.0% better** (95% interval 20.0% to 30.0%): time 200 ms → 150 ms. Measured afresh, on 10 pairs of samples not used in any decision.

> [!WARNING]
> There is no guard.

### Kept

| Attempt | Change | time | Effect when kept |
|--:|---|--:|---|
| 2 | Reuse the buffer | 150 ms | 25.0% better (95% interval 20.0% to 30.0%) |

Discarded: 1 crash, 1 not better.

<sub>hone run r1 · 3 attempts · cap reached</sub>
`
	if got := Markdown(sampleRun()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestHeadlineClaimsNoMoreThanItsEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		edit         func(*run.Summary)
		claim, basis string
		tone         tone
	}{
		"fresh":           {func(*run.Summary) {}, "25.0% better", "Measured afresh", good},
		"not fresh":       {func(s *run.Summary) { s.Headline = nil }, "About 25% better", "may flatter", unsure},
		"higher":          {func(s *run.Summary) { s.Headline, s.Direction = nil, "higher" }, "About 25% worse", "may flatter", unsure},
		"interval over 0": {func(s *run.Summary) { s.Headline.Effect.Low = -0.1 }, "No clear gain", "afresh", unsure},
		"no interval":     {func(s *run.Summary) { s.Headline.Effect.Bounded = false }, "25.0% better", "afresh", unsure},
		"worse":           {func(s *run.Summary) { s.Headline.Effect = judge.Effect{Gain: -2, Exact: true} }, "2 worse", "afresh", bad},
		"no keep":         {func(s *run.Summary) { s.Keeps = 0 }, "Nothing kept", "No attempt", neutral},
		"no baseline":     {func(s *run.Summary) { s.Baseline = nil }, "No baseline yet", "Nothing", neutral},
		"warned":          {func(s *run.Summary) { s.Warnings = []string{"too good"} }, "25.0% better", "afresh", unsure},
		"blocked":         {func(s *run.Summary) { s.Baseline, s.Status = nil, run.Blocker }, "Could not start", "no baseline", bad},
		"imported":        {func(s *run.Summary) { s.Imported = true }, "About 25% better", "Not measured by hone", unsure},
		"task":            {func(s *run.Summary) { *s = run.Summary{Status: run.GoalMet, Reason: "accepted"} }, "Accepted", "", good},
	} {
		s, _ := sampleRun()
		s.Warnings = nil
		c.edit(&s)
		if h := headlineOf(s); h.Claim != c.claim || h.Tone != c.tone || !strings.Contains(h.Basis, c.basis) {
			t.Errorf("%s: %+v", name, h)
		}
	}
}

func TestInlineStaysText(t *testing.T) {
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM))
	pieces := rapid.SampledFrom([]string{
		"<img src=x>", "[a](b)", "![", "`", "**", "_", "~~", "|", `\`, "&amp;", "\n# ", "@you", "a@b.example", "fixes #12", "GH-3",
		"https://a.example", "www.a.example", " ", "x", "<!--", "$x$",
	})
	rapid.Check(t, func(t *rapid.T) {
		s := "x" + strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "")
		var out bytes.Buffer
		if err := renderer.Convert([]byte("| h |\n|---|\n| "+markdown.Inline(s, 300)+" |\n"), &out); err != nil {
			t.Fatal(err)
		}
		_, cell, _ := strings.Cut(out.String(), "<td>")
		cell, _, _ = strings.Cut(cell, "</td>")
		if strings.Contains(cell, "<") || strings.Contains(cell, "@you") || strings.Contains(cell, "#12") || strings.Contains(cell, "GH-3") {
			t.Fatalf("%q became %q", s, cell)
		}
		if got := strings.ReplaceAll(html.UnescapeString(cell), "\u200b", ""); got != text.Line(s, 300) {
			t.Fatalf("%q reads as %q", s, got)
		}
	})
}

func TestMarkdownFitsADescription(t *testing.T) {
	s, rows := sampleRun()
	for range 2000 {
		rows = append(rows, run.Row{Status: run.Keep, Description: strings.Repeat("@", 400)})
	}
	if got := Markdown(s, rows); len(got) > 65536 || !strings.Contains(got, "more, which `hone log --run r1` lists") {
		t.Errorf("%d bytes, ending in %s", len(got), text.Tail(got, 200))
	}
}

func TestMarkdownSaysHowARunEnded(t *testing.T) {
	for want, s := range map[string]run.Summary{
		"blocker: verify failed":            {Metric: "time", Status: run.Blocker, Reason: "verify failed"},
		"attempts · imported<":              {Metric: "time", Status: run.UserStop, Imported: true},
		"**Partial**. The best is round 1.": {Traits: task.New(task.Defaults()).Summary().Traits, Status: run.CapReached, Reason: "partial", Outcome: "round 1"},
	} {
		if got := Markdown(s, nil); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
