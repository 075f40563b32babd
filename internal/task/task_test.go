package task_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/result"
	_ "github.com/hone/hone/internal/testkit/seeded"
	"github.com/hone/hone/internal/text/sha"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// world drives a machine as the engine would, and keeps its journal.
type world struct {
	*task.Machine
	t       tester
	now     time.Time
	journal []task.Event
}

func newWorld(t tester, adjust func(*task.Spec)) *world {
	s := task.Defaults()
	s.Task, s.Type, s.Start, s.Criteria.MinLines = "Do it", task.General, "start", 0
	if adjust != nil {
		adjust(&s)
	}
	return &world{Machine: task.New(s), t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (w *world) emit(e task.Event) {
	w.t.Helper()
	w.now = w.now.Add(time.Second)
	e.Time = w.now
	w.journal = append(w.journal, e)
	if err := w.Apply(e); err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) control(c run.Control) { w.emit(task.Event{Control: &c}) }

func (w *world) drive(do func(task.Action) task.Outcome) {
	w.t.Helper()
	for steps := 0; w.Ended == nil; steps++ {
		ready := w.Ready()
		if len(ready) != 1 || steps > 2000 {
			w.t.Fatalf("%d actions are ready after %d steps", len(ready), steps)
		}
		a := ready[0]
		if a.NotBefore.After(w.now) {
			w.now = a.NotBefore
		}
		w.emit(task.Event{Started: &a})
		var o task.Outcome
		if a.Kind != task.Record && a.Kind != task.End {
			o = do(a)
		}
		w.emit(task.Event{Finished: &run.Finished[task.Outcome]{ID: a.ID, Outcome: o}})
	}
}

// message turns "success GREEN 95" into a result. Anything else is left malformed.
func message(grade string) string {
	f := strings.Fields(grade)
	if len(f) != 3 {
		return grade
	}
	return fmt.Sprintf("---\nstatus: %s\nquality: %s\ncompleteness: %s\nerrors: []\n---\nBody\n%s", f[0], f[1], f[2], result.Marker)
}

// round is what happens in one. Checks has a + for each pass and a - for each failure.
type round struct{ grade, checks, review string }

func (r round) outcome(a task.Action) (o task.Outcome) {
	switch a.Kind {
	case task.Do:
		o.Work = &task.Work{Result: result.Parse(message(r.grade)), Commit: sha.Commit(fmt.Sprint("commit", a.Round))}
	case task.Review:
		o.Review = new(result.ParseReview(message(r.review)))
	default:
		for _, sign := range r.checks {
			o.Checks = append(o.Checks, task.Check{Command: "make", Fault: map[rune]string{'-': "exited with code 1"}[sign]})
		}
	}
	return o
}

func TestRounds(t *testing.T) {
	const top = "success GREEN 100"
	for name, c := range map[string]struct {
		rounds []round
		rows   string
		reason string
	}{
		"thresholds are inclusive": {[]round{{grade: "success GREEN 89.9"}, {grade: "success GREEN 90"}},
			"keep:below_threshold keep:accepted", "accepted in round 2"},
		"partial never passes": {slices.Repeat([]round{{grade: "partial GREEN 100"}}, 3),
			"keep:below_threshold keep:below_threshold keep:below_threshold", "no progress"},
		"a claim does not outweigh a check": {slices.Repeat([]round{{top, "+-", ""}}, 3),
			"keep:check_failed keep:check_failed keep:check_failed", "no progress"},
		"checks rank above grades": {[]round{{"partial RED 10", "+", ""}, {top, "-", ""}, {"partial YELLOW 20", "+", ""}, {"partial RED 99", "+", ""}},
			"keep:below_threshold discard:check_failed keep:below_threshold discard:below_threshold", "not accepted by round 4"},
		"malformed is a failed round": {[]round{{grade: "partial RED 0"}, {grade: "Done!"}, {grade: top}},
			"keep:below_threshold discard:malformed keep:accepted", "accepted in round 3"},
		"the lower grade counts": {[]round{{top, "", "success YELLOW 95"}, {"success GREEN 80", "", top}, {top, "", "partial GREEN 95"}, {top, "", "success GREEN 90"}},
			"keep:below_threshold keep:below_threshold keep:below_threshold keep:accepted", "accepted in round 4"},
		"no review, no pass": {[]round{{top, "", "success RED 5"}, {top, "", "LGTM"}, {top, "", "LGTM"}},
			"keep:below_threshold discard:unreviewed discard:unreviewed", "no progress"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(s *task.Spec) {
				s.Checks, s.Review = slices.Repeat([]string{"make"}, len(c.rounds[0].checks)), c.rounds[0].review != ""
			})
			w.drive(func(a task.Action) task.Outcome { return c.rounds[a.Round-1].outcome(a) })
			var rows []string
			for _, row := range w.Rows() {
				rows = append(rows, fmt.Sprintf("%s:%s", row.Status, row.Reason))
			}
			if got := strings.Join(rows, " "); got != c.rows || !strings.Contains(w.Ended.Reason, c.reason) {
				t.Errorf("rows %q, ending %q", got, w.Ended.Reason)
			}
		})
	}
}

