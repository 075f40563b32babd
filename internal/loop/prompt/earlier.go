package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// earlierBytes is the allowance for the dead ends of other runs.
const earlierBytes = 5 << 10

// Earlier is another run, or an imported history.
type Earlier struct {
	Summary run.Summary
	Rows    []run.Row
	// Lessons are those of an import. A run's own are in the lessons file.
	Lessons []string
}

// EarlierDeadEnds lists the ideas that other runs, given newest first, discarded
// and none kept. Each idea appears once, under its source. The sources take turns,
// those on the named metric first, so that a long one cannot crowd out the rest.
func EarlierDeadEnds(runs []Earlier, metric string) string {
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b Earlier) int { return cmp.Compare(a.distance(metric), b.distance(metric)) })
	settled := map[string]bool{"": true}
	for _, stored := range runs {
		for _, row := range stored.Rows {
			if row.Status == run.Keep {
				settled[idea(row)] = true
			}
		}
	}
	offers := make([][]string, len(runs))
	for i, run := range runs {
		offers[i] = run.deadEnds(settled)
	}
	sections, room := make([]string, len(runs)), earlierBytes
	for turn := range deadEndRows {
		for i, run := range runs {
			if turn >= len(offers[i]) {
				continue
			}
			addition := offers[i][turn] + "\n"
			if sections[i] == "" {
				addition = "\n" + run.label() + "\n" + addition
			}
			if len(addition) <= room {
				sections[i], room = sections[i]+addition, room-len(addition)
			}
		}
	}
	return strings.TrimSpace(strings.Join(sections, ""))
}

func (e Earlier) distance(metric string) int {
	if strings.EqualFold(e.Summary.Metric, metric) {
		return 0
	}
	return 1
}

func (e Earlier) label() string {
	metric := text.Line(e.Summary.Metric, 60)
	if e.Summary.Imported {
		return fmt.Sprintf("Imported from %s, on %s, not measured by hone:", text.Line(e.Summary.Source, 60), metric)
	}
	return fmt.Sprintf("From hone's run %s, on %s:", e.Summary.RunID, metric)
}

// deadEnds returns the newest discards that say something about their idea, and
// adds them to settled. A step on a line says nothing: it may be part of a keep.
func (e Earlier) deadEnds(settled map[string]bool) []string {
	untested := []run.Reason{run.NoChange, run.Duplicate, run.OutOfScope, run.Inconclusive}
	var lines []string
	for _, row := range slices.Backward(e.Rows) {
		if len(lines) == deadEndRows {
			break
		}
		if row.Status != run.Discard || row.Tuned || row.Step != nil || slices.Contains(untested, row.Reason) || settled[idea(row)] {
			continue
		}
		settled[idea(row)] = true
		lines = append(lines, fmt.Sprintf("- %s (%s)", text.Line(row.Description, deadEndRunes), text.Line(cmp.Or(string(row.Reason), "discarded"), 20)))
	}
	return lines
}

func idea(row run.Row) string { return strings.ToLower(strings.TrimSpace(row.Description)) }
