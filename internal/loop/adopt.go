package loop

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone/internal/run"
)

// Adopting an amendment builds the successor again from the steps that were journalled,
// and takes over its baseline. Most of what the run has concluded since its start rests on
// the old contract or the old branch: the rows (revise.go), the lines, the trees that count
// as tried, and the samples of attempts under way. What may no longer be true is
// corrected or forgotten. The attempts themselves are kept, because they have been paid for.

func (m *Machine) applyAmendment(encoded json.RawMessage) error {
	var a Amendment
	if err := json.Unmarshal(encoded, &a); err != nil {
		return err
	}
	m.actions, m.amended.refused = max(m.actions, a.Actions), a.Refused
	if a.Refused != "" {
		return nil
	}
	if a.Incomparable {
		clear(m.sights)
	}
	next := m.successor(a.Contract)
	for _, step := range a.Steps {
		if err := step.Outcome.fits(step.Action); err != nil {
			return err
		}
		next.applyBaseline(step.Action, step.Outcome)
		m.noteOutput(step.Action, step.Outcome)
	}
	if len(m.running) > 0 || next.Baseline.Form == nil || a.Baseline == nil && !m.Baseline.Done {
		return errors.New("an amendment comes out of turn, or lacks its baseline")
	}

	for _, change := range a.Changes {
		change.Text = fmt.Sprintf("after iteration %d: %s", m.started, change.Text)
		m.amended.history = append(m.amended.history, change)
	}
	m.ideas = append(m.ideas, a.Ideas...)
	if a.Offer != nil {
		m.offers = append(m.offers, *a.Offer)
	}
	if m.unsettledBy(a) {
		m.reviseRows(a)
		m.adopt(next, a)
	}
	m.Contract = a.Contract // its Source may be all that differs
	m.reconsiderEnding()
	return nil
}

// unsettledBy is false for an amendment that only brings more to try, and so leaves the work under way alone.
func (m *Machine) unsettledBy(a Amendment) bool {
	return !m.Baseline.Done || m.movedBy(a) || len(m.Current().ChangesTo(a.Contract)) > 0
}

func (m *Machine) movedBy(a Amendment) bool {
	return a.Contract.Start != m.Contract.Start || !slices.Equal(a.Chain, m.chain)
}

// adopt takes over the new contract, its baseline from next, and the branch as it now stands.
func (m *Machine) adopt(next *Machine, a Amendment) {
	m.forgetOutdated(a)
	m.amended.rows, m.amended.failing = len(m.rows), a.Failing
	m.amended.rewritten = m.amended.rewritten || m.movedBy(a)

	m.Contract, m.Cap, m.Caps = a.Contract, a.Contract.Iterations, a.Contract.Caps
	m.Terms, m.Baseline, m.Model, m.usual = next.Terms, next.Baseline, next.Model, next.usual
	m.Baseline.Done = true
	m.chain, m.Head = a.Chain, TipOf(a.Contract.Start, a.Chain)
	switch {
	case !a.Checked:
	case len(a.Chain) == 0:
		m.holdout = m.baselineHoldout()
	default:
		m.holdout = sinceBaseline(a.Holdout, m.rows[0].Holdout)
	}
	if a.Estimates != nil {
		m.takeHeadline(a)
	}
	m.tipMoved(nil)
	for _, open := range m.Open {
		m.reconsider(open, a)
	}
}

// forgetOutdated drops the conclusions that held only under the old contract, or on the old branch.
func (m *Machine) forgetOutdated(a Amendment) {
	// The amendment may be the cure for whatever halted the run.
	m.halted, m.outOfTime, m.unmetered, m.silence = nil, false, "", silence{}
	// A run may have been stopped between two actions of a stint.
	m.shelf.stint = nil

	rescoped := !m.Contract.SameScope(a.Contract)
	if a.Contract.Profile != m.Contract.Profile {
		for commit, sight := range m.sights {
			m.sights[commit] = Sight{Sample: sight.Sample, Verify: sight.Verify}
		}
	}
	// A line would bring back what has been dropped or barred since it forked.
	if a.Checked || rescoped || !a.Contract.Explore {
		m.endExcursion()
	}
	// What lost to the old tip or the old gates may pass now. What was dropped must stay out.
	if a.Checked {
		maps.DeleteFunc(m.seen, func(_ string, iteration int) bool {
			row, _ := m.Row(iteration)
			return row.Reason != run.Dropped
		})
	}
	// The tuner's losses were on the old tip, and its markers were those in the old scope.
	if a.Estimates != nil || rescoped {
		m.Trials, m.tuning = nil, tuning{}
	}
}

// takeHeadline makes the tip the incumbent, by its fresh pairs against the start.
func (m *Machine) takeHeadline(a Amendment) {
	m.headline, m.estimates = headline{result: a.Estimates.Headline}, a.Estimates
	m.headline.Trial = m.rewind(m.Head, a.Rounds)
	if a.Sight != nil {
		m.sights[m.Head] = *a.Sight
	}
}

// reconsider has an attempt that was under way measured afresh, by the new contract.
func (m *Machine) reconsider(open *Attempt, a Amendment) {
	open.retries, open.failure = run.Retries{}, nil
	if open.step != nil && a.Incomparable {
		m.retire(open.step)
	}
	if open.Proposal == nil || open.Verdict != nil {
		return
	}
	// One with a fault loses its samples too, since a rework that changes nothing would go on from them.
	guard := open.guard
	m.restart(open)
	open.inLane = false
	if why, barred := a.Barred[open.Iteration]; barred {
		open.Fault = &run.Fault{Reason: run.OutOfScope, Detail: why}
	} else if open.Fault != nil && guard == run.Fail {
		open.guard = guard
	}
}

var reopened = run.Ending{Status: run.UserStop, Reason: "amended, and not yet resumed"}

// Reopened reports whether the run had ended by itself, and an amendment has given it more to do.
func (m *Machine) Reopened() bool { return m.Ended != nil && *m.Ended == reopened }

// reconsiderEnding keeps the status of a run that has ended true.
func (m *Machine) reconsiderEnding() {
	if m.Ended == nil {
		return
	}
	stopped := m.Ended.Status == run.UserStop && !m.Reopened() || m.Ended.Status == run.Interrupted
	if stopped && m.Unfit() == nil {
		return
	}
	m.Ended = m.ending()
	if m.Ended == nil || m.triesOffer() && !m.cannotMeasure() {
		m.Ended = new(reopened)
	}
}
