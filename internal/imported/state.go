package imported

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// readState reads the autoresearch CLI's state.json, which has a run's totals
// and only its last attempt. The commands and paths in it are never looked at.
func readState(source string, o Options) (History, error) {
	if err := checkJSON(source); err != nil {
		return History{}, err
	}
	state := objectOf(gjson.Parse(source))
	metric, stats, memory := objectOf(state["metric"]), objectOf(state["stats"]), objectOf(state["memory"])
	if len(metric) == 0 || len(stats) == 0 {
		return History{}, errors.New(`this JSON has no "metric" and "stats" objects, so it is not the state of an autoresearch run; import the run's table of results instead`)
	}
	if version := state.text("schemaversion"); version != "" && state["schemaversion"].Float() != 1 {
		return History{}, fmt.Errorf("its schema_version is %s, and hone reads version 1; import the run's table of results instead", quote(version))
	}
	h := History{Summary: run.Summary{
		Goal:      cmp.Or(text.Line(state.text("goal"), maxText), "History from "+o.Name),
		Metric:    cmp.Or(text.Line(cmp.Or(metric.text("name"), o.Metric), maxName), "metric"),
		StartedAt: timeOf(state.text("createdat")), UpdatedAt: timeOf(state.text("updatedat")),
		Iterations: whole(stats["totaliterations"]), Keeps: whole(stats["kept"]), Discards: whole(stats["discarded"]),
		IterationCap: whole(state["iterationscap"]),
	}}
	if err := h.chooseDirection(directionOf(metric.text("direction")), o.Direction); err != nil {
		return h, err
	}
	s := &h.Summary
	s.Baseline, s.Best = h.stateValue(metric, "baseline"), h.stateValue(metric, "best")
	if last := cmp.Or(state["lastiteration"].Raw, memory["hermesdecision"].Raw); last != "" {
		h.addLastAttempt(objectOf(gjson.Parse(last)))
	}
	for _, learning := range memory["hermeslearnings"].Array() {
		h.Lessons = append(h.Lessons, "## Learnt by another tool\n\n"+text.Line(learning.String(), maxText))
	}
	if s.Iterations > len(h.Rows) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("A state file has only the totals and the last attempt. For the others, run "+
			"`hone import autoresearch-results.tsv --direction %s --metric %s`.", s.Direction, text.ShellQuote(s.Metric)))
	}
	return h, nil
}

func (h *History) addLastAttempt(last object) {
	o, _ := outcomeOf(last.text("decision"))
	if o.verdict == "" {
		return
	}
	row := run.Row{
		Iteration: max(1, whole(last["iteration"])), Status: o.verdict, Reason: o.reason, Imported: true,
		Description: text.Line(last.text("changesummary"), maxText), Time: timeOf(last.text("timestamp")),
	}
	if o.reason == "" {
		row.Value = h.stateValue(last, "metricvalue")
	}
	// The CLI does not update its best value when it records a keep.
	if s := &h.Summary; retained(row) && ((s.Best == nil && s.Keeps == 1) || (s.Best != nil && h.better(row.Value, s.Best))) {
		s.Best = row.Value
	}
	h.Rows = append(h.Rows, row)
}

func (h *History) stateValue(o object, name string) *float64 {
	cell := o.text(name)
	if absent(cell) {
		return nil
	}
	a, _ := amountOf(cell)
	h.Summary.Unit = cmp.Or(h.Summary.Unit, text.Line(a.unit, maxName))
	v, isNumber := a.in(".")
	_, err := decimalMark([]entry{{value: cell}})
	if v, ok := convert(v, a.unit, h.Summary.Unit); ok && isNumber && err == nil {
		return &v
	}
	h.Summary.Warnings = append(h.Summary.Warnings, fmt.Sprintf("the value %s is left out, because it is not a plain number", quote(cell)))
	return nil
}

func whole(value gjson.Result) int {
	n, _ := strconv.ParseFloat(value.String(), 64)
	if n > 0 && n < 1e9 {
		return int(n)
	}
	return 0
}
