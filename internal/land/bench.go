package land

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/trial"
)

// quietFor is how long measuring may go on before it says how far it is.
const quietFor = 30 * time.Second

// meter measures commits as their run did, on seeds that the run never saw. What
// goes wrong with a command is returned as a *failure.
type meter struct {
	lab      *measure.Lab
	baseline loop.Baseline
	config   judge.Config
	profile  judge.Profile
	rules    trial.Rules
	note     func(string)
	// trials counts the series of runs, to give each a log of its own.
	trials int
	// guarded holds the commits that have passed the guard.
	guarded map[string]bool
}

func newMeter(trees host.Trees, runID string, m *loop.Machine, note func(string)) *meter {
	rules := m.Rules()
	rules.Seed = rand.Int64()
	return &meter{
		rules:    rules,
		lab:      &measure.Lab{Trees: trees, Commands: m.Contract.Commands(), Env: worker.MeasuringEnv(runID, m.Contract)},
		baseline: m.Baseline, config: m.Terms.Judge, profile: m.Model.Profile(m.Terms.Judge),
		note: note, guarded: map[string]bool{},
	}
}

// cost estimates the time in verify of so many pairs.
func (b *meter) cost(pairs int) time.Duration {
	return time.Duration(2 * float64(pairs) * b.profile.VerifySeconds * float64(time.Second))
}

func (b *meter) begin(kind loop.Kind) loop.Action {
	b.trials++
	a := loop.Action{Kind: kind, Trial: fmt.Sprintf("land.%d", b.trials), Caches: b.baseline.Caches}
	a.ID = a.Trial
	return a
}

func (b *meter) do(ctx context.Context, a loop.Action, form *bench.Form) (bench.Result, error) {
	a.Seed = cmp.Or(a.Seed, trial.HomeSeed(b.rules.Seed))
	o, err := b.lab.Do(ctx, a.Job(form))
	tampered := slices.DeleteFunc(o.Tampered, func(path string) bool { return slices.Contains(b.baseline.Rewrites, path) })
	switch f := o.Fault; {
	case err != nil:
		return o, err
	case f != nil && f.Incumbent:
		return o, fail(f.Reason, f.Detail+" on the commit that the result is compared with", f.Output)
	case f != nil:
		return o, fail(f.Reason, f.Detail, f.Output)
	case len(tampered) > 0:
		return o, fail(run.OutOfScope, "the commands rewrote "+list(tampered))
	}
	return o, nil
}

func (b *meter) guard(ctx context.Context, commit string) error {
	if b.lab.Commands.Guard == "" || b.guarded[commit] {
		return nil
	}
	a := b.begin(loop.Guard)
	a.Takes = []loop.Take{{Commit: commit, Inspect: true}}
	_, err := b.do(ctx, a, b.baseline.Form)
	b.guarded[commit] = err == nil
	return err
}

// sample takes pairs of verify runs for as long as more says so.
func (b *meter) sample(ctx context.Context, candidate, incumbent string, more func([]judge.Round) bool) ([]judge.Round, error) {
	return b.pairs(ctx, b.begin(loop.Sample), b.baseline.Form, candidate, incumbent, more)
}

func (b *meter) pairs(ctx context.Context, a loop.Action, form *bench.Form, candidate, incumbent string, more func([]judge.Round) bool) ([]judge.Round, error) {
	t := trial.Trial{Name: a.Trial, Candidate: candidate, Opponent: incumbent}
	for said := time.Now(); more(t.Rounds); {
		a.Round = t.Round(b.rules, trial.Pair)
		for i, take := range a.Takes {
			a.Takes[i].Inspect = !take.Incumbent && len(t.Rounds) == 0
		}
		o, err := b.do(ctx, a, form)
		if o.Fault != nil && b.mayBeFlake(&t, *o.Fault) {
			continue
		}
		if err != nil {
			return nil, err
		}
		b.rules.Usual.Pass()
		t.Add(bench.Sort(a.Round, o.Readings))
		if time.Since(said) > quietFor {
			b.note("… " + text.Count(len(t.Rounds), "pair") + " taken")
			said = time.Now()
		}
	}
	return t.Rounds, nil
}

// mayBeFlake counts a failed round, and reports whether to take it again.
func (b *meter) mayBeFlake(t *trial.Trial, f run.Fault) bool {
	timedOut := f.Reason == run.Timeout
	t.Fail(f.Incumbent, timedOut)
	if f.Incumbent {
		b.rules.Usual.Fail(timedOut)
	}
	return !b.rules.Usual.Stopped() && !t.Broken(b.rules.Usual)
}

// holdout fails a candidate that does worse than the incumbent on the inputs that were held back.
func (b *meter) holdout(ctx context.Context, candidate, incumbent string) error {
	if b.lab.Commands.Holdout == "" {
		return nil
	}
	a, form, pass := b.begin(loop.Holdout), b.baseline.HoldoutForm, true
	var err error
	if len(form.Pins) == 0 {
		a.Takes = []loop.Take{{Commit: candidate}}
		_, err = b.do(ctx, a, form)
	} else {
		_, err = b.pairs(ctx, a, form, candidate, incumbent, func(rounds []judge.Round) (more bool) {
			more, pass = judge.Holdout(b.config, rounds)
			return more
		})
	}
	if f, failed := asFailure(err); failed {
		f.reason = run.HoldoutFailed
	} else if err == nil && !pass {
		return fail(run.HoldoutFailed, "the holdout is worse")
	}
	return err
}

// tieBreak compares two commits by the tie-break's number, of which lower is better.
func (b *meter) tieBreak(ctx context.Context, candidate, incumbent string, rounds []judge.Round) (judge.Comparison, error) {
	name := b.config.TieBreak
	if name == judge.TieBreakLines {
		net, err := b.lab.Trees.Site.Repo.NetLines(ctx, incumbent, candidate)
		return judge.Comparison{Candidate: float64(net), Effect: judge.Effect{Gain: float64(-net), Exact: true}}, err
	}
	var own []judge.Round
	for _, r := range rounds {
		ours, read := r.Candidate.Others[name]
		if theirs, both := r.Incumbent.Others[name]; read && both {
			own = append(own, judge.Round{Candidate: &judge.Sample{Value: ours}, Incumbent: &judge.Sample{Value: theirs}})
		}
	}
	return judge.Compare(judge.Config{Timing: metric.Timing(b.baseline.Form.Units[name])}, own), nil
}

func (b *meter) tieText(tie judge.Comparison) string {
	name := b.config.TieBreak
	if name == judge.TieBreakLines {
		return fmt.Sprintf("%+.0f lines", tie.Candidate)
	}
	unit := b.baseline.Form.Units[name]
	return fmt.Sprintf("%s %s → %s", name, metric.Format(tie.Incumbent, unit), metric.Format(tie.Candidate, unit))
}
