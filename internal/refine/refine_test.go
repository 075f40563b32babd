package refine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/autonomy"
	"github.com/hone/hone/internal/refine/harvest"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	_ "github.com/hone/hone/internal/testkit/seeded"
	"github.com/hone/hone/internal/text/sha"
)

// world plays the engine, the agent and the operator, and checks each action
// against what it has seen itself.
type world struct {
	*rapid.T
	m       *refine.Machine
	journal [][]byte
	now     time.Time

	approved, dangerous bool
	head                sha.Commit
	tokens              int64
	replies, failures   int
	prompts             []string
}

func (w *world) emit(ev refine.Event) {
	w.now = w.now.Add(time.Second)
	ev.Time = w.now
	line, err := json.Marshal(ev)
	if err == nil {
		err = w.m.Apply(ev)
	}
	if err != nil {
		w.Fatal(err)
	}
	w.journal = append(w.journal, line)
}

func pick[T any](w *world, from ...T) T { return rapid.SampledFrom(from).Draw(w.T, "choice") }

func (w *world) drive() {
	for steps := 0; ; steps++ {
		ready := w.m.Ready()
		if len(ready) == 0 {
			return
		}
		if steps > 500 || len(ready) > 1 || !reflect.DeepEqual(ready, w.m.Ready()) {
			w.Fatalf("after %d steps: %+v", steps, ready)
		}
		a := ready[0]
		if caps := w.m.Caps; a.Kind != refine.Settle && a.Kind != refine.End && (w.m.Stopping != nil || caps.Tokens > 0 && w.tokens > caps.Tokens) {
			w.Fatalf("%s starts after a stop, or over the budget", a.ID)
		}
		w.emit(refine.Event{Started: &a})
		if rapid.IntRange(0, 60).Draw(w.T, "stop") == 30 {
			w.emit(refine.Event{Control: &run.Control{Kind: run.Stop, Ending: &run.Ending{Status: run.UserStop}}})
		}
		o := w.carryOut(a)
		w.tokens += o.Spend.Tokens
		w.emit(refine.Event{Finished: &run.Finished[refine.Outcome]{ID: a.ID, Outcome: o}})
	}
}

func (w *world) carryOut(a refine.Action) (o refine.Outcome) {
	switch a.Kind {
	case refine.Survey:
		if a.Iteration > max(1, w.m.Cap) || slices.Contains(w.prompts, a.Prompt) {
			w.Fatalf("iteration %d of %q after %q", a.Iteration, a.Prompt, w.prompts)
		}
		w.prompts, w.dangerous = append(w.prompts, a.Prompt), strings.Contains(a.Prompt, "force push")
		o.Context = &refine.Context{}
	case refine.Call:
		if w.replies > 1 || w.failures > 1 || a.Round > min(w.m.Spec.Rounds, 10) || w.dangerous {
			w.Fatalf("%s after %d replies and %d failures", a.ID, w.replies, w.failures)
		}
		if o.Spend.Tokens = 10; pick(w, false, false, false, false, true) {
			w.failures, o.Failure = w.failures+1, &run.Failure{Kind: run.Transient}
			break
		}
		w.replies, w.failures = w.replies+1, 0
		o.Reply = &refine.Reply{
			Prompt:   pick(w, "a b c d", "a b", "a b c d e", "goal\n# Child 1: a\na\n# Child 2: b\nb"),
			Problems: pick(w, nil, []lens.Problem{{Lens: a.Lens, Text: "wrong"}}),
		}
	case refine.Settle:
		w.replies = 0
	case refine.Ask:
		if o.Answer = pick(w, refine.Yes, refine.Yes, refine.No, refine.Nobody); o.Answer == refine.Yes {
			w.approved, w.dangerous = w.approved || a.Question.Handoff, w.dangerous && len(a.Question.Findings) == 0
		}
	case refine.Hand:
		if !w.approved || w.dangerous || w.m.Spec.Mode == refine.DryRun || a.Base != w.head {
			w.Fatalf("%+v may not be handed off", a)
		}
		h := &refine.Handoff{Error: pick(w, "", "", "", "", "failed"), Partial: pick(w, false, false, false, true), Commit: sha.Commit(fmt.Sprint(len(w.journal)))}
		if h.Error == "" {
			w.head = h.Commit
		}
		if w.m.Spec.Continue {
			h.Harvest = new(harvest.Read(pick(w, "Next: a", "Next: b", "Next: c", "Next: force push", "STOP: enough", "done")))
		}
		o.Handoff, o.Spend.Tokens = h, 100
	default:
	}
	return o
}

