package engine

import "github.com/hone/hone/internal/run"

// verdict is the part of a row whose change is news.
type verdict struct {
	status run.Verdict
	reason run.Reason
	held   bool
}

func verdictOf(row run.Row) verdict { return verdict{row.Status, row.Reason, row.Held} }

// amendable is the part of a row that an amendment changes without a new verdict.
type amendable struct {
	former *run.Former
	fails  string
}

// plotter is a Watcher that keeps past values on show, and so must hear when they no longer hold.
type plotter interface{ Replot([]run.Row) }

// herald tells a watcher of each verdict once.
type herald struct {
	record run.Record
	// told has the verdict that the watcher knows of each row.
	told      []verdict
	amended   map[int]amendable
	revisions int
}

// newHerald takes all that the record holds so far as known.
func newHerald(record run.Record) *herald {
	h := &herald{record: record, amended: map[int]amendable{}, revisions: len(run.Revised(record))}
	for i, row := range record.Rows() {
		h.told, h.amended[i] = append(h.told, verdictOf(row)), amendable{row.Former, row.Fails}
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
	h.announceAmended(w, s, revised[h.revisions:])
	h.revisions = len(revised)
}

func (h *herald) announceAmended(w Watcher, s run.Summary, revised []int) {
	rows, outdated := h.record.Rows(), false
	for _, i := range revised {
		was, now := h.amended[i], amendable{rows[i].Former, rows[i].Fails}
		if now.fails != "" && now.fails != was.fails {
			w.Revised(rows[i:i+1], s)
		}
		h.amended[i], outdated = now, outdated || now.former != was.former
	}
	if p, plots := w.(plotter); plots && outdated {
		p.Replot(rows)
	}
}
