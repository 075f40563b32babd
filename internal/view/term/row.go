package term

import (
	"fmt"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

const (
	// minColumn is the least room worth giving a description beside its verdict.
	minColumn = 32
	// maxLines bounds each text of a row; `hone show` has the rest.
	maxLines = 2
)

func verdictStyle(verdict run.Verdict) style {
	switch verdict {
	case run.Keep:
		return green
	case run.Discard, narrate.Explored:
		return faint
	case narrate.Held:
		return cyan
	case run.Rework, narrate.Dropped:
		return yellow
	case run.Blocked:
		return red
	default:
		return plain
	}
}

// rowLines lays a row out: its verdict and value, then what was tried and why it ended so.
func rowLines(r run.Row, s run.Summary, width int) []line {
	verdict := narrate.Verdict(r)
	style := verdictStyle(verdict)
	if r.Status == run.Keep && s.Traits.FallsShort(r) {
		style = yellow
	}
	head := line{{faint, fmt.Sprintf("%4d  ", r.Iteration)}, {style, fmt.Sprintf("%-8s", text.Line(string(verdict), 8))}}
	if s.HasMetric() || s.Unit != "" || r.Value != nil {
		value := span{plain, fmt.Sprintf(" %10s", text.Line(narrate.Reading(r, s.Unit), 30))}
		if r.Status == run.Keep {
			value.style = bold
		}
		head = append(head, value)
	}
	if r.Status == run.Baseline && s.HasMetric() {
		return []line{head.cut(width)}
	}

	indent := head.width() + 2
	beside := width-indent >= minColumn
	if !beside {
		indent = len(gutter)
	}
	lines := []line{head.cut(width)}
	for _, part := range []span{
		{plain, r.Description}, {style, prefixed("→ ", why(r))}, {faint, prefixed("→ ", origin(r))},
		{yellow, prefixed("→ suspect: ", r.Suspect)}, {yellow, prefixed("→ not reviewed: ", r.Unreviewed)},
	} {
		wrapped := text.Wrap(text.Line(part.text, 600), width-indent)
		if len(wrapped) > maxLines {
			wrapped = append(wrapped[:maxLines-1], strings.Join(wrapped[maxLines-1:], " "))
		}
		for _, words := range wrapped {
			last, run := len(lines)-1, span{part.style, "  " + words}
			if fits := len(wrapped) == 1 && lines[last].width()+(line{run}).width() <= width; beside || (fits && lines[last].width() > head.width()) {
				lines[last], beside = append(lines[last], run).cut(width), false
			} else {
				lines = append(lines, line{{plain, strings.Repeat(" ", indent)}, {part.style, words}}.cut(width))
			}
		}
	}
	return lines
}

func why(r run.Row) string {
	reason := narrate.Words(r.Reason)
	if loss, measured := narrate.Loss(r); measured {
		return reason + ": " + loss.String()
	}
	switch evidence, measured := narrate.Evidence(r); {
	case measured:
		return evidence.String()
	case r.Reason == run.NotBetter || r.Reason == run.NoChange || r.Detail == "":
		return reason
	case reason == "", reason == string(narrate.Verdict(r)):
		return r.Detail
	}
	return reason + ": " + r.Detail
}

// origin leaves out the line of an explored step, whose detail names it.
func origin(r run.Row) string {
	if r.Step != nil && r.Reason != run.Explored {
		return "on line " + r.Step.Line
	}
	return narrate.Offer(r)
}

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}
