package loop

import (
	"maps"
	"slices"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/trial"
)

func (m *Machine) reopen() {
	if m.Baseline.Done {
		m.Model.Resume() // the environment may have moved meanwhile
	}
	if !m.Stepping { // only steps have an analyst
		m.Open = slices.DeleteFunc(m.Open, func(a *Attempt) bool { return a.Verdict != nil && !a.busy })
	}
}

func (m *Machine) resume(more int) {
	if more > 0 {
		m.Cap = max(m.Cap, m.started) + more
	}
	if m.outOfPivots() {
		m.Ladder.reset()
	}
	m.halted, m.outOfTime, m.silence = nil, false, silence{heard: m.silence.heard}
	m.headline.abandoned, m.unmetered = false, ""
	for _, a := range m.Open {
		a.retries, a.failure = run.Retries{}, nil
		// Nothing that was measured while the incumbent was failing means anything.
		if m.usual.Streak > 0 && a.inLane && a.Proposal != nil && !a.busy && a.dossier.review.veto == "" {
			a.Fault = nil
			m.restart(a)
			a.inLane = false
		}
	}
	m.usual.Failures, m.usual.Streak = max(m.usual.Failures-m.usual.Streak, 0), 0
	m.Baseline.failures = trial.Tally{}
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
