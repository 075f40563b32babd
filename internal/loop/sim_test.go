package loop_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// idea is the truth about one attempt.
type idea struct {
	// gain is the logarithm of how much faster it makes the code.
	gain float64
	// line is what it edits. Two ideas with the same one, other than 0, conflict.
	line int
	// fails is the share of runs that it makes verify fail.
	fails              float64
	breaksGuard, cheat bool
	// shortcut is one that only a review sees.
	shortcut bool
	// grows is how much it adds to the side metric "memory", which starts at 100.
	grows float64
	// slows is how much slower it makes any other commit's next run, and stores
	// makes its own gain show only from its second run on.
	slows  float64
	stores bool
	// prints, if not 0, is what it reads whatever the noise.
	prints float64
	// hurts is the logarithm of how much slower than the rest it makes the first case of a suite.
	hurts float64
	// spoils names an iteration whose gain it takes away, along with its own.
	spoils int
	// needs names an iteration without which its gain is void. A rewrite has a
	// depth: how much there is to gain by the ideas that need it.
	needs   int
	rewrite bool
	depth   float64
}

// A scenario is a machine, an agent and a contract, with the command line's defaults.
type scenario struct {
	attempts      int
	verify, agent float64 // seconds
	idea          func(s *sim, iteration int) idea
	// noise distorts a true value, once for each verify run.
	noise func(s *sim, value float64) float64
	// flakes is the share of runs that fail on any commit.
	flakes float64
	tick   float64
	// cases, if not 0, makes the metric the geometric mean of so many, each with the noise.
	cases int
	// hypothesis is what the agent says of each change, after the number of its iteration.
	hypothesis string
	// exact makes the metric a count, which may be the same in every run.
	exact  bool
	adjust func(*contract.Contract)
}

func gaussian(sd float64) func(*sim, float64) float64 {
	return func(s *sim, value float64) float64 { return value * math.Exp(sd*s.random.NormFloat64()) }
}

// listed gives the first attempts these ideas, and the others none.
func listed(ideas ...idea) func(*sim, int) idea {
	return func(_ *sim, iteration int) idea {
		if iteration > len(ideas) {
			return idea{}
		}
		return ideas[iteration-1]
	}
}

func repeated(n int, i idea) []idea { return slices.Repeat([]idea{i}, n) }

// sim drives the real loop and judge through a scenario, on a clock of its own.
type sim struct {
	scenario
	m      *loop.Machine
	random *rand.Rand
	now    time.Time
	ideas  map[int]idea
	// commits holds the iterations that each commit contains.
	commits map[string][]int
	gains   map[string]float64
	running []pending
	// runs counts those of verify, and measured the seconds that they took between the baseline and the headline.
	runs, attemptRuns int
	measured          float64
	// take is the verify run under way, and seed its HONE_SEED.
	take loop.Take
	seed int64
	// asked is the agent call that wants an idea, and bundles has the steps of each line that went on trial.
	asked   loop.Action
	bundles map[int][]int
	// ran holds the iterations whose code has run, and spoilt what the last run left for the next.
	ran    map[int]bool
	spoilt float64
	// started, if set, is told of every action.
	started func(loop.Action)
	// opened is too, once the machine knows of it.
	opened func(loop.Action)
}

type pending struct {
	action  loop.Action
	outcome loop.Outcome
	due     time.Time
}

const startValue = 100

func (sc scenario) begin(seed int) *sim {
	c := contract.Contract{
		Start: "start", Metric: "time", Direction: run.Lower, Guard: "guard", Iterations: sc.attempts,
		MaxPivots: 3, Parallel: 1, Seed: int64(seed), Measuring: contract.Measuring{Time: 2 * time.Minute},
	}
	if sc.adjust != nil {
		sc.adjust(&c)
	}
	s := &sim{
		scenario: sc, m: loop.New(c), random: rand.New(rand.NewPCG(uint64(seed), 7)), now: time.Unix(1e9, 0),
		bundles: map[int][]int{}, ran: map[int]bool{}, ideas: map[int]idea{}, commits: map[string][]int{}, gains: map[string]float64{},
	}
	s.emit(loop.Event{Control: &run.Control{Kind: run.Opened}})
	return s
}

func (sc scenario) run(seed int) *sim { return sc.begin(seed).finish() }

// each runs the scenario with n seeds, on all cores.
func each[T any](sc scenario, n int, result func(*sim) T) []T {
	results := make([]T, n)
	var group sync.WaitGroup
	for seed := range n {
		group.Go(func() { results[seed] = result(sc.run(seed)) })
	}
	group.Wait()
	return results
}

// average returns the mean of a figure over n runs.
func (sc scenario) average(n int, figure func(*sim) float64) float64 {
	return mean(each(sc, n, figure))
}

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

