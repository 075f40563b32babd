package prompt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// IndexHeader names the columns of IndexLine.
const IndexHeader = "iteration\tstatus\treason\tvalue\thypothesis\tresult\tfiles\n"

// IndexLine is a row as the index of the agent's record has it.
func IndexLine(row run.Row, unit string) string {
	value := ""
	if row.Value != nil {
		value = metric.Format(*row.Value, unit)
	}
	cells := []string{fmt.Sprint(row.Iteration), string(row.Status), string(row.Reason), value, row.Description, row.Detail, strings.Join(row.Files, " ")}
	for i, cell := range cells {
		cells[i] = text.Cell(cell)
	}
	return strings.Join(cells, "\t") + "\n"
}

// Verdict tells all that an agent may know of how an iteration was judged, a fact a
// line. rows are its reworks and then its verdict.
func Verdict(rows []run.Row, unit string) string {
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
	add("status", string(row.Status))
	add("reason", string(row.Reason))
	add("result", row.Detail)
	add("guard", string(row.Guard))
	add("files", strings.Join(row.Files, " "))
	if row.Value != nil {
		add("value", metric.Format(*row.Value, unit))
	}
	for _, name := range slices.Sorted(maps.Keys(row.Others)) {
		add("also read", name+" "+metric.Format(row.Others[name], ""))
	}
	for _, c := range row.Cases {
		add("case", c.Name+" "+metric.Format(c.Value, unit)+", "+c.Effect.String())
	}
	return lines.String()
}
