package run

import (
	"strings"
	"time"
)

// FailureKind says how a run should react to an agent call that failed.
type FailureKind string

// The kinds of failure. Only TimedOut is the agent's own doing; the others
// never count as an experiment.
const (
	// Limit is a usage limit: wait for the reset and try again.
	Limit FailureKind = "limit"
	// Transient is an outage or an unknown fault: back off and try again.
	Transient FailureKind = "transient"
	// Fatal needs the user, for credentials or a model name for example.
	Fatal FailureKind = "fatal"
	// TimedOut means that the call was ended at its deadline.
	TimedOut FailureKind = "timeout"
)

// Failure is a classified failure of one agent call.
type Failure struct {
	Kind FailureKind `json:"kind"`
	// Message is one line, in the agent's words where it gave any.
	Message string `json:"message"`
	// Fix says what the user can do about it.
	Fix string `json:"fix,omitempty"`
	// Output is the agent's last lines.
	Output string `json:"output,omitempty"`
	// Outage marks a Transient failure of the provider or the network, which passes by itself.
	Outage bool `json:"outage,omitempty"`
	// RetryAt is when the agent said that its limit resets.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// Explain returns the failure as text for the user.
func (f Failure) Explain() string {
	parts := []string{f.Message}
	for _, part := range []string{f.Output, f.Fix} {
		if part != "" && part != f.Message {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n")
}

const (
	// DefaultBackoff is the first pause after a passing fault. Each further
	// pause is three times the last, so the retries span 40 seconds, on top
	// of the minutes for which the agents retry by themselves.
	DefaultBackoff = time.Second
	maxFaults      = 4
	// A limit with no stated reset is polled ever more slowly, up to this.
	maxLimitPause = 30 * time.Minute
	// maxLimits bounds a run that has no time cap and whose limit never lifts.
	maxLimits = 48
	// An outage is polled once a minute at the slowest, and a run with no time cap
	// waits an hour for its end. Both count in first pauses, so --backoff scales them.
	longestOutagePause, outagePatience = 60, 3600
)

// Retries counts the failures in a row of one call. Reset it to the zero value
// when the call succeeds.
type Retries struct {
	Faults  int `json:"faults,omitempty"`
	Limits  int `json:"limits,omitempty"`
	Outages int `json:"outages,omitempty"`
	// OutageSince is the run's elapsed time at the first of the Outages. That
	// leaves sleep out: a laptop wakes before its network does.
	OutageSince time.Duration `json:"outage_since,omitempty"`
	// At is the earliest time for the next try.
	At time.Time `json:"at,omitzero"`
}

// Fail counts a failure that the run has just seen, sets At, and reports whether another try
// is worthwhile. backoff is the first pause. Under a time cap, only the cap ends
// the wait for an outage.
func (r *Retries) Fail(f Failure, l *Life, backoff time.Duration) bool {
	now := l.Now
	switch {
	case f.Kind == Fatal:
		return false
	case f.Outage:
		if r.Outages == 0 {
			r.OutageSince = l.Elapsed
		}
		r.Outages++
		r.At = now.Add(min(pause(backoff, r.Outages), longestOutagePause*backoff))
		return l.Caps.Duration > 0 || l.Elapsed-r.OutageSince < outagePatience*backoff
	case f.Kind == Limit:
		r.Limits++
		r.At = f.RetryAt
		if !r.At.After(now) {
			r.At = now.Add(pause(backoff, r.Limits))
		}
		return r.Limits <= maxLimits
	default:
		r.Faults++
		r.At = now.Add(pause(backoff, r.Faults))
		return r.Faults <= maxFaults
	}
}

func pause(first time.Duration, try int) time.Duration {
	for ; try > 1 && first < maxLimitPause; try-- {
		first *= 3
	}
	return min(first, maxLimitPause)
}
