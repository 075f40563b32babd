package loop_test

import (
	"slices"
	"testing"
	"time"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/bartest"
)

// smallGains is a run whose first verdicts are too short to prove any of its ideas alone.
func smallGains(ideas ...idea) scenario {
	return scenario{attempts: len(ideas), verify: 5, agent: 120, noise: gaussian(0.02), idea: listed(ideas...)}
}

var small = idea{gain: 0.02}

func (sc scenario) with(adjust func(*contract.Contract)) scenario {
	sc.adjust = adjust
	return sc
}

func keptCount(s *sim) float64 { return float64(len(s.kept())) }

func TestSmallGainsAreProvenTogether(t *testing.T) {
	t.Parallel()
	sc := smallGains(repeated(8, small)...)
	bartest.AtLeast(t, "kept of 8", sc.average(100, keptCount), 6.5)

	groups := 0
	for _, s := range each(sc, 30, func(s *sim) *sim { return s }) {
		tip := "start"
		for _, row := range run.Keeps(s.m.Rows()) {
			if string(row.Base) != tip || row.Held || (row.Reason == run.InGroup) != (row.Group != nil) {
				t.Fatalf("after %s comes %+v", tip, row)
			}
			if row.Group != nil && row.Group.Iterations[0] == row.Iteration {
				groups++
			}
			tip = string(row.Commit)
		}
		if summary := s.m.Summary(); tip != string(summary.Head) || summary.Keeps != len(s.kept()) || summary.Keeps+summary.Discards != 8 {
			t.Fatalf("the rows end at %s, and the summary is %+v", tip, summary)
		}
	}
	bartest.AtLeast(t, "groups in 30 runs", float64(groups), 30)
}

func TestAGroupIsProvenOnFreshPairs(t *testing.T) {
	for seed := range 20 {
		s := smallGains(repeated(8, small)...).begin(seed)
		sorted, purpose, name := map[string]bool{}, loop.Sort, ""
		s.started = func(a loop.Action) {
			switch {
			case a.Kind == loop.Combine:
				purpose = a.Stint.Purpose
			case a.Kind == loop.Sample && len(a.Members) > 0:
				name = a.Trial
				// An attempt's own first trial was paid for before its first pair, so it may go on.
				sorted[name] = sorted[name] || purpose == loop.Sort && name[0] == 'h'
			case a.Kind == loop.Settle && len(a.Keeps()) > 0 && sorted[name]:
				t.Errorf("the trial %s helped to choose what it then proved", name)
			}
		}
		s.finish()
	}
}

func TestTheMemberThatFailsAGateGoesAlone(t *testing.T) {
	t.Parallel()
	for reason, bad := range map[run.Reason]idea{
		run.GuardFailed:      {gain: 0.02, breaksGuard: true},
		run.HoldoutFailed:    {gain: 0.02, cheat: true},
		run.Vetoed:           {gain: 0.02, shortcut: true},
		run.ConstraintFailed: {gain: 0.02, grows: 6},
	} {
		// Either of the two that grow would fit under the constraint alone.
		sc := smallGains(small, idea{gain: 0.02, grows: 6}, small, bad, small, small).with(func(c *contract.Contract) {
			c.Holdout, c.Measuring.Constraints = "holdout", []string{"memory<=110"}
			c.Review = bad.shortcut
		})
		bartest.AtMost(t, string(reason)+": both kept", sc.average(20, func(s *sim) float64 { return keeps(4)(s) * max(keeps(2)(s), count(bad.grows == 0)) }), 0)
		bartest.AtLeast(t, string(reason)+": blamed", sc.average(20, func(s *sim) float64 { return count(s.row(4).Reason == reason || s.row(2).Reason == reason) }), 0.6)
		bartest.AtLeast(t, string(reason)+": kept of the other 5", sc.average(20, keptCount), 3.4)
	}
}

func TestHeldAttemptsThatConflict(t *testing.T) {
	rival := idea{gain: 0.02, line: 1}
	sc := smallGains(rival, rival, small, small, small)
	bartest.AtLeast(t, "kept of the 4 that fit", sc.average(100, keptCount), 3.2)
	bartest.AtLeast(t, "one of the rivals kept", sc.average(100, func(s *sim) float64 { return max(keeps(1)(s), keeps(2)(s)) }), 0.85)
}

