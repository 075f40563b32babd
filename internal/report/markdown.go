package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/narrate"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/text"
)

// maxMarkdown leaves room in the 65,536 characters that GitHub allows a description.
const maxMarkdown = 50_000

// Markdown returns a pull request description: the result, the warnings, each
// kept row with its effect, and a count of the other rows by reason. No text of
// the run becomes markup, a link, a mention or a reference to an issue.
func Markdown(s status.Summary, rows []status.Row) string { return markdown(s, rows, stepNoun(s)) }

func markdown(s status.Summary, rows []status.Row, counted string) string {
	var b strings.Builder
	h := headlineOf(s)
	fmt.Fprintf(&b, "## %s\n\n**%s**", inline(s.Goal, 300), inline(h.Claim, 300))
	if h.Interval != "" {
		fmt.Fprintf(&b, " (%s)", inline(h.Interval, 200))
	}
	if h.Values != "" && hasMetric(s) {
		fmt.Fprintf(&b, ": %s", inline(h.Values, 200))
	} else if h.Values != "" {
		fmt.Fprintf(&b, ". %s", inline(h.Values, 200))
	}
	b.WriteString(strings.TrimSuffix(". "+h.Basis, " ") + "\n")
	const maxWarnings = 10
	for _, warning := range s.Warnings[:min(len(s.Warnings), maxWarnings)] {
		fmt.Fprintf(&b, "\n> [!WARNING]\n> %s\n", inline(warning, 500))
	}
	if more := len(s.Warnings) - maxWarnings; more > 0 {
		fmt.Fprintf(&b, "\n`hone status` shows %s.\n", text.Count(more, "more warning"))
	}
	keptTable(&b, s, rows)
	if tallies := tally(rows); len(tallies) > 0 {
		var parts []string
		for _, t := range tallies {
			parts = append(parts, fmt.Sprintf("%d %s", t.Count, inline(t.Reason, 40)))
		}
		fmt.Fprintf(&b, "\nDiscarded: %s.\n", text.Head(strings.Join(parts, ", "), 1000))
	}
	ending := words(s.Status)
	if s.Imported {
		ending = "imported"
	} else if s.Status == status.Blocker && hasMetric(s) {
		ending += ": " + s.Reason
	}
	about := []string{"hone run " + inline(s.RunID, 100), text.Count(s.Iterations, counted), inline(ending, 300), narrate.Spend(s)}
	fmt.Fprintf(&b, "\n<sub>%s</sub>\n", strings.TrimSuffix(strings.Join(about, " · "), " · "))
	return b.String()
}

func keptTable(b *strings.Builder, s status.Summary, rows []status.Row) {
	kept := keeps(rows)
	if len(kept) == 0 {
		return
	}
	if s.Baseline == nil {
		fmt.Fprintf(b, "\n### Kept\n\n| %s | Change | Why |\n|--:|---|---|\n", sentence(rowNoun(s)))
	} else {
		fmt.Fprintf(b, "\n### Kept\n\n| Attempt | Change | %s | Effect when kept |\n|--:|---|--:|---|\n", inline(s.Metric, 60))
	}
	for i, row := range kept {
		if b.Len() > maxMarkdown {
			fmt.Fprintf(b, "\nAnd %d more, which `hone log` lists.\n", len(kept)-i)
			return
		}
		cells := []string{fmt.Sprint(row.Iteration), inline(row.Description, 300)}
		if s.Baseline != nil {
			cells = append(cells, inline(narrate.Value(row.Value, s.Unit), 40))
		}
		why := inline(whyKept(s, row), 300)
		if row.Suspect != "" {
			why += " **Suspect:** " + inline(row.Suspect, 300)
		}
		fmt.Fprintf(b, "| %s | %s |\n", strings.Join(cells, " | "), why)
	}
}

func keeps(rows []status.Row) []status.Row {
	var kept []status.Row
	for _, row := range rows {
		if row.Status == status.Keep {
			kept = append(kept, row)
		}
	}
	return kept
}

func whyKept(s status.Summary, row status.Row) string {
	switch {
	case s.Imported:
		return "not measured by hone"
	case row.Effect != nil && row.Reason == status.Improved:
		return row.Effect.String()
	}
	return cmp.Or(row.Detail, words(row.Reason))
}

// stepNoun is what one iteration of the run is called.
func stepNoun(s status.Summary) string {
	if !hasMetric(s) {
		return "round"
	}
	return "attempt"
}

// rowNoun is what one row is called. A refinement has rows for its handoffs too.
func rowNoun(s status.Summary) string {
	if s.Kind == refine.RunKind {
		return "step"
	}
	return stepNoun(s)
}

type reasonCount struct {
	Reason string
	Count  int
}

// tally counts the discards by reason, the commonest first.
func tally(rows []status.Row) []reasonCount {
	counts := map[string]int{}
	for _, row := range rows {
		if row.Status == status.Discard {
			counts[cmp.Or(words(row.Reason), "without a reason")]++
		}
	}
	var tallies []reasonCount
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		tallies = append(tallies, reasonCount{reason, counts[reason]})
	}
	slices.SortStableFunc(tallies, func(a, b reasonCount) int { return b.Count - a.Count })
	return tallies
}

// inline makes s one line of literal Markdown. GitHub finds mentions and issue
// numbers after it has undone backslashes, so a zero-width space breaks those.
func inline(s string, limit int) string {
	const gap = "&#8203;"
	var b strings.Builder
	s = text.Line(s, limit)
	for i, r := range s {
		before := strings.ToLower(s[max(0, i-3):i])
		switch {
		case r == '@', r == '#', r == '-' && strings.HasSuffix(before, "gh"),
			r == ':' && strings.HasPrefix(s[i:], "://"), r == '.' && before == "www":
			b.WriteString(gap + `\` + string(r) + gap)
		case strings.ContainsRune("\\`*_~[]<>|&$!", r), i == 0 && strings.ContainsRune("-+=", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
