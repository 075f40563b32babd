package term

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	_ "github.com/hone/hone/internal/testkit/seeded"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func shown(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.render(false) + "\n")
	}
	return b.String()
}

func same(t interface {
	Helper()
	Fatalf(string, ...any)
}, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

// midRun is four iterations of five minutes each into a run of twenty.
func midRun() *progress {
	s := run.Summary{Metric: "time", Unit: "s", Direction: run.Lower, Baseline: new(1.24), Best: new(1.24), IterationCap: 20, ElapsedSeconds: 60}
	p := &progress{}
	p.update(s, noon)
	p.plot(run.Row{Status: run.Baseline, Value: s.Baseline})
	for i, verdict := range []run.Verdict{run.Keep, run.Discard, run.Keep, run.Discard} {
		p.plot(run.Row{Status: verdict, Value: new([]float64{1.02, 90, 0.8, 0.9}[i])})
	}
	s.Best, s.Iterations, s.Keeps, s.Tokens, s.CostUSD, s.ElapsedSeconds, s.Phase = new(0.8), 4, 2, 371_000, new(1.17), 1260, "iteration 5: modify"
	p.update(s, noon)
	p.activity = "Edit src/parser.go"
	return p
}

func TestFooter(t *testing.T) {
	later := noon.Add(2 * time.Minute)
	same(t, shown(midRun().footer(later, 79)), `
⠋ Iteration 5: modify  2m  Edit src/parser.go
  ▆▃█▁▂  best 800 ms from 1.24 s  35.5% better
  4/20 done · 2 kept · 371k tokens · $1.17 · 23m in · about 1h18m left
`)
	same(t, shown(midRun().footer(later, 33)), `
⠋ Iteration 5: modify  2m
  Edit src/parser.go
  ▆▃█▁▂  best 800 ms from 1.24 s
  4/20 done · 2 kept
  371k tokens · $1.17 · 23m in
  about 1h18m left
`)
	task := &progress{}
	task.update(run.Summary{Phase: "round 1: task", IterationCap: 4, Tokens: 900, DurationSeconds: 600}, noon)
	same(t, shown(task.footer(later, 79)), `
⠋ Round 1: task  2m
  0/4 done · 900 tokens · 2m in · 8m left
`)
	task.update(run.Summary{Iterations: 1, IterationCap: 4, ElapsedSeconds: 120, Outcome: "round 1: YELLOW"}, later)
	same(t, shown(task.footer(later, 79)[2:]), "  so far round 1: YELLOW\n  1/4 done · 2m in · about 6m to the cap\n")
}

func TestTheFooterCountsThePairsOfALongTrial(t *testing.T) {
	p := midRun()
	p.summary.Phase, p.summary.Pairs = "a last trial of 2 held attempts together", 34
	if footer := shown(p.footer(noon, 100)); !strings.Contains(footer, "34 pairs so far") {
		t.Errorf("the footer is:\n%s", footer)
	}
}

func TestTimeLeftIsUntilTheFirstCap(t *testing.T) {
	p := midRun()
	for _, c := range []struct {
		budget, later time.Duration
		want          string
	}{
		{0, 0, "1h20m0s true"},
		{0, time.Hour, "1h15m0s true"},
		{8 * time.Hour, 0, "1h20m0s true"},
		{time.Hour, 0, "39m0s false"},
		{time.Hour, time.Hour, "0s false"},
	} {
		p.summary.DurationSeconds = c.budget.Seconds()
		left, estimate, _ := p.left(noon.Add(c.later))
		same(t, fmt.Sprint(left, estimate), c.want)
	}
}

func TestRows(t *testing.T) {
	s := midRun().summary
	keep := run.Row{
		Iteration: 3, Status: run.Keep, Reason: run.Improved, Value: new(0.8),
		Description: "Reuse one scratch buffer across tokens so that the lexer stops allocating",
		Effect:      &judge.Effect{Gain: 0.2, Low: 0.15, High: 0.25, Relative: true, Bounded: true},
	}
	miss := run.Row{Iteration: 4, Status: run.Discard, Reason: run.NotBetter, Value: new(0.9), Description: "Inline it"}
	same(t, "\n"+shown(append(rowLines(keep, s, 79), rowLines(miss, s, 79)...)), `
   3  keep         800 ms  Reuse one scratch buffer across tokens so that the
                           lexer stops allocating
                           → 20.0% better (95% interval 15.0% to 25.0%)
   4  discard      900 ms  Inline it  → not better
`)
	same(t, "\n"+shown(rowLines(keep, s, 39)), `
   3  keep         800 ms
      Reuse one scratch buffer across
      tokens so that the lexer stops a…
      → 20.0% better (95% interval
      15.0% to 25.0%)
`)
}

func TestNotesWrapButCodeDoesNot(t *testing.T) {
	same(t, "\n"+shown(paragraph(plain, "  one two three four five\n    make one two three four")(24)), `
        one two three
        four five
          make one two three four
`)
}

// Whatever is printed, typed or resized, the footer leaves no trace and takes no line with it.
func TestOnlyPermanentLinesRemain(t *testing.T) {
	words := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b[2J\x1b]0;x\a", "a\rb\nc\u009bA", strings.Repeat("字句 👩‍💻 ", 40), strings.Repeat("x", 300)}))
	values := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, -1, math.MaxFloat64}))
	rapid.Check(t, func(t *rapid.T) {
		e := newEmulator(80)
		e.rewraps = rapid.Bool().Draw(t, "rewraps")
		s, p, want := newScreen(e.terminal()), midRun(), ""
		defer s.close()
		for range rapid.IntRange(1, 8).Draw(t, "frames") {
			f := frame{footer: func(width int) []line { return p.footer(noon, width) }}
			switch rapid.IntRange(0, 3).Draw(t, "event") {
			case 0:
				e.width, e.height = rapid.IntRange(1, 200).Draw(t, "width"), rapid.IntRange(1, 50).Draw(t, "height")
			case 1:
				s.resized, p.summary.Phase = time.Time{}, words.Draw(t, "phase")
			case 2:
				row := run.Row{Status: run.Discard, Value: new(values.Draw(t, "value")), Description: words.Draw(t, "idea"), Detail: words.Draw(t, "detail")}
				p.plot(row)
				f.entries = []entry{func(width int) []line {
					lines := rowLines(row, p.summary, width)
					for _, l := range lines {
						if l.width() > width {
							t.Fatalf("wider than %d: %s", width, l.render(false))
						}
					}
					return lines
				}}
			case 3:
				f.entries = []entry{paragraph(yellow, strings.ReplaceAll(words.Draw(t, "note"), "\t", " "))}
			}
			for _, entry := range f.entries {
				want += shown(entry(max(e.width-1, minWidth)))
			}
			s.active = time.Now()
			if s.draw(f); len(s.drawn) > 0 {
				_, _ = io.WriteString(e, "^C")
			}
		}
		s.draw(frame{})
		same(t, e.String(), want)
	})
}

