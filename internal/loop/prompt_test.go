package loop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/prompt"
)

func TestAPromptStaysSmallHoweverMuchThereIsToTell(t *testing.T) {
	const attempts, cases, adapters = 1000, 500, 1500
	long := func(what string, lines int) string {
		return strings.Repeat(what+" "+strings.Repeat("x", 90)+"\n", lines)
	}
	var output strings.Builder
	for i := range cases {
		fmt.Fprintf(&output, "case%d 100 s\n    %s", i, long("detail", 1))
	}
	material := prompt.Material{
		Output: output.String() + long("FAIL", 500), Profile: long("hot", 110_000),
		Lessons: long("lesson", 100), EarlierDeadEnds: long("- earlier", 50),
	}
	s := scenario{
		attempts: attempts, cases: cases, verify: 1, noise: gaussian(0), hypothesis: long("idea", 3),
		idea: func(_ *sim, n int) idea { return idea{gain: 0.1 * (count(n%25 == 0) - 0.5)} },
		adjust: func(c *contract.Contract) {
			c.MaxPivots, c.Measuring.MaxPairs, c.Inherited.Notes = 0, 1, loop.BoundNotes(long("note", 100))
		},
	}.begin(1)
	var last string
	s.opened = func(a loop.Action) {
		if a.Kind == loop.Modify && a.Iteration == attempts {
			last, _ = prompt.Loop(s.m, a, material)
		}
	}
	s.finish()
	if len(last) > 24_000-adapters {
		t.Errorf("the prompt has %d bytes", len(last))
	}
	for _, part := range []string{"The worst 12 of its 500 cases", "    detail", "FAIL x", "hot x", "note x", "lesson x", "Iteration 999", "Iteration 975"} {
		if !strings.Contains(last, part) {
			t.Errorf("the prompt lacks %q", part)
		}
	}
}
