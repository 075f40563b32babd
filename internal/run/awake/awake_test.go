package awake

import (
	"testing"
	"time"
)

func TestLongGapsAreSleep(t *testing.T) {
	for name, c := range map[string]struct{ ran, wall, awake, asleep time.Duration }{
		"a beat":                 {beat, beat, beat, 0},
		"a busy machine":         {shortestSleep, shortestSleep, shortestSleep, 0},
		"a stopped process":      {time.Hour, time.Hour, beat, time.Hour - beat},
		"a sleeping machine":     {beat / 2, time.Hour, beat / 2, time.Hour - beat/2},
		"a clock that goes back": {beat, -time.Hour, beat, 0},
	} {
		before := Instant{Wall: time.Unix(1e9, 0)}
		if got := before.after(c.ran, before.Wall.Add(c.wall)); got.Awake != c.awake || got.Asleep != c.asleep {
			t.Errorf("%s: %v awake and %v asleep", name, got.Awake, got.Asleep)
		}
	}
}

func TestExpiredTellsATimeoutFromACancellation(t *testing.T) {
	began := Now()
	short, cancel := WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	long, cancel := WithTimeout(t.Context(), time.Hour)
	cancel()
	<-short.Done()
	if !Expired(short) || Expired(long) || Since(began) < 20*time.Millisecond {
		t.Errorf("after %v, expired: %v and %v", Since(began), Expired(short), Expired(long))
	}
}
