package loop_test

import (
	"fmt"
	"regexp"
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
	for _, part := range []string{"Its 500 cases", " more, in verify.log)", " more lines)", "    detail", "FAIL x", "hot x", "note x", "lesson x", "Iteration 999", "Iteration 975"} {
		if !strings.Contains(last, part) {
			t.Errorf("the prompt lacks %q", part)
		}
	}
}

func TestALongSubjectLosesItsReasonAndThenWholeWords(t *testing.T) {
	for hypothesis, want := range map[string]string{
		"cache it, because it is slow": "perf: cache it, because it is slow",
		"build Version.String with strconv instead of Fprintf, because Validate formats it": "perf: build Version.String with strconv instead of Fprintf",
		strings.Repeat("longer ", 20): "perf:" + strings.Repeat(" longer", 9) + "…",
		strings.Repeat("é", 100):      "perf: " + strings.Repeat("é", 65) + "…",
	} {
		if got := loop.Subject(hypothesis, 1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANoisyMetricIsToldInPercentages(t *testing.T) {
	s := scenario{
		attempts: 6, verify: 1, noise: gaussian(0.02),
		idea: func(_ *sim, n int) idea { return idea{gain: 0.5 * count(n <= 2)} },
	}.begin(1)
	var last string
	s.opened = func(a loop.Action) {
		if a.Kind == loop.Modify {
			last, _ = prompt.Loop(s.m, a, prompt.Material{})
			for _, row := range s.m.Rows() {
				last += prompt.IndexLine(s.m, row)
			}
		}
	}
	s.finish()
	for _, want := range []string{`The best so far is about 6[1-5]\.\d% better than the baseline\.`, `Iteration 2, keep \(improved\): `, `Iteration 3, so far .*\[file\d\]`, `\n3\theld\t`} {
		if !regexp.MustCompile(want).MatchString(last) {
			t.Errorf("the prompt lacks %q:\n%s", want, last)
		}
	}
}

func TestAgentsThatShareARecordAreSentToOutputOfTheirOwn(t *testing.T) {
	s := scenario{attempts: 2, verify: 1, agent: 60, noise: gaussian(0), idea: listed(), adjust: func(c *contract.Contract) { c.Parallel = 2 }}.begin(1)
	var prompts string
	s.opened = func(a loop.Action) {
		if a.Kind == loop.Modify {
			written, _ := prompt.Loop(s.m, a, prompt.Material{})
			prompts += written
		}
	}
	s.finish()
	if !strings.Contains(prompts, "`agent-0/verify.log` is") || !strings.Contains(prompts, "`agent-1/verify.log` is") {
		t.Error(prompts)
	}
}
