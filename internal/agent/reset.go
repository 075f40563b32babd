package agent

import (
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/text"
)

var (
	resetStamp = text.LazyRegexp(`(?:"resets_at": ?|limit reached\|)(\d{10})\b`)
	resetDelay = text.LazyRegexp(`(?i)(?:again|retry|resets?) (?:in|after) ~?((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	delayPart  = text.LazyRegexp(`(?i)([\d.]+) ?(ms|milli|[dhms])`)
	resetClock = text.LazyRegexp(`(?i)(?:again at|resets?(?: at| on)?) ` +
		`(?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` +
		`(\d{1,2})(?::(\d\d))?[\s\x{202f}]?([ap])m(?: \(([^)]+)\))?`)
)

// resetTime reads from an agent's message when its limit lifts, or returns the
// zero time. A time of day that names no zone is in the zone of now.
func resetTime(message string, now time.Time) time.Time {
	if m := resetStamp().FindStringSubmatch(message); m != nil {
		return time.Unix(int64(number(m[1])), 0).UTC()
	}
	if m := resetClock().FindStringSubmatch(message); m != nil {
		return clockTime(m, now).UTC()
	}
	if m := resetDelay().FindStringSubmatch(message); m != nil {
		units := map[string]float64{"ms": 1e-3, "milli": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
		seconds := 0.0
		for _, part := range delayPart().FindAllStringSubmatch(m[1], -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			seconds += n * units[strings.ToLower(part[2])]
		}
		if credible := seconds > 0 && seconds <= 366*86400; credible {
			return now.Add(time.Duration(seconds * float64(time.Second))).UTC()
		}
	}
	return time.Time{}
}

// clockTime resolves a match of resetClock.
func clockTime(m []string, now time.Time) time.Time {
	monthName, day, year, hour, minute, half, zone := m[1], number(m[2]), number(m[3]), number(m[4])%12, number(m[5]), m[6], m[7]
	if zone != "" {
		location, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(location)
	}
	if strings.EqualFold(half, "p") {
		hour += 12
	}
	// Agents round the time down, so one that has only just passed is this
	// one, and not the same time tomorrow.
	from := now.Add(-time.Hour)
	if monthName == "" {
		at := time.Date(from.Year(), from.Month(), from.Day(), hour, minute, 0, 0, now.Location())
		if at.Before(from) {
			at = at.AddDate(0, 0, 1)
		}
		return at
	}
	month, err := time.Parse("Jan", monthName)
	if err != nil {
		return time.Time{}
	}
	if year != 0 {
		return time.Date(year, month.Month(), day, hour, minute, 0, 0, now.Location())
	}
	at := time.Date(from.Year(), month.Month(), day, hour, minute, 0, 0, now.Location())
	if at.Before(now.AddDate(0, -6, 0)) {
		at = at.AddDate(1, 0, 0)
	}
	return at
}

// number reads digits that a pattern matched, or 0 if it matched none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
