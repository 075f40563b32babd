package loop_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
)

func drawWorld(t *rapid.T) *world {
	c := contract.Contract{
		Guard: "guard", Holdout: "holdout",
		Iterations: rapid.IntRange(1, 30).Draw(t, "iterations"),
		Parallel:   rapid.SampledFrom([]int{1, 1, 2, 4}).Draw(t, "parallel"),
		Machines:   rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "machines"),
		MaxPivots:  rapid.SampledFrom([]int{3, 0}).Draw(t, "pivots"),
		TuneTrials: rapid.SampledFrom([]int{0, 0, 2}).Draw(t, "trials"),
		Measuring:  contract.Measuring{Overlap: rapid.Bool().Draw(t, "overlap")},
		Plan:       rapid.Bool().Draw(t, "plan"),
		Review:     rapid.Bool().Draw(t, "review"),
		Target:     rapid.SampledFrom([]string{"", "", "600"}).Draw(t, "target"),
		Research:   rapid.SampledFrom([]string{contract.ResearchOff, contract.ResearchAuto, contract.ResearchOnApproval}).Draw(t, "research"),
	}
	c.Caps.Tokens = rapid.SampledFrom([]int64{0, 0, 1050}).Draw(t, "tokens")
	w := newWorld(c, rapid.Uint64().Draw(t, "seed"))
	w.noise = rapid.SampledFrom([]float64{0, 0.01}).Draw(t, "noise")
	w.winRate = rapid.SampledFrom([]float64{0, 0.2, 0.7}).Draw(t, "wins")
	w.smallRate = rapid.SampledFrom([]float64{0, 0.6}).Draw(t, "small gains")
	return w
}

// TestRulesHoldInAnyOrder drives runs through random outcomes, completions out
// of order, stops and resumes.
func TestRulesHoldInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for steps := 0; ; steps++ {
			if w.chance(0.003) {
				w.control(run.Control{Kind: run.Stop, Ending: &run.Ending{Status: run.UserStop}})
			}
			started, more := w.step()
			if started != nil {
				checkStart(t, w, *started)
			}
			if steps > 20000 {
				t.Fatal("the run does not end")
			}
			if !more && w.m.Ended.Status == run.UserStop {
				w.control(run.Control{Kind: run.Opened})
				w.control(run.Control{Kind: run.Resume})
			} else if !more {
				break
			}
		}
		checkRows(t, w)
		checkReviews(t, w)
		checkLadder(t, w)
		checkEnding(t, w)
		checkReplay(t, w)
	})
}

func checkStart(t *rapid.T, w *world, a loop.Action) {
	c := w.m.Contract
	var measuring int
	var slots []int
	for _, other := range w.running {
		if other.Kind.Measures() {
			measuring++
		} else if other.Kind.CallsAgent() || other.Kind == loop.Tune {
			if slices.Contains(slots, other.Slot) || other.Slot > c.Parallel || other.Slot == c.Parallel && other.Kind != loop.Review {
				t.Fatalf("slot %d is not free", other.Slot)
			}
			slots = append(slots, other.Slot)
		}
	}
	switch {
	case measuring > max(1, c.Machines):
		t.Fatalf("%d measurements overlap", measuring)
	case a.Iteration > c.Iterations:
		t.Fatalf("iteration %d starts, beyond the cap", a.Iteration)
	case a.Kind == loop.Review && (!c.Review || a.Web || w.commits[string(a.Commit)].parent != a.Base):
		t.Fatalf("%+v is no review of one change", a)
	case a.Web && (c.Research == contract.ResearchOff || w.m.Ladder.Pivots < 2):
		t.Fatalf("the web is open after %d pivots under %s", w.m.Ladder.Pivots, c.Research)
	case a.Kind.CallsAgent() && c.Caps.Tokens > 0 && w.m.Spent.Tokens >= c.Caps.Tokens:
		t.Fatal("a call starts with the budget used up")
	}
}

func checkRows(t *rapid.T, w *world) {
	ended := map[int]bool{}
	reworks := map[int]map[run.Reason]int{}
	for _, row := range w.m.Rows() {
		if ended[row.Iteration] {
			t.Fatalf("iteration %d has a row after its last", row.Iteration)
		}
		ended[row.Iteration] = row.Status != run.Rework
		c := w.commits[string(row.Commit)]
		switch row.Status {
		case run.Discard:
			if row.Reason == run.NotBetter && c.value < 0.9*w.commits[string(c.parent)].value {
				t.Fatalf("iteration %d lost a gain of 20%%", row.Iteration)
			}
			if row.Reason == run.GuardFailed && !row.Tuned && !w.wasHeld(row.Iteration) && reworks[row.Iteration][row.Reason] != 2 {
				t.Fatalf("iteration %d failed the guard without two reworks", row.Iteration)
			}
		case run.Rework:
			if reworks[row.Iteration] == nil {
				reworks[row.Iteration] = map[run.Reason]int{}
			}
			reworks[row.Iteration][row.Reason]++
			if n := reworks[row.Iteration]; n[run.GuardFailed] > 2 || n[run.Crash] > 1 {
				t.Fatalf("iteration %d has the reworks %v", row.Iteration, n)
			}
		default:
		}
	}
	head := "start"
	for _, row := range run.Keeps(w.m.Rows()) {
		c := w.commits[string(row.Commit)]
		if string(c.parent) != head || c.value >= w.commits[head].value || c.crashes || c.breaksGuard || c.cheats {
			t.Fatalf("iteration %d kept %+v over %s", row.Iteration, c, head)
		}
		head = string(row.Commit)
	}
	if head != string(w.m.Head) {
		t.Fatalf("the head is %s, and the last keep %s", w.m.Head, head)
	}
}

