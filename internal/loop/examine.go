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

// Failing is a commit of the branch that the contract would not have let in.
type Failing struct {
	Link
	Detail string `json:"detail"`
	Output string `json:"output,omitempty"`
	// Blocks means that every attempt on top of it would fail the same way.
	Blocks bool `json:"blocks,omitempty"`
}

// Examiner does the work of checking an amendment, by the new contract.
type Examiner interface {
	// Do carries out an action of next, the run as it would be.
	Do(next *Machine, a Action) (Outcome, error)
	// Carry makes links again on another commit, less those that do not fit.
	Carry(links []Link, onto sha.Commit) ([]Link, error)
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
	e := examination{m.successor(a.Contract), with, a}
	defer func() { a.Actions = e.actions }()
	if e.halted != nil {
		return errors.New(e.halted.Reason)
	}
	if err := e.measureStart(); err != nil {
		return err
	}
	// The same contract too may be calibrated again, such as on another worker, and the judge then forgets the keeps.
	rebased := slices.ContainsFunc(a.Steps, func(s Step) bool { return s.Action.Kind == Sample }) || !m.Baseline.Done
	a.Incomparable = rebased && m.Baseline.Done && !(m.Contract.SameMetric(a.Contract) && m.resemblesBaseline(e.Model.Baseline()))
	remeasured := rebased || !slices.Equal(a.Chain, m.chain)

	rescoped := !m.Contract.SameScope(a.Contract)
	a.Checked = remeasured || !m.Contract.SameGates(a.Contract) || len(m.amended.failing) > 0 && rescoped
	if a.Checked {
		if err := e.findFailing(); err != nil {
			return err
		}
	}
	if rescoped || a.Checked && len(m.amended.failing) > 0 {
		if err := e.holdToScope(m.undecided()); err != nil {
			return err
		}
	}
	if !remeasured {
		return nil
	}
	return e.measureTip()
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

// undecided returns the changes that may yet be kept.
func (m *Machine) undecided() (changes []Change) {
	for _, h := range m.shelf.held {
		changes = append(changes, h.Change)
	}
	for _, a := range m.Open {
		if a.Verdict == nil && a.Fault == nil {
			changes = append(changes, a.links...)
		}
	}
	return changes
}

func (e examination) do(a Action) (Outcome, error) {
	e.actions++
	return e.with.Do(e.Machine, a)
}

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

// findFailing bisects the branch for the first commit that fails a gate, and
// then again without that one, until what is left passes.
func (e examination) findFailing() error {
	if len(e.found.Chain) > 0 {
		e.with.Note("Checking the branch against the contract.")
	}
	start := e.Contract.Start
	for links := e.found.Chain; len(links) > 0; {
		c, fault, err := e.audit(tipOf(start, links))
		if len(e.found.Failing) == 0 && c != nil {
			e.found.Holdout = e.HoldoutScore(c.holdout.Rounds)
		}
		if err != nil || fault == nil {
			return err
		}
		passes, fails := -1, len(links)-1
		for fails-passes > 1 {
			middle := (passes + fails) / 2
			_, found, err := e.audit(links[middle].Commit)
			switch {
			case err != nil:
				return err
			case found != nil:
				fails, fault = middle, found
			default:
				passes = middle
			}
		}
		// A later attempt is set against the tip on the holdout, so only that failure does not pass on.
		e.found.Failing = append(e.found.Failing, Failing{links[fails], fault.Detail, fault.Output, fault.Reason != run.HoldoutFailed})
		rest, err := e.with.Carry(links[fails+1:], links[fails].Parent)
		if err != nil {
			return err
		}
		links = slices.Concat(links[:fails], rest)
	}
	return nil
}

// audit puts a commit through the gates that do not ask for a gain, against the start.
func (e examination) audit(commit sha.Commit) (*contest, *run.Fault, error) {
	c := new(e.newContest(fmt.Sprint("amendment ", e.actions), commit, e.Contract.Start))
	for {
		next, fault := e.auditCheck(c)
		if next == nil {
			return c, fault, nil
		}
		a := c.stamp(e.action(next.kind, PhaseVerify, 0, c.metric.Opponent), *next)
		o, err := e.do(a)
		if err != nil {
			return nil, nil, err
		}
		fault = e.observe(c, a, o, 0)
		switch {
		case e.halted != nil:
			return nil, nil, errors.New(e.halted.Reason)
		case fault != nil && (fault.Reason != run.GuardFailed || c.guardFailures > 1): // once may be a flake
			return c, fault, nil
		}
	}
}

func (m *Machine) auditCheck(c *contest) (*check, *run.Fault) {
	if next := m.guardCheck(c); next != nil {
		return next, nil
	}
	if len(m.Terms.Judge.Constraints) > 0 {
		if next, fault := m.quietCheck(c); next != nil || fault != nil {
			return next, fault
		}
	} else if len(c.quiet.Rounds) == 0 { // verify must at least work
		return &check{kind: Sample, round: c.quiet.Round(m.Rules(), trial.CandidateAlone), quiet: true}, nil
	}
	if next, fault := m.eachCheck(c); next != nil || fault != nil {
		return next, fault
	}
	return m.holdoutCheck(c)
}

// holdToScope checks each keep, and each change that may become one, as if it were made today.
func (e examination) holdToScope(undecided []Change) error {
	check := func(change Change) (string, error) {
		a := e.action(Graft, PhaseVerify, 0, change.Parent)
		a.Changes = []Change{change}
		o, err := e.do(a)
		if o.Fault == nil {
			return "", err
		}
		return o.Fault.Detail, err
	}
	for _, link := range slices.DeleteFunc(slices.Clone(e.found.Chain), Link.ByHand) {
		why, err := check(link.Change)
		if err != nil {
			return err
		}
		if why != "" {
			e.found.Failing = append(e.found.Failing, Failing{Link: link, Detail: why})
		}
	}
	e.found.Barred = map[int]string{}
	for _, change := range undecided {
		why, err := check(change)
		if err != nil {
			return err
		}
		if why != "" {
			e.found.Barred[change.Iteration] = why
		}
	}
	return nil
}

// measureTip takes the pairs that say what the branch is now worth.
func (e examination) measureTip() error {
	start := e.Contract.Start
	t := e.headlineTrial(tipOf(start, e.found.Chain))
	t.Name = fmt.Sprint("amendment ", e.actions)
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
	e.found.Rounds, e.found.Sight = t.Rounds, new(e.Sight(t.Candidate))
	e.rewind(t.Candidate, t.Rounds)
	e.found.Estimates = e.estimatesOf(&e.Model)
	if len(t.Rounds) > 0 {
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
