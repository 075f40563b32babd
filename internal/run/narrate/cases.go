package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// ByEffect returns the cases in the order that a reader wants them: those that
// moved first, and among those and the rest the worst first.
func ByEffect(cases []judge.Case) []judge.Case {
	return slices.SortedStableFunc(slices.Values(cases), func(a, b judge.Case) int {
		if a.Moved != b.Moved {
			if a.Moved {
				return -1
			}
			return 1
		}
		return cmp.Compare(a.Effect.Gain, b.Effect.Gain)
	})
}

// Cases lists a suite's cases in columns, and marks those that moved.
func Cases(cases []judge.Case, unit string) string {
	if len(cases) == 0 {
		return ""
	}
	return Tally(cases) + "\n" + columns(ByEffect(cases), unit)
}

// Moved is Cases for a summary: it lists only a few, and only such as moved.
func Moved(cases []judge.Case, unit string) string {
	const shown = 10
	if len(cases) == 0 {
		return ""
	}
	moved := slices.DeleteFunc(ByEffect(cases), func(c judge.Case) bool { return !c.Moved })
	return strings.TrimSpace(Tally(cases) + "\n" + columns(moved[:min(len(moved), shown)], unit))
}

// Tally reads like "of 32 cases, 3 shown to be better and 1 worse".
func Tally(cases []judge.Case) string {
	better, worse := 0, 0
	for _, c := range cases {
		if c.Moved && c.Effect.Gain > 0 {
			better++
		} else if c.Moved {
			worse++
		}
	}
	if better+worse == 0 {
		return "of " + text.Count(len(cases), "case") + ", none is shown to have moved"
	}
	return fmt.Sprintf("of %s, %d shown to be better and %d worse", text.Count(len(cases), "case"), better, worse)
}

// CaseEffect words the effect on a case, as a guess unless it is beyond noise.
func CaseEffect(c judge.Case) judge.Words {
	if !c.Moved && !c.Effect.Exact {
		return Estimate(&c.Effect)
	}
	words := c.Effect.Words()
	// The case's value stands just before, and a bare amount would read as a second value.
	switch e := c.Effect; {
	case !e.Relative && e.Gain > 0:
		words.Claim = "better by " + e.Format(e.Gain)
	case !e.Relative && e.Gain < 0:
		words.Claim = "worse by " + e.Format(-e.Gain)
	}
	return words
}

func columns(cases []judge.Case, unit string) string {
	var lines strings.Builder
	table := tabwriter.NewWriter(&lines, 0, 0, 2, ' ', 0)
	for _, c := range cases {
		mark := " "
		if c.Moved {
			mark = "*"
		}
		fmt.Fprintf(table, "%s %s\t%s\t%s\n", mark, text.Line(c.Name, 60), metric.Format(c.Value, unit), CaseEffect(c))
	}
	_ = table.Flush() // a builder takes anything
	return strings.TrimSuffix(lines.String(), "\n")
}

// CasesMarkdown is Cases as a table behind a fold, which is open if any has moved.
func CasesMarkdown(cases []judge.Case, unit string) string {
	const mostRows = 60 // a pull request's comment may hold 65,536 characters
	if len(cases) == 0 {
		return ""
	}
	var b strings.Builder
	cases, open := ByEffect(cases), ""
	if cases[0].Moved {
		open = " open"
	}
	fmt.Fprintf(&b, "\n<details%s><summary>%s</summary>\n\n| Case | Value | Effect |\n|---|--:|---|\n", open, Sentence(Tally(cases)))
	for _, c := range cases[:min(len(cases), mostRows)] {
		effect := CaseEffect(c).String()
		if c.Moved {
			effect = "**" + effect + "**"
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", markdown.Inline(c.Name, 100), markdown.Inline(metric.Format(c.Value, unit), 40), effect)
	}
	if len(cases) > mostRows {
		fmt.Fprintf(&b, "| and %d more | | |\n", len(cases)-mostRows)
	}
	return b.String() + "\n</details>\n"
}
