package imported

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	if h.index(statusColumn) < 0 || !h.holdsOnlyNames() {
		return false
	}
	known := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(h.roles))), func(r role) bool { return r == otherColumn })
	return len(known) > 1 && (sep != aligned || (len(known) > 2 && 2*len(known) >= len(h.names)))
}

func (h header) holdsOnlyNames() bool {
	isData := func(name string) bool { return isAmount(name) || oneOf(key(name), "keep discard") }
	return len(h.names) <= maxColumns && !strings.Contains(h.names[0], ":") && !slices.ContainsFunc(h.names, isData)
}

// settleStatus finds the status by what the rows hold, where the header names it
// twice or not at all. A status of "ok" beside a decision of "discard" is a discard.
func (t *table) settleStatus() {
	best, most := t.index(statusColumn), 0
	for i, r := range t.roles {
		if r != statusColumn && (r != otherColumn || !oneOf(key(t.names[i]), "result action state")) {
			continue
		}
		votes := 0
		for _, row := range t.rows {
			if o, _ := outcomeOf(row.cell(i)); o.verdict != "" && o.reason == "" && key(row.cell(i)) != "ok" {
				votes++
			}
		}
		if r == statusColumn {
			t.roles[i] = otherColumn
		}
		if votes > most {
			best, most = i, votes
		}
	}
	t.roles[best] = statusColumn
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
		case all(i, isTime) && !all(i, absent):
			h.roles[i] = timeColumn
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

func isTime(cell string) bool { return !timeOf(cell).IsZero() && strings.ContainsAny(cell, "-:") }

func isIteration(cell string) bool {
	n, err := strconv.Atoi(strings.TrimRight(cell, "abcdef"))
	return err == nil && n >= 0 && n <= maxLines
}
