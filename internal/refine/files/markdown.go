package files

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// inline keeps text from an agent on one line, and from becoming markup.
func inline(s string, limit int) string {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "`", "\\`").Replace(text.Line(s, limit))
}

// Markdown returns the refinement for a reader. Prompts stand in fences, so that
// their headings do not become the document's.
func (r Refinement) Markdown() string {
	var b strings.Builder
	meta := r.Metadata
	fmt.Fprintf(&b, "# autospec-refine overview: %s\n\n- Status: %s\n- Run: %s\n- Timestamp: %s\n- HEAD SHA: %s\n- Rounds: %d of %d requested\n",
		Slug(r.OriginalPrompt), r.Status, meta.RunID, meta.Timestamp, meta.HeadSHA, meta.RoundsExecuted, meta.RoundsRequested)
	if meta.ConvergedEarly {
		fmt.Fprintf(&b, "- Converged: %s changed nothing\n", meta.ConvergedLens)
	}
	for _, warning := range meta.Warnings {
		fmt.Fprintf(&b, "- Warning: %s\n", inline(warning, 500))
	}
	fmt.Fprintf(&b, "\n## Original prompt\n\n%s\n", markdown.Fence(r.OriginalPrompt))
	before := r.OriginalPrompt
	for _, round := range r.Rounds {
		fmt.Fprintf(&b, "\n## Round %d — lens: `%s`\n\n%s\n\n- Change: %s\n- Sources: %s\n\n%s\n",
			round.RoundNumber, round.Lens, inline(round.Reasoning, 2000), round.DiffSummary,
			cmp.Or(inline(strings.Join(round.SourcesUsed, ", "), 2000), "none"),
			strings.Replace(markdown.Fence(lens.Diff(before, round.RefinedPrompt)), "\n", "diff\n", 1))
		before = round.RefinedPrompt
	}
	fmt.Fprintf(&b, "\n## Final prompt\n\n%s\n\n## Handoff\n\n- Target: `%s`\n- Executed: %t\n", markdown.Fence(r.FinalPrompt), meta.HandoffTarget, meta.HandoffExecuted)
	if meta.HandoffExitCode != nil {
		fmt.Fprintf(&b, "- Exit code: %d\n", *meta.HandoffExitCode)
	}
	for _, id := range meta.HandoffRuns {
		fmt.Fprintf(&b, "- Task: %s\n", id)
	}
	if meta.Error != "" {
		fmt.Fprintf(&b, "\n%s\n", markdown.Fence(meta.Error))
	}
	return b.String()
}

// Summary returns a line for each round.
func (r Refinement) Summary() string {
	var b strings.Builder
	for _, round := range r.Rounds {
		fmt.Fprintf(&b, "Round %-3d %-15s %s\n", round.RoundNumber, round.Lens, round.DiffSummary)
	}
	if r.Metadata.ConvergedEarly {
		fmt.Fprintf(&b, "Converged: %s changed nothing.\n", r.Metadata.ConvergedLens)
	}
	return b.String()
}

// Markdown returns the loop's closing table, which also reads well in a terminal.
func (l Loop) Markdown() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 1, ' ', 0)
	row := func(cells ...string) { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	row("Iter", "Refinement", "Result", "Harvested")
	row("---", "---", "---", "---")
	for _, it := range l.Iterations {
		result := fmt.Sprintf("%.8s", it.Commit)
		if it.HandoffPRCount > 0 {
			result = fmt.Sprintf("%d PRs", it.HandoffPRCount)
		}
		row(fmt.Sprint(it.Iteration), it.Status, cmp.Or(result, "-"), cmp.Or(inline(it.HarvestedPrompt, 38), "-"))
	}
	_ = table.Flush() // into memory
	fmt.Fprintf(&b, "\nFinal status: %s\n", l.Status)
	return b.String()
}