func newestPrompt(m *refine.Machine) (prompt string) {
	for row := range m.Rows() {
		for _, d := range m.Documents(row) {
			if d.Title == "Prompt" {
				prompt = d.Text
			}
		}
	}
	return prompt
}

func TestInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{T: t, now: time.Unix(1e9, 0).UTC(), head: "start"}
		spec := refine.Spec{
			Prompt: "request", Rounds: pick(w, 1, 2, 3, 15), RoundCap: 10, Lenses: lens.All(), Start: w.head,
			Mode: pick(w, refine.Autonomous, refine.Autonomous, refine.DryRun), Target: pick(w, refine.Task, refine.Autospec),
			Approved: pick(w, true, false), Continue: pick(w, true, true, false), Iterations: pick(w, 5, 2, 1),
			Gate: autonomy.Limits{Tokens: 150, Children: 10}, Caps: run.Caps{Tokens: pick[int64](w, 0, 0, 20, 300)},
		}
		w.m, w.approved = refine.New(spec), spec.Approved
		for range 4 {
			w.drive()
			if s := w.m.Summary(); w.m.Ended == nil || s.Reason == "" || s.Tokens != w.tokens || w.m.Head != w.head {
				t.Fatalf("%+v", s)
			}
			if product := w.m.Notes().Product; product != nil {
				if want := newestPrompt(w.m); product.Text != want {
					t.Fatalf("the product is %q, and the log's newest prompt %q", product.Text, want)
				}
			} else if len(w.m.Rows()) > 0 {
				t.Fatal("the log has a prompt, and the notes have none")
			}
			w.failures = 0
			w.emit(refine.Event{Control: &run.Control{Kind: run.Resume, Iterations: pick(w, 0, 1)}})
		}

		replayed := refine.New(spec)
		for _, line := range w.journal {
			var ev refine.Event
			if err := json.Unmarshal(line, &ev); err != nil || replayed.Apply(ev) != nil {
				t.Fatalf("cannot replay %s", line)
			}
		}
		if !reflect.DeepEqual(replayed, w.m) {
			t.Fatalf("replay gave\n%+v, not\n%+v", replayed, w.m)
		}
	})
}

func TestDamagedJournalIsRefused(t *testing.T) {
	for _, kind := range []refine.Kind{refine.Survey, refine.Call, refine.Settle, refine.Ask, refine.Hand, refine.End, "other"} {
		m := refine.New(refine.Spec{})
		if err := m.Apply(refine.Event{Started: &refine.Action{Kind: kind}}); err != nil {
			t.Fatal(err)
		}
		if m.Apply(refine.Event{Finished: &run.Finished[refine.Outcome]{}}) == nil {
			t.Errorf("a %s with no outcome, before any survey, was accepted", kind)
		}
	}
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	for _, down := range []refine.Kind{refine.Call, refine.Hand} {
		for outage, want := range map[time.Duration]run.Status{50 * time.Minute: run.GoalMet, 70 * time.Minute: run.Blocker} {
			m := refine.New(refine.Spec{Prompt: "request", Rounds: 1, RoundCap: 10, Lenses: lens.All(), Target: refine.Autospec, Approved: true, Backoff: time.Second})
			began := time.Unix(1e9, 0)
			for now := began; m.Ended == nil; {
				a := m.Ready()[0]
				if a.NotBefore.After(now) {
					if s := m.Summary(); s.Stage != run.Pausing || !strings.Contains(s.Phase, "overloaded") {
						t.Fatalf("while it waits: %q", s.Phase)
					}
					now = a.NotBefore
				}
				o := refine.Outcome{Context: &refine.Context{}, Reply: &refine.Reply{Prompt: "refined"}, Handoff: &refine.Handoff{}}
				if a.Kind == down && now.Sub(began) < outage {
					o = refine.Outcome{Failure: &run.Failure{Kind: run.Transient, Outage: true, Message: "overloaded"}}
				}
				finished := &run.Finished[refine.Outcome]{ID: a.ID, Outcome: o}
				if err := errors.Join(m.Apply(refine.Event{Time: now, Started: &a}), m.Apply(refine.Event{Time: now, Finished: finished})); err != nil {
					t.Fatal(err)
				}
			}
			if m.Ended.Status != want {
				t.Errorf("%s down for %v: %+v", down, outage, m.Ended)
			}
		}
	}
}