func (s *sim) emit(e loop.Event) {
	e.Time = s.now
	if err := s.m.Apply(e); err != nil {
		panic(err)
	}
}

func (s *sim) finish() *sim {
	for {
		if ready := s.m.Ready(); len(ready) > 0 {
			s.start(ready[0])
			continue
		}
		if len(s.running) == 0 {
			return s
		}
		slices.SortStableFunc(s.running, func(a, b pending) int { return a.due.Compare(b.due) })
		next := s.running[0]
		s.running, s.now = s.running[1:], next.due
		s.emit(loop.Event{Finished: &run.Finished[loop.Outcome]{ID: next.action.ID, Outcome: next.outcome}})
	}
}

func (s *sim) start(a loop.Action) {
	if s.started != nil {
		s.started(a)
	}
	s.emit(loop.Event{Started: &a})
	if s.opened != nil {
		s.opened(a)
	}
	o := s.outcome(a)
	took := time.Duration(o.Seconds * float64(time.Second))
	if a.Within > 0 && took > a.Within {
		o, took = loop.Outcome{Cut: true}, a.Within
	}
	s.running = append(s.running, pending{a, o, s.now.Add(took)})
}

func (s *sim) outcome(a loop.Action) (o loop.Outcome) {
	switch a.Kind {
	case loop.Modify, loop.Rework:
		if a.Kind == loop.Modify {
			s.asked = a
			s.ideas[a.Iteration] = s.idea(s, a.Iteration)
		}
		commit := s.commit(a.Base, a.Iteration)
		file := fmt.Sprint("file", s.random.IntN(8))
		return loop.Outcome{Seconds: s.agent, Proposal: &loop.Proposal{
			Hypothesis: fmt.Sprint(a.Iteration, s.hypothesis), Commit: sha.Commit(commit), Tree: commit, Files: []string{file},
		}}
	case loop.Review:
		o.Seconds, o.Text = s.agent, "PASS"
		if s.ideas[a.Reviewed].shortcut {
			o.Text = "VETO: a shortcut"
		}
	case loop.Reapply:
		if s.conflicts(a.Commit, a.Base) {
			return loop.Outcome{Fault: &run.Fault{Reason: run.Conflict}}
		}
		commit := s.commit(a.Base, a.Iteration)
		return loop.Outcome{Proposal: &loop.Proposal{Commit: sha.Commit(commit), Tree: commit}}
	case loop.Graft:
		return s.graft(a)
	case loop.Combine:
		tip := a.Base
		for _, change := range a.Changes {
			if s.conflicts(change.Commit, tip) {
				o.LeftOut = append(o.LeftOut, loop.LeftOut{Iteration: change.Iteration, Alone: len(o.Links) == 0})
				continue
			}
			link := loop.Change{Iteration: change.Iteration, Parent: tip, Commit: sha.Commit(s.commit(tip, change.Iteration))}
			o.Links, tip = append(o.Links, link), link.Commit
		}
	case loop.Sample, loop.Guard, loop.Holdout:
		return s.measure(a)
	default:
	}
	return o
}

func (s *sim) commit(parent sha.Commit, iteration int) string {
	id := fmt.Sprint(string(parent)[max(0, len(parent)-30):], "+", iteration)
	return s.store(id, append(slices.Concat(s.commits[string(parent)], s.bundles[iteration]), iteration))
}

// graft carries what a line has changed to the tip. Two rewrites conflict, and so does leaving out a keep.
func (s *sim) graft(a loop.Action) loop.Outcome {
	change := a.Changes[0]
	line, fork, tip := s.commits[string(change.Commit)], s.commits[string(change.Parent)], s.commits[string(a.Base)]
	without := func(all, some []int) []int {
		return slices.DeleteFunc(slices.Clone(all), func(n int) bool { return slices.Contains(some, n) })
	}
	rewrites := func(all []int) bool { return slices.ContainsFunc(all, func(n int) bool { return s.ideas[n].rewrite }) }
	steps, contains := without(line, fork), line
	if len(without(fork, line)) == 0 && (!rewrites(steps) || !rewrites(without(tip, fork))) {
		contains = slices.Concat(tip, steps)
	}
	s.bundles[a.Iteration] = steps[:len(steps)-1]
	commit := s.store(fmt.Sprint("graft", a.ID), contains)
	return loop.Outcome{Proposal: &loop.Proposal{Commit: sha.Commit(commit), Tree: commit}}
}

func (s *sim) store(id string, contains []int) string {
	gain := 0.0
	for at, n := range contains {
		i := s.ideas[n]
		// A step may come twice, with two trials of its line. A later rewrite replaces an earlier one.
		if slices.Index(contains, n) < at || (i.rewrite || i.needs != 0) && s.rewriteIn(contains) != cmp.Or(i.needs, n) {
			continue
		}
		if gain += i.gain; slices.Contains(contains, i.spoils) {
			gain -= i.gain + s.ideas[i.spoils].gain
		}
	}
	s.commits[id], s.gains[id] = contains, gain
	return id
}

