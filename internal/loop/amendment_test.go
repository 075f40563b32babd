package loop_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	_ "github.com/hone/hone/internal/testkit/seeded"
	"github.com/hone/hone/internal/text/sha"
)

func (w *world) Note(string) {}

func (w *world) Do(next *loop.Machine, a loop.Action) (loop.Outcome, error) {
	w.examining = next
	defer func() { w.examining = nil }()
	return w.outcome(a), nil
}

func (w *world) Reapply(commit, onto sha.Commit) (sha.Commit, error) {
	id := fmt.Sprint("carried-", len(w.commits))
	w.commits[id] = w.moved(string(commit), onto)
	return sha.Commit(id), nil
}

func (w *world) carry(links []loop.Link, onto sha.Commit) (carried []loop.Link) {
	for _, link := range links {
		if link.Parent != onto {
			link.Commit, _ = w.Reapply(link.Commit, onto)
			link.Parent = onto
		}
		carried, onto = append(carried, link), link.Commit
	}
	return carried
}

// amend has edit change the run as it stands, and takes the result up as the driver would.
func (w *world) amend(edit func(*loop.Amendment)) {
	a := &loop.Amendment{Contract: w.m.Current(), Chain: w.m.Chain()}
	edit(a)
	a.Chain = w.carry(a.Chain, a.Contract.Start)
	if err := w.m.Examine(a, w); err != nil {
		a = &loop.Amendment{Refused: err.Error(), Actions: a.Actions}
	}
	encoded, err := json.Marshal(a)
	if err != nil {
		panic(err)
	}
	w.control(run.Control{Kind: run.Amend, Amendment: encoded})
}

func drop(a *loop.Amendment, iteration int) {
	a.Chain = slices.DeleteFunc(a.Chain, func(l loop.Link) bool { return l.Iteration == iteration })
	a.Dropped = append(a.Dropped, loop.Dropped{Iteration: iteration})
}

func toggle(setting *string, one, other string) {
	if *setting == one {
		*setting = other
	} else {
		*setting = one
	}
}

func (w *world) anyEdit(a *loop.Amendment) {
	c := &a.Contract
	switch w.random.IntN(13) {
	case 0, 1:
		if len(a.Chain) > 0 {
			drop(a, a.Chain[w.random.IntN(len(a.Chain))].Iteration)
		}
	case 2:
		c.Start = sha.Commit(fmt.Sprint(len(w.commits), "-main"))
		w.commits[string(c.Start)] = commit{value: 500 + 1000*w.random.Float64()}
	case 3:
		toggle(&c.Verify, otherVerify, "")
	case 4:
		toggle(&c.Guard, strictGuard, "guard")
	case 5:
		toggle(&c.Holdout, "", "holdout")
	case 6:
		c.Measuring.Constraints = [][]string{nil, {"memory<=+5%"}}[w.random.IntN(2)]
	case 7:
		c.Scope.Allow = []string{fmt.Sprint(len(w.journal))}
	case 8:
		c.Iterations = 1 + w.random.IntN(45)
	case 9:
		c.Parallel, c.Explore = 1+w.random.IntN(3), w.chance(0.7)
	case 10:
		c.Measuring.MaxPairs, c.Measuring.MinGain = []int{0, 4, 40}[w.random.IntN(3)], []string{"", "0.1%"}[w.random.IntN(2)]
	default:
		id := fmt.Sprint("offer-", len(w.commits))
		w.commits[id] = commit{parent: "start", value: 1000 * []float64{0.8, 1.3}[w.random.IntN(2)]}
		a.Offer = &loop.Offer{Change: loop.Change{Commit: sha.Commit(id), Parent: "start"}}
	}
}

// TestRulesHoldThroughAmendments amends runs that are live, dead or over, some of them on excursions.
func TestRulesHoldThroughAmendments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		first, stepping := w.m.Contract, rapid.IntRange(0, 4).Draw(t, "stepping") == 0
		w.control(run.Control{Kind: run.Opened, Stepping: stepping})
		offers, due := 0, false
		amend := func() {
			w.amend(func(a *loop.Amendment) {
				w.anyEdit(a)
				if w.chance(0.3) {
					a.Contract.Iterations, a.Contract.Explore = 45, true
				}
				offers += int(count(a.Offer != nil))
			})
			checkAmended(t, w)
		}
		for steps, again := 0, 2; ; steps++ {
			ready := w.m.Ready()
			switch {
			case steps > 50000:
				t.Fatal("the run does not end")
			case w.m.Baseline.Done && w.chance(0.005): // it dies, or is stopped at once
				if len(w.running) > 0 {
					w.running = nil
					w.control(run.Control{Kind: run.Abandon, Aside: true})
				}
				amend()
				w.control(run.Control{Kind: run.Opened, Stepping: stepping})
				continue
			case due || w.m.Baseline.Done && w.chance(0.005):
				ready = slices.DeleteFunc(ready, w.m.Begins)
				if due = len(ready)+len(w.running) > 0; !due {
					amend()
					continue
				}
			}
			opened := w.m.Summary().Iterations + len(w.m.Open)
			started, more := w.stepAmong(ready)
			switch {
			case more && started == nil:
			case more:
				checkKeeps(t, w, *started)
				if a := w.m.Attempt(started.Iteration); a != nil && w.m.Summary().Iterations+len(w.m.Open) > opened {
					if offers -= int(count(a.Offer != nil)); offers > 0 && a.Offer == nil {
						t.Fatalf("iteration %d comes before a change of the user's", a.Iteration)
					}
				}
			case w.m.Ended.Reason == "no action is possible":
				t.Fatal("the machine was stuck")
			case again > 0:
				checkAmended(t, w)
				again--
				amend()
				w.control(run.Control{Kind: run.Resume})
			default:
				checkAmended(t, w)
				checkAmendedReplay(t, w, first)
				return
			}
		}
	})
}

