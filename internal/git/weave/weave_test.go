package weave

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func replace(line int, with ...string) Hunk { return Hunk{Start: line, Removed: 1, Added: with} }

func TestLeavingOutTheFirstOfTwoChanges(t *testing.T) {
	for _, c := range []struct {
		name          string
		first, second Hunk
		// without is the file with the second change alone, or "" if that needs the first.
		without     string
		overwritten bool
	}{
		{"the line below", replace(1, "A"), replace(2, "B"), "head a B c", false},
		{"the line above", replace(2, "B"), replace(1, "A"), "head A b c", false},
		{"the same line", replace(2, "B"), replace(2, "X"), "", true},
		{"part of its lines", replace(2, "B", "C"), replace(2, "X"), "", false},
		{"between its lines", replace(2, "B", "C"), Hunk{Start: 3, Added: []string{"X"}}, "", false},
		{"after its lines", replace(2, "B", "C"), Hunk{Start: 4, Added: []string{"X"}}, "head a b X c", false},
		{"into its gap", replace(2), Hunk{Start: 2, Added: []string{"X"}}, "", false},
		{"across its gap", replace(2), Hunk{Start: 1, Removed: 2}, "", false},
		{"the end of the file", replace(3), replace(2, "B"), "", false},
		{"a file that it changed the kind of", replace(0, "link"), replace(2, "B"), "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var w Weave
			w.Begin("f", strings.Fields("head a b c"))
			w.Edit(1, "f", []Hunk{c.first})
			w.Edit(2, "f", []Hunk{c.second})
			got := ""
			if !w.Needs(2, 1) {
				got = strings.Join(w.Lines("f", []int{2}), " ")
			}
			if overwritten := w.Overwritten([]int{1}); got != c.without || overwritten != c.overwritten {
				t.Errorf("got %q and overwritten %v, want %q and %v", got, overwritten, c.without, c.overwritten)
			}
		})
	}
}

func TestAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Weave
		base := strings.Fields("head a b c d e f")
		w.Begin("f", base)
		file, added, removed := base, map[int][]string{0: base}, map[int][]string{}
		var all, some []int
		for change := 1; change <= 6; change++ {
			var hunks []Hunk
			var next []string
			done := 0
			for at := 1; at <= len(file) && len(hunks) < 2; at = done + 1 {
				h := Hunk{Start: rapid.IntRange(at, len(file)).Draw(t, "start")}
				h.Removed = rapid.IntRange(0, min(2, len(file)-h.Start)).Draw(t, "removed")
				for i := range rapid.IntRange(0, 2).Draw(t, "added") {
					h.Added = append(h.Added, fmt.Sprintf("%d.%d.%d", change, len(hunks), i))
				}
				hunks, next = append(hunks, h), slices.Concat(next, file[done:h.Start], h.Added)
				done = h.Start + h.Removed
				added[change], removed[change] = append(added[change], h.Added...), append(removed[change], file[h.Start:done]...)
			}
			w.Edit(change, "f", hunks)
			file, all = append(next, file[done:]...), append(all, change)
			if got := w.Lines("f", all); !slices.Equal(got, file) {
				t.Fatalf("after change %d the file is %v, want %v", change, got, file)
			}
			lacksANeed := slices.ContainsFunc(all, func(earlier int) bool { return w.Needs(change, earlier) && !slices.Contains(some, earlier) })
			if !lacksANeed && rapid.Bool().Draw(t, "taken") {
				some = append(some, change)
			}
		}
		want := slices.Clone(base)
		for _, change := range some {
			for _, line := range removed[change] {
				i := slices.Index(want, line)
				if i < 0 {
					t.Fatalf("change %d removes %s, which %v lack", change, line, some)
				}
				want = slices.Delete(want, i, i+1)
			}
			want = append(want, added[change]...)
		}
		if got := w.Lines("f", some); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("with %v the file is %v, want the lines %v", some, got, want)
		}
	})
}
