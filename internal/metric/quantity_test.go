package metric

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func TestQuantityIn(t *testing.T) {
	for _, c := range []struct{ typed, unit, want string }{
		{"200ms", "s", "0.2"},
		{"1m30s", "s", "90"},
		{"5m", "s", "300"},
		{"512MB", "B", "5.12e+08"},
		{"1.5 GiB", "B", "1.610612736e+09"},
		{"100MB/s", "B/s", "1e+08"},
		{"25us/op", "s", "2.5e-05"},
		{"+5%", "%", "5"},
		{"80", "%", "80"},
		{"12", "allocs/op", "12"},
		{"5k", "Requests/s", "5000"},
		{"0", "s", "0"},
		{"200", "s", "write 200ms or 200s"},
		{"512", "B", "write 512B or 512MB"},
		{"512M", "B", "needs a unit"},
		{"5MB", "s", "is a size, but the metric is a time"},
		{"5ms", "", "write a bare number"},
		{"1,500", "", "two ways"},
		{"1,5", "", "two ways"},
		{"NaN", "", "not an amount"},
		{"5 apples", "", "not an amount"},
		{"", "", "not an amount"},
	} {
		var value float64
		q, err := ParseQuantity(c.typed)
		if err == nil {
			value, err = q.In(c.unit)
		}
		if err == nil && strconv.FormatFloat(value, 'g', -1, 64) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, %v; want %s", c.typed, c.unit, value, err, c.want)
		}
	}
}

func TestFormat(t *testing.T) {
	for want, q := range map[string]Quantity{
		"450.5 ms": {0.4505, "s"}, "1 s": {0.99999, "s"}, "-25.32 µs": {-25321e-9, "s"}, "0 s": {0, "s"}, "12345 s": {12345, "s"},
		"2.147 MB": {2146910, "B"}, "0 B": {0, "B"}, "102.4 MB/s": {102.39e6, "B/s"}, "72.7%": {72.7, "%"},
		"0.993217": {0.993217, ""}, "10576246": {10576246, ""}, "99 allocs/op": {99, "allocs/op"},
	} {
		if got := Format(q.Value, q.Unit); got != want {
			t.Errorf("%v: got %s, want %s", q, got, want)
		}
	}
}

func TestTiming(t *testing.T) {
	for unit, want := range map[string]bool{"s": true, "ns/op": true, "B/s": true, "req/s": true, "/s": true, "B": false, "allocs/op": false, "%": false, "": false} {
		if Timing(unit) != want {
			t.Errorf("Timing(%q) is not %v", unit, want)
		}
	}
}

func TestFormattedValuesParseBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Float64Range(1e-12, 1e18).Draw(t, "value")
		unit := rapid.SampledFrom([]string{"s", "B", "B/s", "%", "", "allocs/op"}).Draw(t, "unit")
		q, err := ParseQuantity(Format(value, unit))
		if err != nil || q.Unit != unit || q.Value < value*0.999 || q.Value > value*1.001 {
			t.Fatalf("%s parsed as %v, %v", Format(value, unit), q, err)
		}
	})
}
