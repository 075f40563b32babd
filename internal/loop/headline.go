package loop

import (
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// headline measures the final commit against the first one afresh. The samples
// that won a keep were picked for being good, so their sum flatters the run.
type headline struct {
	trial.Trial
	worker    string
	result    *run.Headline
	abandoned bool
}

// headlineReserve is the part of a time budget that is kept for the headline.
func (m *Machine) headlineReserve() time.Duration {
	if len(m.chain) == 0 && len(m.shelf.held) == 0 {
		return 0
	}
	// A little more for checkouts and builds.
	seconds := 1 + 2.5*float64(m.Model.HeadlinePairs(m.Terms.Judge))*m.Model.Seconds
	return min(time.Duration(seconds*float64(time.Second)), m.Caps.Duration/5)
}

func (m *Machine) closingAction(ending *run.Ending) Action {
	if ending == nil {
		ending = &run.Ending{Status: run.Blocker, Reason: "no action is possible", Detail: "This is a fault in hone; please report it with the journal."}
	}
	t := m.headline.Trial
	if t.Candidate != m.Head {
		t = m.headlineTrial(m.Head)
	}
	left := m.Caps.Duration - m.Elapsed
	wanted := len(m.chain) > 0 && !m.headline.abandoned && ending.Status != run.Interrupted && (m.Caps.Duration == 0 || left > 0)
	if !wanted || len(t.Rounds) >= m.Model.HeadlinePairs(m.Terms.Judge) {
		a := m.action(End, PhaseReport, 0, m.Head)
		a.Ending, a.Durable, a.Estimates = ending, true, m.estimatesOf(&m.Model)
		if len(t.Rounds) > 0 {
			a.Estimates.Headline = run.HeadlineOf(m.Model.Compare(m.Terms.Judge, t.Rounds))
		}
		return a
	}
	a := m.action(Sample, PhaseReport, 0, m.Contract.Start)
	a.Trial, a.Within, a.Commit, a.Round = t.Name, max(0, left), m.Head, t.Round(m.Rules(), m.headlinePair())
	return a
}

func (m *Machine) headlinePair() judge.Request {
	request := trial.Pair
	if !m.Model.Noisy && m.Terms.Judge.MaxPairs != 1 {
		request.Seed = judge.Home
	}
	return request
}

func (m *Machine) headlineTrial(commit sha.Commit) trial.Trial {
	return trial.Trial{Name: "headline", Candidate: commit, Opponent: m.Contract.Start}
}

func (m *Machine) applyHeadline(a Action, o Outcome) {
	h := &m.headline
	if h.Candidate != a.Commit || h.worker != o.Worker { // a mean over two machines would be true of neither
		*h = headline{Trial: m.headlineTrial(a.Commit), worker: o.Worker}
	}
	if o.Fault != nil {
		// Both commits are known to work, so a failure of either is a flake until there are too many.
		h.Fail(true, false)
		m.usual.Fail(o.Fault.Reason == run.Timeout)
		h.abandoned = m.usual.Stopped()
		return
	}
	// It may be the guard that has stopped working, and a resume must still know that.
	if !m.usual.Stopped() {
		m.usual.Pass()
	}
	h.Add(o.Round(a))
	if m.estimates == nil { // a format 1 journal does not hold its headline
		released := m.Terms.Judge
		released.Percent = false
		h.result = run.HeadlineOf(judge.Compare(released, h.Rounds))
	}
}

func (m *Machine) applyEnd(a Action) {
	if a.Estimates != nil {
		m.headline.result = a.Estimates.Headline
	}
	m.End(a.Ending)
}
