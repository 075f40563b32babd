package imported

import (
	"cmp"
	"slices"
	"strings"
)

// maxShift is how many cells a row may lack, or have in excess, before its status.
const maxShift = 3

// align puts each row's cells under the right columns, or reports and drops it.
func (r *reader) align(t *table) {
	var rows []tableRow
	at := t.index(statusColumn)
	for _, row := range t.rows {
		row.cells = t.fit(row.cells)
		_, known := outcomeOf(row.cell(at))
		found := slices.IndexFunc(row.cells, isStatus)
		early := found > 1 && found < at && !isStatus(row.cell(at))
		late := found > at && !known && len(row.cells) > len(t.names)
		displaced := (early || late) && max(found-at, at-found) <= maxShift
		switch {
		case displaced && t.canShift(row, found):
			r.remarkf(row.line, "it has %d cells before its status and the header has %d; the first ones were read in the header's order", found, at)
			row.cells = slices.Concat(row.cells[:min(found, at)], make([]string, max(0, at-found)), row.cells[found:])
		case displaced:
			r.skipf(row.line, "its cells do not line up with the header")
			continue
		case !known && (row.cell(at) == "" || t.sep == aligned):
			r.skipf(row.line, "it has no status: %s", quote(strings.Join(row.cells, " ")))
			continue
		}
		rows = append(rows, row)
	}
	t.rows = rows
}

// fit deals with a row that is wider than the header.
func (t *table) fit(cells []string) []string {
	// Later versions of the autoresearch CLI add a column here, under the old header.
	if v := t.index(verifyColumn); v >= 0 && v+2 < len(cells) && checkOf(cells[v]) == "" && checkOf(cells[v+1]) != "" && checkOf(cells[v+2]) != "" {
		cells = slices.Delete(cells, v, v+1)
	}
	at, verdict, extra := t.index(descriptionColumn), t.index(statusColumn), len(cells)-len(t.names)
	if at < 0 || extra <= 0 {
		return cells
	}
	_, inPlace := outcomeOf(cells[verdict])
	if (!inPlace && verdict < at) || (inPlace && t.sep == tab && at < len(t.names)-1) {
		return cells // the surplus is before the status, or in further columns
	}
	// The description has separators in it.
	glue := map[separator]string{tab: " ", aligned: " ", bar: " | "}[t.sep]
	return slices.Replace(cells, at, at+extra+1, strings.Join(cells[at:at+extra+1], cmp.Or(glue, string(t.sep)+" ")))
}

// canShift reports whether a row whose status is out of place still starts as
// the header says. A comma too many may be inside the value itself.
func (t *table) canShift(row tableRow, found int) bool {
	if found > t.index(statusColumn) && (t.sep == "," || t.sep == aligned) {
		return false
	}
	commit, number := t.index(commitColumn), t.index(numberColumn)
	return (commit < 0 || isCommit(row.cell(commit))) && (number < 0 || isIteration(row.cell(number)))
}
