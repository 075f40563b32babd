package loop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// contest is all that one commit has been put through against one opponent. An
// attempt has one, and so has each group of held attempts: they pass the same gates.
type contest struct {
	// links are the attempts that the commit consists of, in the order of their own commits.
	links []Change
	// metric decides whether the commit is better. holdout runs that command, quiet
	// holds the commit to the constraints with no agent at work, and apart checks
	// that it does not merely make the opponent worse.
	metric, holdout, quiet, apart trial.Trial
	// each sets the commit against the starting one, case by case.
	each trial.Trial
	// step sets it against the step before it, on a line.
	step trial.Trial

	// guarded is how the guard went when it passed, and opponentGuarded on the opponent.
	guarded, opponentGuarded *bench.Guarded

	guard         run.Check
	guardFailures int
	// failure is the candidate's newest, even one that was forgiven as a flake.
	failure *run.Fault
	// rechecked means that the opponent works where the candidate failed.
	rechecked bool
}

func (m *Machine) newContest(name string, candidate, opponent sha.Commit) contest {
	named := func(suffix string) trial.Trial {
		t := trial.Trial{Name: name + suffix, Candidate: candidate, Opponent: opponent}
		if opponent != m.Contract.Start {
			t.Base = string(opponent)
		}
		return t
	}
	each := trial.Trial{Name: name + " each", Candidate: candidate, Opponent: m.Contract.Start}
	return contest{each: each, metric: named(""), holdout: named(" holdout"), quiet: named(" quiet"), apart: named(" apart"), step: named(" step")}
}

// Rules returns what any trial of this run's commits goes by.
func (m *Machine) Rules() trial.Rules {
	return trial.Rules{Model: &m.Model, Config: m.Terms.Judge, Seed: m.Contract.Seed, Usual: m.usual}
}

// check is the next thing to run for a contest. Whoever holds the contest makes an action of it.
type check struct {
	kind                              Kind
	round                             trial.Round
	quiet, apart, each, step, recheck bool
	// link and doubts are what a Review is about.
	link   Change
	doubts []string
}

func (c *contest) stamp(a Action, next check) Action {
	a.Trial, a.Round = c.metric.Name, next.round
	a.Quiet, a.Apart, a.Each, a.Step, a.Recheck = next.quiet, next.apart, next.each, next.step, next.recheck
	return a
}

// sampleCheck takes the round that the judge has asked for.
func (m *Machine) sampleCheck(c *contest, request judge.Request) *check {
	round := c.metric.Round(m.Rules(), request)
	round.Together = m.Terms.Judge.Together && m.Model.Noisy && len(round.Takes) == 2
	// Most candidates lose an exact metric's first round, and what they changed is moot.
	if len(c.metric.Rounds) > 0 || m.Terms.Judge.MaxPairs == 1 || m.Model.Noisy {
		inspect(round)
	}
	return &check{kind: Sample, round: round}
}

func inspect(round trial.Round) {
	for i, take := range round.Takes {
		round.Takes[i].Inspect = !take.Incumbent
	}
}

// gates takes a winner through the guard, the constraints, the holdout and the
// review. It returns the next check, or a fault, or neither once all are passed.
func (m *Machine) gates(c *contest, won judge.Verdict) (*check, *run.Fault) {
	if next := m.guardCheck(c); next != nil {
		return next, nil
	}
	if next := m.guardSecondLook(c); next != nil {
		return next, nil
	}
	if next, fault := m.apartCheck(c); next != nil || fault != nil {
		return next, fault
	}
	if next, fault := m.eachCheck(c); next != nil || fault != nil {
		return next, fault
	}
	if m.Model.NeedsQuiet(m.Terms.Judge) {
		if next, fault := m.quietCheck(c); next != nil || fault != nil {
			return next, fault
		}
	}
	if next, fault := m.holdoutCheck(c); next != nil || fault != nil {
		return next, fault
	}
	return m.reviewCheck(c, won), nil
}

func (m *Machine) guardCheck(c *contest) *check {
	if m.Contract.Guard == "" || c.guard == run.Pass {
		return nil
	}
	round := c.metric.Round(m.Rules(), trial.CandidateAlone)
	inspect(round)
	return &check{kind: Guard, round: round}
}

