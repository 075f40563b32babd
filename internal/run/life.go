package run

import "time"

// maxSteering bounds how much guidance a prompt carries. The newest is kept.
const maxSteering = 10

// Life is the bookkeeping that every machine needs: time, spend, and what the
// user has asked for. Machines embed it and call Track first in Apply.
type Life struct {
	Began time.Time
	// Now is the time of the newest event.
	Now time.Time
	// Elapsed counts the time spent driving and waiting between steps, but not
	// the time for which the run lay stopped, crashed or asleep.
	Elapsed time.Duration
	Caps    Caps
	Spent   Spend

	Stepping bool
	Steering []string
	// Stopping is the ending that the user asked for.
	Stopping *Ending
	// Ended and EndedAt are set by End.
	Ended   *Ending
	EndedAt time.Time

	paused *Ending
}

// Track accounts for an event at the given time. c is nil for an action's event.
func (l *Life) Track(at time.Time, c *Control) {
	if l.Began.IsZero() {
		l.Began, l.Now = at, at
	}
	opening := c != nil && c.Kind == Opened
	waited := l.paused != nil && l.paused.Status == Waiting
	passed := at.Sub(l.Now)
	if c != nil {
		passed -= c.Asleep
	}
	if l.Ended == nil && (!opening || waited) {
		l.Elapsed += max(0, passed)
	}
	l.Now = at
	if c == nil {
		return
	}
	switch c.Kind {
	case Opened:
		l.Stepping, l.paused = c.Stepping, nil
	case Closed:
		l.paused = c.Ending
	case Stop:
		l.Stopping = c.Ending
	case Steer:
		l.Steering = append(l.Steering, c.Text)
		l.Steering = l.Steering[max(0, len(l.Steering)-maxSteering):]
	case Resume:
		l.Stopping, l.Ended = nil, nil
		l.extend(c.More)
	case Spent:
		l.Spent = l.Spent.Plus(c.Spend)
	case Tick:
	}
}

// extend adds to each cap, or to what is used where that is more, so that the
// user gets the whole of what they asked for.
func (l *Life) extend(more Caps) {
	if more.Duration > 0 {
		l.Caps.Duration = max(l.Caps.Duration, l.Elapsed) + more.Duration
	}
	if more.USD > 0 {
		l.Caps.USD = max(l.Caps.USD, l.Spent.USD) + more.USD
	}
	if more.Tokens > 0 {
		l.Caps.Tokens = max(l.Caps.Tokens, l.Spent.Tokens) + more.Tokens
	}
}

// Requests returns the user's guidance, and whether a stop that they asked for is still to come.
func (l *Life) Requests() (steering []string, stopping bool) {
	return l.Steering, l.Stopping != nil && l.Ended == nil && l.paused == nil
}

// End is called by the machine when its last action finishes.
func (l *Life) End(e *Ending) { l.Ended, l.EndedAt = e, l.Now }

// Ending returns why the run is not being driven, or nil if the journal leaves
// it running. Only the run's lock can tell running from crashed.
func (l *Life) Ending() *Ending {
	if l.Ended != nil {
		return l.Ended
	}
	return l.paused
}

// Summary fills in the fields that are the same for every kind of run.
func (l *Life) Summary() Summary {
	s := Summary{
		Status:          Running,
		Tokens:          l.Spent.Tokens,
		CostUSD:         l.Spent.Cost(),
		StartedAt:       l.Began,
		UpdatedAt:       l.Now,
		ElapsedSeconds:  l.Elapsed.Seconds(),
		DurationSeconds: l.Caps.Duration.Seconds(),
	}
	if l.Spent.Unpriced {
		s.CostAtLeast = l.Spent.USD
	}
	if l.Ended != nil {
		s.UpdatedAt = l.EndedAt
	}
	if e := l.Ending(); e != nil {
		s.Status, s.Reason, s.Detail = e.Status, e.Reason, e.Detail
	}
	return s
}
