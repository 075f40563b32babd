package contract

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/text"
)

func TestTermsTakeTheReadingsUnits(t *testing.T) {
	c := Contract{Metric: "time", Target: "200ms", Parallel: 2, Measuring: Measuring{
		MinGain: "2%", TieBreak: "allocs", Constraints: []string{"rss <= 1MB", "allocs<=+5%", "Bench/size=10==3", "coverage>=80%"},
	}}
	if got, want := c.Metrics(), []string{"time", "Bench/size=10", "allocs", "coverage", "rss"}; !reflect.DeepEqual(got, want) {
		t.Errorf("metrics %v, want %v", got, want)
	}
	terms, err := c.Terms(bench.Form{Units: map[string]string{"time": "s", "rss": "B", "coverage": "%"}})
	if err != nil {
		t.Fatal(err)
	}
	got := []judge.Amount{terms.Judge.MinGain}
	for _, constraint := range terms.Judge.Constraints {
		got = append(got, constraint.Bound)
	}
	want := []judge.Amount{{Value: 0.02, Relative: true}, {Value: 1e6}, {Value: 0.05, Relative: true}, {Value: 3}, {Value: 80}}
	if !reflect.DeepEqual(got, want) || *terms.Target != 0.2 || !terms.Judge.PairsOnly {
		t.Errorf("amounts %v, terms %+v", got, terms)
	}
	if _, err := (Contract{Metric: "time", Target: "200"}).Terms(bench.Form{Units: map[string]string{"time": "s"}}); err == nil {
		t.Error("a bare number was taken for a time")
	}
}

func TestFirstPairsEndAFirstVerdictUnlessMaxPairsIsSet(t *testing.T) {
	for _, c := range []struct {
		first, most, want int
		rule              string
	}{
		{0, 0, 0, "a first verdict within 1m,"},
		{4, 0, 4, "a first verdict within 4 pairs,"},
		{4, 9, 9, "a first verdict within 1m,"},
	} {
		m := Measuring{Time: time.Minute, FirstPairs: c.first, MaxPairs: c.most}
		terms, err := Contract{Metric: "misses", Measuring: m}.Terms(bench.Form{})
		if err != nil || terms.Judge.MaxPairs != c.want || !strings.Contains(m.rule(), c.rule) {
			t.Errorf("%+v: %d pairs, the rule %q, error %v", c, terms.Judge.MaxPairs, m.rule(), err)
		}
	}
}

func TestVisibleShowsWhatATerminalWouldHide(t *testing.T) {
	if got, want := text.Visible("rm -rf ~ #\r\x1b[2Kmake test\u202e"), `rm -rf ~ #\r\x1b[2Kmake test\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		1234567: "1ms", 10 * time.Second: "10s", 90 * time.Second: "1m30s", 10 * time.Minute: "10m", time.Hour + time.Second: "1h", 70 * time.Minute: "1h10m",
	} {
		if got := text.Duration(d); got != want {
			t.Errorf("Duration(%v) = %s, want %s", d, got, want)
		}
	}
}
