package run

import (
	"slices"
	"testing"
	"time"
)

func TestCaps(t *testing.T) {
	caps := Caps{Duration: time.Hour, USD: 2, Tokens: 100}
	for want, got := range map[string]string{
		"":       caps.Reached(Spend{Tokens: 99, USD: 1.99}, time.Minute),
		"time":   caps.Reached(Spend{}, time.Hour),
		"cost":   caps.Reached(Spend{USD: 2}, 0),
		"tokens": caps.Reached(Spend{Tokens: 100}, 0),
	} {
		if got != want {
			t.Errorf("reached %q, want %q", got, want)
		}
	}
	if left := (Caps{Tokens: 100}).Left(Spend{Tokens: 30, USD: 5}, time.Hour); left != (Caps{Tokens: 70}) {
		t.Errorf("left %+v", left)
	}
}

func TestOneUnpricedCallMakesTheCostUnknown(t *testing.T) {
	if cost := (Spend{USD: 1}).Plus(Spend{Unpriced: true}).Plus(Spend{USD: 1}).Cost(); cost != nil {
		t.Errorf("cost %v", *cost)
	}
}

func TestRetries(t *testing.T) {
	now := time.Unix(1e9, 0)
	var r Retries
	var pauses []time.Duration
	for r.Fail(Failure{Kind: Transient}, &Life{Now: now}, time.Second) {
		pauses = append(pauses, r.At.Sub(now)/time.Second)
	}
	if !slices.Equal(pauses, []time.Duration{1, 3, 9, 27}) {
		t.Errorf("pauses %d", pauses)
	}

	r = Retries{}
	reset := now.Add(5 * time.Hour)
	if !r.Fail(Failure{Kind: Limit, RetryAt: reset}, &Life{Now: now}, time.Second) || !r.At.Equal(reset) {
		t.Errorf("a limit waits until %v", r.At)
	}
	for r.Fail(Failure{Kind: Limit}, &Life{Now: now}, time.Second) {
		if pause := r.At.Sub(now); pause <= 0 || pause > maxLimitPause {
			t.Fatalf("a limit with no reset pauses %v", pause)
		}
	}
	if new(Retries).Fail(Failure{Kind: Fatal}, &Life{Now: now}, time.Second) {
		t.Error("a fatal failure is retried")
	}
}

func TestSmallCostsAddUpToTheCap(t *testing.T) {
	var spent Spend
	for range 10 {
		spent = spent.Plus(Spend{USD: 0.1})
	}
	if reached := (Caps{USD: 1}).Reached(spent, 0); reached != "cost" {
		t.Errorf("$%v has reached %q", spent.USD, reached)
	}
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	outage, start := Failure{Kind: Transient, Outage: true}, time.Unix(1e9, 0)
	waited := func(caps Caps) time.Duration {
		var r Retries
		now := start
		for now.Sub(start) < 8*time.Hour && r.Fail(outage, &Life{Now: now, Elapsed: now.Sub(start), Caps: caps}, time.Second) {
			if pause := r.At.Sub(now); pause <= 0 || pause > time.Minute {
				t.Fatalf("a pause of %v", pause)
			}
			now = r.At
		}
		return now.Sub(start).Truncate(time.Hour)
	}
	if uncapped, capped := waited(Caps{}), waited(Caps{Duration: 8 * time.Hour}); uncapped != time.Hour || capped != 8*time.Hour {
		t.Errorf("waited %v without a time cap, and %v with one", uncapped, capped)
	}
}

func TestSleepIsNoPartOfAnOutage(t *testing.T) {
	outage, dusk := Failure{Kind: Transient, Outage: true}, time.Unix(1e9, 0)
	var l Life
	var r Retries
	l.Track(dusk, nil)
	r.Fail(outage, &l, time.Second)
	l.Track(dusk.Add(8*time.Hour), &Control{Kind: Tick, Asleep: 8*time.Hour - time.Minute})
	if !r.Fail(outage, &l, time.Second) {
		t.Error("gave up after a minute awake")
	}
}
