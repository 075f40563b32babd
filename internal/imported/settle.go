package imported

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

var errNoDirection = errors.New("the file does not say whether lower or higher is better, and its keeps do not prove it; " +
	"add --direction lower or --direction higher")

// settle works out what takes all the attempts: the baseline, the direction,
// the iterations' numbers and the totals.
func (r *reader) settle(d *draft, attempts []attempt, o Options) (History, error) {
	r.findBaseline(d, attempts)
	renumber(attempts)
	h := History{Summary: run.Summary{
		Goal:   cmp.Or(text.Line(d.goal, maxText), "History from "+o.Name),
		Metric: cmp.Or(text.Line(cmp.Or(d.metric, o.Metric), maxName), "metric"),
		Unit:   text.Line(d.unit, maxName),
	}}
	for _, a := range attempts {
		h.Rows = append(h.Rows, a.Row)
	}
	if err := h.chooseDirection(directionOf(d.direction), o.Direction); err != nil {
		return h, err
	}
	h.total()
	return h, nil
}

// findBaseline moves the baseline, if there is one, ahead of any crashes before it.
func (r *reader) findBaseline(d *draft, attempts []attempt) {
	first := slices.IndexFunc(attempts, func(a attempt) bool { return a.Status == run.Baseline || a.Status == run.Keep })
	if first < 0 {
		return
	}
	// A baseline that gave no value may have been measured again.
	if again := slices.IndexFunc(attempts, func(a attempt) bool { return retained(a.Row) }); again > 0 && attempts[again].Status == run.Baseline {
		first = again
	}
	a := attempts[first]
	named := a.Status == run.Baseline || a.number == "0" || strings.HasPrefix(key(a.Description), "baseline")
	if !named && !d.opensWithBaseline {
		return
	}
	if a.Value == nil {
		r.remarkf(a.Line, "the baseline has no value")
	}
	if n, _ := strconv.Atoi(a.number); !named && n > first+1 {
		r.remarkf(a.Line, "taken as the baseline, though it is number %d: the attempts before it are not in the file", n)
	}
	a.Status, a.Reason = run.Baseline, ""
	copy(attempts[1:], attempts[:first])
	attempts[0] = a
	for _, later := range attempts[1:] {
		if later.Status == run.Baseline && later.Value != nil {
			r.remarkf(later.Line, "another baseline; if the benchmark changed here, the values before and after it cannot be compared")
		}
	}
}

// retained reports whether a row's value is that of code which stayed.
func retained(row run.Row) bool {
	return row.Value != nil && (row.Status == run.Baseline || row.Status == run.Keep)
}

// renumber keeps the file's numbers if they rise throughout, and otherwise counts.
func renumber(attempts []attempt) {
	if attempts[0].Status == run.Baseline {
		attempts = attempts[1:]
	}
	usable, least := true, 1
	for i, a := range attempts {
		n, err := strconv.Atoi(a.number)
		usable = usable && err == nil && n >= least && n <= maxLines
		attempts[i].Iteration, least = n, following(n, a)
	}
	for i, next := 0, 1; !usable && i < len(attempts); i++ {
		attempts[i].Iteration, next = next, following(next, attempts[i])
	}
}

// following returns the lowest number for the row after a, which is number n.
func following(n int, a attempt) int {
	if a.Status == run.Rework {
		return n
	}
	return n + 1
}

func (h *History) chooseDirection(stated, given string) error {
	s, proven := &h.Summary, provenDirection(h.Rows)
	s.Direction = cmp.Or(stated, given, proven)
	switch {
	case s.Direction == "":
		return errNoDirection
	case given != "" && given != s.Direction:
		s.Warnings = append(s.Warnings, fmt.Sprintf("--direction %s was not used: the file says that %s is better", given, stated))
	case proven != "" && proven != s.Direction:
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s is taken as better, yet every keep made the value %s", s.Direction, proven))
	}
	return nil
}

// provenDirection returns the way in which all the keeps moved the value. One
// keep alone may have been made for simpler code, so it needs a second witness:
// another keep, or a discard that went the other way.
func provenDirection(rows []run.Row) string {
	keeps, discards := moves(rows)
	for way, direction := range map[int]string{-1: run.Lower, 1: run.Higher} {
		if keeps[-way] == 0 && (keeps[way] > 1 || (keeps[way] == 1 && discards[-way] > discards[way])) {
			return direction
		}
	}
	return ""
}

// moves counts the keeps and the discards by how they compare with their incumbent: -1, 0 or 1.
func moves(rows []run.Row) (keeps, discards map[int]int) {
	keeps, discards = map[int]int{}, map[int]int{}
	var incumbent *float64
	for _, row := range rows {
		if row.Value != nil && incumbent != nil {
			way := cmp.Compare(*row.Value, *incumbent)
			if row.Status == run.Keep {
				keeps[way]++
			} else if row.Status == run.Discard && (row.Reason == "" || row.Reason == run.NotBetter) {
				discards[way]++
			}
		}
		if retained(row) {
			incumbent = row.Value
		}
	}
	return keeps, discards
}

// total fills in the summary, and each reason that the values make plain.
func (h *History) total() {
	s := &h.Summary
	var incumbent *float64
	for i, row := range h.Rows {
		if row.Reason == "" && row.Value != nil && incumbent != nil {
			if won := h.better(row.Value, incumbent); won && row.Status == run.Keep {
				h.Rows[i].Reason = run.Improved
			} else if !won && row.Status == run.Discard {
				h.Rows[i].Reason = run.NotBetter
			}
		}
		if retained(row) {
			incumbent = row.Value
			if s.Best == nil || h.better(row.Value, s.Best) {
				s.Best = row.Value
			}
		}
		count(s, row)
	}
	if h.Rows[0].Status == run.Baseline {
		s.Baseline = h.Rows[0].Value
	}
}

func (h *History) better(a, b *float64) bool {
	return *a != *b && (*a < *b) == (h.Summary.Direction == run.Lower)
}

func count(s *run.Summary, row run.Row) {
	switch row.Status {
	case run.Keep:
		s.Keeps++
	case run.Discard:
		s.Discards++
	default:
	}
	s.Iterations = s.Keeps + s.Discards
	if row.Pivot {
		s.Pivots++
	}
	if !row.Time.IsZero() && (s.StartedAt.IsZero() || row.Time.Before(s.StartedAt)) {
		s.StartedAt = row.Time
	}
	if row.Time.After(s.UpdatedAt) {
		s.UpdatedAt = row.Time
	}
}
