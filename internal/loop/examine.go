package loop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// An amendment may fail, and a crash may cut it short, so nothing of it reaches the run
// until all its measuring is done. That happens on a second machine, the successor, which
// has the new contract and as much of the old baseline as still holds. There are three parts:
//
//  1. The starting commit gets whichever steps of a baseline the successor lacks.
//  2. The branch is put through the gates, and its keeps are held to the scope (audit.go).
//  3. If the tip or the baseline is new, fresh pairs set one against the other.
//
// The findings go into the Amendment, so that replay adopts them and measures nothing.

// Examined is what measuring found out about an amendment.
type Examined struct {
	// Steps measured whatever the new contract changes about the starting commit, and Baseline is its row.
	Steps    []Step   `json:"steps,omitempty"`
	Baseline *run.Row `json:"baseline,omitempty"`
	// Incomparable means that no earlier value can be set beside that baseline.
	Incomparable bool `json:"incomparable,omitempty"`

	// Checked means that the branch was put through the gates again.
	Checked bool         `json:"checked,omitempty"`
	Failing []Failing    `json:"failing,omitempty"`
	Holdout *run.Holdout `json:"holdout,omitempty"`
	// Barred says, for each held or open attempt that the new scope does not allow, why.
	Barred map[int]string `json:"barred,omitempty"`

	// Rounds set a new tip, or the old one by a new baseline, against the start.
	Rounds    []judge.Round `json:"rounds,omitempty"`
	Sight     *Sight        `json:"sight,omitempty"`
	Estimates *Estimates    `json:"estimates,omitempty"`
}

// Step is an action with its outcome.
type Step struct {
	Action  Action  `json:"action"`
	Outcome Outcome `json:"outcome"`
}

// Examiner does the work of checking an amendment, by the new contract.
type Examiner interface {
	// Do carries out an action of next, the run as it would be.
	Do(next *Machine, a Action) (Outcome, error)
	// Reapply makes a commit again on another. It returns "" for one that does not fit there.
	Reapply(commit, onto sha.Commit) (sha.Commit, error)
	// Note tells the user what is being done.
	Note(string)
}

// examination is a check of one amendment. It works on a machine of its own.
type examination struct {
	*Machine
	with  Examiner
	found *Amendment
}

// Examine measures all that an amendment puts in doubt, and writes the findings
// into it. It changes nothing of the run. An error means that it cannot be made.
func (m *Machine) Examine(a *Amendment, with Examiner) error {
	if i := slices.IndexFunc(m.Open, (*Attempt).byAgent); i >= 0 && a.Contract.TunerOnly() {
		return fmt.Errorf("iteration %d still needs an agent, so the tuner cannot take over yet; let `hone resume` finish it", m.Open[i].Iteration)
	}
	e := examination{m.successor(a.Contract), with, a}
	defer func() { a.Actions = e.actions }()
	if e.halted != nil {
		return errors.New(e.halted.Reason)
	}
	if err := e.measureStart(); err != nil {
		return err
	}
	// The same contract too may be calibrated again, such as on another worker, and the judge then forgets the keeps.
	calibrated := !m.Baseline.Done || slices.ContainsFunc(a.Steps, func(s Step) bool { return s.Action.Kind == Sample })
	if calibrated && m.Baseline.Done {
		a.Incomparable = !m.Contract.SameMetric(a.Contract) || !m.resemblesBaseline(e.Model.Baseline())
	}
	tipUnknown := calibrated || m.movedBy(*a)
	// Any change may be the cure for what failed last time, even a longer deadline.
	secondChance := len(m.amended.failing) > 0 && m.unsettledBy(*a)

	a.Checked = tipUnknown || secondChance || !m.Contract.SameGates(a.Contract)
	if a.Checked {
		if err := e.findFailing(); err != nil {
			return err
		}
	}
	if secondChance || !m.Contract.SameScope(a.Contract) {
		if err := e.holdToScope(m.undecided()); err != nil {
			return err
		}
	}
	if tipUnknown {
		return e.measureTip()
	}
	return nil
}

