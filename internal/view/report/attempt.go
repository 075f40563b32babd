package report

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

// Entry is an iteration as the page's script lists it. See Entry in assets/page.js.
type Entry struct {
	Iteration int `json:"n"`
	// Group is "keep", "held", "explored", "dropped", "failed", "discard" or "baseline".
	Group string `json:"group"`
	// Discarded is what the summary counts so, which takes in the attempts that failed.
	Discarded bool   `json:"discarded,omitempty"`
	Verdict   string `json:"verdict"`
	Text      string `json:"text"`
	Value     string `json:"value,omitempty"`
	Effect    string `json:"effect,omitempty"`
	// X and Y are the place in the chart, in percent.
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Entries returns every iteration, in order.
func (r *Run) Entries() []Entry {
	rows := r.log().verdicts
	c := chartOf(r.Summary, rows)
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		e := Entry{Iteration: row.Iteration, Group: group(r.Summary, row), Verdict: verdict(r.Summary, row), Text: text.Line(title(row), 240)}
		e.Discarded = row.Status == run.Discard && !row.Held
		e.Value = reading(row, r.Summary.Unit)
		if row.Together() {
			e.Value += " together"
		}
		e.Effect = briefEffect(row)
		if c != nil {
			x, y := c.place(row)
			e.X, e.Y = share(x, plotWidth), share(y, plotHeight)
		}
		entries[i] = e
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Iteration, b.Iteration) })
	return entries
}

// reading is [narrate.Reading], or "" for a row that has no value to show.
func reading(row run.Row, unit string) string {
	if value, _ := row.Judged(); value == nil && row.Former == nil {
		return ""
	}
	return narrate.Reading(row, unit)
}

func briefEffect(row run.Row) string {
	switch {
	case row.Group != nil && len(row.Group.Lost) > 0:
		return "not proven alone"
	case row.Group != nil:
		return brief(row.Group.Effect) + " together"
	case row.Held:
		return narrate.Estimate(row.Effect).Claim
	case row.Effect == nil:
		return ""
	case row.Reason == run.Explored:
		return brief(*row.Effect) + " on its line"
	}
	return brief(*row.Effect)
}

// brief is an effect without its interval, so it gives no figure that the interval would take back.
func brief(e judge.Effect) string {
	if unclear(e) {
		return "within noise"
	}
	return e.Words().Claim
}

func group(s run.Summary, row run.Row) string {
	switch {
	case s.Traits.FallsShort(row):
		return "failed"
	case leads(row), narrate.Verdict(row) != row.Status:
		return string(narrate.Verdict(row))
	case failed(row):
		return "failed"
	}
	return "discard"
}

func verdict(s run.Summary, row run.Row) string {
	switch {
	case row.Held:
		return "held"
	case row.Fails != "":
		return "kept, now fails"
	case row.Group != nil:
		return "kept in a group"
	case row.Late != nil:
		return "kept later"
	case row.Status == run.Keep && (s.HasMetric() || row.Reason == ""):
		return "kept"
	}
	return text.Line(cmp.Or(narrate.Words(row.Reason), narrate.Words(row.Status)), 40)
}

func title(row run.Row) string {
	if row.Status == run.Baseline && (row.Description == "" || row.Description == string(row.Status)) {
		return "The starting point"
	}
	return cmp.Or(row.Description, "No description")
}

// attempt is everything about one iteration.
type attempt struct {
	run.Row
	Noun, Title, Group, Verdict string
	Facts                       []fact
	Earlier                     []fact
	Strips                      []strip
	Ends                        []string
	Suite                       *caseList
	Documents                   []document
	Logs                        []document
}

// fact is a labelled line about an attempt.
type fact struct {
	run.Clause
	// Output is what the command that failed printed. Run is the id of a run to link to.
	Output, Run string
}

// Attempt renders one iteration with its diff and logs.
func (r *Run) Attempt(ctx context.Context, iteration int) (template.HTML, error) {
	if len(r.log().all[iteration]) == 0 {
		return "", view.ErrNoAttempt
	}
	a := r.attempt(iteration, true)
	if diff := r.change(ctx, a.Row); diff != nil {
		a.Documents = append(a.Documents, *diff)
	}
	logs, err := r.logs(iteration)
	if err != nil {
		return "", err
	}
	a.Logs = logs
	return render("attempt", a)
}

