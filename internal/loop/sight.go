package loop

import (
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// Sight is what hone has seen of a commit, for an agent that is to work on it.
// Output stays in the run's logs, and this says how their names begin.
type Sight struct {
	// Sample is the newest reading of verify, and Verify the run that gave it.
	Sample judge.Sample `json:"sample"`
	Verify string       `json:"verify,omitempty"`
	// Profile is empty if there is none, or if the command failed.
	Profile  string `json:"profile,omitempty"`
	profiled bool
}

// Trail is what an iteration has left besides its rows. Nothing of the holdout is in it.
type Trail struct {
	// Messages are the final ones of its agent's calls.
	Messages []string
	// Sample and Guard are how the logs of its newest run of verify, and of the
	// guard's newest failure or else its pass, begin.
	Sample, Guard string
}

// Sight returns what is known of a commit.
func (m *Machine) Sight(commit sha.Commit) Sight { return m.sights[commit] }

// Trail returns what is known of an iteration.
func (m *Machine) Trail(iteration int) Trail { return m.trails[iteration] }

// noteOutput remembers where the output of an action is.
func (m *Machine) noteOutput(a Action, o Outcome) {
	if o.Cut {
		return
	}
	trail := m.trails[a.Iteration]
	for i, take := range a.Takes {
		log, sight := a.Job(nil).LogName(take), m.sights[take.Commit]
		switch {
		case a.Kind == Profile:
			sight.profiled = true
			if o.Fault == nil {
				sight.Profile = log
			}
		case a.Kind == Sample && i < len(o.Readings):
			sight.Sample, sight.Verify = o.Readings[i].Sample, log
		}
		m.sights[take.Commit] = sight

		ran := i <= len(o.Readings) // a fault ends a round
		switch {
		case take.Incumbent || !ran:
		case a.Kind == Sample:
			trail.Sample = log
		case a.Kind == Guard && (o.Fault != nil || trail.Guard == ""):
			trail.Guard = log
		}
	}
	if o.Text != "" && (a.Kind == Plan || a.Kind == Modify || a.Kind == Rework) {
		trail.Messages = append(slices.Clip(trail.Messages), o.Text)
	}
	if a.Iteration > 0 || a.Phase == PhaseInit {
		m.trails[a.Iteration] = trail
	}
}

// needsProfile is true once for each commit that agents work on, however the command fares.
func (m *Machine) needsProfile(commit sha.Commit) bool {
	return m.Contract.Profile != "" && !m.sights[commit].profiled
}

// profiling takes a lane like any measurement, so that it slows no sample.
func (m *Machine) profiling(a *Attempt, commit sha.Commit, phase Phase) (Action, bool) {
	action := m.action(Profile, phase, a.Iteration, commit)
	action.Round = trial.Round{Seed: trial.HomeSeed(m.Contract.Seed), Takes: []Take{{Commit: commit}}}
	return action, m.laneFree(false) && !m.underWay(Profile)
}
