// Package task is a task in rounds as a pure state machine. In each round the
// agent works, the checks run, a reviewer may grade the result, and the round
// is accepted or gets feedback for the next.
//
// Apply only collects facts. Ready derives the next action from them, and every
// verdict leaves as a Record action, so replay never judges again.
//
// Invariants: one action is under way at a time; each round ends in exactly one
// row; no more rounds start than the cap allows; each round builds on the one
// before; and no round is accepted unless every check ran and passed.
package task

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text/sha"
)

// RunKind is the kind in the header of a task's journal.
const RunKind = "task"

// Machine is a task. Its exported fields are for reading.
type Machine struct {
	run.Life
	Spec Spec
	// Cap is the spec's rounds plus what resumes added.
	Cap int
	// Rounds holds the finished rounds, oldest first, and Open the one under way.
	Rounds []*Round
	Open   *Round
	// Best is the round that the task returns. It is nil until one has finished.
	Best *Round

	rows    []run.Row
	running *Action
	// actions counts those started, to give each an id.
	actions int
	// stalled counts the rounds since the last that made progress.
	stalled int

	retries run.Retries
	failure *run.Failure
	// halted is an ending that a failure forced.
	halted *run.Ending
	// unmetered names a capped quantity that the last call did not report.
	unmetered string
}

// Round is one try at the task.
type Round struct {
	Number int
	// Base is the commit that the round started from.
	Base         sha.Commit
	Began, Ended time.Time
	Spend        run.Spend

	// Each of these is nil until its step is done.
	Work    *Work
	Checks  []Check
	Review  *result.Result
	Verdict *Verdict

	reviews int
}

// Commit returns the commit that holds the files as the round left them.
func (r *Round) Commit() sha.Commit { return cmp.Or(r.Work.Commit, r.Base) }

// ChecksPassed counts the checks that passed.
func (r *Round) ChecksPassed() (n int) {
	for _, check := range r.Checks {
		if check.Passed() {
			n++
		}
	}
	return n
}

// Reviewed reports whether a reviewer has graded the round.
func (r *Round) Reviewed() bool { return r.Review != nil && len(r.Review.Problems) == 0 }

// New returns a task that has not started.
func New(s Spec) *Machine {
	return &Machine{Life: run.Life{Caps: s.Caps}, Spec: s, Cap: s.MaxRounds}
}

// Rows returns the log, oldest first.
func (m *Machine) Rows() []run.Row { return m.rows }

// Accepted reports whether a round has met every criterion.
func (m *Machine) Accepted() bool { return m.Best != nil && m.Best.Verdict.Passed() }

// Head returns the best round's commit, or the start. It is "" for work in place.
func (m *Machine) Head() sha.Commit {
	if m.Best == nil {
		return m.Spec.Start
	}
	return m.Best.Commit()
}

// Last returns the newest finished round, or nil.
func (m *Machine) Last() *Round {
	if len(m.Rounds) == 0 {
		return nil
	}
	return m.Rounds[len(m.Rounds)-1]
}

// Apply folds one event into the task.
func (m *Machine) Apply(e Event) error {
	m.Track(e.Time, e.Control)
	switch {
	case e.Started != nil:
		return m.start(*e.Started)
	case e.Finished != nil:
		return m.finish(e.Finished.ID, e.Finished.Outcome)
	case e.Control != nil && e.Control.Kind == run.Resume:
		m.resume(e.Control.Iterations)
	}
	return nil
}

func (m *Machine) resume(more int) {
	m.Cap += more
	m.retries, m.failure, m.halted, m.unmetered = run.Retries{}, nil, nil, ""
	if m.stalled >= patience {
		m.stalled = 0
	}
}

func (m *Machine) start(a Action) error {
	switch {
	case m.running != nil:
		return fmt.Errorf("action %s starts while %s is under way", a.ID, m.running.ID)
	case a.Kind == End && a.Ending == nil, a.Kind == Record && (a.Row == nil || a.Verdict == nil):
		return fmt.Errorf("action %s lacks its decision", a.ID)
	case a.Kind == Record && m.Best == nil && a.Row.Status != run.Keep:
		return fmt.Errorf("action %s discards the only round", a.ID)
	case a.Kind == End:
	case a.Round != len(m.Rounds)+1, (a.Kind == Do) != (m.Open == nil || m.Open.Work == nil):
		return fmt.Errorf("action %s is out of turn", a.ID)
	case m.Open == nil:
		m.Open = &Round{Number: a.Round, Base: a.Base, Began: m.Now}
	}
	m.actions++
	m.running = &a
	return nil
}

func (m *Machine) finish(id string, o Outcome) error {
	if m.running == nil || m.running.ID != id {
		return fmt.Errorf("action %s finishes without having started", id)
	}
	a := *m.running
	if !o.fits(a, m.Spec) {
		return fmt.Errorf("action %s lacks its outcome", id)
	}
	m.running, m.Spent = nil, m.Spent.Plus(o.Spend)
	switch a.Kind {
	case Do, Review:
		m.applyCall(a, o)
	case RunChecks:
		m.Open.Checks = o.Checks
	case Record:
		m.applyVerdict(a)
	case End:
		m.End(a.Ending)
	}
	return nil
}

func (m *Machine) applyCall(a Action, o Outcome) {
	r := m.Open
	r.Spend = r.Spend.Plus(o.Spend)
	m.failure = o.Failure
	if o.Failure != nil {
		if !m.retries.Fail(*o.Failure, &m.Life, m.Spec.Backoff) {
			m.halted = &run.Ending{Status: run.Blocker, Reason: "the agent failed: " + o.Failure.Message,
				Detail: o.Failure.Explain() + "\nOnce it works, run `hone resume`."}
		}
		return
	}
	m.retries = run.Retries{}
	if !o.TimedOut {
		m.unmetered = cmp.Or(m.unmetered, m.Caps.Unmetered(o.Spend))
	}
	if a.Kind == Do {
		r.Work = o.Work
	} else {
		r.Review = o.Review
		r.reviews++
	}
}

func (m *Machine) applyVerdict(a Action) {
	r := m.Open
	r.Verdict, r.Ended = a.Verdict, m.Now
	m.Rounds, m.rows, m.Open = append(m.Rounds, r), append(m.rows, *a.Row), nil
	m.retries, m.failure = run.Retries{}, nil
	if a.Row.Status == run.Keep {
		m.Best = r
	}
	m.stalled++
	if a.Verdict.Progress {
		m.stalled = 0
	}
}