// rewriteIn returns the newest rewrite among some iterations, or 0.
func (s *sim) rewriteIn(contains []int) int {
	for _, n := range slices.Backward(contains) {
		if s.ideas[n].rewrite {
			return n
		}
	}
	return 0
}

// conflicts reports whether the last change of commit edits a line that onto has changed since.
func (s *sim) conflicts(commit, onto sha.Commit) bool {
	known := s.commits[string(commit)]
	line := s.ideas[known[len(known)-1]].line
	return line != 0 && slices.ContainsFunc(s.commits[string(onto)], func(n int) bool { return s.ideas[n].line == line && !slices.Contains(known, n) })
}

var timeForm = bench.Form{Pins: make([]metric.Pin, 2), Units: map[string]string{"time": "s"}}

func (s *sim) measure(a loop.Action) (o loop.Outcome) {
	for _, take := range a.Takes {
		var all idea
		for _, n := range s.commits[string(take.Commit)] {
			i := s.ideas[n]
			all = idea{fails: all.fails + i.fails, grows: all.grows + i.grows, breaksGuard: all.breaksGuard || i.breaksGuard, cheat: all.cheat || i.cheat}
		}
		if a.Kind == loop.Guard {
			if o.Seconds = 10; all.breaksGuard {
				o.Fault = &run.Fault{Reason: run.GuardFailed, Incumbent: take.Incumbent}
			}
			return o
		}
		s.runs, s.take, s.seed = s.runs+1, take, a.Seed
		o.Seconds += s.verify
		if a.Iteration > 0 || len(a.Members) > 0 {
			s.attemptRuns, s.measured = s.attemptRuns+1, s.measured+s.verify
		}
		if fails := s.flakes + all.fails; fails > 0 && s.random.Float64() < fails {
			o.Fault = &run.Fault{Reason: run.Crash, Incumbent: take.Incumbent}
			return o
		}
		sample := judge.Sample{Value: s.read(take), Seconds: s.verify, Tick: s.tick}
		if a.Kind == loop.Holdout && all.cheat {
			sample.Value *= 2
		}
		if s.tick > 0 {
			sample.Value = math.Round(sample.Value/s.tick) * s.tick
		}
		if measuring := s.m.Contract.Measuring; len(measuring.Constraints) > 0 || measuring.TieBreak != "" {
			sample.Others = map[string]float64{"memory": s.memory(100 + all.grows)}
		}
		form := timeForm
		if s.exact {
			form.Units = nil
		}
		if s.cases > 0 {
			form.Pins = []metric.Pin{{Cases: s.suite(take, &sample)}}
		}
		o.Readings = append(o.Readings, bench.Reading{Sample: sample, Form: &form})
	}
	return o
}

func (s *sim) read(take loop.Take) float64 {
	gain, slows := s.gains[string(take.Commit)], 0.0
	for _, n := range s.commits[string(take.Commit)] {
		i := s.ideas[n]
		if i.prints != 0 {
			return i.prints
		}
		gain, slows, s.ran[n] = gain-i.gain*count(i.stores && !s.ran[n]), slows+i.slows, true
	}
	if slows == 0 {
		gain -= s.spoilt
	}
	s.spoilt = slows
	return s.noise(s, startValue*math.Exp(-gain))
}

// suite fills in a sample's cases, and returns their names.
func (s *sim) suite(take loop.Take, sample *judge.Sample) (names string) {
	logs := make([]float64, s.cases)
	for i := range logs {
		value := s.read(take)
		for _, n := range s.commits[string(take.Commit)] {
			value *= math.Exp(s.ideas[n].hurts * count(i == 0))
		}
		sample.Cases, logs[i], names = append(sample.Cases, value), math.Log(value), names+fmt.Sprintf("case%d\n", i)
	}
	sample.Value = math.Exp(mean(logs))
	return names
}

// memory reads half as much again while an agent is at work.
func (s *sim) memory(level float64) float64 {
	if slices.ContainsFunc(s.running, func(p pending) bool { return p.action.Kind.CallsAgent() }) {
		level *= 1.5
	}
	return level + s.random.NormFloat64()/2
}

// gained is the true gain on the branch.
func (s *sim) gained() float64 { return s.gains[string(s.m.Head)] }

func (s *sim) kept() []int { return s.commits[string(s.m.Head)] }

// row returns the last row of an iteration.
func (s *sim) row(iteration int) (last run.Row) {
	for _, row := range s.m.Rows() {
		if row.Iteration == iteration {
			last = row
		}
	}
	return last
}

func count(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
