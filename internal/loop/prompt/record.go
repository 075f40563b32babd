package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// OutputFolder is where the record has the output for the code of the agent in a slot.
// Agents that share a record may be at work on different commits.
func OutputFolder(c contract.Contract, slot int) string {
	if c.Parallel == 1 || c.Machines > 0 {
		return ""
	}
	return fmt.Sprintf("agent-%d/", slot)
}

// IndexHeader names the columns of IndexLine.
const IndexHeader = "iteration\tstatus\treason\tvalue\thypothesis\tresult\tfiles\n"

// IndexLine is a row as the index of the agent's record has it.
func IndexLine(m *loop.Machine, row run.Row) string {
	cells := []string{fmt.Sprint(row.Iteration), statusOf(row), string(row.Reason), valueOf(m, row), row.Description, row.Detail, strings.Join(row.Files, " ")}
	for i, cell := range cells {
		cells[i] = text.Cell(cell)
	}
	return strings.Join(cells, "\t") + "\n"
}

func statusOf(row run.Row) string {
	switch {
	case row.Held:
		return "held"
	case row.Reason == run.Explored && row.Step != nil && row.Step.Followed:
		return "step"
	}
	return string(row.Status)
}

// Verdict tells all that an agent may know of how an iteration was judged, a fact a
// line. rows are its reworks and then its verdict.
func Verdict(m *loop.Machine, rows []run.Row) string {
	var lines strings.Builder
	add := func(label, value string) {
		if value != "" {
			lines.WriteString(label + ": " + text.Line(value, 2000) + "\n")
		}
	}
	row := rows[len(rows)-1]
	add("hypothesis", row.Description)
	add("the user's idea", row.Idea)
	for _, rework := range rows[:len(rows)-1] {
		add("sent back", rework.Detail)
	}
	add("status", statusOf(row))
	add("reason", string(row.Reason))
	add("result", row.Detail)
	add("guard", string(row.Guard))
	add("files", strings.Join(row.Files, " "))
	add("value", valueOf(m, row))
	cases := byMove(row.Cases)
	still := slices.IndexFunc(append(cases, judge.Case{}), func(c judge.Case) bool { return !c.Moved })
	for _, c := range cases[:still] {
		add("moved", caseMove(m, c, c.Effect.String()))
	}
	for _, move := range movesOf(m, row).others {
		add("moved", move)
	}
	for _, name := range sideMetrics(m, row.Others) {
		add("also read", name+" "+metric.Format(row.Others[name], ""))
	}
	for _, c := range cases[still:] {
		if c.Effect.Exact {
			add("unchanged", c.Name+" "+metric.Format(c.Value, m.Unit()))
		} else {
			add("within noise", c.Name+" "+c.Effect.String())
		}
	}
	return lines.String()
}