// successor returns a machine with the new contract, that knows as much of the
// baseline as still holds. baselineAction asks for the rest.
func (m *Machine) successor(c contract.Contract) *Machine {
	next := New(c)
	next.actions, next.Caps, next.Now = m.actions, run.Caps{}, m.Began
	if !m.Baseline.Done || !m.Contract.SameBaseline(c) {
		return next
	}
	next.Baseline, next.Model = m.Baseline, m.Model
	next.usual = trial.Tally{Runs: m.usual.Runs, Failures: max(m.usual.Failures-m.usual.Streak, 0)}
	b := &next.Baseline
	b.rounds, b.Rewrites, b.failures = slices.Clip(b.rounds), slices.Clip(b.Rewrites), next.usual
	if c.Guard != m.Contract.Guard {
		b.guarded, b.guard, b.probed = false, nil, false
	}
	if !m.Contract.SameScope(c) {
		b.probed = false
	}
	if c.Holdout != m.Contract.Holdout {
		b.HoldoutForm = nil
	}
	var err error
	next.Terms, err = c.Terms(*b.Form)
	if err != nil {
		next.halted = &run.Ending{Status: run.Blocker, Reason: err.Error()}
	}
	return next
}

func (e examination) do(a Action) (Outcome, error) {
	e.actions++
	return e.with.Do(e.Machine, a)
}

// trialName returns a name that no earlier trial has had, so that the trees are restored for it.
func (e examination) trialName() string { return fmt.Sprint("amendment ", e.actions) }

// measureStart takes the steps of a baseline that the new contract still lacks.
func (e examination) measureStart() error {
	for {
		a := e.baselineAction()
		if a.Kind == Record {
			if len(e.found.Steps) > 0 {
				e.found.Baseline = a.Row
			}
			return nil
		}
		if len(e.found.Steps) == 0 {
			e.with.Note("Trying the contract on the starting commit.")
		}
		o, err := e.do(a)
		if err != nil {
			return err
		}
		e.found.Steps = append(e.found.Steps, Step{a, o})
		e.applyBaseline(a, o)
		if e.halted == nil {
			continue
		}
		output := ""
		if o.Fault != nil {
			output = o.Fault.Output
		}
		return errors.New(text.Paragraphs(e.halted.Reason, output))
	}
}

// measureTip takes the pairs that say what the branch is now worth.
func (e examination) measureTip() error {
	start := e.Contract.Start
	t := e.headlineTrial(TipOf(start, e.found.Chain))
	t.Name = e.trialName()
	if t.Candidate != start {
		e.with.Note("Measuring the branch against the starting commit.")
	}
	for t.Candidate != start && len(t.Rounds) < e.Model.HeadlinePairs(e.Terms.Judge) {
		a := e.action(Sample, PhaseReport, 0, start)
		a.Trial, a.Commit, a.Round = t.Name, t.Candidate, t.Round(e.Rules(), e.headlinePair())
		o, err := e.do(a)
		if err != nil {
			return err
		}
		if o.Fault == nil {
			t.Add(o.Round(a))
			e.noteOutput(a, o)
		} else if !t.Retry(&e.usual, o.Fault.Incumbent, o.Fault.Reason == run.Timeout) {
			break // the gates have named the commit that breaks verify
		}
	}
	e.found.Rounds = t.Rounds
	e.rewind(t.Candidate, t.Rounds)
	e.found.Estimates = e.estimatesOf(&e.Model)
	if len(t.Rounds) > 0 {
		e.found.Sight = new(e.Sight(t.Candidate))
		e.found.Estimates.Headline = run.HeadlineOf(e.Model.Compare(e.Terms.Judge, t.Rounds))
	}
	return nil
}

// rewind has the judge forget the keeps, and know the tip by some pairs against the start.
func (m *Machine) rewind(tip sha.Commit, rounds []judge.Round) trial.Trial {
	m.Model.Rewind(m.Terms.Judge)
	t := m.headlineTrial(tip)
	t.Limit = len(rounds)
	for _, round := range rounds {
		t.Observe(m.Rules(), round)
	}
	m.Model.Keep(m.Terms.Judge, t.Trial, string(tip))
	m.Model.Resume()
	return t
}