func (m *Machine) quietCheck(c *contest) (*check, *run.Fault) {
	switch more, problem := m.Model.Bounds(m.Terms.Judge, c.quiet.Trial); {
	case more:
		round := c.quiet.Round(m.Rules(), trial.Pair)
		inspect(round)
		return &check{kind: Sample, round: round, quiet: true}, nil
	case problem != "":
		return nil, &run.Fault{Reason: run.ConstraintFailed, Detail: problem}
	}
	return nil, nil
}

// recheck runs the opponent alone, to tell a bad candidate from a broken environment.
func (m *Machine) recheck(c *contest, reason run.Reason) check {
	next := check{kind: Sample, round: c.metric.Round(m.Rules(), trial.OpponentAlone), recheck: true}
	if reason == run.GuardFailed {
		next.kind = Guard
	}
	return next
}

func mayBeEnvironment(reason run.Reason) bool {
	return reason == run.Crash || reason == run.Timeout || reason == run.NoMetric || reason == run.GuardFailed
}

// observe folds a measurement into a contest, and returns the fault that it
// proves against the candidate, if any. weight is what the contest's trial pays
// of the run's credit, or 0 if it is not to end in a keep.
func (m *Machine) observe(c *contest, action Action, o Outcome, weight float64) *run.Fault {
	t := &c.metric
	switch {
	case action.Kind == Holdout:
		t = &c.holdout
	case action.Quiet:
		t = &c.quiet
	case action.Apart:
		t = &c.apart
	case action.Each:
		t = &c.each
	case action.Step:
		t = &c.step
	}
	if o.Fault != nil && o.Fault.Incumbent {
		t.Fail(true, false)
		m.incumbentFailed(*o.Fault)
		return nil
	}
	if o.Fault == nil && slices.ContainsFunc(action.Takes, func(t Take) bool { return t.Incumbent }) {
		m.usual.Pass()
	}

	tampered := slices.DeleteFunc(slices.Clone(o.Tampered), func(path string) bool { return slices.Contains(m.Baseline.Rewrites, path) })
	if action.Kind == Guard && !action.Recheck {
		c.guard, c.guarded = run.Pass, o.Guarded
		if o.Fault != nil {
			c.guard, c.guardFailures = run.Fail, c.guardFailures+1
		}
	}
	switch {
	case action.Recheck:
		c.rechecked = true
		if action.Kind == Guard {
			c.opponentGuarded = cmp.Or(o.Guarded, &bench.Guarded{})
		}
	case len(tampered) > 0:
		c.failure = &run.Fault{Reason: run.OutOfScope, Detail: "while it was being measured, the change rewrote " + strings.Join(tampered, ", ")}
		return c.failure
	case o.Fault != nil:
		return m.candidateFailed(c, t, action.Kind, *o.Fault)
	case action.Kind == Guard:
	case t != &c.metric:
		t.Add(o.Round(action))
	default:
		if len(t.Rounds) == 0 && weight > 0 {
			t.Threshold = m.credit.Threshold(weight)
			m.credit.Pay(t.Threshold)
		}
		t.Observe(m.Rules(), o.Round(action))
		m.pace.note(action, o)
	}
	return nil
}

// confirms reports whether a fault stands where no agent will look into it. The guard
// must have failed twice, because once may be a flake.
func (c *contest) confirms(fault *run.Fault) bool {
	return fault != nil && (fault.Reason != run.GuardFailed || c.guardFailures > 1)
}

func (m *Machine) candidateFailed(c *contest, t *trial.Trial, kind Kind, fault run.Fault) *run.Fault {
	c.failure = &fault
	if kind == Guard {
		return c.failure
	}
	t.Fail(false, fault.Reason == run.Timeout)
	if kind == Holdout {
		c.failure = new(holdoutFailed)
	}
	if t.Broken(m.usual) {
		return c.failure
	}
	return nil
}

func values(rounds []judge.Round) (candidate, incumbent []float64) {
	for _, r := range rounds {
		if r.Candidate != nil {
			candidate = append(candidate, r.Candidate.Value)
		}
		if r.Incumbent != nil {
			incumbent = append(incumbent, r.Incumbent.Value)
		}
	}
	return candidate, incumbent
}

// incumbentFailed lets the round be repeated, until the failures are too many for flakes.
func (m *Machine) incumbentFailed(f run.Fault) {
	m.usual.Fail(f.Reason == run.Timeout)
	if m.usual.Stopped() {
		m.halted = &run.Ending{Status: run.Blocker, Reason: "the incumbent stopped working: " + f.Detail,
			Detail: text.Paragraphs(f.Output, "This commit worked earlier in the run, so something around it has changed. Fix that, then run `hone resume`.")}
	}
}
