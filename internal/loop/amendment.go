package loop

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Amendment is a change that the user made to a run, with all that was measured to
// check it. It is one line of the journal, so a run is amended wholly or not at all.
type Amendment struct {
	// Changes are as the user was shown them.
	Changes []run.Clause `json:"changes,omitempty"`
	// Refused says why a live run could not take it up. Then only Actions counts.
	Refused string `json:"refused,omitempty"`
	// Actions is how many ids had been given out by the end of it.
	Actions int `json:"actions,omitempty"`

	Contract contract.Contract `json:"contract,omitzero"`
	// Chain is the whole branch from now on. Dropped are the keeps that it has lost.
	Chain   []Link    `json:"chain,omitempty"`
	Dropped []Dropped `json:"dropped,omitempty"`
	Ideas   []string  `json:"ideas,omitempty"`
	Offer   *Offer    `json:"offer,omitempty"`

	Examined
}

// Link is one commit of the branch. It is a keep, or else a person's, with no Iteration.
type Link struct {
	Change
	Author  string `json:"author,omitempty"`
	Message string `json:"message,omitempty"`
	// Merge means that the person's commit brought in another branch.
	Merge bool `json:"merge,omitempty"`
}

// ByHand reports whether the commit is a person's.
func (l Link) ByHand() bool { return l.Iteration == 0 }

func (l Link) String() string {
	if l.ByHand() {
		return fmt.Sprintf("your commit %.10s", l.Commit)
	}
	return fmt.Sprintf("keep %d", l.Iteration)
}

// Remedy says how to take the commit off the branch.
func (l Link) Remedy() string {
	if l.ByHand() {
		return "take it off the run's branch with git"
	}
	return fmt.Sprintf("drop it with `hone amend --drop %d`", l.Iteration)
}

// Dropped is a keep that has left the branch.
type Dropped struct {
	Iteration int    `json:"iteration"`
	Why       string `json:"why"`
}

// amended is what amendments have left to be told.
type amended struct {
	// history has a clause for each change.
	history []run.Clause
	refused string
	failing []Failing
	// rewritten means that one of them has changed the branch.
	rewritten bool
	// rows is how many rows the run had when its contract or its branch last changed.
	rows int
}

// Unfit returns the ending of a run whose branch fails its own contract, so that no
// attempt could be kept on it. It is nil for any other run.
func (m *Machine) Unfit() *run.Ending {
	i := slices.IndexFunc(m.amended.failing, func(f Failing) bool { return f.Blocks })
	if i < 0 {
		return nil
	}
	f := m.amended.failing[i]
	return &run.Ending{Status: run.Blocker, Reason: fmt.Sprintf("%s fails the contract: %s", f.Link, f.Detail),
		Detail: text.Paragraphs(f.Output, "Nothing can be kept on top of it, so "+f.Remedy()+", or loosen the contract. Then run `hone resume`.")}
}

// Amendments returns what the user has changed, oldest first.
func (m *Machine) Amendments() []run.Clause { return m.amended.history }

// Amended reports whether the user has changed anything.
func (m *Machine) Amended() bool { return len(m.amended.history) > 0 }

// Refused says why the newest amendment changed nothing, or returns "".
func (m *Machine) Refused() string {
	if m.amended.refused == "" {
		return ""
	}
	return "The last amendment changed nothing: " + m.amended.refused
}

// Rewritten reports whether the branch may have to move other than forwards.
func (m *Machine) Rewritten() bool { return m.amended.rewritten }

// Current returns the contract with the limits that resumes have added to.
func (m *Machine) Current() contract.Contract {
	c := m.Contract
	c.Iterations, c.Caps = m.Cap, m.Caps
	return c
}

// Begins reports whether an action opens new work, which an amendment should come before.
func (m *Machine) Begins(a Action) bool {
	return a.Iteration > m.started || a.Kind == Combine || a.Kind == Ask || a.Phase == PhaseReport && len(a.Members) == 0
}

func (m *Machine) amendmentWarnings() (warnings []string) {
	if refused := m.Refused(); refused != "" {
		warnings = append(warnings, refused)
	}
	for _, f := range m.amended.failing {
		warnings = append(warnings, fmt.Sprintf("The amended contract would not allow %s: %s. To be rid of it, %s.", f.Link, f.Detail, f.Remedy()))
	}
	if own := slices.DeleteFunc(m.Chain(), func(l Link) bool { return !l.ByHand() }); len(own) > 0 {
		warnings = append(warnings, "The branch and its figures include "+text.Count(len(own), "commit")+" that hone did not judge, because you put them there.")
		if slices.ContainsFunc(own, func(l Link) bool { return l.Merge }) {
			warnings = append(warnings, "What you merged into the branch counts as its gain or loss. `hone amend --onto REF` measures against REF instead.")
		}
	}
	return warnings
}

// abandon completes the decisions that were under way, which need no work, and
// forgets the rest. Ready offers those again.
func (m *Machine) abandon() error {
	for _, id := range slices.Sorted(maps.Keys(m.running)) {
		switch action := m.running[id]; action.Kind {
		case Record, Settle, End:
			if err := m.finish(id, Outcome{}); err != nil {
				return err
			}
		default:
			delete(m.running, id)
			m.notebook.takeBack(id, nil)
		}
	}
	for _, a := range m.Open {
		a.busy = false
	}
	m.shelf.stint = nil
	return nil
}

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
	m.amended.rows = len(m.rows)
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

// TipOf returns the last commit of a branch that begins at start.
func TipOf(start sha.Commit, chain []Link) sha.Commit {
	if len(chain) == 0 {
		return start
	}
	return chain[len(chain)-1].Commit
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
