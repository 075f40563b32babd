package loop

import (
	"fmt"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// ending returns why no further iteration may start, or nil. Where several
// reasons hold, the one that tells the user most comes first.
func (m *Machine) ending() *run.Ending {
	end := func(s run.Status, format string, args ...any) *run.Ending {
		return &run.Ending{Status: s, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case m.Unfit() != nil:
		return m.Unfit()
	case m.targetMet():
		return end(run.GoalMet, "the target %s was met", m.Contract.Target)
	case m.halted != nil:
		return m.halted
	case m.silence.tooLong():
		e := end(run.Blocker, "the agent printed nothing and changed nothing, %d times in a row", m.silence.calls)
		e.Detail = text.Paragraphs(m.silence.stderr, "Check that it reads its prompt from standard input and may edit files, then run `hone resume`.")
		return e
	case m.Cap == 0 && m.silence.idle >= idleCallsUncapped:
		e := end(run.Blocker, "the agent changed nothing, %d times in a row", m.silence.idle)
		e.Detail = "`hone log` shows what it said. Fix the cause or give a new direction with `hone steer \"...\"`, then run `hone resume`."
		return e
	case m.plateaued():
		e := end(run.Blocker, "%d pivots brought no improvement", m.Ladder.Pivots)
		e.Detail = "`hone log` lists what was tried. Give a new direction with `hone steer \"...\"`, then run `hone resume`."
		return e
	case m.capReached() != "":
		return end(run.BudgetReached, "the %s budget is used up", m.capReached())
	case m.Cap > 0 && m.counts.keeps+m.counts.discards >= m.Cap:
		return end(run.CapReached, "iteration %d was the last", m.counts.keeps+m.counts.discards)
	case m.unmetered != "":
		e := end(run.Blocker, "the agent reported no %s, so that budget cannot be held", m.unmetered)
		e.Detail = run.UnmeteredAdvice(m.unmetered)
		return e
	case m.Stopping != nil:
		return m.Stopping
	case m.timeIsUp():
		return end(run.BudgetReached, "the time budget is used up")
	case m.exhausted():
		return end(run.CapReached, "the tuner has tried every combination of values")
	}
	for _, a := range m.Open {
		if left := m.timeLeft(); a.failure != nil && left > 0 && a.retries.At.After(m.Now.Add(left)) {
			return end(run.BudgetReached, "the time budget ends before the agent can be tried again (%s)", a.failure.Message)
		}
	}
	return nil
}

// cannotMeasure reports whether the run is ending in a way that stops even a change which needs no agent.
func (m *Machine) cannotMeasure() bool { return m.halted != nil || m.Unfit() != nil || m.timeIsUp() }

func (m *Machine) targetMet() bool {
	return m.Baseline.Done && m.Terms.Target != nil && m.Loss(m.Model.Best()) <= m.Loss(*m.Terms.Target)
}

// plateaued reports whether the run has nothing left to try.
func (m *Machine) plateaued() bool {
	return m.outOfPivots() && !m.exploring() && len(m.UntriedIdeas()) == 0
}

func (m *Machine) outOfPivots() bool {
	return m.Contract.MaxPivots > 0 && m.Ladder.Pivots >= m.Contract.MaxPivots
}

// capReached names the spending cap that is used up, if any.
func (m *Machine) capReached() string { return m.Caps.Reached(m.Spent, 0) }

// closingTime returns the time left for a last trial, in a run that has a limit.
func (m *Machine) closingTime() time.Duration {
	return max(time.Nanosecond, m.Caps.Duration-m.Elapsed-m.headlineReserve())
}

// timeLeft returns the time left for experiments, or 0 when there is no limit.
func (m *Machine) timeLeft() time.Duration {
	if m.Caps.Duration == 0 {
		return 0
	}
	return max(time.Nanosecond, m.closingTime()-m.lastTrialReserve())
}

func (m *Machine) timeIsUp() bool { return m.outOfTime || m.timeLeft() == time.Nanosecond }

// allowance returns what one more agent call may spend, and whether it may start.
// The allowances of the calls under way never add up to more than is left.
func (m *Machine) allowance() (run.Caps, bool) {
	caps := run.Caps{USD: m.Caps.USD, Tokens: m.Caps.Tokens}
	committed, calls := m.Spent, 0
	for _, a := range m.running {
		if a.Kind.CallsAgent() {
			committed, calls = committed.Plus(a.Reserve), calls+1
		}
	}
	if caps.Reached(committed, 0) != "" {
		return caps, false
	}
	left := caps.Left(committed, 0)
	if !m.called {
		return left, true // with no idea what a call costs, the first gets it all
	}
	// A call that would be cut short waits for what the others do not use.
	enough := (caps.USD == 0 || left.USD >= m.dearest.USD) && (caps.Tokens == 0 || left.Tokens >= m.dearest.Tokens)
	idle := max(1, m.slots()-calls)
	left.USD = min(left.USD, max(left.USD/float64(idle), m.dearest.USD))
	left.Tokens = min(left.Tokens, max(left.Tokens/int64(idle), m.dearest.Tokens, 1))
	return left, enough || calls == 0
}

// Resumable says why resuming with the present caps would do nothing, or
// returns "" when the run can go on.
func (m *Machine) Resumable(iterations int, more run.Caps) string {
	switch {
	case m.Unfit() != nil, m.triesOffer() && !m.timeIsUp():
	case m.targetMet():
		return "its target is met; set another with `hone amend --target VALUE`"
	case m.exhausted():
		return "the tuner has tried every combination of values; commit wider ranges, and follow them with `hone amend --onto HEAD`"
	case m.Cap > 0 && m.counts.keeps+m.counts.discards >= m.Cap && iterations == 0:
		return "all its iterations are done; add more with `hone resume --iterations N`"
	case m.Caps.USD > 0 && m.Spent.USD >= m.Caps.USD && more.USD == 0:
		return "its cost budget is used up; add more with `hone resume --max-cost USD`"
	case m.Caps.Tokens > 0 && m.Spent.Tokens >= m.Caps.Tokens && more.Tokens == 0:
		return "its token budget is used up; add more with `hone resume --max-tokens N`"
	case m.timeIsUp() && more.Duration == 0:
		return "its time budget is used up; add more with `hone resume --duration D`"
	}
	return ""
}
