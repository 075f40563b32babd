package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// NewState returns the state of a run that has not begun.
func NewState(s *host.Site, id string, c contract.Contract, created time.Time) *statefile.State {
	spec := statefile.Spec{
		RunID: id, Mode: statefile.Background, Goal: c.Goal, Scope: strings.Join(c.Scope.Allow, ", "), Metric: c.Metric, Direction: c.Direction,
		Verify: c.Verify, Guard: c.Guard, Iterations: c.Iterations, Duration: c.Caps.Duration, DurationText: text.Duration(c.Caps.Duration),
	}
	if spec.Scope == "." {
		spec.Scope = statefile.WholeRepository
	}
	return statefile.In(s.Root()).New(spec, created)
}

// describe writes into the state all that the journal knows, but for the flags.
func (w *Mirror) describe(s *statefile.State, next *loop.Action) {
	summary := w.run.Identify(w.machine.Summary())
	before := func(key string) int { return w.origin.Count("stats." + key) }

	w.files.Describe(s)
	s.Set("goal", summary.Goal)
	s.Set("metric.name", summary.Metric)
	s.Set("metric.direction", summary.Direction)
	s.Set("stats.total_iterations", before("total_iterations")+summary.Iterations)
	s.Set("stats.kept", before("kept")+summary.Keeps)
	s.Set("stats.discarded", before("discarded")+summary.Discards)
	w.describeLimits(s)
	if w.machine.Baseline.Done { // until then, an adopted file's numbers are the only ones
		s.Set("metric.baseline", decimal(summary.Baseline))
		s.Set("metric.best", decimal(summary.Best))
		w.describeRows(s, w.machine.Rows(), next)
	}
	w.describePhase(s, next)
	s.Set("hone.status", string(summary.Status))
	s.Set("hone.reason", summary.Reason)
	s.Set("hone.branch", summary.Branch)
	s.Set("hone.head", summary.Head)
	s.Set("hone.unit", summary.Unit)
}

func (w *Mirror) describeLimits(s *statefile.State) {
	m := w.machine
	if m.Cap > 0 {
		s.Set("iterations_cap", w.origin.Count("stats.total_iterations")+m.Cap)
	}
	if m.Caps.Duration == 0 || Over(m) || m.Now.IsZero() {
		return
	}
	// A resume can add time, and the clock stands while the run lies stopped.
	deadline := m.Now.Add(m.Caps.Duration - m.Elapsed)
	if stated, _ := s.Deadline(); deadline.Sub(stated).Abs() > time.Minute {
		s.SetDeadline(deadline)
	}
	if m.Caps.Duration != m.Contract.Caps.Duration {
		s.Set("duration", text.Duration(m.Caps.Duration))
		s.Set("duration_seconds", int64(m.Caps.Duration.Seconds()))
	}
}

func (w *Mirror) describeRows(s *statefile.State, rows []run.Row, next *loop.Action) {
	var latest *float64
	var last, kept *run.Row
	if next != nil && next.Row != nil {
		latest, _ = next.Row.Judged() // measured, and not yet decided
	}
	for _, row := range slices.Backward(rows) {
		if isVerdict(row) {
			last = &row
			break
		}
	}
	streak := 0
	for _, row := range slices.Backward(run.Timeline(run.WithLosses(rows))) {
		if latest == nil {
			latest, _ = row.Judged()
		}
		if row.Status == run.Keep {
			kept = &row
			break
		}
		if row.Status == run.Discard && !row.Held && row.Step == nil && row.Reason != run.Dropped {
			streak++
		}
	}
	s.Set("metric.latest", decimal(latest))
	s.Set("memory.hermes_latest_metric", decimal(latest))
	if kept != nil {
		s.Set("stats.best_iteration", w.result(*kept).Iteration)
	} else {
		s.Set("stats.best_iteration", nil)
		streak += w.origin.Count("stats.consecutive_discards")
	}
	s.Set("stats.consecutive_discards", streak)
	if last != nil {
		s.SetLast(w.result(*last))
		s.Set("last_iteration.guard_status", string(last.Guard))
		s.Set("last_iteration.commit", last.Commit)
		s.Set("last_iteration.commit_message", commitMessage(*last))
	}
}

func (w *Mirror) describePhase(s *statefile.State, next *loop.Action) {
	var phase loop.Phase
	var plan string
	if next != nil {
		phase = next.Phase
		if attempt := w.machine.Attempt(next.Iteration); attempt != nil {
			plan = attempt.Plan
		}
	}
	if phase == loop.PhaseInit {
		phase = loop.PhasePlan // whose step measures a baseline that is missing
	}
	s.Set("hone.next_phase", string(phase))
	// The format knows the five phases of an iteration and no others.
	if phase == "" || phase == loop.PhaseReport {
		phase = loop.PhasePlan
	}
	s.Set("memory.hermes_phase", string(phase))
	s.Set("memory.hermes_plan", plan)
}

func isVerdict(row run.Row) bool { return row.Status == run.Keep || row.Status == run.Discard }

func (w *Mirror) result(row run.Row) statefile.Result {
	value, _ := row.Judged()
	r := statefile.Result{
		Time: row.Time, Iteration: w.origin.Count("stats.total_iterations") + row.Iteration, Decision: string(row.Status),
		Value: decimal(value), Verify: string(verifyStatus(row)), Guard: string(row.Guard),
		Hypothesis: row.Description, Summary: row.Description, Note: w.note(row),
	}
	if row.Status == run.Keep {
		r.Summary = commitMessage(row)
	}
	return r
}

func (w *Mirror) note(row run.Row) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s, %s", w.mark(row), row.Reason, detail(row)), ", ")
}

// verifyStatus says whether verify gave a reading, failed to, or never ran.
func verifyStatus(row run.Row) run.Check {
	switch {
	case row.Reason == run.Crash || row.Reason == run.NoMetric, row.Reason == run.Timeout && row.Commit != "" && row.Guard != run.Fail:
		return run.Fail
	case row.Samples > 0:
		return run.Pass
	}
	return run.Skip
}

func commitMessage(row run.Row) string {
	if row.Status != run.Keep {
		return ""
	}
	return loop.Subject(row.Description, row.Iteration)
}

// decimal avoids exponents, which a shell's arithmetic does not read.
func decimal(v *float64) string {
	if v == nil {
		return ""
	}
	rounded, _ := strconv.ParseFloat(number(*v), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
