package autoresearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/text"
)

const (
	noResults = "No iterations are recorded yet."
	noRun     = "There is no run here; start one with `autoresearch init`."
)

// rows returns the results, and warns of the lines that are none.
func (c *call) rows() ([]statefile.Row, error) {
	table, err := c.files.ReadResults()
	if err != nil {
		return nil, err
	}
	if warning := table.Warning(); warning != "" {
		fmt.Fprintf(c.Stderr, "warning: %s: %s\n", c.files.Results, warning)
	}
	return table.Rows, nil
}

func countOf(rows []statefile.Row, decision string) (n int) {
	for _, row := range rows {
		if row["decision"] == decision {
			n++
		}
	}
	return n
}

// field returns a value of the state on one line.
func field(state *statefile.State, key string) string {
	return cmp.Or(text.Line(state.Text(key), 400), "-")
}

func (c *call) status(context.Context) error {
	state, err := c.read()
	if err != nil {
		return err
	}
	rows, err := c.rows()
	if err != nil {
		return err
	}
	decision, reason := state.Next(time.Now())
	if !c.on("json") {
		for _, fact := range append(facts(state), [2]string{"Next", decision + " (" + reason + ")"}) {
			c.say("%-12s%s", fact[0], fact[1])
		}
		return nil
	}
	snapshot := object{"decision": decision, "reason": reason, "results_rows": len(rows)}
	for key := range strings.FieldsSeq("run_id status mode goal metric stats last_iteration artifact_paths flags label_requirements") {
		if value := state.Get(key); value.Exists() {
			snapshot[key] = json.RawMessage(value.Raw)
		}
	}
	return c.printJSON(snapshot)
}

// facts returns labelled lines about a run.
func facts(state *statefile.State) [][2]string {
	f := func(key string) string { return field(state, key) }
	return [][2]string{
		{"Run", f("run_id")},
		{"Goal", f("goal")},
		{"Status", f("status") + ", " + f("mode")},
		{"Metric", fmt.Sprintf("%s, %s is better: baseline %s, best %s, latest %s", f("metric.name"), f("metric.direction"), f("metric.baseline"), f("metric.best"), f("metric.latest"))},
		{"Iterations", fmt.Sprintf("%s: %s kept, %s discarded, %s needed a human", f("stats.total_iterations"), f("stats.kept"), f("stats.discarded"), f("stats.needs_human"))},
	}
}

func (c *call) history(context.Context) error {
	limit, err := c.count("limit", 10)
	if err != nil {
		return err
	}
	rows, err := c.rows()
	if err != nil {
		return err
	}
	slices.Reverse(rows)
	rows = rows[:min(len(rows), limit)]
	switch {
	case len(rows) == 0:
		c.say(noResults)
	case c.on("json"):
		return c.printJSON(object{"count": len(rows), "records": rows})
	}
	for _, row := range rows {
		c.say("%4s  %-11s %12s  %s", row["iteration"], row["decision"], cmp.Or(row["metric_value"], "-"), row["change_summary"])
	}
	return nil
}

func (c *call) summary(context.Context) error {
	rows, err := c.rows()
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		c.say(noResults)
		return nil
	}
	// The file has no column for the run, but an iteration may be written TAG:N.
	tags := []string{}
	for _, row := range rows {
		if tag, _, tagged := strings.Cut(row["iteration"], ":"); tagged && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	kept, discarded, human := countOf(rows, statefile.Keep), countOf(rows, statefile.Discard), countOf(rows, statefile.AskHuman)
	rate := fmt.Sprintf("%.1f%%", 100*float64(kept)/float64(len(rows)))
	if c.on("json") {
		return c.printJSON(object{
			"total_records": len(rows), "total_kept": kept, "total_discarded": discarded, "total_needs_human": human,
			"keep_rate": rate, "distinct_run_ids": tags,
		})
	}
	c.say("%d iterations: %d kept (%s), %d discarded, %d needed a human", len(rows), kept, rate, discarded, human)
	return nil
}

// records returns both files. The state is nil if there is none.
func (c *call) records() (*statefile.State, []statefile.Row, error) {
	state, err := c.files.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	rows, err := c.rows()
	return state, rows, err
}

func (c *call) report(context.Context) error {
	state, rows, err := c.records()
	switch {
	case err != nil:
		return err
	case state == nil:
		c.say(noRun)
	case c.on("json"):
		return c.printJSON(object{"state": state, "results_count": len(rows)})
	default:
		c.markdown(state, rows)
	}
	return nil
}

func (c *call) export(context.Context) error {
	format, err := c.choice("format", "json", "json", "md", "markdown")
	if err != nil {
		return failure(err.Error())
	}
	state, rows, err := c.records()
	switch {
	case err != nil:
		return err
	case state == nil:
		return failure(noRun)
	case format != "json":
		c.markdown(state, rows)
		return nil
	}
	return c.printJSON(object{
		"exported_at": statefile.Timestamp(time.Now()), "state": state, "iterations": rows,
		"summary": object{"total": len(rows), "kept": countOf(rows, statefile.Keep), "discarded": countOf(rows, statefile.Discard)},
	})
}

func (c *call) markdown(state *statefile.State, rows []statefile.Row) {
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "&", "&amp;", "[", `\[`, "`", "\\`", "*", `\*`).Replace
	c.say("# Autoresearch report\n")
	for _, fact := range facts(state) {
		c.say("- **%s:** %s", fact[0], escape(fact[1]))
	}
	if len(rows) > 0 {
		c.say("\n| Iteration | Decision | Value | Guard | Change |\n|---|---|---|---|---|")
	}
	for _, row := range rows {
		c.say("| %s | %s | %s | %s | %s |", escape(row["iteration"]), escape(row["decision"]), escape(row["metric_value"]),
			escape(row["guard_status"]), escape(row["change_summary"]))
	}
}
