package land

import (
	"context"
	"fmt"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/measure/sampling"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// cost estimates the time in verify of so many pairs.
func (r *metricRun) cost(pairs int) time.Duration {
	return time.Duration(2 * float64(pairs) * r.m.Model.Profile(r.config).VerifySeconds * float64(time.Second))
}

// take measures commits as their run did, on seeds that the run never saw. What
// goes wrong with a command is returned as a *failure.
func (r *metricRun) take(ctx context.Context, q sampling.Request) ([]judge.Round, error) {
	q.Name, q.Caches, q.Rewrites = "land."+q.Name, r.m.Baseline.Caches, r.m.Baseline.Rewrites
	if err := r.hold(ctx, q.Candidate, q.Opponent); err != nil {
		return nil, err
	}
	t, err := r.journal.Take(ctx, q)
	switch {
	case err != nil:
		return nil, err
	case t.Fault != nil && t.Fault.Incumbent:
		return nil, fail(t.Fault.Reason, t.Fault.Detail+" on the commit that the result is compared with", t.Fault.Output)
	case t.Fault != nil:
		return nil, fail(t.Fault.Reason, t.Fault.Detail, t.Fault.Output)
	case len(t.Tampered) > 0:
		return nil, fail(run.OutOfScope, "the commands rewrote "+text.List(t.Tampered))
	}
	return t.Trial.Rounds, nil
}

// sample takes pairs of verify runs for as long as more says so.
func (r *metricRun) sample(ctx context.Context, name string, candidate, opponent sha.Commit, more func([]judge.Round) bool) ([]judge.Round, error) {
	return r.take(ctx, sampling.Request{Name: name, Kind: bench.Sample, Candidate: candidate, Opponent: opponent, More: more, Form: r.m.Baseline.Form})
}

func upTo(pairs int) func([]judge.Round) bool {
	return func(rounds []judge.Round) bool { return len(rounds) < pairs }
}

// guard runs once for a commit in a whole landing: the journal answers after that.
func (r *metricRun) guard(ctx context.Context, commit sha.Commit) (err error) {
	if r.m.Contract.Guard != "" {
		_, err = r.take(ctx, sampling.Request{Name: fmt.Sprintf("%.12s", commit), Kind: bench.Guard, Candidate: commit})
	}
	return err
}

// holdout fails a candidate that does worse than the opponent on the inputs that were held back.
// It returns the score, if there is one, either way.
func (r *metricRun) holdout(ctx context.Context, name string, candidate, opponent sha.Commit) (*run.Holdout, error) {
	if r.m.Contract.Holdout == "" {
		return nil, nil
	}
	q := sampling.Request{Name: name, Kind: bench.Holdout, Candidate: candidate, Form: r.m.Baseline.HoldoutForm}
	// A holdout that prints no number has nothing to compare, and only has to succeed.
	if len(q.Form.Pins) > 0 {
		q.Opponent, q.More = opponent, func(rounds []judge.Round) bool {
			more, _ := judge.Holdout(r.config, rounds)
			return more
		}
	}
	rounds, err := r.take(ctx, q)
	score := r.m.HoldoutScore(rounds)
	if f, failed := asFailure(err); failed {
		f.reason = run.HoldoutFailed
	} else if _, pass := judge.Holdout(r.config, rounds); len(rounds) > 0 && !pass {
		return score, fail(run.HoldoutFailed, "the holdout is worse: "+narrate.Holdout(score))
	}
	return score, err
}

// tieBreak compares two commits by the tie-break's number, of which lower is
// better, and also puts that in words.
func (r *metricRun) tieBreak(ctx context.Context, candidate, opponent sha.Commit, rounds []judge.Round) (judge.Comparison, string, error) {
	name := r.config.TieBreak
	if name == judge.TieBreakLines {
		net, err := r.repo.NetLines(ctx, opponent, candidate)
		return judge.Comparison{Effect: judge.Effect{Gain: float64(-net), Exact: true}}, fmt.Sprintf("%+d lines", net), err
	}
	var own []judge.Round
	for _, round := range rounds {
		ours, read := round.Candidate.Others[name]
		if theirs, both := round.Incumbent.Others[name]; read && both {
			own = append(own, judge.Round{Candidate: &judge.Sample{Value: ours}, Incumbent: &judge.Sample{Value: theirs}})
		}
	}
	unit := r.m.Baseline.Form.Units[name]
	tie := judge.Compare(judge.Config{Timing: metric.Timing(unit)}, own)
	return tie, fmt.Sprintf("%s %s → %s", name, metric.Format(tie.Incumbent, unit), metric.Format(tie.Candidate, unit)), nil
}
