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

// gate returns what to run next for a contest, or its fault, or neither once it has passed.
type gate func(*contest) (*check, *run.Fault)

// findFailing names each commit of the branch that fails a gate. It finds the first
// to fail the gate that the tip fails, takes that one out, and begins again.
func (e examination) findFailing() error {
	if len(e.found.Chain) > 0 {
		e.with.Note("Checking the branch against the contract.")
	}
	blocked := false
	for links := e.found.Chain; ; {
		standing, commits, err := e.restack(links)
		if err != nil || len(commits) == 0 {
			return err
		}
		tip := e.againstStart(commits[len(commits)-1])
		failed, fault, err := e.audit(tip)
		if len(e.found.Failing) == 0 { // so this is the branch's own tip
			e.found.Holdout = e.HoldoutScore(tip.holdout.Rounds)
			blocked = passesOn(fault)
		}
		if err != nil || fault == nil {
			return err
		}
		at, fault, err := e.bisect(commits, failed, fault)
		if err != nil {
			return err
		}
		e.found.Failing = append(e.found.Failing, Failing{standing[at], fault.Detail, fault.Output, blocked && passesOn(fault)})
		links = slices.Delete(standing, at, at+1)
	}
}

// passesOn reports whether every attempt on top of a commit would have its fault too.
// On the holdout, an attempt only has to match the tip.
func passesOn(fault *run.Fault) bool { return fault != nil && fault.Reason != run.HoldoutFailed }

// restack puts links on the start, one upon another. It returns those that fit, and the commit that each becomes.
func (e examination) restack(links []Link) (standing []Link, commits []sha.Commit, err error) {
	tip := e.Contract.Start
	for _, link := range links {
		commit := link.Commit
		if link.Parent != tip {
			commit, err = e.with.Reapply(commit, tip)
			if err != nil {
				return nil, nil, err
			}
		}
		if commit != "" {
			standing, commits = append(standing, link), append(commits, commit)
			tip = commit
		}
	}
	return standing, commits, nil
}

func (e examination) againstStart(commit sha.Commit) *contest {
	return new(e.newContest(e.trialName(), commit, e.Contract.Start))
}

// audit returns the first gate that c fails, of those that do not ask for a gain.
func (e examination) audit(c *contest) (gate, *run.Fault, error) {
	guard := func(c *contest) (*check, *run.Fault) { return e.guardCheck(c), nil }
	for _, g := range []gate{guard, e.verifyCheck, e.eachCheck, e.holdoutCheck} {
		if fault, err := e.putThrough(c, g); fault != nil || err != nil {
			return g, fault, err
		}
	}
	return nil, nil, nil
}

// verifyCheck holds c to the constraints. Without any, verify must at least work.
func (e examination) verifyCheck(c *contest) (*check, *run.Fault) {
	switch {
	case len(e.Terms.Judge.Constraints) > 0:
		return e.quietCheck(c)
	case len(c.quiet.Rounds) == 0:
		return &check{kind: Sample, round: c.quiet.Round(e.Rules(), trial.CandidateAlone), quiet: true}, nil
	}
	return nil, nil
}

// bisect returns the first of the commits to fail g, and its fault. The last is known to have that one.
func (e examination) bisect(commits []sha.Commit, g gate, fault *run.Fault) (int, *run.Fault, error) {
	passes, fails := -1, len(commits)-1
	for fails-passes > 1 {
		middle := (passes + fails) / 2
		found, err := e.putThrough(e.againstStart(commits[middle]), g)
		switch {
		case err != nil:
			return 0, nil, err
		case found != nil:
			fails, fault = middle, found
		default:
			passes = middle
		}
	}
	return fails, fault, nil
}

func (e examination) putThrough(c *contest, g gate) (*run.Fault, error) {
	for {
		next, fault := g(c)
		if next == nil {
			return fault, nil
		}
		a := c.stamp(e.action(next.kind, PhaseVerify, 0, c.metric.Opponent), *next)
		o, err := e.do(a)
		if err != nil {
			return nil, err
		}
		fault = e.observe(c, a, o, 0)
		if e.halted != nil {
			return nil, errors.New(e.halted.Reason)
		}
		if c.confirms(fault) {
			return fault, nil
		}
	}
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
