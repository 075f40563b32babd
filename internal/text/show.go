package text

import (
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Duration formats d for people: 1h30m rather than 1h30m0.004s.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d >= time.Hour:
		d = d.Round(time.Minute)
	}
	text := d.Round(time.Second).String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = text[:len(text)-2]
		}
	}
	return text
}

// Visible escapes what a terminal would hide or obey, so that the user approves
// the text that will really run. Newlines stay.
func Visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == '\n' || unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
