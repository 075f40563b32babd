package run

import (
	"cmp"
	"slices"
	"time"
)

// MaxNotes bounds how many notes of guidance a prompt carries. The newest are kept.
const MaxNotes = 10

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
	// abandoning means that Stopping does not wait for the work under way.
	abandoning bool
	// notes is all the guidance ever given, and received names the inbox entries that were recorded.
	notes, received []string
}

// Track accounts for an event at the given time. c is nil for an action's event.
func (l *Life) Track(at time.Time, c *Control) {
	if l.Began.IsZero() {
		l.Began, l.Now = at, at
	}
	opening := c != nil && (c.Kind == Opened || c.Aside)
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
	if c.Message != "" {
		l.received = append(l.received, c.Message)
	}
	switch c.Kind {
	case Opened:
		l.Stepping, l.paused = c.Stepping, nil
	case Closed:
		l.paused = c.Ending
	case Stop:
		l.Stopping, l.abandoning = c.Ending, c.Now
	case Steer:
		l.notes = append(l.notes, c.Text)
		_, l.Steering = splitSteering(l.notes)
	case Resume:
		l.Stopping, l.Ended = nil, nil
		l.extend(c.More)
	case Spent:
		l.Spent = l.Spent.Plus(c.Spend)
	case Tick, Abandon, Amend:
	}
}

// extend adds to each cap, or to what is used where that is more, so that the
// user gets the whole of what they asked for.
func (l *Life) extend(more Caps) {
	l.Caps.Duration = extended(l.Caps.Duration, l.Elapsed, more.Duration)
	l.Caps.USD = extended(l.Caps.USD, l.Spent.USD, more.USD)
	l.Caps.Tokens = extended(l.Caps.Tokens, l.Spent.Tokens, more.Tokens)
}

func extended[N int64 | float64 | time.Duration](limit, used, more N) N {
	switch {
	case more == NoCap:
		return 0
	case more > 0:
		return max(limit, used) + more
	}
	return limit
}

// Requests is what the user has asked of a run.
type Requests struct {
	// Steering is the guidance that prompts carry. Displaced is the older guidance
	// that had to make room for it. Both are oldest first.
	Steering, Displaced []string
	// Stop means that a stop has been asked for, and has not ended the run yet.
	// Now means that it does not wait for the work under way.
	Stop, Now bool
	// BetweenSteps means that the run waits for a scheduler, whose next step will hear the requests.
	BetweenSteps bool
}

// Requests returns what has been asked, counting what still lies in the run's
// inbox. Read that before the journal, or a request that moves between them is missed.
func (l *Life) Requests(inbox []Control) Requests {
	r := Requests{BetweenSteps: l.Ended == nil && l.paused != nil && l.paused.Status == Waiting}
	r.Stop = l.Stopping != nil && (l.Ending() == nil || r.BetweenSteps)
	r.Now = r.Stop && l.abandoning
	notes := slices.Clone(l.notes)
	for _, c := range inbox {
		switch {
		case l.Received(c.Message):
		case c.Kind == Steer:
			notes = append(notes, c.Text)
		case c.Kind == Stop:
			r.Stop, r.Now = true, r.Now || c.Now
		}
	}
	r.Displaced, r.Steering = splitSteering(notes)
	return r
}

func splitSteering(notes []string) (displaced, carried []string) {
	first := max(0, len(notes)-MaxNotes)
	return notes[:first], notes[first:]
}

// Received reports whether the journal holds the answer to a request.
func (l *Life) Received(message string) bool { return slices.Contains(l.received, message) }

// End is called by the machine when its last action finishes.
func (l *Life) End(e *Ending) { l.Ended, l.EndedAt = e, l.Now }

// Ending returns why the run is not being driven, or nil if the journal leaves
// it running. Only the run's lock can tell running from crashed.
func (l *Life) Ending() *Ending { return cmp.Or(l.Ended, l.paused) }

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
