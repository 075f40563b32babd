package loop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
	"github.com/hone/hone/internal/tune"
)

// tuning decides when it is the built-in proposer's turn.
type tuning struct {
	// inARow counts the trials since the last attempt of an agent.
	inARow int
	// spentAt is a commit at which the tuner had nothing left to try.
	spentAt sha.Commit
	problem string
	// draft is the newest attempt that added markers and was not kept. Markers gain
	// nothing until they are searched, so trials build on it for as long as it stands on the tip.
	draft *Attempt
}

// tuned returns the commit whose markers the next trial searches.
func (m *Machine) tuned() sha.Commit {
	if d := m.tuning.draft; d != nil && d.Parent == m.Head {
		return d.Proposal.Commit
	}
	return m.Head
}

func (m *Machine) noteDraft(a *Attempt, row run.Row) {
	if a.Tuned {
		return
	}
	m.tuning.draft = nil
	if m.Contract.TuneTrials > 0 && (row.Reason == run.NotBetter || row.Reason == run.Inconclusive) && a.Proposal != nil && a.Proposal.Marks {
		m.tuning.draft, m.tuning.inARow = a, 0
	}
}

// buildOnDraft has a trial reviewed like any other change, because it holds an agent's.
func (m *Machine) buildOnDraft(a *Attempt) {
	a.dossier.exempt = false
	if d := m.tuning.draft; d != nil {
		a.Proposal.Hypothesis += fmt.Sprintf(", with the change from iteration %d", d.Iteration)
	}
}

// MarkerProblem says why the tuner cannot read the incumbent's markers, or "".
func (m *Machine) MarkerProblem() string {
	if m.tuning.spentAt != m.tuned() {
		return ""
	}
	return m.tuning.problem
}

// exhausted reports whether a run with no agent has tried every combination of values.
func (m *Machine) exhausted() bool { return m.Contract.TunerOnly() && m.tuning.spentAt == m.Head }

func (m *Machine) tunerIsNext() bool {
	if m.Contract.TunerOnly() {
		return true
	}
	return m.started > 0 && m.tuning.inARow < m.Contract.TuneTrials && m.tuning.spentAt != m.tuned()
}

// tune starts one trial at a time, so that each knows the values of the others.
// A trial that has its values already gets them written into the new incumbent.
func (m *Machine) tune(a *Attempt) (Action, bool) {
	slot, free := m.freeSlot()
	action := m.action(Tune, PhaseModify, a.Iteration, m.Head)
	action.Slot, action.Seed = slot, trial.SeedFrom(trial.Random(m.Contract.Seed, "tune "+strconv.Itoa(a.Iteration), 0))
	if tuned := m.tuned(); tuned != m.Head {
		action.Commit = tuned
	}
	return action, free && !m.underWay(Tune)
}

// tunerSpent hands the iteration to the agent or, without one, takes it back.
func (m *Machine) tunerSpent(a *Attempt, action Action, problem string) {
	m.tuning = tuning{spentAt: cmp.Or(action.Commit, action.Base), problem: problem, draft: m.tuning.draft}
	a.Tuned = false
	if m.Contract.TunerOnly() {
		m.close(a)
		m.started--
	} else {
		m.direct(a)
	}
}

// Loss returns value as the tuner sees it: lower is better.
func (m *Machine) Loss(value float64) float64 {
	if m.Terms.Judge.Higher {
		return -value
	}
	return value
}

// learnFromTrial is called before a keep has moved the best value.
func (m *Machine) learnFromTrial(a *Attempt, row run.Row) {
	switch {
	case row.Tuned && a.Proposal != nil:
		known := func(t tune.Trial) bool { return maps.Equal(t.Values, a.Proposal.Replaced) }
		if row.Status == run.Keep && !slices.ContainsFunc(m.Trials, known) {
			// The point being left was measured too, though not by the tuner.
			m.Trials = append(m.Trials, tune.Trial{Values: a.Proposal.Replaced, Loss: m.Loss(m.Model.Best())})
		}
		usable := row.Status == run.Keep || row.Reason == run.NotBetter || row.Reason == run.Inconclusive
		trial := tune.Trial{Values: a.Proposal.Values, Failed: !usable || row.Value == nil}
		if !trial.Failed {
			trial.Loss = m.Loss(*row.Value)
		}
		m.Trials = append(m.Trials, trial)
	case row.Status == run.Keep && row.Value != nil:
		// The agent moved the whole landscape. Its shape is still worth knowing.
		shift := m.Loss(*row.Value) - m.Loss(m.Model.Best())
		for i := range m.Trials {
			m.Trials[i].Loss += shift
		}
	}
}
