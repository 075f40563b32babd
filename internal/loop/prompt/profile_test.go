package prompt

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongProfileKeepsTheCodeInScope(t *testing.T) {
	code := NewVocabulary([]string{"src/dates.py"}, "func parseRange(s string) {}")
	for _, own := range []string{
		"0 0% 100% 0.4s 28% example.com/semver.parseRange (inline)",
		"0 0% 100% 0.4s 28% example.com/semver.parseRange.func1",
		"30 0.001 0.000 0.4 0.01 dates.py:12(<lambda>)",
		"0.10% bench bench [.] semver::parseRange::h0123456789abcdef",
		"0.10% bench bench [.] parseRange(char const*)",
	} {
		output := []byte("BenchmarkRange-2 100 12 ns/op\nflat flat% sum% cum cum%\n")
		for i := range 300 {
			output = fmt.Appendf(output, "0.01s 0.7%% 50%% 0.01s 0.7%% runtime.internal%d\n", i)
		}
		got := NewProfile(string(output)+own, "BenchmarkRange-2 90 13.5 ns/op\n", func() Vocabulary { return code }).String()
		left := fmt.Sprintf("has %d more lines", 300-strings.Count(got, "runtime."))
		if !strings.HasPrefix(got, "flat flat%") || !strings.Contains(got, own) || !strings.Contains(got, left) {
			t.Errorf("want the heading first, %q and %q in:\n%s", own, left, got)
		}
	}
}
