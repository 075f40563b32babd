package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// likelihood is what a column's name and shape say about its being the metric, the likeliest first.
type likelihood int

const (
	declared likelihood = iota // called "metric", or named by a comment
	likely                     // named like a loss or a score
	possible
	unlikely // named like a cost or a setting
	inert    // one number throughout, or a count of the rows
)

const (
	metricWords = "bpb loss score accuracy acc ppl perplexity f1 auc reward"
	costWords   = "memory mem vram gb seed step steps epoch epochs params seconds secs minutes time duration id delta lr depth batch"
)

// candidate is a column of numbers that could be the metric.
type candidate struct {
	column int
	likelihood
	// explained is how many more decisions its values explain than contradict.
	explained int
}

// metricColumn returns the column to read values from, and a warning if it was
// a choice between several.
func (t *table) metricColumn(o Options) (column int, warning string, err error) {
	candidates := t.candidates(cmp.Or(directionOf(t.statedDirection()), o.Direction))
	var names []string
	for _, c := range candidates {
		names = append(names, cmp.Or(text.Line(t.names[c.column], 30), strconv.Itoa(c.column+1)))
	}
	choices := strings.Join(names, ", ")
	for i, name := range t.names {
		asked := o.Metric != "" && (key(name) == key(o.Metric) || strconv.Itoa(i+1) == o.Metric)
		if asked && (t.roles[i] == valueColumn || slices.ContainsFunc(t.rows, func(r tableRow) bool { return isAmount(r.cell(i)) })) {
			return i, "", nil
		}
	}
	if len(candidates) == 0 && t.index(valueColumn) >= 0 {
		return t.index(valueColumn), "", nil
	} else if len(candidates) == 0 {
		return 0, "", fmt.Errorf("line %d: no column of this table holds numbers; name the metric's column with --metric", t.line)
	}
	// Where the names leave it open, the decisions say which column they were made on.
	open := func(c candidate) likelihood {
		if c.likelihood == unlikely {
			return possible
		}
		return c.likelihood
	}
	best := slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(open(a), open(b)), cmp.Compare(b.explained, a.explained), cmp.Compare(a.likelihood, b.likelihood))
	})
	// --metric may give a name to a metric that has none, unless it could be another column's, misspelt.
	nameless := t.headless || t.roles[best.column] == valueColumn && (len(candidates) == 1 || key(t.statedMetric()) == key(o.Metric))
	if o.Metric != "" && (!nameless || isIteration(o.Metric)) {
		return 0, "", fmt.Errorf("line %d: there is no column of numbers called %s; --metric can be one of: %s", t.line, quote(o.Metric), choices)
	}
	rival := func(c candidate) bool { return c != best && (c.likelihood < unlikely || best.likelihood > likely) }
	if best.likelihood != declared && slices.ContainsFunc(candidates, rival) {
		warning = fmt.Sprintf("%s is taken as the metric; --metric picks another of: %s", quote(t.names[best.column]), choices)
	}
	return best.column, warning, nil
}

// candidates returns the columns, other than those with a known use, that mostly hold numbers.
func (t *table) candidates(direction string) []candidate {
	var found []candidate
	for i, r := range t.roles {
		if r != otherColumn && r != valueColumn {
			continue
		}
		rows, others := t.valuesIn(i)
		if len(rows) > 0 && len(rows) >= others {
			found = append(found, candidate{i, t.likelihoodOf(i, rows), explained(rows, direction)})
		}
	}
	return found
}

// valuesIn returns the rows that have a number in a column, oldest first, and counts those that have something else.
func (t *table) valuesIn(column int) (rows []run.Row, others int) {
	var entries []entry
	for _, row := range t.rows {
		entries = append(entries, entry{number: row.cell(t.index(numberColumn)), status: row.cell(t.index(statusColumn)), value: row.cell(column)})
	}
	putOldestFirst(entries)
	mark, _ := decimalMark(entries) // a doubt is reported for the column that is chosen
	for _, e := range entries {
		if a, ok := amountOf(e.value); ok {
			value, _ := a.in(cmp.Or(mark, "."))
			o, _ := outcomeOf(e.status)
			rows = append(rows, run.Row{Status: o.verdict, Reason: o.reason, Value: &value})
		} else if !absent(e.value) {
			others++
		}
	}
	return rows, others
}

func (t *table) likelihoodOf(column int, rows []run.Row) likelihood {
	name := key(t.names[column])
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return oneOf(word, list) })
	}
	constant, counts := len(rows) > 1, len(rows) > 2 && *rows[0].Value <= 1 && !has(metricWords)
	for i, row := range rows[1:] {
		step := *row.Value - *rows[i].Value
		constant, counts = constant && step == 0, counts && (step == 0 || step == 1)
	}
	switch {
	case t.roles[column] == valueColumn || name != "" && name == key(t.statedMetric()):
		return declared
	case constant || counts:
		return inert
	case has(costWords):
		return unlikely
	case has(metricWords):
		return likely
	}
	return possible
}

// explained counts the keeps that went the better way and the discards that went
// the worse, less those that did the opposite. The direction may be unknown.
func explained(rows []run.Row, direction string) int {
	keeps, discards := moves(rows)
	higher := keeps[1] - keeps[-1] + discards[-1] - discards[1]
	switch direction {
	case run.Higher:
		return higher
	case run.Lower:
		return -higher
	}
	return max(higher, -higher)
}

// checkMetric refuses a --metric that is none of those which the file names.
func checkMetric(histories []History, wanted string) error {
	var names []string
	for _, h := range histories {
		if wanted == "" || key(h.Summary.Metric) == key(wanted) {
			return nil
		}
		names = append(names, quote(h.Summary.Metric))
	}
	return fmt.Errorf("the file's metric is %s, not %s; leave --metric out", strings.Join(slices.Compact(names), " or "), quote(wanted))
}