func TestAGroupWhoseMembersCancelOutIsSplit(t *testing.T) {
	sc := smallGains(idea{gain: 0.025}, idea{gain: 0.025, spoils: 1}, idea{}, idea{}, idea{}, idea{}, idea{}, idea{})
	bartest.AtMost(t, "both kept", sc.average(100, func(s *sim) float64 { return keeps(1)(s) * keeps(2)(s) }), 0.05)
	bartest.AtLeast(t, "one kept", sc.average(100, func(s *sim) float64 { return max(keeps(1)(s), keeps(2)(s)) }), 0.7)
}

func TestWhenNoiseHidesEveryStep(t *testing.T) {
	t.Parallel()
	var ideas []idea
	for _, gain := range []float64{-0.025, 0.033, -0.012, 0.033, 0.014, 0.046, 0.027, 0.013, 0.01} {
		ideas = append(ideas, idea{gain: gain})
	}
	sc := scenario{attempts: len(ideas), verify: 1, agent: 60, noise: gaussian(0.13), idea: listed(ideas...)}
	gains := each(sc, runs(30, 200), (*sim).gained)
	bartest.AtLeast(t, "the mean net gain, of 0.176", mean(gains), 0.088)
	bartest.AtLeast(t, "the worst net gain", slices.Min(gains), 0)
}

func TestMaxSamplesBoundsAllOfAnAttemptsPairs(t *testing.T) {
	for _, most := range []int{1, 2, 16} {
		for seed := range 10 {
			s := smallGains(repeated(8, small)...).with(func(c *contract.Contract) { c.Measuring.MaxPairs = most }).begin(seed)
			pairs := map[int]int{}
			s.started = func(a loop.Action) {
				if most == 1 && a.Row != nil && a.Row.Held {
					t.Fatal("one sample held an attempt")
				}
				for _, n := range append(slices.Clone(a.Members), a.Iteration) {
					pairs[n] += int(count(a.Kind == loop.Sample && n > 0))
					if pairs[n] > most {
						t.Fatalf("iteration %d is in more than %d pairs", n, most)
					}
				}
			}
			s.finish()
		}
	}
}

func TestMeasuringTakesWhatTheAgentEarned(t *testing.T) {
	t.Parallel()
	measured := func(agent float64, overlap bool) (seconds, night float64) {
		sc := scenario{attempts: 40, verify: 1, agent: agent, noise: gaussian(0.05), idea: typicalIdea, adjust: func(c *contract.Contract) {
			c.MaxPivots, c.Measuring.Overlap = 0, overlap
		}}
		return sc.average(3, func(s *sim) float64 { return s.measured / 40 }), sc.average(3, func(s *sim) float64 { return s.m.Elapsed.Seconds()/40 - agent })
	}
	instant, _ := measured(0, false)
	for _, row := range []struct{ agent, earned float64 }{{30, 30}, {600, 120}} {
		seconds, _ := measured(row.agent, false)
		bartest.AtLeast(t, "further seconds for each attempt", seconds-instant, row.earned/2)
		// The first verdict on a group is free, like that on an attempt.
		bartest.AtMost(t, "further seconds for each attempt", seconds-instant, 1.25*row.earned)
	}
	_, inTurns := measured(120, false)
	_, overlapped := measured(120, true)
	bartest.AtMost(t, "the time that measuring adds with --overlap, as a share of that without", overlapped/inTurns, 0.6)
}

func TestWhatRunsBesideAnAgent(t *testing.T) {
	for _, overlap := range []bool{false, true} {
		beside := 0
		for seed := range 10 {
			s := smallGains(repeated(8, small)...).with(func(c *contract.Contract) {
				c.Measuring.Overlap, c.Measuring.Constraints = overlap, []string{"memory<=110"}
			}).begin(seed)
			s.started = func(a loop.Action) {
				for _, other := range s.running {
					for _, both := range [][2]loop.Action{{a, other.action}, {other.action, a}} {
						if sample := both[0]; sample.Kind.Measures() && both[1].Kind.CallsAgent() {
							beside++
							if sample.Quiet || sample.Trial == "headline" {
								t.Fatalf("an agent is at work during %+v", sample)
							}
						}
					}
				}
			}
			// Memory reads 150 beside an agent, so every keep shows that its bound was measured without one.
			bartest.AtLeast(t, "kept", keptCount(s.finish()), 4)
		}
		if (beside > 0) != overlap {
			t.Errorf("with overlap %v, %d measurements ran beside an agent", overlap, beside)
		}
	}
}

