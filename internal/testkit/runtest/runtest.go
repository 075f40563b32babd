// Package runtest is a hand-built run with held attempts, for the tests of
// whatever shows or stores rows.
package runtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

func effect(gain, margin float64) *judge.Effect {
	return &judge.Effect{Gain: gain, Low: gain - margin, High: gain + margin, Relative: true, Bounded: margin > 0}
}

// Held returns a log in which 1 is kept, 3 has lost after a rework, and all
// others up to 7 are held.
func Held() []run.Row {
	var rows []run.Row
	add := func(iteration int, verdict run.Verdict, reason run.Reason, value float64, e *judge.Effect, idea string) {
		rows = append(rows, run.Row{
			Iteration: iteration, Status: verdict, Reason: reason, Held: reason == run.Inconclusive, Value: &value, Effect: e,
			Description: idea, Commit: sha.Commit(strings.Repeat(fmt.Sprint(iteration), 40)), Samples: 10, Guard: run.Skip,
			Time: time.Date(2026, 1, 1, 12, len(rows), 0, 0, time.UTC),
		})
	}
	add(0, run.Baseline, "", 1000, nil, "baseline")
	add(1, run.Keep, run.Improved, 900, effect(0.1, 0.02), "Reuse the buffer")
	add(2, run.Discard, run.Inconclusive, 882, effect(0.02, 0.03), "Inline the lexer")
	add(3, run.Rework, run.GuardFailed, 800, nil, "Unroll")
	add(3, run.Discard, run.NotBetter, 930, effect(-0.033, 0.02), "Unroll")
	add(4, run.Discard, run.Inconclusive, 873, effect(0.03, 0.04), "Intern the names")
	add(5, run.Discard, run.Inconclusive, 891, effect(0.01, 0.03), "Skip the copy")
	add(6, run.Discard, run.Inconclusive, 895, effect(0.005, 0.03), "Sort once")
	add(7, run.Discard, run.Inconclusive, 886, effect(0.015, 0), "Cache the scope")
	return rows
}

// Decided is that log later on: 5 was kept alone before 7 came, then 4 and 2 as
// a group, and 6 was let go. Only 7 is still held.
func Decided() []run.Row {
	rows := Held()
	group := &run.Group{Iterations: []int{4, 2}, Value: 850, Effect: *effect(0.035, 0.015), Pairs: 40}
	for order, i := range []int{6, 5, 2} {
		r := &rows[i]
		r.Status, r.Reason, r.Held, r.Guard, r.Commit = run.Keep, run.InGroup, false, run.Pass, sha.Commit(strings.Repeat(string(rune('a'+order)), 40))
		r.Group, r.Late = group, &run.Late{After: len(rows), Order: order + 2}
	}
	alone := &rows[6]
	alone.Reason, alone.Group, alone.Value, alone.Effect, alone.Late.After = run.Improved, nil, new(881.0), effect(0.021, 0.01), 8
	alone.Detail = alone.Effect.String()
	rows[7].Held, rows[7].Reason, rows[7].Detail = false, run.NotBetter, "it lost"
	return rows
}

// Amended is Decided after a new verify command, which reads in seconds, and the drop of 2
// from its group. Keep 1 fails the new guard. Then 8 took a step on a line, and 9 retried 3.
func Amended() []run.Row {
	rows := Decided()
	for i := range rows {
		value, _ := rows[i].Judged()
		rows[i].Former, rows[i].Value = &run.Former{Value: *value, Unit: "ms"}, nil
	}
	rows[0].Value, rows[5].Value, rows[1].Fails = new(2.0), new(1.5), "the guard exited with code 1"
	lost := &rows[2]
	lost.Status, lost.Reason, lost.Detail, lost.Group, lost.Late = run.Discard, run.Dropped, "dropped by the user", nil, nil
	later := rows[len(rows)-1].Time.Add(time.Hour)
	return append(rows,
		run.Row{
			Iteration: 8, Status: run.Discard, Reason: run.Explored, Value: new(1.8), Effect: effect(-0.2, 0), Description: "Use a table", Time: later,
			Detail: "20.0% worse on line 1a", Step: &run.Step{Line: "1a", Strategy: "rewrite", From: 4, Followed: true},
		},
		run.Row{Iteration: 9, Status: run.Discard, Reason: run.NotBetter, Value: new(1.65), Effect: effect(-0.1, 0), Description: "Unroll", Time: later, Offered: true, RetryOf: 3},
	)
}

// Summary sums one of the logs up.
func Summary(rows []run.Row) run.Summary {
	s := run.Summary{
		RunID: "r1", Kind: "run", Status: run.Running, Goal: "Parse faster", Metric: "score", Direction: "lower",
		Baseline: rows[0].Value, Noise: 0.01, Iterations: 7,
	}
	keeps := run.Keeps(rows)
	s.Best, _ = keeps[len(keeps)-1].Judged()
	s.Keeps, s.Discards = len(keeps), s.Iterations-len(keeps)
	for _, row := range slices.Backward(rows) {
		if row.Held {
			s.Held = append(s.Held, run.Held{Iteration: row.Iteration, Description: row.Description, Effect: *row.Effect})
		}
	}
	return s
}
