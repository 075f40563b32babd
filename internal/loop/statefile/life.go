package statefile

import (
	"cmp"
	"slices"
	"time"
)

// Spec is what a new state is made from.
type Spec struct {
	RunID, Mode, Goal, Scope     string
	Metric, Direction, Baseline  string
	Verify, Guard, StopCondition string
	// Iterations, MaxNoProgress and Duration are 0 for no limit.
	Iterations, MaxNoProgress int
	Duration                  time.Duration
	// DurationText is Duration as it was typed.
	DurationText           string
	KeepLabels, StopLabels []string
}

// New returns the state of a run that has not begun.
func (f Files) New(spec Spec, now time.Time) *State {
	s := &State{json: "{}"}
	s.Set("schema_version", schemaVersion)
	s.Set("run_id", spec.RunID)
	s.Set("created_at", Timestamp(now))
	s.Set("updated_at", Timestamp(now))
	s.Set("status", Initialized)
	s.Set("mode", spec.Mode)
	s.Set("goal", spec.Goal)
	s.Set("scope", cmp.Or(spec.Scope, WholeRepository))
	s.Set("metric.name", spec.Metric)
	s.Set("metric.direction", spec.Direction)
	for _, key := range []string{"metric.baseline", "metric.best", "metric.latest"} {
		s.Set(key, spec.Baseline)
	}
	s.Set("verify", spec.Verify)
	s.Set("guard", spec.Guard)
	if spec.Iterations > 0 {
		s.Set("iterations_cap", spec.Iterations)
	}
	if spec.MaxNoProgress > 0 {
		s.Set("max_no_progress", spec.MaxNoProgress)
	}
	if spec.Duration > 0 {
		s.Set("duration", spec.DurationText)
		s.Set("duration_seconds", int64(spec.Duration.Seconds()))
		s.SetDeadline(now.Add(spec.Duration))
	}
	s.Set("label_requirements.keep", append([]string{}, spec.KeepLabels...))
	s.Set("label_requirements.stop", append([]string{}, spec.StopLabels...))
	s.Set("stop_condition", spec.StopCondition)
	f.Describe(s)
	for _, key := range []string{"total_iterations", "kept", "discarded", "needs_human", "consecutive_discards"} {
		s.Set("stats."+key, 0)
	}
	s.Finish(Initialized)
	s.Set(BackgroundActive, spec.Mode == Background)
	return s
}

// Describe makes the state say where these files are.
func (f Files) Describe(s *State) {
	s.Set("artifact_paths.results", f.Results)
	s.Set("artifact_paths.state", f.State)
}

// SetDeadline sets the time at which the run must end.
func (s *State) SetDeadline(t time.Time) { s.Set("deadline_at", t.UTC().Format(time.RFC3339)) }

// Deadline returns the time at which the run must end, if there is one.
func (s *State) Deadline() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s.Text("deadline_at"))
	return t, err == nil
}

// Finish sets the status and lowers every flag.
func (s *State) Finish(status string) {
	s.Set("status", status)
	for _, flag := range []string{StopRequested, NeedsHuman, BackgroundActive, StopReady} {
		s.Set(flag, false)
	}
}

// Finished reports whether the status is a final one.
func (s *State) Finished() bool { return s.Text("status") == Completed || s.Text("status") == Stopped }

// MissingLabels returns the labels required to "keep" or to "stop" that are not among labels.
func (s *State) MissingLabels(purpose string, labels []string) []string {
	return slices.DeleteFunc(s.List("label_requirements."+purpose), func(label string) bool { return slices.Contains(labels, label) })
}

// SetLast makes r the last iteration. It leaves the counters alone.
func (s *State) SetLast(r Result) {
	keep, stop := s.MissingLabels("keep", r.Labels), s.MissingLabels("stop", r.Labels)
	set := func(key string, value any) { s.Set("last_iteration."+key, value) }
	if s.Count("last_iteration.iteration") != r.Iteration {
		s.Set("last_iteration", struct{}{})
	}
	set("iteration", r.Iteration)
	set("decision", r.Decision)
	set("metric_value", r.Value)
	set("change_summary", &r.Summary) // present even when empty
	set("labels", append([]string{}, r.Labels...))
	set("timestamp", Timestamp(r.Time))
	set("keep_labels_satisfied", len(keep) == 0)
	set("stop_labels_satisfied", len(stop) == 0)
	set("missing_keep_labels", keep)
	set("missing_stop_labels", stop)
	s.Set(StopReady, r.Decision == Keep && len(stop) == 0)
}

// What a supervisor should do next.
const (
	Relaunch = "relaunch"
	Stop     = "stop"
	AskHuman = "needs_human"
)

// Next says what a supervisor should do with the run, and why.
func (s *State) Next(now time.Time) (decision, reason string) {
	deadline, timed := s.Deadline()
	reached := func(count, limit string) bool { return s.Count(limit) > 0 && s.Count(count) >= s.Count(limit) }
	switch {
	case s.Flag(StopRequested):
		return Stop, "stop_requested"
	case s.Flag(NeedsHuman):
		return AskHuman, "human_input_required"
	case timed && !now.Before(deadline):
		return Stop, "duration_elapsed"
	case reached("stats.total_iterations", "iterations_cap"):
		return Stop, "iteration_cap_reached"
	case reached("stats.consecutive_discards", "max_no_progress"):
		return Stop, "no_progress"
	case s.Finished():
		return Stop, "state_" + s.Text("status")
	case s.Flag(StopReady) && len(s.List("label_requirements.stop")) > 0:
		return Stop, "stop_labels_satisfied"
	}
	return Relaunch, "ready_for_next_iteration"
}

// MeasuredBy is the key that names the hone run which the file mirrors.
const MeasuredBy = "hone.run"
