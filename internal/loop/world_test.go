package loop_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// commit is the truth about a simulated commit.
type commit struct {
	parent                       sha.Commit
	value                        float64
	crashes, breaksGuard, cheats bool
}

// The commands that an amendment may bring. Verify then reads otherScale times as much.
const (
	strictGuard, otherVerify = "strict", "other"
	otherScale               = 1e12
)

// world plays the engine, the agent and the commands.
type world struct {
	m       *loop.Machine
	random  *rand.Rand
	now     time.Time
	commits map[string]commit
	running []loop.Action
	journal []loop.Event
	// answers holds the newest review of each iteration.
	answers map[int]string
	// noise is relative. winRate is the share of changes that help.
	noise, winRate float64
	// smallRate is the share of changes that move the metric by about its noise.
	smallRate float64
	// worker measures, and reads more than the truth by the share slowness.
	worker   string
	slowness float64
	// examining is the run as an amendment would make it, while that is being measured.
	examining *loop.Machine
}

const callTokens = 100

func newWorld(c contract.Contract, seed uint64) *world {
	c.Start, c.Metric, c.Direction, c.Measuring.Time, c.Backoff = "start", "score", run.Lower, time.Minute, time.Second
	w := &world{
		m: loop.New(c), random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0).UTC(),
		commits: map[string]commit{"start": {value: 1000}}, answers: map[int]string{},
	}
	w.control(run.Control{Kind: run.Opened})
	return w
}

// emit passes the event through JSON, as a journal would.
func (w *world) emit(e loop.Event) {
	w.now = w.now.Add(time.Second)
	e.Time = w.now
	w.journal = append(w.journal, e)
	if err := w.m.Apply(throughJSON(e)); err != nil {
		panic(err)
	}
}

