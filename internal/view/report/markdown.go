package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// maxMarkdown leaves room in the 65,536 characters that GitHub allows a description.
const maxMarkdown = 50_000

// Markdown returns a pull request description: the result, the warnings, each
// kept or held row with its effect, and a count of the others by reason. No text
// of the run becomes markup, a link, a mention or a reference to an issue.
func Markdown(s run.Summary, rows []run.Row) string { return describe(s, rows, nil, "") }

func describe(s run.Summary, rows []run.Row, ideas []idea, notebook string) string {
	var b strings.Builder
	h := headlineOf(s)
	fmt.Fprintf(&b, "## %s\n\n**%s**", markdown.Inline(s.Goal, 300), markdown.Inline(h.Claim, 300))
	if h.Interval != "" {
		fmt.Fprintf(&b, " (%s)", markdown.Inline(h.Interval, 200))
	}
	if h.Values != "" && s.HasMetric() {
		fmt.Fprintf(&b, ": %s", markdown.Inline(h.Values, 200))
	} else if h.Values != "" {
		fmt.Fprintf(&b, ". %s", markdown.Inline(h.Values, 200))
	}
	b.WriteString(strings.TrimSuffix(". "+h.Basis, " ") + "\n")
	if s.Holdout != nil {
		fmt.Fprintf(&b, "\nOn the holdout: %s.\n", markdown.Inline(narrate.Holdout(s.Holdout), 200))
	}
	const maxWarnings = 10
	for _, warning := range s.Warnings[:min(len(s.Warnings), maxWarnings)] {
		fmt.Fprintf(&b, "\n> [!WARNING]\n> %s\n", markdown.Inline(warning, 500))
	}
	if more := len(s.Warnings) - maxWarnings; more > 0 {
		fmt.Fprintf(&b, "\n%s shows %s.\n", run.Command(s.RunID, "status"), text.Count(more, "more warning"))
	}
	if s.Headline != nil {
		b.WriteString(narrate.CasesMarkdown(s.Headline.Cases, s.Unit))
	}
	// The keeps get the room that these leave.
	var last strings.Builder
	ideasTable(&last, ideas)
	notebookBlock(&last, notebook)
	keptTable(&b, s, rows, maxMarkdown-last.Len())
	heldList(&b, s)
	if tallies := tally(rows); len(tallies) > 0 {
		var parts []string
		for _, t := range tallies {
			parts = append(parts, fmt.Sprintf("%d %s", t.Count, markdown.Inline(t.Reason, 40)))
		}
		fmt.Fprintf(&b, "\nDiscarded: %s.\n", text.Head(strings.Join(parts, ", "), 1000))
	}
	b.WriteString(last.String())
	ending := narrate.Words(s.Status)
	if s.Imported {
		ending = "imported"
	} else if s.Status == run.Blocker && s.HasMetric() {
		ending += ": " + s.Reason
	}
	about := []string{"hone run " + markdown.Inline(s.RunID, 100), text.Count(s.Iterations, s.Traits.Noun()), markdown.Inline(ending, 300), narrate.Spend(s)}
	fmt.Fprintf(&b, "\n<sub>%s</sub>\n", strings.TrimSuffix(strings.Join(about, " · "), " · "))
	return b.String()
}

func keptTable(b *strings.Builder, s run.Summary, rows []run.Row, room int) {
	kept := run.Keeps(rows)
	if len(kept) == 0 {
		return
	}
	if s.Baseline == nil {
		fmt.Fprintf(b, "\n### Kept\n\n| %s | Change | Why |\n|--:|---|---|\n", narrate.Sentence(s.Traits.RowNoun()))
	} else {
		fmt.Fprintf(b, "\n### Kept\n\n| Attempt | Change | %s | Effect when kept |\n|--:|---|--:|---|\n", markdown.Inline(s.Metric, 60))
	}
	for i, row := range kept {
		if b.Len() > room {
			fmt.Fprintf(b, "\nAnd %d more, which %s lists.\n", len(kept)-i, run.Command(s.RunID, "log"))
			return
		}
		cells := []string{fmt.Sprint(row.Iteration), markdown.Inline(row.Description, 300)}
		judged, _ := row.Judged()
		value, why := markdown.Inline(narrate.Value(judged, s.Unit), 40), markdown.Inline(whyKept(s, row), 300)
		if i > 0 && sameGroup(kept[i-1], row) {
			why = "in the same group"
			if row.Together() {
				value = ""
			}
		}
		if s.Baseline != nil {
			cells = append(cells, value)
		}
		if offer := narrate.Offer(row); offer != "" {
			cells[1] += " (" + offer + ")"
		}
		if steps := narrate.Steps(row); steps != nil {
			cells[1] += fmt.Sprintf(" (%d steps, judged as one: %s)", len(steps), markdown.Inline(strings.Join(steps, "; "), 1000))
		}
		if row.Fails != "" {
			why += " **Fails the amended contract:** " + markdown.Inline(row.Fails, 300)
		}
		if row.Suspect != "" {
			why += " **Suspect:** " + markdown.Inline(row.Suspect, 300)
		}
		if row.Unreviewed != "" {
			why += " **Not reviewed:** " + markdown.Inline(row.Unreviewed, 200)
		}
		fmt.Fprintf(b, "| %s | %s |\n", strings.Join(cells, " | "), why)
	}
}

// sameGroup lets a list give a group's gain once, or it would read as each member's.
func sameGroup(a, b run.Row) bool {
	return a.Group != nil && slices.Contains(a.Group.Iterations, b.Iteration)
}

func heldList(b *strings.Builder, s run.Summary) {
	if len(s.Held) == 0 {
		return
	}
	b.WriteString("\n### Held\n\nNeither proven nor refuted, and not on the branch.\n\n")
	for _, h := range s.Held[:min(len(s.Held), maxKept)] {
		fmt.Fprintf(b, "- Attempt %d, %s: %s\n", h.Iteration, narrate.Estimate(&h.Effect), markdown.Inline(h.Description, 120))
	}
	if more := len(s.Held) - maxKept; more > 0 {
		fmt.Fprintf(b, "- And %d more, which `hone log` lists.\n", more)
	}
}

func whyKept(s run.Summary, row run.Row) string {
	switch evidence, measured := narrate.Evidence(row); {
	case s.Imported:
		return narrate.NotMeasured
	case measured:
		return evidence.String()
	}
	return cmp.Or(row.Detail, narrate.Words(row.Reason))
}

type reasonCount struct {
	Reason string
	Count  int
}

// tally counts the discards by reason, the commonest first.
func tally(rows []run.Row) []reasonCount {
	counts := map[string]int{}
	for _, row := range rows {
		if row.Status == run.Discard && !row.Held {
			counts[cmp.Or(narrate.Words(row.Reason), "without a reason")]++
		}
	}
	var tallies []reasonCount
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		tallies = append(tallies, reasonCount{reason, counts[reason]})
	}
	slices.SortStableFunc(tallies, func(a, b reasonCount) int { return b.Count - a.Count })
	return tallies
}
