package engine

import "github.com/hone/hone/internal/run"

// verdict is the part of a row whose change is news.
type verdict struct {
	status run.Verdict
	reason run.Reason
	held   bool
}

func verdictOf(row run.Row) verdict { return verdict{row.Status, row.Reason, row.Held} }

// herald tells a watcher of each verdict once.
type herald struct {
	record run.Record
	// told has the verdict that the watcher knows of each row.
	told      []verdict
	revisions int
}

// newHerald takes all that the record holds so far as known.
func newHerald(record run.Record) *herald {
	h := &herald{record: record, revisions: len(run.Revised(record))}
	for _, row := range record.Rows() {
		h.told = append(h.told, verdictOf(row))
	}
	return h
}

func (h *herald) announce(w Watcher, s run.Summary) {
	rows, revised := h.record.Rows(), run.Revised(h.record)
	for _, row := range rows[len(h.told):] {
		h.told = append(h.told, verdictOf(row))
		w.Row(row, s)
		if row.Completes() {
			w.Revised(row.Group.Members(rows), s)
		}
	}
	for _, i := range revised[h.revisions:] {
		row := rows[i]
		if h.told[i] == verdictOf(row) {
			continue
		}
		h.told[i] = verdictOf(row)
		// A group's members may land one by one, and the last speaks for all.
		if row.Group == nil {
			w.Revised([]run.Row{row}, s)
		} else if row.Completes() {
			w.Revised(row.Group.Members(rows), s)
		}
	}
	h.revisions = len(revised)
}