func checkReviews(t *rapid.T, w *world) {
	for _, row := range w.m.Rows() {
		answer, asked := w.answers[row.Iteration]
		due := w.m.Contract.Review && row.Status == run.Keep && !row.Tuned
		switch {
		case row.Status == run.Rework:
		case (row.Reason == run.Vetoed) != strings.HasPrefix(answer, "VETO"), row.Reason == run.Vetoed && (row.Held || row.Status != run.Discard):
			t.Fatalf("the review said %q of %+v", answer, row)
		case due != (row.Reviewed != (row.Unreviewed != "")), row.Reviewed && answer != "PASS":
			t.Fatalf("the review said %q, which is not what %+v notes", answer, row)
		case due && !asked && w.m.Contract.Caps.Tokens == 0, row.Tuned && asked:
			t.Fatalf("asked for a review: %v, of %+v", asked, row)
		}
	}
}

func (w *world) wasHeld(iteration int) bool {
	return slices.ContainsFunc(w.journal, func(e loop.Event) bool {
		return e.Started != nil && e.Started.Row != nil && e.Started.Row.Held && e.Started.Iteration == iteration
	})
}

func checkLadder(t *rapid.T, w *world) {
	if slices.ContainsFunc(w.journal, func(e loop.Event) bool { return e.Control != nil && e.Control.Kind == run.Resume }) {
		return // a resume may have reset it
	}
	streak := 0
	for _, e := range w.journal {
		if e.Started != nil && len(e.Started.Keeps()) > 0 {
			streak = 0
		}
		if e.Started == nil || e.Started.Row == nil {
			continue
		}
		row := e.Started.Row
		climbs := row.Status == run.Discard && !row.Tuned && !row.Held
		if climbs {
			streak++
		}
		if want := climbs && streak%5 == 0 && (streak <= 15 || w.m.Contract.MaxPivots == 0); row.Pivot != want {
			t.Fatalf("iteration %d, discard %d in a row: pivot is %v", row.Iteration, streak, row.Pivot)
		}
	}
	if blocked := w.m.Ended.Status == run.Blocker; w.m.Contract.MaxPivots == 3 && streak >= 15 && !blocked {
		t.Fatalf("%d discards in a row ended as %s", streak, w.m.Ended.Status)
	}
}

func checkEnding(t *rapid.T, w *world) {
	c, s := w.m.Contract, w.m.Summary()
	switch {
	case s.Reason == "no action is possible":
		t.Fatal("the machine was stuck")
	case s.Status == run.CapReached && s.Iterations != c.Iterations:
		t.Fatalf("the cap of %d was reached after %d", c.Iterations, s.Iterations)
	case (s.Status == run.GoalMet) != (c.Target != "" && w.commits[string(w.m.Head)].value <= 600):
		t.Fatalf("%s at %g", s.Status, w.commits[string(w.m.Head)].value)
	case c.Caps.Tokens > 0 && s.Tokens >= c.Caps.Tokens+callTokens:
		t.Fatalf("%d tokens overshoot the cap by more than a call", s.Tokens)
	case s.Keeps > 0 && (s.Headline == nil || w.smallRate == 0 && s.Headline.Effect.Gain < 0.15):
		t.Fatalf("%d keeps have the headline %+v", s.Keeps, s.Headline)
	}
}

// checkReplay replays under a contract by which the judge would keep nothing.
func checkReplay(t *rapid.T, w *world) {
	stricter := w.m.Contract
	stricter.Measuring.MinGain = "90%"
	replayed := loop.New(stricter)
	for _, e := range w.journal {
		if err := replayed.Apply(throughJSON(e)); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(replayed.Rows(), w.m.Rows()) || replayed.Head != w.m.Head {
		t.Fatal("replay judged again")
	}
}

func TestImpossibleEventsAreRefused(t *testing.T) {
	for name, e := range map[string]loop.Event{
		"finish without a start":  {Finished: &run.Finished[loop.Outcome]{ID: "x"}},
		"iteration out of turn":   {Started: &loop.Action{Kind: loop.Modify, Iteration: 5}},
		"record without its row":  {Started: &loop.Action{Kind: loop.Record}},
		"end without its verdict": {Started: &loop.Action{Kind: loop.End}},
	} {
		if loop.New(contract.Contract{}).Apply(e) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestHypothesisIn(t *testing.T) {
	for message, want := range map[string]string{
		"I looked around.\n\nHypothesis: cache it, because it repeats": "cache it, because it repeats",
		"**Hypothesis:** inline `f`\r\nDone.":                          "inline `f`",
		"## Hypothesis\n\nBatch the writes.\n\n## Change\nx":           "Batch the writes.",
		"Hypothesis: first\nHYPOTHESIS: second":                        "second",
		"Hypothesis testing is hard.\nMore.":                           "Hypothesis testing is hard.",
		"\n\x1b[31mred\x1b[0m words":                                   "red words",
		"":                                                             "",
	} {
		if got := loop.HypothesisIn(message); got != want {
			t.Errorf("HypothesisIn(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestPlannedHypothesisBeatsAnUnlabelledReply(t *testing.T) {
	for message, want := range map[string]string{"Done.": "planned", "Done.\nHypothesis: revised": "revised"} {
		if got := loop.HypothesisOr(message, "planned"); got != want {
			t.Errorf("HypothesisOr(%q) = %q, want %q", message, got, want)
		}
	}
}
