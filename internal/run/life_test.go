package run

import (
	"slices"
	"strconv"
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
		before := l.Requests(nil).Stop
		stop(&l)
		if after := l.Requests(nil).Stop; !before || after {
			t.Errorf("%s: pending is %v before and %v after", name, before, after)
		}
	}
}

func TestANoteThatIsBothRecordedAndInTheInboxCountsOnce(t *testing.T) {
	var l Life
	var inbox []Control
	for i := range MaxNotes + 1 {
		inbox = append(inbox, Control{Kind: Steer, Message: strconv.Itoa(i), Text: strconv.Itoa(i)})
	}
	for _, c := range inbox {
		l.Track(time.Time{}, &c)
		if r := l.Requests(inbox); !slices.Equal(r.Displaced, []string{"0"}) || len(r.Steering) != MaxNotes {
			t.Fatalf("after note %s: %+v", c.Text, r)
		}
	}
	if want := l.Requests(nil).Steering; !slices.Equal(l.Steering, want) {
		t.Errorf("prompts carry %v, but the user is told of %v", l.Steering, want)
	}
}
