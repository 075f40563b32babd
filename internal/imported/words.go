package imported

import (
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// outcome is what a status word means. Without a verdict, the row is no attempt.
type outcome struct {
	verdict run.Verdict
	reason  run.Reason
}

var pivot = outcome{reason: "pivot"}

var outcomes = sync.OnceValue(func() map[string]outcome {
	return byWord(map[outcome]string{
		{verdict: run.Baseline}:        "baseline rebaseline re_baseline ref reference",
		{verdict: run.Keep}:            "keep kept ok accept accepted improved",
		{verdict: run.Discard}:         "discard discarded revert reverted reject rejected skip skipped worse regression",
		{run.Discard, run.Crash}:       "crash crashed error fail failed failure oom",
		{run.Discard, run.Timeout}:     "timeout timed_out",
		{run.Discard, run.NoChange}:    "no_op noop no_change",
		{run.Discard, run.NoMetric}:    "metric_error no_metric",
		{run.Discard, run.GuardFailed}: "checks_failed guard_failed guard_fail hook_blocked",
		{verdict: run.Rework}:          "rework",
		{verdict: run.Blocked}:         "blocker blocked needs_human",
		pivot:                          "pivot",
		{}:                             "refine search drift split pending running",
	})
})

var reasons = []run.Reason{
	run.Improved, run.TieBreak, run.InGroup, run.NotBetter, run.Inconclusive, run.GuardFailed, run.HoldoutFailed,
	run.ConstraintFailed, run.Vetoed, run.OutOfScope, run.Suppression, run.NoChange, run.Duplicate, run.Crash,
	run.Timeout, run.NoMetric, run.Conflict, run.Explored, run.Dropped,
}

// outcomeOf reads a status with its trimmings, such as "KEEP ✓" or "discard (slower)". A keep
// can become the best value, so only a remark in brackets may follow it: "keep_candidate" is
// another word. Nor is a status known if it asks a question or goes on to contradict itself.
func outcomeOf(cell string) (outcome, bool) {
	if len(cell) > 60 || strings.Contains(cell, "?") {
		return outcome{}, false
	}
	if o, ok := outcomes()[key(cell)]; ok {
		return o, true
	}
	words := strings.Split(key(cell), "_")
	beforeRemark, _, _ := strings.Cut(strings.ReplaceAll(narrow(cell), "[", "("), "(")
	o, ok := outcomes()[words[0]]
	contradicts := func(word string) bool {
		return o.stays() && oneOf(word, "discard discarded revert reverted rejected crash crashed failed pending") ||
			o.verdict == run.Discard && oneOf(word, "keep kept accepted") && !slices.Contains(words, "not")
	}
	if !ok || o.stays() && key(beforeRemark) != words[0] || slices.ContainsFunc(words[1:], contradicts) {
		return outcome{}, false
	}
	return o, true
}

func unknownStatus(cell string) string {
	return "its status " + quote(cell) + " is not one that hone knows, such as keep, discard or crash"
}

// stays reports whether the attempt's code became the incumbent.
func (o outcome) stays() bool { return o.verdict == run.Keep || o.verdict == run.Baseline }

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// isStatus is for finding the status among other cells, so it takes no trimmings,
// nor the words that a guard's column has too.
func isStatus(cell string) bool {
	_, ok := outcomes()[key(cell)]
	return ok && checkOf(cell) == ""
}

func checkOf(cell string) run.Check {
	switch key(cell) {
	case "pass", "passed":
		return run.Pass
	case "fail", "failed":
		return run.Fail
	case "skip", "skipped":
		return run.Skip
	}
	return ""
}

// directionOf reads "lower", "Higher is better", "minimize" and the like.
func directionOf(s string) string {
	switch first, _, _ := strings.Cut(key(s), "_"); first {
	case "lower", "min", "minimize", "minimise", "decrease", "smaller":
		return run.Lower
	case "higher", "max", "maximize", "maximise", "increase", "larger":
		return run.Higher
	}
	return ""
}

// absent reports whether a cell is one of the ways to write "nothing".
func absent(cell string) bool {
	return slices.Contains([]string{"", "n_a", "na", "nan", "none", "null", "inf", "unknown"}, key(cell))
}

// key reduces a name to its words, in lower case and joined by underscores.
func key(s string) string {
	return strings.Join(text.Words(narrow(s)), "_")
}

// narrow turns the full-width forms that East Asian keyboards type into ASCII.
func narrow(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, s)
}

// byWord turns meanings with their words into words with their meanings.
func byWord[T comparable](meanings map[T]string) map[string]T {
	words := map[string]T{}
	for meaning, list := range meanings {
		for word := range strings.FieldsSeq(list) {
			words[word] = meaning
		}
	}
	return words
}
