package loop

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMergedNotesHoldBothAgentsEdits(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var base []string
		for i := range random.IntN(8) {
			base = append(base, fmt.Sprint("old ", i))
		}
		edit := func(who string) []string {
			lines := slices.DeleteFunc(slices.Clone(base), func(string) bool { return random.IntN(4) == 0 })
			for i := range random.IntN(4) {
				lines = slices.Insert(lines, random.IntN(len(lines)+1), fmt.Sprint(who, i))
			}
			return lines
		}
		a, b := edit("a"), edit("b")
		join := func(lines []string) string { return strings.Join(lines, "\n") + "\n" }
		merged := strings.Split(mergeNotes(join(base), join(a), join(b)), "\n")
		for _, own := range [][]string{a, b} {
			want := slices.DeleteFunc(slices.Clone(own), func(l string) bool {
				return slices.Contains(base, l) && (!slices.Contains(a, l) || !slices.Contains(b, l))
			})
			got := slices.DeleteFunc(slices.Clone(merged), func(l string) bool { return !slices.Contains(own, l) })
			if !slices.Equal(got, want) {
				t.Fatalf("%q, edited to %q and %q, merges to %q", base, a, b, merged)
			}
		}
	}
}

func TestLongNotesKeepTheirStartAndTheirEnd(t *testing.T) {
	notes := BoundNotes("first\n" + strings.Repeat("filler\n", 5000) + "last\n")
	if len(notes) > MaxNotes || !strings.HasPrefix(notes, "first\n") || !strings.HasSuffix(notes, "last\n") || !strings.Contains(notes, "too long") {
		t.Errorf("%d bytes: %.40q", len(notes), notes)
	}
}
