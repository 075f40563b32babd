package run

import (
	"testing"
	"time"
)

func TestAStopIsPendingOnlyUntilItHappens(t *testing.T) {
	ending := &Ending{Status: Interrupted}
	for name, stop := range map[string]func(*Life){
		"gracefully": func(l *Life) { l.End(ending) },
		"at once":    func(l *Life) { l.Track(time.Time{}, &Control{Kind: Closed, Ending: ending}) },
	} {
		var l Life
		l.Track(time.Time{}, &Control{Kind: Stop, Ending: ending})
		_, before := l.Requests()
		stop(&l)
		if _, after := l.Requests(); !before || after {
			t.Errorf("%s: pending is %v before and %v after", name, before, after)
		}
	}
}
