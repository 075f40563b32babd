package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// notebookCaveat goes wherever the agent's notes are shown, because they can read like findings.
const notebookCaveat = "its own words, which hone has not verified"

// idea is how one of the user's ideas fared. Iteration is 0 if it was not tried.
type idea struct {
	Text      string
	Iteration int
	// Change is what the agent made of it.
	Change, Group, Verdict string
	Effect                 judge.Words
}

// ideas returns the user's ideas in the order of their list.
func (r *Run) ideas(untried []string) []idea {
	var list []idea
	for _, row := range r.log().verdicts {
		if row.Idea == "" || row.Status == run.Rework { // an attempt that is being reworked has no verdict yet
			continue
		}
		effect, measured := narrate.Evidence(row)
		if !measured && row.Effect != nil && !failed(row) && row.Reason != run.Dropped {
			effect = judge.Words{Claim: brief(*row.Effect)}
		}
		list = append(list, idea{row.Idea, row.Iteration, row.Description, group(r.Summary, row), verdict(r.Summary, row), effect})
	}
	slices.SortFunc(list, func(a, b idea) int { return cmp.Compare(a.Iteration, b.Iteration) })
	verdict := "not tried"
	if r.Summary.Open() {
		verdict = "no verdict yet"
	}
	for _, waiting := range cleanAll(r.site, untried) {
		list = append(list, idea{Text: waiting, Group: "discard", Verdict: verdict})
	}
	return list
}

func ideasTable(b *strings.Builder, ideas []idea) {
	const room = 6000
	if len(ideas) == 0 {
		return
	}
	start := b.Len()
	b.WriteString("\n### Your ideas\n\n| Idea | Attempt | Verdict | Effect |\n|---|--:|---|---|\n")
	for i, idea := range ideas {
		if b.Len()-start > room {
			fmt.Fprintf(b, "\nAnd %d more, which the HTML report lists.\n", len(ideas)-i)
			return
		}
		attempt := ""
		if idea.Iteration > 0 {
			attempt = fmt.Sprint(idea.Iteration)
		}
		fmt.Fprintf(b, "| %s | %s | %s | %s |\n", markdown.Inline(idea.Text, 200), attempt, markdown.Inline(idea.Verdict, 40), markdown.Inline(idea.Effect.String(), 200))
	}
}

// notebookBlock quotes the notes as code, where GitHub finds no mention, link or issue.
func notebookBlock(b *strings.Builder, notebook string) {
	const room = 6000
	if strings.TrimSpace(notebook) == "" {
		return
	}
	// A run of backticks would otherwise lengthen the fence, and the description with it.
	quoted := markdown.Fence(text.Head(strings.ReplaceAll(notebook, "````", "` ` "), room))
	fmt.Fprintf(b, "\n<details><summary>The agent's notes: %s</summary>\n\n%s\n\n</details>\n", notebookCaveat, quoted)
}