func TestAMarkAtTheStartOfASpanJoinsTheCharacterBeforeIt(t *testing.T) {
	split, whole := line{{plain, "a "}, {bold, "\u0903"}}, line{{plain, "a \u0903"}}
	if split.width() != whole.width() {
		t.Errorf("the line is %d cells wide in two spans, and %d in one", split.width(), whole.width())
	}
}

func TestTheShellsLinesAreNotErased(t *testing.T) {
	e := newEmulator(80)
	s := newScreen(e.terminal())
	defer s.close()
	f := frame{footer: paragraph(plain, "footer")}
	s.draw(f)
	_, _ = io.WriteString(e, "$ fg\n")
	s.continued <- syscall.SIGCONT
	s.draw(f)
	_, _ = io.WriteString(e, "$ bg\n")
	e.background, f.entries = true, []entry{paragraph(plain, "row")}
	s.draw(f)
	same(t, e.String(), "      footer\n$ fg\n      footer\n$ bg\n      row\n")
}

func TestAStalledTerminalHoldsNothingUp(t *testing.T) {
	e := newEmulator(80)
	e.stall = make(chan struct{})
	v := NewLive(e.terminal(), run.Cadence{}, nil, nil)
	v.flush <- make(chan struct{})
	for range 3 * maxPending {
		v.Note("note")
		v.Update(run.Summary{Phase: "working"})
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if v.Confirm(ctx, "Unseen?") {
		t.Error("a question that nobody saw was answered")
	}
	close(e.stall)
	v.Close()
	<-v.done
	if !strings.Contains(e.String(), "entries are left out") {
		t.Error("the gap is not explained")
	}
}

func TestAQuestionHasTheTerminalToItself(t *testing.T) {
	e := newEmulator(80)
	var v *View
	v = NewLive(e.terminal(), run.Cadence{Iterations: 1}, nil, func(ctx context.Context, question string) bool {
		_, _ = io.WriteString(e, question+" [y/N] ")
		v.settle(ctx)
		v.Note("Stopping.")
		v.settle(ctx)
		_, _ = io.WriteString(e, "y\n")
		return true
	})
	v.settle(t.Context())
	v.Row(run.Row{Iteration: 1, Status: run.Keep, Description: "Idea"}, run.Summary{Iterations: 1, Traits: run.Traits{Counts: "round"}})
	if !v.Confirm(t.Context(), "Go on?") {
		t.Error("the answer was lost")
	}
	v.settle(t.Context())
	if !strings.Contains(e.String(), "Starting") {
		t.Error("the footer did not come back")
	}
	v.Close()
	<-v.done
	same(t, "\n"+e.String(), `
   1  keep      Idea
      Progress: 1 rounds
`+"Go on? [y/N] \n      Stopping.\nGo on? [y/N] y\n")
}

func TestTheFooterMarksWhatIsUncertain(t *testing.T) {
	p := midRun()
	p.summary.Noise, p.summary.CostUSD, p.summary.CostAtLeast = 0.03, nil, 1.17
	same(t, shown(p.footer(noon, 79)[2:]), `  ▆▃█▁▂  best 800 ms from 1.24 s  about 35.5% better
  4/20 done · 2 kept · 371k tokens · at least $1.17 · 21m in · about 1h20m left
`)
}

func TestATasksBestRoundIsGreenOnlyIfItPassed(t *testing.T) {
	for reason, want := range map[run.Reason]style{"check_failed": yellow, "accepted": green} {
		head := rowLines(run.Row{Status: run.Keep, Reason: reason}, run.Summary{Traits: task.New(task.Defaults()).Summary().Traits}, 79)[0]
		same(t, string(head[1].style), string(want))
	}
}