func (r *Run) change(ctx context.Context, row run.Row) *document {
	return r.diff(ctx, "Change", row.Base, row.Commit, fmt.Sprint("diff ", row.Iteration))
}

// attempt gathers what the journal says of an iteration. Only a local page, which
// is not passed on, shows commands' output and can lead to other runs.
func (r *Run) attempt(iteration int, local bool) attempt {
	s, rows := r.Summary, r.log().all[iteration]
	row := rows[len(rows)-1]
	a := attempt{
		Row: row, Noun: narrate.Sentence(s.Traits.RowNoun()), Title: title(row), Group: group(s, row), Verdict: verdict(s, row),
		Facts: r.facts(row, local),
	}
	for _, earlier := range rows[:len(rows)-1] {
		why := run.Clause{Label: narrate.Sentence(narrate.Words(earlier.Reason)), Text: cmp.Or(earlier.Detail, earlier.Description)}
		a.Earlier = append(a.Earlier, fact{Clause: why, Output: r.failure(earlier, local)})
	}
	a.Suite = casesOf(row.JudgedCases(), s.Unit)
	a.Strips, a.Ends = strips(row, s.Unit)
	for _, d := range r.view.Documents(iteration) {
		a.Documents = append(a.Documents, r.document(d, inJournal))
	}
	return a
}

func (r *Run) failure(row run.Row, local bool) (output string) {
	if local {
		output = r.view.Failure(row, r.site.Masker)
	}
	return output
}

func (r *Run) facts(row run.Row, local bool) []fact {
	var facts []fact
	add := func(applies bool, label, text string) {
		if applies && text != "" {
			clean(r.site, &label)
			facts = append(facts, fact{Clause: run.Clause{Label: label, Text: text}})
		}
	}
	s := r.Summary
	value, effect := narrate.Value(row.Value, s.Unit), narrate.Effect(row)
	add(true, "Your idea", row.Idea)
	switch {
	case row.Held:
		add(true, "Why", "Neither proven nor refuted, so it is not on the branch")
	case row.Group != nil:
		add(true, "Why", narrate.Proof(row, s.Unit))
		if row.Former == nil {
			value += " alone"
		}
	case store.IsPart(row.Detail, s.RunID) && local:
		facts = append(facts, fact{Clause: run.Clause{Label: "Task", Text: row.Detail}, Run: row.Detail})
	case store.IsPart(row.Detail, s.RunID):
		add(true, "Task", run.Command(row.Detail, "report")+" shows it")
	case row.Detail != effect && row.Detail != "":
		facts = append(facts, fact{Clause: run.Clause{Label: "Why", Text: row.Detail}, Output: r.failure(row, local)})
	}
	for _, clause := range narrate.Origin(row) {
		add(true, clause.Label, clause.Text)
	}
	add(row.Value != nil && s.HasMetric(), s.Metric, value)
	add(s.Imported, "Source", "Imported, not measured by hone")
	add(true, "Effect", effect)
	for _, name := range slices.Sorted(maps.Keys(row.Others)) {
		add(true, name, metric.Format(row.Others[name], ""))
	}
	add(s.HasMetric(), "Guard", map[run.Check]string{run.Pass: "passed", run.Fail: "failed", run.Skip: "not run"}[row.Guard])
	add(true, "Holdout", narrate.RowHoldout(row))
	add(true, "Review", narrate.Review(row))
	add(row.Tuned, "Proposer", "the built-in tuner")
	add(row.Pivot, "Then", "the agent was told to change its approach")
	add(true, "Files", strings.Join(row.Files, "\n"))
	add(true, "Commit", fmt.Sprintf("%.10s", row.Commit))
	add(row.CostUSD == 0, "Spend", narrate.Cost(row.Tokens, nil))
	add(row.CostUSD != 0, "Spend", narrate.Cost(row.Tokens, &row.CostUSD))
	add(true, "Decided", moment(row.Time))
	return facts
}
