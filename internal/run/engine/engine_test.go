package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// counter is a machine that does three numbered things, one at a time.
type counter struct {
	run.Life
	busy bool
	done int
}

type spend struct{ Tokens int64 }

func (s spend) Spent() run.Spend { return run.Spend{Tokens: s.Tokens} }

func (c *counter) Rows() []run.Row { return nil }

func (c *counter) Ready() []run.Header {
	if c.busy || c.done == 3 || c.Stopping != nil {
		return nil
	}
	return []run.Header{{ID: strconv.Itoa(c.done + 1)}}
}

func (c *counter) Apply(e run.Event[run.Header, spend]) error {
	c.Track(e.Time, e.Control)
	switch {
	case e.Started != nil:
		c.busy = true
	case e.Finished != nil:
		c.busy, c.done, c.Spent = false, c.done+1, c.Spent.Plus(e.Finished.Outcome.Spent())
	}
	return nil
}

type blind struct{ Watcher }

func (blind) Update(run.Summary) {}

func newRun(t *testing.T) *store.Run {
	stored, err := store.Store{Dir: t.TempDir()}.Create("one", "counter", nil)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

// session opens the run, drives it with do as every job, and closes it.
func session(ctx context.Context, t *testing.T, stored *store.Run, s Session[run.Header, spend], do func(ctx context.Context, id string) error) (c *counter, ids string) {
	t.Helper()
	c = &counter{}
	e, err := Open(stored, c)
	if err != nil {
		t.Fatal(err)
	}
	s.Watcher = blind{}
	s.Start = func(a run.Header) Job[spend] {
		ids += a.ID
		return func(ctx context.Context) (spend, error) { return spend{1}, do(ctx, a.ID) }
	}
	if err := errors.Join(e.Drive(ctx, s), e.Close()); err != nil {
		t.Fatal(err)
	}
	return c, ids
}

func succeed(context.Context, string) error { return nil }

func TestAnActionIsJournalledBeforeItRuns(t *testing.T) {
	stored := newRun(t)
	_, ids := session(t.Context(), t, stored, Session[run.Header, spend]{}, func(_ context.Context, id string) error {
		seen, summary, err := Replay(stored, func(any) *counter { return &counter{} })
		if !seen.busy || strconv.Itoa(seen.done+1) != id || summary.Status != run.Running {
			t.Errorf("while %s runs, the journal holds %+v", id, seen)
		}
		if _, err := Open(stored, &counter{}); !errors.Is(err, store.ErrBusy) {
			t.Errorf("a second driver got %v", err)
		}
		return err
	})
	if ids != "123" {
		t.Errorf("it did %s", ids)
	}
}

func TestOnlyTheUnfinishedActionIsRepeated(t *testing.T) {
	for name, want := range map[string]run.Status{"failure": run.Blocker, "signal": run.Interrupted, "stop --now": run.UserStop} {
		stored := newRun(t)
		ctx, signal := context.WithCancel(t.Context())
		c, ids := session(ctx, t, stored, Session[run.Header, spend]{}, func(ctx context.Context, id string) error {
			switch {
			case id == "1":
				return nil
			case name == "failure":
				return errors.New("broken")
			case name == "signal":
				signal()
			default:
				if err := stored.Stop(true); err != nil {
					return err
				}
			}
			<-ctx.Done()
			return nil
		})
		signal()
		// The outcome of the second is dropped, but what it spent counts.
		if s := c.Summary(); ids != "12" || c.done != 1 || s.Status != want || s.Tokens != 2 {
			t.Errorf("%s: it did %s, and ended as %+v", name, ids, s)
		}
		c, ids = session(t.Context(), t, stored, Session[run.Header, spend]{Options: Options{Resume: &run.Control{Kind: run.Resume}}}, succeed)
		if ids != "23" || c.done != 3 || c.Spent.Tokens != 4 {
			t.Errorf("%s: the resume did %s, and left %+v", name, ids, c)
		}
	}
}

func TestAStepDoesOnlyWhatItAdmits(t *testing.T) {
	stored := newRun(t)
	if err := stored.Steer("go left"); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"1", "2"} {
		c, ids := session(t.Context(), t, stored, Session[run.Header, spend]{Admit: func(a run.Header) bool { return a.ID == id }}, succeed)
		if ids != id || c.Summary().Status != run.Waiting || !slices.Equal(c.Steering, []string{"go left"}) {
			t.Errorf("the step for %s did %s, and left %+v", id, ids, c)
		}
	}
}

func TestOnlyARunThatCanBeResumedIsToldTo(t *testing.T) {
	for oneOff, want := range map[bool]string{false: "then run `hone resume`.", true: "then give the same command again."} {
		s := Session[run.Header, spend]{Options: Options{OneOff: oneOff}}
		c, _ := session(t.Context(), t, newRun(t), s, func(context.Context, string) error { return syscall.ENOSPC })
		if e := c.Ending(); e.Reason != "the disk is full" || !strings.HasSuffix(e.Detail, want) {
			t.Errorf("one-off %t: %+v", oneOff, e)
		}
	}
}