func TestFeedbackNamesEveryFailure(t *testing.T) {
	w := newWorld(t, func(s *task.Spec) {
		s.MaxRounds, s.Type, s.Checks, s.Criteria.MinLines = 1, "review", []string{"make"}, 20
	})
	w.drive(func(a task.Action) task.Outcome {
		return round{grade: "---\nstatus: partial\nquality: RED\ncompleteness: 5\nerrors: [no login]\nwarnings: [slow]\n---\n## Issues\n- leaks\n", checks: "-"}.outcome(a)
	})
	feedback := w.Documents(1)[1].Text
	for _, want := range []string{"# Feedback for Round 2", "`make` exited", "status is partial", "quality is RED", "completeness is 5%",
		"at least 20", "`## Findings`", "completion marker", "no login", "leaks", "slow", "severity"} {
		if !strings.Contains(feedback, want) {
			t.Errorf("%q is missing from:\n%s", want, feedback)
		}
	}
}

func TestAnOutageCostsNoRound(t *testing.T) {
	w := newWorld(t, nil)
	w.drive(func(task.Action) task.Outcome {
		return task.Outcome{Failure: &run.Failure{Kind: run.Transient, Message: "down"}}
	})
	if w.Ended.Status != run.Blocker || len(w.Rows()) != 0 {
		t.Fatalf("%+v after %d rows", w.Ended, len(w.Rows()))
	}
	w.control(run.Control{Kind: run.Resume})
	w.drive(round{grade: "success GREEN 100"}.outcome)
	if !w.Accepted() || w.Best.Number != 1 {
		t.Errorf("%+v", w.Summary())
	}
}