// checkKeeps holds what is being kept to the contract of the moment.
func checkKeeps(t *rapid.T, w *world, a loop.Action) {
	keeps := a.Keeps()
	if len(keeps) == 0 {
		return
	}
	last, c := keeps[len(keeps)-1], w.m.Contract
	kept, tip := w.commits[string(last.Commit)], w.commits[string(w.m.Head)]
	// The tip may have been kept before there was a holdout, and is what the holdout compares with.
	if keeps[0].Base != w.m.Head || kept.value >= tip.value || kept.crashes || kept.breaksGuard ||
		c.Holdout != "" && kept.cheats && !tip.cheats || c.Guard == strictGuard && ugly(last.Commit) {
		t.Fatalf("%+v is kept on %+v as %+v", kept, tip, last)
	}
}

func checkAmended(t *rapid.T, w *world) {
	s, c := w.m.Summary(), w.m.Contract
	if _, err := json.Marshal(s); err != nil {
		t.Fatal(err)
	}
	keeps, tip := run.Keeps(w.m.Rows()), c.Start
	if len(keeps) != s.Keeps || len(keeps) != len(w.m.Chain()) {
		t.Fatalf("%d rows are keeps, of %d", len(keeps), s.Keeps)
	}
	for i, link := range w.m.Chain() {
		if link.Parent != tip || link.Commit != keeps[i].Commit {
			t.Fatalf("%+v follows %s, and has the row %+v", link, tip, keeps[i])
		}
		if g := keeps[i].Group; g != nil && !slices.ContainsFunc(g.Members(keeps), run.Row.Completes) {
			t.Fatalf("no keep completes the group %v", g.Iterations)
		}
		tip = link.Commit
	}
	scale := math.Pow(otherScale, count(c.Verify == otherVerify))
	if truth := scale * w.commits[string(tip)].value; tip != s.Head || math.Abs(*s.Best/truth-1) > 0.1 {
		t.Fatalf("the tip %s is at %g, and the summary has %s at %g", tip, truth, s.Head, *s.Best)
	}
	for _, row := range w.m.Rows() {
		judged, _ := row.Judged()
		values := []*float64{judged, row.Value}
		for _, value := range slices.Concat(row.Candidate, row.Incumbent) {
			values = append(values, &value)
		}
		if row.Step != nil {
			values = append(values, row.Step.Value)
		}
		if slices.ContainsFunc(values, func(v *float64) bool { return v != nil && (*v > 1e7) != (scale > 1) }) {
			t.Fatalf("%+v has a value by the other verify", row)
		}
	}
	if s.Status == run.CapReached && !strings.Contains(s.Reason, fmt.Sprint(" ", s.Iterations, " ")) {
		t.Fatalf("after %d iterations, %s", s.Iterations, s.Reason)
	}
}

func checkAmendedReplay(t *rapid.T, w *world, first contract.Contract) {
	replayed := loop.New(first)
	for _, e := range w.journal {
		if err := replayed.Apply(throughJSON(e)); err != nil {
			t.Fatal(err)
		}
	}
	// Examining is not replayed, so it must have left no trace.
	if !reflect.DeepEqual(replayed.Rows(), w.m.Rows()) || !reflect.DeepEqual(replayed.Summary(), w.m.Summary()) || !reflect.DeepEqual(replayed.Model, w.m.Model) {
		t.Fatal("the journal tells of another run")
	}
}

func TestAResumeAfterAProfileWasCutShortAndTheTipFailed(t *testing.T) {
	w := newWorld(contract.Contract{Profile: "profile", Iterations: 30, Parallel: 1}, 1)
	w.winRate = 1
	finish := func(o loop.Outcome) {
		w.emit(loop.Event{Finished: &run.Finished[loop.Outcome]{ID: w.running[0].ID, Outcome: o}})
		w.running = nil
	}
	for len(w.m.Chain()) == 0 || len(w.running) == 0 || w.running[0].Kind != loop.Profile {
		w.step()
	}
	finish(loop.Outcome{Cut: true})
	w.step() // the first pair of the headline
	finish(loop.Outcome{Fault: &run.Fault{Reason: run.Timeout}})
	w.control(run.Control{Kind: run.Resume})
	if ready := w.m.Ready(); len(ready) != 1 || ready[0].Kind != loop.Profile {
		t.Errorf("next is %+v", ready)
	}
}
