package land

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/workspace"
)

const subjectWidth, bodyWidth = 72, 72

// drafts words the commits of a series that has passed the gate. The gate saw
// only the last, so only the last speaks of it.
func (l *Landing) drafts(s series) []draft {
	verdict := wrap(l.verdict(s))
	if l.Squash && len(s.changes) > 1 {
		var items []string
		var iterations []int
		for _, c := range s.changes {
			items = append(items, item(strings.TrimPrefix(c.subject, "perf: ")))
			iterations = append(iterations, c.iterations()...)
		}
		slices.Sort(iterations)
		message := paragraphs(l.work.title(), strings.Join(items, "\n"), verdict, "From hone run "+l.run.ID+".")
		return []draft{{workspace.Draft{Files: s.tip(), Message: l.site.Masker.Mask(message)}, iterations}}
	}
	var drafts []draft
	for i, c := range s.changes {
		parts := []string{c.subject, c.body}
		if len(c.keeps) > 0 {
			parts = append(parts, l.effects(c)...)
		}
		if i == len(s.changes)-1 && c.author == "" {
			parts = append(parts, verdict)
		}
		drafts = append(drafts, draft{workspace.Draft{Files: c.to, Message: l.site.Masker.Mask(paragraphs(parts...)), Author: c.author}, c.iterations()})
	}
	return drafts
}

// effects says what was measured of one change: in the run, and by pruning.
func (l *Landing) effects(c change) []string {
	heading := fmt.Sprintf("Effect on %s in hone run %s, against the commit before it there:", l.result.Metric, l.run.ID)
	lines, selected := []string{wrap(heading)}, false
	for _, row := range c.keeps {
		line := fmt.Sprintf("Attempt %d: %s.", row.Iteration, whenKept(row))
		if len(c.keeps) > 1 || strings.HasSuffix(c.subject, "…") {
			line = fmt.Sprintf("Attempt %d (%s): %s.", row.Iteration, row.Description, whenKept(row))
		}
		if row.Suspect != "" {
			line += " Suspect: " + row.Suspect + "."
		}
		lines = append(lines, item(line))
		selected = selected || row.Effect == nil || !row.Effect.Exact
	}
	if selected {
		lines = append(lines, "Those samples also decided what to keep, so they may flatter it.")
	}
	parts := []string{strings.Join(lines, "\n")}
	if r := c.removal; r != nil && r.Without != nil {
		parts = append(parts, wrap("Measured again when pruning, "+r.Detail+"."))
	}
	return parts
}

func whenKept(row status.Row) string {
	switch e := row.Effect; {
	case row.Reason == status.TieBreak:
		return "kept on a tie-break; " + row.Detail
	case e == nil:
		return "no figure was recorded"
	case e.Exact:
		return e.String() + " (exact)"
	case !e.Bounded:
		return e.String() + " (unconfirmed)"
	}
	return row.Effect.String()
}

// verdict says what the gate found.
func (l *Landing) verdict(s series) string {
	passed := "No check was run."
	if len(l.result.Passed) > 0 {
		passed = "Passed: " + list(l.result.Passed) + "."
	}
	if l.result.Gain == nil {
		return fmt.Sprintf("Rebased on %s. %s", l.target, passed)
	}
	if len(l.result.Passed) == 0 {
		passed = "The run had no guard."
	}
	groundwork, keeps := s.split()
	what, against := "Measured", l.target.String()
	if len(keeps.changes) > 1 {
		what = fmt.Sprintf("All %d changes together, measured", len(keeps.changes))
	}
	if len(groundwork.changes) > 0 {
		against += " plus what the run began on"
	}
	return fmt.Sprintf("%s afresh against %s: %s. %s", what, against, l.result.gain(), passed)
}

// gain reads like "score 100 → 80, 20.0% better (exact)".
func (r Result) gain() string {
	g := r.Gain
	return fmt.Sprintf("%s %s → %s, %s", r.Metric, metric.Format(g.Start, r.Unit), metric.Format(g.Final, r.Unit),
		evidence(judge.Comparison{Effect: g.Effect, Pairs: g.Pairs}))
}

// evidence gives an effect together with what it rests on.
func evidence(c judge.Comparison) string {
	switch e := c.Effect; {
	case e.Exact:
		return e.String() + " (exact)"
	case e.Bounded:
		return fmt.Sprintf("%s, %d pairs)", strings.TrimSuffix(e.String(), ")"), c.Pairs)
	}
	return fmt.Sprintf("%s (unconfirmed, %s)", c.Effect, count(c.Pairs, "pair"))
}

func wrap(s string) string { return fill(s, "", "") }

func item(s string) string { return fill(s, "- ", "  ") }

// fill breaks text into lines for a commit message.
func fill(s, first, indent string) string {
	var lines []string
	line, empty := first, true
	for word := range strings.FieldsSeq(text.Plain(s)) {
		switch {
		case empty:
			line, empty = line+word, false
		case utf8.RuneCountInString(line+word) >= bodyWidth:
			lines, line = append(lines, line), indent+word
		default:
			line += " " + word
		}
	}
	return strings.Join(append(lines, line), "\n")
}