func TestDetectType(t *testing.T) {
	for text, want := range map[string]string{
		"Review authentication.py":     "review",
		"FIXING the audit log":         "code",
		"Audit, then fix":              "review",
		"Analyze churn in the code":    "research",
		"Add a prefix to the barcodes": task.General,
		"Generate an OpenAPI document": task.General,
	} {
		if got := task.DetectType(text); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}

func TestInvariantsHoldWhateverHappens(t *testing.T) {
	grades := rapid.SampledFrom([]string{"success GREEN 100", "success GREEN 90", "success GREEN 50", "success YELLOW 95", "partial GREEN 99", "failure RED 0", "prose"})
	rapid.Check(t, func(t *rapid.T) {
		oneIn := func(n int, what string) bool { return rapid.IntRange(1, n).Draw(t, what) == n }
		w := newWorld(t, func(s *task.Spec) {
			s.MaxRounds, s.Review = rapid.IntRange(1, 10).Draw(t, "rounds"), rapid.Bool().Draw(t, "review")
			s.Checks = slices.Repeat([]string{"make"}, rapid.IntRange(0, 2).Draw(t, "checks"))
			s.Caps = rapid.SampledFrom([]run.Caps{{}, {Tokens: 250}, {Duration: 20 * time.Second}}).Draw(t, "caps")
		})
		do := func(a task.Action) task.Outcome {
			calls := a.Kind != task.RunChecks
			if caps := w.Caps; (calls && caps.Tokens > 0 && a.Left.Tokens <= 0) || (caps.Duration > 0 && a.Left.Duration <= 0) {
				t.Fatalf("%s starts with no budget left", a.ID)
			}
			if oneIn(15, "stop") {
				w.control(run.Control{Kind: run.Stop, Ending: &run.Ending{Status: run.UserStop}})
			}
			if calls && oneIn(6, "failure") {
				return task.Outcome{Failure: &run.Failure{Kind: rapid.SampledFrom([]run.FailureKind{run.Limit, run.Transient, run.Fatal}).Draw(t, "kind")}}
			}
			r := round{grade: grades.Draw(t, "grade"), review: grades.Draw(t, "review")}
			for range w.Spec.Checks {
				r.checks += rapid.SampledFrom([]string{"+", "-"}).Draw(t, "check")
			}
			o := r.outcome(a)
			if calls {
				o.Spend.Tokens = 100
			}
			if o.Work != nil && oneIn(8, "refused") {
				o.Work.Commit, o.Work.Refused = "", "it is forbidden."
			}
			return o
		}
		w.drive(do)
		for range rapid.IntRange(0, 2).Draw(t, "resumes") {
			w.control(run.Control{Kind: run.Resume, Iterations: rapid.IntRange(0, 2).Draw(t, "more")})
			w.drive(do)
		}
		w.checkRounds()
		w.checkReplay()
	})
}

func (w *world) checkRounds() {
	if len(w.Rows()) != len(w.Rounds) || len(w.Rounds) > w.Cap || w.Accepted() != (w.Ended.Status == run.GoalMet) {
		w.t.Fatalf("%d rows in %+v", len(w.Rows()), w.Summary())
	}
	meets := func(r *result.Result) bool {
		return r != nil && len(r.Problems) == 0 && r.Status == result.Success && r.Quality == result.Green && *r.Completeness >= 90
	}
	base := "start"
	for i, r := range w.Rounds {
		earned := meets(&r.Work.Result) && r.ChecksPassed() == len(w.Spec.Checks) && (!w.Spec.Review || meets(r.Review)) && r.Work.Refused == ""
		switch {
		case r.Verdict.Passed() != earned, earned && (r != w.Last() || r != w.Best), earned != (r.Verdict.Feedback == ""):
			w.t.Fatalf("round %d earned %v, and has %+v", r.Number, earned, r.Verdict)
		case r.ChecksPassed() > w.Best.ChecksPassed():
			w.t.Fatalf("round %d passed more checks than the best", r.Number)
		case string(r.Base) != base || w.Rows()[i].Iteration != i+1:
			w.t.Fatalf("round %d is out of line", r.Number)
		}
		base = string(r.Commit())
	}
}

// checkReplay reads the journal back under other rules, which must change nothing.
func (w *world) checkReplay() {
	var journal []task.Event
	encoded, err := json.Marshal(w.journal)
	if err == nil {
		err = json.Unmarshal(encoded, &journal)
	}
	spec := w.Spec
	spec.Criteria.MinLines = 1000
	replayed := task.New(spec)
	for _, e := range journal {
		if err == nil {
			err = replayed.Apply(e)
		}
	}
	if err != nil || !reflect.DeepEqual(replayed.Summary(), w.Summary()) || !reflect.DeepEqual(replayed.Rows(), w.Rows()) {
		w.t.Fatalf("replay differs (%v):\n%+v\n%+v", err, replayed.Summary(), w.Summary())
	}
}

func TestEventsOutOfTurnAreRefused(t *testing.T) {
	for _, a := range []task.Action{
		{Kind: task.Do, Round: 2}, {Kind: task.Review, Round: 1}, {Kind: task.End},
		{Kind: task.Record, Round: 1, Verdict: &task.Verdict{}, Row: &run.Row{Status: run.Keep}},
	} {
		if newWorld(t, nil).Apply(task.Event{Started: &a}) == nil {
			t.Errorf("%+v was applied", a)
		}
	}
}

func TestAStoredTaskCannotLeaveOutItsOutputFolder(t *testing.T) {
	spec := task.Defaults()
	spec.Task, spec.Type, spec.Output.Dir = "Tidy", task.General, ""
	if err := spec.Validate(); err == nil || !strings.Contains(err.Error(), "no output folder") {
		t.Errorf("got %v", err)
	}
}
