package metric

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Quantity is an amount typed by a user, normalised like a Reading.
type Quantity struct {
	Value float64
	Unit  string
}

// ParseQuantity reads amounts such as 200ms, 1m30s, 512MB, 1.5GiB, 1% and 12.
func ParseQuantity(s string) (Quantity, error) {
	n, rest, ok := scanValue(strings.TrimSpace(s))
	if !ok || rest != "" || !n.finite() {
		return Quantity{}, fmt.Errorf("%q is not an amount: write a number with an optional unit, such as 12, 200ms, 512MB or 1%%", s)
	}
	if n.notation != plain && n.notation != pointMark && n.notation != eitherPoint {
		return Quantity{}, fmt.Errorf("%q can be read in two ways: write it without separators and with a decimal point, such as 1500 or 1.5", s)
	}
	if n.unit == "m" { // minutes, as in every duration flag
		n = n.in(unit{seconds, 0, 60})
	}
	return Quantity{n.value, n.unit}, nil
}

// In returns the amount in the unit of a Reading. A bare number other than zero
// is refused for times and sizes, where its scale would be a guess.
func (q Quantity) In(unit string) (float64, error) {
	examples := map[string]string{seconds: "%[1]sms or %[1]ss", byteUnit: "%[1]sB or %[1]sMB", "B/s": "%[1]sB/s or %[1]sMB/s"}
	example, scaled := examples[unit]
	switch {
	case q.Unit == unit, q.Unit == "" && (!scaled || q.Value == 0):
		return q.Value, nil
	case q.Unit == "/s" && !scaled && strings.HasSuffix(unit, "/s"):
		return q.Value, nil
	case q.Unit == "":
		bare := strconv.FormatFloat(q.Value, 'f', -1, 64)
		return 0, fmt.Errorf("%s needs a unit, because the metric is %s: write %s", bare, kind(unit), fmt.Sprintf(example, bare))
	case scaled:
		example = "an amount such as " + fmt.Sprintf(example, "200")
	default:
		example = "a bare number, on the scale that the command prints"
	}
	return 0, fmt.Errorf("%s is %s, but the metric is %s: write %s", Format(q.Value, q.Unit), kind(q.Unit), kind(unit), example)
}

var kinds = map[string]string{seconds: "a time", byteUnit: "a size", percent: "a percentage", "": "a plain number"}

func kind(unit string) string { return cmp.Or(kinds[unit], "in "+unit) }

// Format writes a value for people: 450.5 ms, 2.147 MB, 72.7%, 0.993217.
func Format(value float64, unit string) string {
	switch unit {
	case seconds:
		return rescale(value, -9, "ns", "µs", "ms", "s")
	case byteUnit:
		return rescale(value, 0, "B", "kB", "MB", "GB", "TB")
	case "B/s":
		return rescale(value, 0, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
	case percent, "":
		return significant(value, 6) + unit
	}
	return significant(value, 6) + " " + unit
}

// rescale picks among units a thousand apart, the first of which is worth 10^exp.
func rescale(value float64, exp int, names ...string) string {
	if value == 0 {
		return "0 " + names[-exp/3]
	}
	for len(names) > 1 && math.Abs(shift(value, -exp)) >= 999.95 {
		names, exp = names[1:], exp+3
	}
	return significant(shift(value, -exp), 4) + " " + names[0]
}

// significant rounds a fraction to so many digits but never rounds the whole part.
func significant(value float64, digits int) string {
	if size := math.Abs(value); size >= math.Pow10(digits-1) && size < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', digits, 64)
}
