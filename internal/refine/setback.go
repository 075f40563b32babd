package refine

import (
	"fmt"
	"time"

	"github.com/hone/hone/internal/run"
)

// setback is what has gone wrong with the call at hand: a lens, or a dispatch
// to autospec that did no work.
type setback struct {
	// failure is the last one, or nil if there has been none.
	failure *run.Failure
	// waits counts the failures that pass by themselves, and faults the others.
	waits  run.Retries
	faults int
	// retryAt is when to try again, unless that is hopeless.
	retryAt  time.Time
	hopeless bool
}

func (m *Machine) failed(f *run.Failure) {
	s := &m.setback
	s.failure = f
	// Only a loop is left alone for long enough to wait for a usage limit.
	if f.Outage || f.Kind == run.Limit && m.Spec.Continue {
		s.hopeless = !s.waits.Fail(*f, &m.Life, m.Spec.Backoff)
		s.retryAt = s.waits.At
		return
	}
	s.faults++
	s.retryAt, s.hopeless = m.Now.Add(m.Spec.Backoff), s.faults > 1
}

// retry delays a call that has failed before, or ends the run in its place.
func (m *Machine) retry(a Action) Action {
	s := m.setback
	switch {
	case !s.hopeless || m.obstacle() != nil:
		a.NotBefore = s.retryAt
		return a
	case a.Kind == Hand:
		return end(m.handoffFailed(fmt.Sprintf("autospec failed %s: %s\nOnce the agent works, run `hone resume`.", s.times(), s.failure.Explain())))
	}
	return end(ending(run.Blocker, m.either(Aborted, IterationError),
		"The %s lens failed %s: %s\nThe rounds before it are in the artifact. Fix the cause, then run `hone resume`.", a.Lens, s.times(), s.failure.Explain()))
}

func (s setback) times() string {
	if n := s.faults + s.waits.Outages + s.waits.Limits; n != 2 {
		return fmt.Sprintf("%d times", n)
	}
	return "twice"
}

// describe says what the run is waiting for.
func (s setback) describe() string {
	if s.retryAt.Equal(s.waits.At) {
		return fmt.Sprintf("waiting until %s to try the agent again: %s", s.retryAt.UTC().Format("Jan 2 15:04:05 MST"), s.failure.Message)
	}
	return "waiting to try once more: " + s.failure.Message
}
