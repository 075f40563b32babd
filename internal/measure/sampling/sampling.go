// Package sampling is the machine of one trial that stands alone: it takes pairs
// of two commits until a rule says stop. measure.Journal drives it.
//
// Invariants: the package is pure; the order, trees and seeds of the rounds, and
// whether a failed one is taken again, are the trial package's; and the rule is
// not journalled, so it must depend on nothing but the rounds that it is given.
package sampling

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// Request says what to measure.
type Request struct {
	// Name says what the samples are for, and names their logs. Samples taken
	// under one name never serve another, even for the same commits.
	Name string
	Kind bench.Kind
	// Without an Opponent the command runs once on the Candidate, to pass or fail.
	Candidate, Opponent sha.Commit
	// Together runs the sides of a pair at once.
	Together bool
	// More reports whether to take another pair.
	More func([]judge.Round) bool

	// Form and Caches are those of a bench.Job. Rewrites are the tracked files
	// that the commands are known to change.
	Form             *bench.Form
	Caches, Rewrites []string
	// MayRewrite skips the search for changed files, where neither commit is under suspicion.
	MayRewrite bool
}

// Key tells the trial from every other.
func (r Request) Key() string { return fmt.Sprintln(r.Name, r.Kind, r.Candidate, r.Opponent) }

// Action is one job for the bench.
type Action struct {
	run.Header
	Job bench.Job `json:"job"`
}

// Machine is the state of a trial.
type Machine struct {
	run.Life
	Trial trial.Trial
	// Rules.Usual goes on counting the opponent's runs.
	Rules trial.Rules
	// Fault is a failure that was not put down to chance, and Tampered lists the
	// files that the commands should not have changed. Either ends the trial.
	Fault    *run.Fault
	Tampered []string

	request  Request
	finished int
	running  bool
}

// New returns a trial that has yet to begin.
func New(r Request, rules trial.Rules) *Machine {
	return &Machine{request: r, Rules: rules, Trial: trial.Trial{Name: r.Name, Candidate: r.Candidate, Opponent: r.Opponent}}
}

// Rows is empty, because a trial has no attempts.
func (m *Machine) Rows() []run.Row { return nil }

// Over reports whether nothing is left to run.
func (m *Machine) Over() bool { return !m.running && len(m.Ready()) == 0 }

// Ready returns the next round, if one is wanted.
func (m *Machine) Ready() []Action {
	switch {
	case m.running, m.Fault != nil, len(m.Tampered) > 0:
	case m.alone() && m.finished == 0, !m.alone() && m.request.More(m.Trial.Rounds):
		return []Action{m.next()}
	}
	return nil
}

func (m *Machine) alone() bool { return m.request.Opponent == "" }

func (m *Machine) next() Action {
	r, sides := m.request, trial.Pair
	if m.alone() {
		sides = trial.CandidateAlone
	}
	round := m.Trial.Round(m.Rules, sides)
	round.Together = r.Together
	// Looking for rewritten files costs a walk of the tree, so it is done once.
	inspect := !r.MayRewrite && len(m.Trial.Rounds) == 0 && (!m.alone() || r.Kind == bench.Guard)
	for i, take := range round.Takes {
		round.Takes[i].Inspect = inspect && !take.Incumbent
	}
	job := bench.Job{ID: r.Name, Kind: r.Kind, Round: round, Trial: r.Key(), Caches: r.Caches, Form: r.Form}
	return Action{run.Header{ID: fmt.Sprint(m.finished + 1)}, job}
}

// Apply refuses a journal that this trial would not have written, so that no
// sample of other commits, or from another schedule, can count.
func (m *Machine) Apply(ev run.Event[Action, bench.Result]) error {
	m.Track(ev.Time, ev.Control)
	switch a := ev.Started; {
	case a != nil:
		due := m.next().Job
		if m.running || a.Job.ID != due.ID || a.Job.Kind != due.Kind || !slices.Equal(a.Job.Takes, due.Takes) {
			return fmt.Errorf("round %s is not the one that was due", a.ID)
		}
		m.running = true
	case ev.Finished != nil:
		return m.finish(ev.Finished.Outcome)
	}
	return nil
}

func (m *Machine) finish(o bench.Result) error {
	round := m.next().Job.Round
	if !m.running || !m.alone() && o.Fault == nil && len(o.Readings) != len(round.Takes) {
		return fmt.Errorf("the outcome does not fit round %d", m.finished+1)
	}
	m.running, m.Fault = false, o.Fault
	m.finished++
	m.Tampered = slices.DeleteFunc(slices.Clone(o.Tampered), func(path string) bool { return slices.Contains(m.request.Rewrites, path) })
	switch {
	case m.alone():
	case o.Fault == nil:
		m.Rules.Usual.Pass()
		m.Trial.Add(bench.Sort(round, o.Readings))
	case m.Trial.Retry(&m.Rules.Usual, o.Fault.Incumbent, o.Fault.Reason == run.Timeout):
		m.Fault, m.Tampered = nil, nil
	}
	return nil
}
