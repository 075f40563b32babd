package loop

import (
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/status"
)

// headline measures the final commit against the first one afresh. The samples
// that won a keep were picked for being good, so their sum flatters the run.
type headline struct {
	commit    string
	worker    string
	rounds    []judge.Round
	result    *status.Headline
	abandoned bool
}

// headlineReserve is the part of a time budget that is kept for the headline.
func (m *Machine) headlineReserve() time.Duration {
	if m.counts.keeps == 0 {
		return 0
	}
	// A little more for checkouts and builds.
	seconds := 1 + 2.5*float64(m.Model.HeadlinePairs(m.Terms.Judge))*m.profile().VerifySeconds
	return min(time.Duration(seconds*float64(time.Second)), m.Caps.Duration/5)
}

func (m *Machine) closingAction(ending *status.Ending) Action {
	if ending == nil {
		ending = &status.Ending{Status: status.Blocker, Reason: "no action is possible", Detail: "This is a fault in hone; please report it with the journal."}
	}
	taken := 0
	if m.headline.commit == m.Head {
		taken = len(m.headline.rounds)
	}
	left := m.Caps.Duration - m.Elapsed
	wanted := m.counts.keeps > 0 && !m.headline.abandoned && ending.Status != status.Interrupted && (m.Caps.Duration == 0 || left > 0)
	if !wanted || taken >= m.Model.HeadlinePairs(m.Terms.Judge) {
		a := m.action(End, PhaseReport, 0, m.Head)
		a.Ending, a.Durable = ending, true
		return a
	}
	request := pair
	if m.profile().Exact {
		request.Seed = judge.Home
	}
	a := m.action(Sample, PhaseReport, 0, m.Contract.Start)
	a.Trial, a.Within, a.Commit = "headline", max(0, left), m.Head
	a.Seed, a.Takes = m.round(request, draw{"headline", taken}, m.Head, m.Contract.Start)
	return a
}

func (m *Machine) applyHeadline(a Action, o Outcome) {
	h := &m.headline
	if h.commit != a.Commit || h.worker != o.Worker { // a mean over two machines would be true of neither
		*h = headline{commit: a.Commit, worker: o.Worker}
	}
	if o.Fault != nil {
		h.abandoned = true
		return
	}
	h.rounds = append(h.rounds, o.Round(a))
	c := judge.Compare(m.Terms.Judge, h.rounds)
	h.result = &status.Headline{Start: c.Incumbent, Final: c.Candidate, Effect: c.Effect, Pairs: c.Pairs}
}
