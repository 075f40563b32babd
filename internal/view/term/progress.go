package term

import (
	"slices"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

// maxPoints is the length of the sparkline.
const maxPoints = 24

// point is one measured row.
type point struct {
	iteration int
	value     float64
	verdict   run.Verdict
}

// progress is what the footer shows. A copy stays valid, because no point is changed in place.
type progress struct {
	summary             run.Summary
	activity            string
	points              []point
	updated, phaseSince time.Time
	// first and last are the ends of the stretch over which the pace is taken.
	first, last milestone
}

// milestone is the run's clock when it had finished so many iterations.
type milestone struct {
	iterations int
	seconds    float64
	set        bool
}

// plot adds a row's point. A group has one, at its last member.
func (p *progress) plot(row run.Row) {
	if value, _ := row.Judged(); value != nil && row.Status != run.Rework && (row.Group == nil || row.Completes()) {
		p.points = append(p.points[max(0, len(p.points)-maxPoints+1):], point{row.Iteration, *value, narrate.Verdict(row)})
	}
}

// replot follows a row's new verdict. A late keep moves to the end, where it happened.
func (p *progress) replot(row run.Row) {
	p.points = slices.Clone(p.points)
	at := slices.IndexFunc(p.points, func(q point) bool { return q.iteration == row.Iteration })
	if at >= 0 {
		p.points[at].verdict = narrate.Verdict(row)
	}
	if row.Status == run.Keep {
		p.points = slices.DeleteFunc(p.points, func(q point) bool { return q.iteration == row.Iteration })
		p.plot(row)
	}
}

// doing is what the phase has come to: the agent's latest line, or a count of pairs.
func (p *progress) doing() string {
	if p.summary.Pairs > 0 {
		return text.Count(p.summary.Pairs, "pair") + " so far"
	}
	return p.activity
}

// update reports whether the phase has changed.
func (p *progress) update(s run.Summary, now time.Time) bool {
	// Between two actions there is no phase, which is not a change of phase.
	if s.Phase == "" {
		s.Phase, s.Stage = p.summary.Phase, p.summary.Stage
	}
	changed := s.Phase != p.summary.Phase
	if changed {
		p.phaseSince, p.activity = now, ""
	}
	// Measuring the baseline says nothing about the pace of iterations.
	here := milestone{s.Iterations, s.ElapsedSeconds, !s.HasMetric() || s.Baseline != nil}
	if !p.first.set {
		p.first, p.last = here, here
	} else if here.iterations > p.last.iterations {
		p.last = here
	}
	p.summary, p.updated = s, now
	return changed
}

func (p *progress) waiting() bool { return p.summary.Stage == run.Pausing }

// elapsed runs on between events.
func (p *progress) elapsed(now time.Time) time.Duration {
	return seconds(p.summary.ElapsedSeconds) + now.Sub(p.updated)
}

// left returns the time until the first cap, if that can be told. It is an
// estimate when it comes from the pace so far and not from the time budget.
func (p *progress) left(now time.Time) (left time.Duration, estimate, known bool) {
	s := p.summary
	if s.DurationSeconds > 0 {
		left, known = max(0, seconds(s.DurationSeconds)-p.elapsed(now)), true
	}
	done, toDo := p.last.iterations-p.first.iterations, s.IterationCap-s.Iterations
	if done < 1 || toDo < 1 || p.waiting() {
		return left, false, known
	}
	pace := (p.last.seconds - p.first.seconds) / float64(done)
	// An iteration that overruns takes nothing from those after it.
	current := max(0, pace-(p.elapsed(now).Seconds()-p.last.seconds))
	if atPace := seconds(current + pace*float64(toDo-1)); atPace >= time.Second && (!known || atPace < left) {
		return atPace, true, true
	}
	return left, false, known
}

func seconds(s float64) time.Duration { return time.Duration(min(s, 1e9) * float64(time.Second)) }