func TestTheLastTrialFitsInTheDuration(t *testing.T) {
	const limit = 40 * time.Minute
	sc := smallGains(repeated(100, idea{gain: 0.012})...).with(func(c *contract.Contract) { c.Caps.Duration = limit })
	late := 0.0
	for _, s := range each(sc, 50, func(s *sim) *sim { return s }) {
		summary := s.m.Summary()
		if s.m.Elapsed > limit || summary.Status != run.BudgetReached || summary.Keeps > 0 && summary.Headline == nil {
			t.Fatalf("after %s: %+v", s.m.Elapsed, summary)
		}
		late += count(slices.ContainsFunc(s.m.Rows(), func(row run.Row) bool { return row.Late != nil && row.Late.After == len(s.m.Rows()) }))
	}
	bartest.AtLeast(t, "runs of 50 with a keep after their last attempt", late, 20)
}

func TestStopSkipsTheLastTrialAndListsWhatIsHeld(t *testing.T) {
	listed := 0
	for seed := range 10 {
		s := smallGains(repeated(8, idea{gain: 0.01})...).begin(seed)
		s.started = func(a loop.Action) {
			if a.Kind == loop.Combine && s.m.Stopping != nil {
				t.Fatal("a trial began after the stop")
			}
			if a.Kind == loop.Modify && a.Iteration == 3 {
				s.emit(loop.Event{Control: &run.Control{Kind: run.Stop, Ending: &run.Ending{Status: run.UserStop}}})
			}
		}
		for _, h := range s.finish().m.Summary().Held {
			listed++
			if row := s.row(h.Iteration); !row.Held || row.Status != run.Discard || row.Reason != run.Inconclusive || *row.Effect != h.Effect {
				t.Errorf("%+v has the row %+v", h, row)
			}
		}
	}
	bartest.AtLeast(t, "listed", float64(listed), 10)
}

func TestAHeldAttemptIsNoRung(t *testing.T) {
	for seed := range 10 {
		s := smallGains(repeated(12, idea{gain: 0.008})...).begin(seed)
		discards := 0
		s.started = func(a loop.Action) {
			if a.Kind == loop.Modify && s.m.Ladder.Plateau() > discards {
				t.Fatalf("%d rungs for %d attempts that were refuted at once", s.m.Ladder.Plateau(), discards)
			}
			discards += int(count(a.Row != nil && a.Row.Status == run.Discard && !a.Row.Held))
		}
		s.finish()
	}
}

func TestAttemptsThatMayYetBeProvenAreNoStall(t *testing.T) {
	const stall = 12
	undecided := 0
	for seed := range 10 {
		s := smallGains(repeated(stall+1, idea{gain: 0.004})...).begin(seed)
		s.started = func(loop.Action) {
			if summary := s.m.Summary(); summary.Discards != stall || summary.Keeps > 0 || len(summary.Held) == 0 {
				return
			}
			undecided++
			if advice := s.m.StallAdvice(); advice != "" {
				t.Fatalf("with %d attempts held: %s", len(s.m.Held()), advice)
			}
		}
		s.finish()
	}
	bartest.AtLeast(t, "moments with no keep and some attempts held", float64(undecided), 3)

	if s := smallGains(repeated(stall, idea{gain: -0.3})...).begin(0).finish(); s.m.StallAdvice() == "" {
		t.Errorf("no advice after %d clear losses", s.m.Summary().Discards)
	}
}

func TestAReviewThatOutlastsTheRunIsNoVeto(t *testing.T) {
	sc := scenario{attempts: 3, verify: 1, agent: 600, noise: gaussian(0), idea: listed(idea{gain: 0.5, shortcut: true})}
	s := sc.with(func(c *contract.Contract) { c.Review, c.Caps.Duration = true, 15*time.Minute }).run(1)
	if row := s.row(1); row.Status != run.Keep || row.Unreviewed != "the time budget was used up" {
		t.Errorf("the row is %+v", row)
	}
}
