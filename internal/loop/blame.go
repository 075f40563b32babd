package loop

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// probe puts the first few members of a lineup through the check that all of them failed.
type probe struct {
	contest
	fault *run.Fault
}

// blame bisects the lineup's chain for the first commit that has the fault. That
// member goes, and the others stay held, to be proven without it on fresh pairs.
func (m *Machine) blame(s *stint, fault *run.Fault) (*check, stintResult) {
	passes, fails := -1, len(s.links)-1
	if fault.Reason == run.NotBetter {
		// The gain was had at the opponent's cost, so the member that seemed to gain most is the one.
		gain := func(c Change) float64 { return m.shelf.find(c.Iteration).prospect.Gain }
		most := slices.MaxFunc(s.links, func(a, b Change) int { return cmp.Compare(gain(a), gain(b)) })
		return nil, stintResult{fault: fault, culprit: slices.Index(s.links, most)}
	}
	for fails-passes > 1 {
		middle := (passes + fails) / 2
		p := m.probeOf(s, s.links[middle].Commit)
		next, found := (*check)(nil), p.fault
		switch {
		case found != nil:
		case fault.Reason == run.GuardFailed:
			next = m.guardCheck(&p.contest)
		case fault.Reason == run.HoldoutFailed:
			next, found = m.holdoutCheck(&p.contest)
		default:
			next, found = m.quietCheck(&p.contest)
			if next == nil && found == nil {
				next, found = m.eachCheck(&p.contest)
			}
		}
		switch {
		case next != nil:
			return next, stintResult{}
		case found != nil:
			fails, fault = middle, found
		default:
			passes = middle
		}
	}
	return nil, stintResult{fault: fault, culprit: fails}
}

// probeOf returns the probe of a commit, or a new one that s does not hold yet.
func (m *Machine) probeOf(s *stint, commit sha.Commit) *probe {
	if p := s.probes[commit]; p != nil {
		return p
	}
	return &probe{contest: m.newContest(s.metric.Name+" "+string(commit), commit, s.tip)}
}
