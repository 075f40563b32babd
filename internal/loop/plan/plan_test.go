package plan

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// course drives a machine by hand, a minute to an event.
type course struct {
	*Machine
	t   *testing.T
	now time.Time
}

func (c *course) apply(e Event) {
	c.t.Helper()
	c.now = c.now.Add(time.Minute)
	e.Time = c.now
	if err := c.Apply(e); err != nil {
		c.t.Fatal(err)
	}
}

func (c *course) do(want Kind, o Outcome) Action {
	c.t.Helper()
	ready := c.Ready()
	if len(ready) != 1 || ready[0].Kind != want {
		c.t.Fatalf("ready: %+v, want %s", ready, want)
	}
	c.apply(Event{Started: &ready[0]})
	c.apply(Event{Finished: &run.Finished[Outcome]{ID: ready[0].ID, Outcome: o}})
	return ready[0]
}

func (c *course) draft(commit sha.Commit) {
	c.t.Helper()
	c.do(Call, Outcome{})
	c.do(Record, Outcome{Commit: commit})
	c.do(Keep, Outcome{Branch: "b"})
}

func begin(t *testing.T, s Spec) *course {
	c := &course{New(s), t, time.Unix(1e9, 0)}
	c.do(Prepare, Outcome{})
	return c
}

func TestEachCommitNeedsItsOwnApproval(t *testing.T) {
	c := begin(t, Spec{Drafts: 3})
	c.draft("one")
	c.apply(Event{Control: Approval("one")})
	c.do(Rehearse, Outcome{Flaw: &Flaw{What: "broken"}})
	c.draft("one") // it has failed, so it goes straight back
	c.draft("two")
	c.apply(Event{Control: Approval("one")})
	if !c.Asks() || c.Ready() != nil || c.Apply(Event{Started: &Action{Kind: Rehearse}}) == nil {
		t.Error("a commit may be rehearsed on another's approval")
	}
}

func TestReadingIsNotChargedToTheBudget(t *testing.T) {
	c := begin(t, Spec{Drafts: 1, Caps: run.Caps{Duration: time.Hour}})
	c.draft("one")
	c.apply(Event{Control: &run.Control{Kind: run.Closed}})
	c.now = c.now.Add(24 * time.Hour)
	c.apply(Event{Control: &run.Control{Kind: run.Opened}})
	c.apply(Event{Control: Approval("one")})
	if a := c.do(Rehearse, Outcome{}); a.Left.Duration != 51*time.Minute || c.Proof == nil || c.Ready() != nil {
		t.Errorf("%+v ends in %+v", a, c.Ended)
	}
}
