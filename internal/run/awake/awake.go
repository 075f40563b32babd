// Package awake is a clock that stands still while hone is suspended or the
// machine sleeps. Deadlines and budgets use it, so that such time counts
// against nothing.
//
// No system says that a process was stopped, so the clock looks at the time ten
// times a second, and takes a long gap between two looks for sleep.
package awake

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	beat = 100 * time.Millisecond
	// shortestSleep is longer than a busy machine keeps a thread waiting.
	shortestSleep = time.Second
)

// Instant is a reading of the clock. It means nothing to another process.
type Instant struct {
	// Wall is the time of day.
	Wall time.Time
	// Awake and Asleep add up the time since the clock's first reading.
	Awake, Asleep time.Duration
}

// after returns the reading that follows i. The system's steady clock, which
// gave ran, misses the machine's sleep, and the time of day does not.
func (i Instant) after(ran time.Duration, wall time.Time) Instant {
	if gap := max(ran, wall.Round(0).Sub(i.Wall.Round(0))); gap > shortestSleep {
		ran = min(ran, beat)
		i.Asleep += gap - ran
	}
	return Instant{Wall: wall, Awake: i.Awake + ran, Asleep: i.Asleep}
}

var clock struct {
	sync.Mutex
	last Instant
}

// Now reads the clock. The first call starts it.
func Now() Instant {
	clock.Lock()
	defer clock.Unlock()
	now := time.Now()
	if clock.last.Wall.IsZero() {
		clock.last.Wall = now
		go func() {
			for range time.Tick(beat) {
				Now()
			}
		}()
	}
	clock.last = clock.last.after(now.Sub(clock.last.Wall), now)
	return clock.last
}

// Since returns the time spent awake since i.
func Since(i Instant) time.Duration { return Now().Awake - i.Awake }

// SleptSince reports whether there was a sleep after i.
func SleptSince(i Instant) bool { return Now().Asleep > i.Asleep }

// WithTimeout is like [context.WithTimeout], for time spent awake. Its context
// has no deadline to show, and ends as if cancelled: ask [Expired] why.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	began := Now()
	go func() {
		for left := limit; left > 0; left = limit - Since(began) {
			if !Pause(ctx, left) {
				return
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}

// Expired reports whether ctx has ended because its time was up.
func Expired(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}

// Pause waits for d, and reports false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
