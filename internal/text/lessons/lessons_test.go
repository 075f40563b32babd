package lessons

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func entries(run string, from, to int, what string) []Entry {
	var list []Entry
	for n := from; n < to; n++ {
		list = append(list, Entry{
			ID: fmt.Sprintf("%s/%d", run, n), Kind: Positive, Iteration: n, Time: time.Unix(1e9+int64(n), 0),
			Fields: []Field{{"What", fmt.Sprintf("%s %d.", what, n)}},
		})
	}
	return list
}

func TestMergeKeepsOthersLinesAndIsIdempotent(t *testing.T) {
	line := rapid.OneOf(rapid.SampledFrom([]string{"", "# Title", "## Heading", "### Sub", "```", "- item", "<!-- hone x -->"}), rapid.StringMatching(`[ -~]{0,20}`))
	rapid.Check(t, func(t *rapid.T) {
		theirs := rapid.SliceOfN(line, 0, 12).Draw(t, "lines")
		list := entries("r", 0, rapid.IntRange(1, 70).Draw(t, "entries"), strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, "agent"), "\n"))
		merged := Merge(Merge(strings.Join(theirs, "\n"), list[:len(list)/2]), list)
		if again := Merge(merged, list); again != merged {
			t.Fatalf("a second merge changed\n%s\ninto\n%s", merged, again)
		}
		rest := merged
		for _, line := range theirs {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimSpace(line)); !found {
				t.Fatalf("%q is lost or out of order in\n%s", line, merged)
			}
		}
	})
}

func TestAnOpenFenceHidesNoEntry(t *testing.T) {
	list := entries("r", 0, Capacity+1, "idea")
	merged := Merge("## Mine\n```\n", list)
	if again := Merge(merged, list); again != merged || !strings.Contains(merged, "## Mine\n```\n") {
		t.Errorf("a second merge changed\n%s\ninto\n%s", merged, again)
	}
}

func TestOlderEntriesAreFoldedUnlessEdited(t *testing.T) {
	file := strings.Replace(Merge("", entries("r", 0, 10, "idea")), "idea 2.", "idea 2, which I checked.", 1)
	file = Merge(file, entries("r", 10, 60, "idea"))
	if n := strings.Count(file, "## positive"); n != Capacity+1 {
		t.Errorf("%d entries in full", n)
	}
	full, older, _ := strings.Cut(file, "## Older lessons")
	if strings.Index(full, "idea 59.") > strings.Index(full, "idea 58.") || !strings.Contains(full, "which I checked") || !strings.Contains(older, "idea 3.") {
		t.Errorf("the file is:\n%s", file)
	}
}

func TestRelevantPrefersTheTopicAndSkipsTheCurrentRun(t *testing.T) {
	file := Merge("", entries("old", 0, 1, "faster parser"))
	file = Merge(file, entries("other", 1, 30, "smaller bundle"))
	file = Merge(file, entries("now", 30, 31, "parser trick"))
	got := Relevant([]string{file}, "Speed up the parser", "now", 300)
	if !strings.HasPrefix(strings.SplitN(got, "**What:** ", 2)[1], "faster parser") || strings.Contains(got, "trick") || len(got) > 300 {
		t.Errorf("Relevant gave:\n%s", got)
	}
}
