package metric

import (
	"cmp"
	"strings"
	"sync"
)

const (
	seconds  = "s"
	byteUnit = "B"
	percent  = "%"
)

// A unit converts a printed number to its base unit. The power of ten is kept
// apart from the factor so that 450.5 ms is exactly the float nearest 0.4505.
type unit struct {
	base   string
	exp    int
	factor float64
}

var noUnit = unit{factor: 1}

var knownUnits = sync.OnceValue(func() map[string]unit {
	units := map[string]unit{}
	add := func(base string, exp int, factor float64, names string) {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit{base, exp, factor}
		}
	}
	add(seconds, -12, 1, "ps")
	add(seconds, -9, 1, "ns nsec nsecs nanos nanosecond nanoseconds")
	add(seconds, -6, 1, "us µs μs usec usecs micros microsecond microseconds")
	add(seconds, -3, 1, "ms msec msecs millis millisecond milliseconds")
	add(seconds, 0, 1, "s sec secs second seconds")
	add(seconds, 0, 60, "min mins minute minutes")
	add(seconds, 0, 3600, "h hr hrs hour hours")
	add(seconds, 0, 86400, "day days")
	add(byteUnit, 0, 1, "B byte bytes")
	add(byteUnit, 3, 1, "kb kilobytes")
	add(byteUnit, 6, 1, "mb megabytes")
	add(byteUnit, 9, 1, "gb gigabytes")
	add(byteUnit, 12, 1, "tb")
	add(byteUnit, 0, 1<<10, "kib Ki kbytes")
	add(byteUnit, 0, 1<<20, "mib Mi mbytes")
	add(byteUnit, 0, 1<<30, "gib Gi gbytes")
	add(byteUnit, 0, 1<<40, "tib Ti")
	add(percent, 0, 1, "% percent")
	add("", 3, 1, "k K thousand")
	add("", 6, 1, "M million")
	add("", 9, 1, "G billion")
	add("", 12, 1, "T")
	add("x", 0, 1, "x ×")
	for i, prefix := range [...]string{"", "k", "m", "g", "t"} { // in lower case, so m is mega
		add("bit/s", 3*i, 1, prefix+"bps")
		add("FLOP/s", 3*i, 1, prefix+"flops")
		add("/s", 3*i, 1, prefix+"hz")
	}
	return units
})

// parseUnit understands a known unit, or any ratio such as req/s.
func parseUnit(word string) (unit, bool) {
	top, per, ratio := strings.Cut(word, "/")
	if !ratio {
		return simpleUnit(word)
	}
	if per == "" || !isLetter(per[0]) {
		return noUnit, false
	}
	u, ok := simpleUnit(top)
	if !ok {
		u = prefixed(top)
	}
	if over, ok := simpleUnit(per); ok && over.base == seconds {
		return unit{u.base + "/s", u.exp - over.exp, u.factor / over.factor}, true
	}
	if u.base != seconds && u.base != byteUnit { // ns/op is a time and B/op a size
		u.base += "/" + per
	}
	return u, true
}

// simpleUnit looks a word up. The case of a single letter matters: M is not m.
func simpleUnit(word string) (unit, bool) {
	u, ok := knownUnits()[word]
	if !ok && len(word) > 1 && len(word) <= len("milliseconds") {
		u, ok = knownUnits()[strings.ToLower(word)]
	}
	return cmp.Or(u, noUnit), ok
}

// prefixed reads the counted things that tools rescale between runs, such as Kelem and Mops.
func prefixed(word string) unit {
	for _, thing := range [...]string{"elem", "ops", "op", "req", "bit", "bits", "tok", "FLOP"} {
		prefix, found := strings.CutSuffix(word, thing)
		if u, ok := knownUnits()[prefix]; found && ok && len(prefix) == 1 && u.base == "" {
			return unit{thing, u.exp, 1}
		}
	}
	return unit{word, 0, 1}
}

// unitOf is the unit that word spells, or none.
func unitOf(word string) unit {
	u, _ := parseUnit(word)
	return u
}

// Timing reports whether unit is a time or a rate per time, and so expected to be noisy.
func Timing(unit string) bool {
	u := unitOf(unit)
	return u.base == seconds || strings.HasSuffix(u.base, "/s")
}