func throughJSON(e loop.Event) (copied loop.Event) {
	data, err := json.Marshal(e)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

func (w *world) control(c run.Control) { w.emit(loop.Event{Control: &c}) }

// step starts any ready action or finishes any running one. It returns the
// action that it started, and false when the run is over.
func (w *world) step() (started *loop.Action, more bool) {
	return w.stepAmong(w.m.Ready())
}

func (w *world) stepAmong(ready []loop.Action) (started *loop.Action, more bool) {
	if len(ready)+len(w.running) == 0 {
		return nil, false
	}
	i := w.random.IntN(len(ready) + len(w.running))
	if i < len(ready) {
		a := ready[i]
		if a.NotBefore.After(w.now) {
			w.now = a.NotBefore
		}
		w.running = append(w.running, a)
		w.emit(loop.Event{Started: &a})
		return &a, true
	}
	a := w.running[i-len(ready)]
	w.running = slices.Delete(w.running, i-len(ready), i-len(ready)+1)
	w.emit(loop.Event{Finished: &run.Finished[loop.Outcome]{ID: a.ID, Outcome: w.outcome(a)}})
	return nil, true
}

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

func (w *world) outcome(a loop.Action) loop.Outcome {
	switch {
	case a.Kind.CallsAgent():
		return w.call(a)
	case a.Kind == loop.Tune && w.chance(0.8):
		return loop.Outcome{Proposal: w.change(a)}
	case a.Kind == loop.Reapply && w.chance(0.4):
		return loop.Outcome{Fault: &run.Fault{Reason: run.Conflict}}
	case a.Kind == loop.Reapply:
		return loop.Outcome{Proposal: w.add(a, w.moved(string(a.Commit), a.Base))}
	case a.Kind == loop.Graft:
		return w.graft(a)
	case a.Kind == loop.Combine:
		return w.combine(a)
	case a.Kind.Measures() && a.Kind != loop.Probe:
		return w.measure(a)
	}
	return loop.Outcome{Granted: w.chance(0.5), Worker: w.worker}
}

// moved returns the change that a commit made, on another parent.
func (w *world) moved(id string, onto sha.Commit) commit {
	c, parent := w.commits[id], w.commits[string(onto)]
	c.value *= parent.value / w.commits[string(c.parent)].value
	c.parent, c.crashes, c.breaksGuard, c.cheats = onto, c.crashes || parent.crashes, c.breaksGuard || parent.breaksGuard, c.cheats || parent.cheats
	return c
}

func (w *world) graft(a loop.Action) loop.Outcome {
	change := a.Changes[0]
	if change.Parent != a.Base && !a.Whole && w.chance(0.2) {
		return loop.Outcome{Fault: &run.Fault{Reason: run.Conflict}}
	}
	c := w.commits[string(change.Commit)]
	c.parent, c.value = a.Base, c.value*w.commits[string(a.Base)].value/w.commits[string(change.Parent)].value
	if w.examining != nil && w.chance(0.3) {
		return loop.Outcome{Fault: &run.Fault{Reason: run.OutOfScope, Detail: "barred"}}
	}
	return loop.Outcome{Proposal: w.add(a, c)}
}

// ugly is what only the strict guard minds: about one commit in four, whatever it is built on.
func ugly(id sha.Commit) bool { return crc32.ChecksumIEEE([]byte(id))%4 == 0 }

func (w *world) combine(a loop.Action) (o loop.Outcome) {
	tip := a.Base
	for _, change := range a.Changes {
		link := loop.Change{Iteration: change.Iteration, Parent: tip, Commit: sha.Commit(fmt.Sprint(change.Iteration, " on ", tip))}
		switch {
		case change.Parent == tip:
			link = change
		case w.chance(0.1):
			o.LeftOut = append(o.LeftOut, loop.LeftOut{Iteration: change.Iteration, Alone: len(o.Links) == 0, Empty: w.chance(0.2)})
			continue
		default:
			w.commits[string(link.Commit)] = w.moved(string(change.Commit), tip)
		}
		o.Links, tip = append(o.Links, link), link.Commit
	}
	return o
}

func (w *world) call(a loop.Action) loop.Outcome {
	o := loop.Outcome{Spend: run.Spend{Tokens: callTokens}, Seconds: 5}
	switch roll := w.random.IntN(10); {
	case roll == 0:
		kinds := []run.FailureKind{run.Limit, run.Transient, run.TimedOut}
		o.Failure = &run.Failure{Kind: kinds[w.random.IntN(len(kinds))]}
	case a.Kind == loop.Review:
		o.Text = []string{"PASS", "PASS", "VETO: a shortcut", "Hard to say."}[w.random.IntN(4)]
	case a.Kind == loop.Plan || a.Kind == loop.Learn:
		o.Text = "Hypothesis: planned"
	case roll == 1:
		o.Proposal = &loop.Proposal{}
	case roll == 2:
		o.Proposal, o.Fault = &loop.Proposal{}, &run.Fault{Reason: run.OutOfScope}
	default:
		o.Proposal = w.change(a)
	}
	if a.Kind == loop.Review {
		w.answers[a.Reviewed] = o.Text
	}
	return o
}

func (w *world) change(a loop.Action) *loop.Proposal {
	factor := 1.3
	if w.chance(w.winRate) {
		factor = 0.8
	}
	if w.chance(w.smallRate) {
		factor = 0.993
	}
	return w.add(a, commit{a.Base, w.commits[string(a.Base)].value * factor, w.chance(0.1), w.chance(0.3), w.chance(0.1)})
}

func (w *world) add(a loop.Action, c commit) *loop.Proposal {
	id := fmt.Sprint("commit-", a.ID)
	w.commits[id] = c
	return &loop.Proposal{Commit: sha.Commit(id), Tree: id}
}

func (w *world) measure(a loop.Action) (o loop.Outcome) {
	o.Worker, o.Seconds = w.worker, 0.1*float64(len(a.Takes))
	terms := cmp.Or(w.examining, w.m).Contract
	for _, take := range a.Takes {
		c := w.commits[string(take.Commit)]
		c.breaksGuard = c.breaksGuard || terms.Guard == strictGuard && take.Commit != terms.Start && ugly(take.Commit)
		if terms.Verify == otherVerify {
			c.value *= otherScale
		}
		c.value *= 1 + w.slowness
		switch {
		case c.crashes:
			o.Fault = &run.Fault{Reason: run.Crash, Incumbent: take.Incumbent}
			return o
		case a.Kind == loop.Guard && c.breaksGuard:
			o.Fault = &run.Fault{Reason: run.GuardFailed, Incumbent: take.Incumbent}
			return o
		case a.Kind == loop.Holdout && c.cheats:
			c.value *= 10
		}
		sample := judge.Sample{Value: c.value * (1 + w.noise*w.random.NormFloat64()), Seconds: 0.1}
		if len(terms.Measuring.Constraints) > 0 {
			sample.Others = map[string]float64{"memory": 100}
		}
		o.Readings = append(o.Readings, bench.Reading{Sample: sample, Form: &bench.Form{Pins: make([]metric.Pin, len(terms.Metrics()))}})
	}
	return o
}
