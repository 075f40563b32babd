package loop

import (
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/trial"
)

// eachCheck holds every case of a suite to its bound. The opponent here is the
// starting commit, not the tip, so that small losses cannot add up over a run.
func (m *Machine) eachCheck(c *contest) (*check, *run.Fault) {
	switch each := m.each(c); {
	case each.More:
		return &check{kind: Sample, round: c.each.Round(m.Rules(), trial.Pair), each: true}, nil
	case each.Broken != "":
		return nil, &run.Fault{Reason: run.ConstraintFailed, Detail: each.Broken}
	}
	return nil, nil
}

func (m *Machine) each(c *contest) judge.Bounded {
	return m.Model.Each(m.Terms.Judge, c.each.Rounds, false)
}

// slack is what a keep's detail adds about the cases of a suite.
func (m *Machine) slack(c *contest) string {
	if slack := m.each(c).Slack; slack != "" {
		return "; " + slack
	}
	return ""
}
