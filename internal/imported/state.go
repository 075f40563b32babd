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

// totals is what a state file says of a run.
type totals struct {
	goal, metric, direction, baseline, best string
	iterations, keeps, discards, cap        int
	last                                    entry
	// table is the file that has the other attempts.
	table string
}

func isState(file object) bool {
	return file["metric"].IsObject() || file["config"].IsObject() && file["state"].IsObject()
}

// totalsOf knows two layouts: the autoresearch CLI's, and codex-autoresearch's.
func totalsOf(file object) (totals, error) {
	metric, stats := objectOf(file["metric"]), objectOf(file["stats"])
	config, state := objectOf(file["config"]), objectOf(file["state"])
	switch version := file.text("schemaversion"); {
	case state["baselinemetric"].Exists() && len(config) > 0:
		return totals{
			goal: config.text("goal"), metric: config.text("metric"), direction: config.text("direction"),
			baseline: state.text("baselinemetric"), best: state.text("bestmetric"),
			iterations: whole(state["iteration"]), keeps: whole(state["keeps"]), cap: whole(config["iterations"]),
			discards: whole(state["discards"]) + whole(state["crashes"]) + whole(state["noops"]),
			last: entry{
				number: state.text("iteration"), status: state.text("laststatus"),
				value: state.text("lasttrialmetric"), commit: state.text("lasttrialcommit"),
			},
			table: "RESULTS.tsv",
		}, nil
	case len(metric) == 0 || len(stats) == 0:
		return totals{}, errors.New(`this JSON has neither "metric" and "stats" objects nor a "config" and a "state" with a baseline_metric, ` +
			"so it is not the state of an autoresearch run; import the run's table of results instead")
	case version != "" && file["schemaversion"].Float() != 1:
		return totals{}, fmt.Errorf("its schema_version is %s, and hone reads version 1; import the run's table of results instead", quote(version))
	}
	last := objectOf(gjson.Parse(cmp.Or(file["lastiteration"].Raw, objectOf(file["memory"])["hermesdecision"].Raw)))
	return totals{
		goal: file.text("goal"), metric: metric.text("name"), direction: metric.text("direction"),
		baseline: metric.text("baseline"), best: metric.text("best"),
		iterations: whole(stats["totaliterations"]), keeps: whole(stats["kept"]), discards: whole(stats["discarded"]), cap: whole(file["iterationscap"]),
		last: entry{
			number: last.text("iteration"), status: last.text("decision"), value: last.text("metricvalue"),
			description: last.text("changesummary"), stamp: last.text("timestamp"),
		},
		table: "autoresearch-results.tsv",
	}, nil
}

// readState reads a state file, which has a run's totals and only its last
// attempt. The commands and paths in it are never looked at.
func readState(source string, o Options) (History, error) {
	if err := checkJSON(source); err != nil {
		return History{}, err
	}
	file := objectOf(gjson.Parse(source))
	t, err := totalsOf(file)
	if err != nil {
		return History{}, err
	}
	h := History{Summary: run.Summary{
		Goal:      cmp.Or(text.Line(t.goal, maxText), "History from "+o.Name),
		Metric:    cmp.Or(text.Line(cmp.Or(t.metric, o.Metric), maxName), "metric"),
		StartedAt: timeOf(file.text("createdat")), UpdatedAt: timeOf(file.text("updatedat")),
		Iterations: t.iterations, Keeps: t.keeps, Discards: t.discards, IterationCap: t.cap,
	}}
	if err := h.chooseDirection(directionOf(t.direction), o.Direction); err != nil {
		return h, err
	}
	s := &h.Summary
	s.Baseline, s.Best = h.stateValue(t.baseline), h.stateValue(t.best)
	h.addLastAttempt(t.last)
	for _, learning := range objectOf(file["memory"])["hermeslearnings"].Array() {
		h.Lessons = append(h.Lessons, "## Learnt by another tool\n\n"+text.Line(learning.String(), maxText))
	}
	if s.Iterations > len(h.Rows) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("A state file has only the totals and the last attempt. For the others, run "+
			"`hone import %s --direction %s --metric %s`.", t.table, s.Direction, text.ShellQuote(s.Metric)))
	}
	return h, nil
}

func (h *History) addLastAttempt(last entry) {
	o, known := outcomeOf(last.status)
	if !known && last.status != "" {
		h.Summary.Warnings = append(h.Summary.Warnings, "the last attempt is left out, because "+unknownStatus(last.status))
	}
	if o.verdict == "" {
		return
	}
	row := run.Row{
		Status: o.verdict, Reason: o.reason, Imported: true, Commit: commitOf(last.commit),
		Description: text.Line(last.description, maxText), Time: timeOf(last.stamp),
	}
	if o.verdict != run.Baseline {
		row.Iteration = max(1, whole(gjson.Parse(last.number)))
	}
	if o.reason == "" {
		row.Value = h.stateValue(last.value)
	}
	// The CLI does not update its best value when it records a keep.
	if s := &h.Summary; retained(row) && ((s.Best == nil && s.Keeps == 1) || (s.Best != nil && h.better(row.Value, s.Best))) {
		s.Best = row.Value
	}
	h.Rows = append(h.Rows, row)
}

func (h *History) stateValue(cell string) *float64 {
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
