package agent

import (
	"bytes"
	"slices"
	"testing"
	"time"
	_ "time/tzdata" // the machine may have no zone files

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func TestResetTime(t *testing.T) {
	now := time.Date(2026, 12, 25, 6, 19, 30, 0, time.FixedZone("", 3600))
	for message, want := range map[string]string{
		"You've hit your limit · resets 2pm (Asia/Shanghai)":        "2026-12-25 06:00:00",
		"You've hit your session limit · resets 9:10am (UTC)":       "2026-12-25 09:10:00",
		"weekly limit · resets Jan 2, 7pm (UTC)":                    "2027-01-02 19:00:00",
		"weekly limit · resets Dec 28 at 12am (UTC)":                "2026-12-28 00:00:00",
		"Your limit will reset at 8pm (America/New_York).":          "2026-12-26 01:00:00",
		"5-hour limit reached ∙ resets 3am":                         "2026-12-26 02:00:00",
		"Claude AI usage limit reached|1798179584":                  "2026-12-25 06:19:44",
		"or try again at 12:05 PM.":                                 "2026-12-25 11:05:00",
		"or try again at 6:19 AM.":                                  "2026-12-25 05:19:00", // seconds ago, not tomorrow
		"try again at Dec 28th, 2026 3:39 PM.":                      "2026-12-28 14:39:00",
		"try again in 5 days 22 hours 11 minutes.":                  "2026-12-31 03:30:30",
		"Try again in ~30 min.":                                     "2026-12-25 05:49:30",
		"Your quota will reset after 4h28m20s.":                     "2026-12-25 09:47:50",
		"Please try again in 2000ms.":                               "2026-12-25 05:19:32",
		`429 {"type":"usage_limit_reached","resets_at":1798179584}`: "2026-12-25 06:19:44",
		"resets 2pm (Mars/Olympus)":                                 "",
		"try again in 99999999999999999999 days":                    "",
		"try again later":                                           "",
	} {
		got := ""
		if at := resetTime(message, now); !at.IsZero() {
			got = at.Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q UTC", message, got, want)
		}
	}
}

func TestLinesDoNotDependOnWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.SliceOf(rapid.SampledFrom([]byte("ab\n\r"))).Draw(t, "input")
		var got, want []string
		for line := range bytes.Lines(input) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				want = append(want, string(line))
			}
		}
		w := &lines{handle: func(line []byte) { got = append(got, string(line)) }}
		for piece := range slices.Chunk(input, rapid.IntRange(1, 9).Draw(t, "size")) {
			_, _ = w.Write(piece)
		}
		w.Close()
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
