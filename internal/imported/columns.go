package imported

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hone/hone/internal/text"
)

// role is what a column is for.
type role int

const (
	otherColumn role = iota
	numberColumn
	statusColumn
	commitColumn
	valueColumn
	deltaColumn
	timeColumn
	verifyColumn
	guardColumn
	descriptionColumn
	noteColumn
	runColumn
)

const statusNames = "status decision verdict outcome"

var roles = sync.OnceValue(func() map[string]role {
	return byWord(map[role]string{
		numberColumn:      "iteration iteration_number iter it n no round experiment exp exp_id trial",
		statusColumn:      statusNames,
		commitColumn:      "commit commit_id commit_hash commit_snapshot commit_snapshot_id snapshot snapshot_id sha hash",
		valueColumn:       "metric metric_value value",
		deltaColumn:       "delta delta_from_baseline",
		timeColumn:        "timestamp date datetime",
		verifyColumn:      "verify verify_status",
		guardColumn:       "guard guard_status",
		descriptionColumn: "description desc hypothesis change_summary change summary idea",
		noteColumn:        "note notes reason",
		runColumn:         "run run_id",
	})
})

var (
	// metricWords and costWords rank the columns of numbers when none is called "metric".
	metricWords = strings.Fields("bpb loss score accuracy acc ppl perplexity f1 auc reward")
	costWords   = strings.Fields("memory mem vram gb seed step steps epoch epochs params seconds secs minutes time duration id delta lr depth batch")
)

// header names a table's columns.
type header struct {
	names []string
	roles []role
}

func headerOf(cells []string) header {
	h := header{names: cells}
	for _, cell := range cells {
		name, _, _ := strings.Cut(cell, "(")
		r := roles()[key(name)]
		if cell == "#" {
			r = numberColumn
		}
		h.roles = append(h.roles, r)
	}
	return h
}

func (h header) index(r role) int { return slices.Index(h.roles, r) }

// plausible tells a header from a row or a sentence that happens to say "status".
func (h header) plausible(sep separator) bool {
	isData := func(name string) bool { return isAmount(name) || key(name) == "keep" || key(name) == "discard" }
	if h.index(statusColumn) < 0 || len(h.names) > maxColumns || strings.Contains(h.names[0], ":") || slices.ContainsFunc(h.names, isData) {
		return false
	}
	known := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(h.roles))), func(r role) bool { return r == otherColumn })
	return len(known) > 1 && (sep != aligned || (len(known) > 2 && 2*len(known) >= len(h.names)))
}

// inferHeader stands in for a missing header, from the rows that are as wide as
// the first up to its status.
func inferHeader(rows []tableRow) header {
	at := slices.IndexFunc(rows[0].cells, isStatus)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r tableRow) bool { return !isStatus(r.cell(at)) })
	all := func(i int, holds func(string) bool) bool {
		return !slices.ContainsFunc(rows, func(r tableRow) bool { return !absent(r.cell(i)) && !holds(r.cell(i)) })
	}
	h := header{make([]string, at+2), make([]role, at+2)}
	h.roles[at], h.roles[at+1] = statusColumn, descriptionColumn
	for i := range at {
		h.names[i] = fmt.Sprintf("column %d", i+1)
		switch {
		case all(i, isCommit) && h.index(commitColumn) < 0:
			h.roles[i] = commitColumn
		case i == 0 && at > 1 && all(i, isIteration):
			h.roles[i] = numberColumn
		}
	}
	return h
}

func isCommit(cell string) bool {
	return absent(cell) || strings.EqualFold(cell, "HEAD") || commitOf(cell) != ""
}

func isIteration(cell string) bool {
	n, err := strconv.Atoi(strings.TrimRight(cell, "abcdef"))
	return err == nil && n >= 0 && n <= maxLines
}

// numeric returns the columns, other than those with a known use, that mostly hold numbers.
func (t *table) numeric() []int {
	var columns []int
	for i, r := range t.roles {
		if r != otherColumn && r != valueColumn {
			continue
		}
		balance, seen := 0, false
		for _, row := range t.rows {
			if isAmount(row.cell(i)) {
				balance, seen = balance+1, true
			} else if !absent(row.cell(i)) {
				balance--
			}
		}
		if seen && balance >= 0 {
			columns = append(columns, i)
		}
	}
	return columns
}

// metricColumn returns the column to read values from, and a warning if it was
// a choice between several.
func (t *table) metricColumn(wanted string) (column int, warning string, err error) {
	numeric := t.numeric()
	var names []string
	for _, i := range numeric {
		names = append(names, text.Line(t.names[i], 30))
	}
	for i, name := range t.names {
		if wanted != "" && (key(name) == key(wanted) || strconv.Itoa(i+1) == wanted) {
			return i, "", nil
		}
	}
	rank := func(i int) int {
		words := strings.Split(key(t.names[i]), "_")
		has := func(list []string) bool {
			return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(list, w) })
		}
		switch {
		case t.roles[i] == valueColumn || (t.stated["metric"] != "" && key(t.names[i]) == key(t.stated["metric"])):
			return 0
		case has(costWords):
			return 3
		case has(metricWords):
			return 1
		}
		return 2
	}
	if len(numeric) == 0 && t.index(valueColumn) >= 0 {
		return t.index(valueColumn), "", nil
	} else if len(numeric) == 0 {
		return 0, "", fmt.Errorf("line %d: no column of this table holds numbers; name the metric's column with --metric", t.line)
	}
	column = slices.MinFunc(numeric, func(a, b int) int { return rank(a) - rank(b) })
	if wanted != "" && t.roles[column] != valueColumn && !t.headless {
		return 0, "", fmt.Errorf("line %d: there is no column %s; --metric can be one of: %s", t.line, quote(wanted), strings.Join(names, ", "))
	}
	if rank(column) > 0 && slices.ContainsFunc(numeric, func(i int) bool { return i != column && (rank(i) < 3 || rank(column) > 1) }) {
		warning = fmt.Sprintf("%s is taken as the metric; --metric picks another of: %s", quote(t.names[column]), strings.Join(names, ", "))
	}
	return column, warning, nil
}
