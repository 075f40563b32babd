package imported

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// draft is one history as its file spells it.
type draft struct {
	goal, metric, unit, direction string
	// opensWithBaseline is the convention of tools that log their baseline as a keep.
	opensWithBaseline bool
	// zeroIsFailure is the convention of tools that must give every attempt a number.
	zeroIsFailure bool
	entries       []entry
}

// entry is one row as its file spells it.
type entry struct {
	line                                 int
	number, status, commit, value, stamp string
	verify, guard, description, note     string
	others                               map[string]float64
}

// attempt is an entry that was understood.
type attempt struct {
	run.Row
	// number is the file's own name for the iteration, such as "7b".
	number string
}

// read makes sense of a draft's entries, each on its own.
func (r *reader) read(d *draft) ([]attempt, error) {
	putOldestFirst(d.entries)
	values, err := r.readValues(d)
	if err != nil {
		return nil, err
	}
	var attempts []attempt
	for i, e := range d.entries {
		o, known := outcomeOf(e.status)
		switch {
		case !known:
			r.skipf(e.line, "%s", unknownStatus(e.status))
		case o == pivot && len(attempts) > 0:
			attempts[len(attempts)-1].Pivot = true
		case o.verdict == "":
			r.skipf(e.line, "%s is not the result of an attempt", quote(e.status))
		default:
			attempts = append(attempts, r.attemptOf(d, e, o, values[i], len(attempts) == 0))
		}
	}
	return attempts, nil
}

func (r *reader) attemptOf(d *draft, e entry, o outcome, value *float64, first bool) attempt {
	row := run.Row{
		Status: o.verdict, Reason: o.reason, Commit: commitOf(e.commit), Value: value, Time: timeOf(e.stamp),
		Guard: checkOf(e.guard), Others: e.others, Imported: true, Line: e.line, Detail: text.Line(e.note, maxText),
	}
	description, reason, detail := splitReason(e.description)
	row.Description = text.Line(description, maxText)
	if reason != "" && row.Reason == "" {
		row.Reason, row.Detail = reason, text.Line(detail, maxText)
	}
	unverified := checkOf(e.verify) == run.Fail
	lost := row.Status == run.Discard || row.Status == run.Rework
	if lost && row.Reason == "" && row.Guard == run.Fail {
		row.Reason = run.GuardFailed
	}
	zero := value != nil && *value == 0
	switch {
	case row.Reason == run.Crash, row.Reason == run.Timeout, lost && zero && (d.zeroIsFailure || unverified || e.value == crashMark):
		row.Value = nil
	case lost || value == nil:
	case unverified:
		row.Value = nil
		r.remarkf(e.line, "its value is left out, because its verify failed")
	case zero && !first && d.opensWithBaseline && e.value == crashMark:
		row.Value = nil
		r.remarkf(e.line, "its value is left out, because %s marks a crash in such files", crashMark)
	}
	return attempt{row, e.number}
}

// crashMark stands in a results.tsv for the value of a run that gave none.
const crashMark = "0.000000"

// putOldestFirst reverses the entries if their iterations count down throughout.
func putOldestFirst(entries []entry) {
	var numbers []int
	for _, e := range entries {
		if n, err := strconv.Atoi(e.number); err == nil {
			numbers = append(numbers, -n)
		}
	}
	if len(numbers) == len(entries) && len(numbers) > 1 && slices.IsSorted(numbers) && numbers[0] != numbers[len(numbers)-1] {
		slices.Reverse(entries)
	}
}

// splitReason takes apart the "idea [reason: detail]" of hone's own log.
func splitReason(s string) (description string, reason run.Reason, detail string) {
	if len(s) > 1 && s[0] == '\'' && strings.ContainsRune(`=+-@"`, rune(s[1])) {
		s = s[1:] // it was kept from becoming a formula
	}
	for _, reason := range reasons {
		if before, after, ok := strings.Cut(" "+s, " ["+string(reason)+":"); ok && strings.HasSuffix(after, "]") {
			return before, reason, strings.TrimSuffix(after, "]")
		}
	}
	return s, "", ""
}

// commitOf returns "" for what is not a hash, such as HEAD, "unknown" or "-".
func commitOf(s string) sha.Commit {
	s = strings.ToLower(s)
	if len(s) < 6 || len(s) > 64 || strings.Trim(s, "0123456789abcdef") != "" {
		return ""
	}
	return sha.Commit(s)
}

// timeOf returns the zero time for anything but ISO 8601 or a Unix time, since
// 01/02/2026 has two meanings. A time without a zone is taken as UTC.
func timeOf(s string) time.Time {
	if n, err := strconv.ParseFloat(s, 64); err == nil {
		switch {
		case n > 1e12 && n < 1e13:
			return time.UnixMilli(int64(n)).UTC()
		case n > 1e9 && n < 1e10:
			return time.Unix(int64(n), 0).UTC()
		}
	}
	s = strings.Replace(strings.TrimSuffix(strings.ToUpper(s), " UTC"), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, s); err == nil && t.Year() > 1970 && t.Year() < 9000 {
			return t.UTC()
		}
	}
	return time.Time{}
}
