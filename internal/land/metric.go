package land

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/tune"
)

// metricRun lands the keeps of `hone run`. Its gate is the guard, a gain over
// the target, the constraints and the holdout.
type metricRun struct {
	*Landing
	m       *loop.Machine
	config  judge.Config
	journal measure.Journal
	// guarded is the last result that the guard was announced for.
	guarded sha.Commit
}

func newMetricRun(l *Landing, m *loop.Machine) *metricRun {
	c := m.Contract
	l.trees.Workspace, l.trees.Confined, l.trees.Hide = c.Workspace, c.Sandbox, c.Hide
	l.result.Metric, l.result.Unit = c.Metric, m.Unit()
	lab := &measure.Lab{Trees: l.trees, Commands: c.Commands(), Env: worker.MeasuringEnv(l.run.ID, c)}
	return &metricRun{Landing: l, m: m, config: m.Terms.Judge, journal: measure.Journal{Lab: lab, Store: l.trials, Rules: m.Rules(), Note: l.Note}}
}

func (r *metricRun) title() string { return loop.Subject(r.m.Contract.Goal, 0) }

func (r *metricRun) changes() (changes []change) {
	keeps := map[sha.Commit]run.Row{}
	for _, row := range run.Keeps(r.m.Rows()) {
		keeps[row.Commit] = row
	}
	for _, link := range r.m.Chain() {
		row, kept := keeps[link.Commit]
		if link.ByHand() || !kept {
			changes = append(changes, byHand(git.Logged{ID: link.Commit, Parent: link.Parent, Author: link.Author, Message: link.Message}))
			continue
		}
		if row.Unstated {
			row.Description = "change " + text.List(row.Files)
		}
		changes = append(changes, change{from: row.Base, to: row.Commit, subject: loop.Subject(row.Description, row.Iteration), keeps: []run.Row{row}})
	}
	return changes
}

func (r *metricRun) refine(ctx context.Context, s series) (series, error) {
	groundwork, keeps := s.split()
	h, strands, err := readHistory(ctx, r.repo, keeps)
	if err != nil {
		return s, err
	}
	strands = h.fold(strands)
	if err := h.chain(ctx, strands); err != nil {
		return s, err
	}
	for i, strand := range strands {
		switch {
		case strand.void():
			r.notef("Leaving out %s, which cancel out.", strand)
		case len(strand.keeps) > 1:
			r.notef("Folding %s into one commit, because they rewrite the same lines.", strand)
		}
		if strand.tuned() {
			strands[i].subject = r.tuning(ctx, strand.change)
		}
	}
	if r.Prune {
		strands, err = r.prune(ctx, h, strands)
		if err != nil {
			return s, err
		}
	}
	s = groundwork
	for _, strand := range strands {
		if !strand.void() {
			s.changes = append(s.changes, strand.change)
		}
	}
	if len(s.changes) == len(groundwork.changes) {
		s.changes = nil // groundwork is landed only for the sake of a keep
	}
	return s, nil
}

// tuning names what the tuner's keeps in a change come to.
func (r *metricRun) tuning(ctx context.Context, c change) string {
	scan := func(commit sha.Commit) (tune.Space, error) {
		files, err := worker.MarkedFiles(ctx, r.repo, commit, r.m.Contract.Scope)
		if err != nil {
			return tune.Space{}, err
		}
		return tune.Scan(files)
	}
	before, unreadBefore := scan(c.from)
	after, unreadAfter := scan(c.to)
	if unreadBefore != nil || unreadAfter != nil {
		return loop.Subject("tune parameters", 0)
	}
	return loop.Subject("tune "+text.Line(before.Describe(after.Current()), 300), 0)
}

func (r *metricRun) gate(ctx context.Context, s series) error {
	_, keeps := s.split()
	base, tip, c := keeps.onto, keeps.tip(), r.m.Contract
	// The number is fixed before the first pair, or noise would pass by stopping when it looks good.
	pairs := cmp.Or(r.Pairs, max(r.m.Model.HeadlinePairs(r.config), pairsToProve(keeps.changes)))
	r.result.Passed, r.result.Holdout = nil, nil
	if err := r.guardResult(ctx, base, tip); err != nil {
		return err
	}
	r.notef("Measuring the result against %s: %s of samples, about %s.", r.target.name, text.Count(pairs, "pair"), text.Duration(r.cost(pairs)))
	rounds, err := r.sample(ctx, "gate", tip, base, upTo(pairs))
	if err != nil {
		return r.explain(err)
	}
	gain := judge.Compare(r.config, rounds)
	r.result.Gain = run.HeadlineOf(gain)
	if err := r.confirm(ctx, keeps, gain, rounds); err != nil {
		return err
	}
	if broken := r.m.Model.Constraints(r.config, judge.Trial{Rounds: rounds}); broken != "" {
		return r.explain(fail(run.ConstraintFailed, broken))
	}
	r.result.Holdout, err = r.holdout(ctx, "gate", tip, base)
	if err != nil {
		return r.explain(err)
	}
	for _, part := range [][2]string{{"guard", c.Guard}, {"constraints", text.List(c.Measuring.Constraints)}, {"holdout", c.Holdout}} {
		if part[1] != "" {
			r.result.Passed = append(r.result.Passed, part[0])
		}
	}
	if slack := r.m.Model.Each(r.config, rounds, true).Slack; slack != "" {
		r.result.Passed = append(r.result.Passed, "cases ("+slack+")")
	}
	r.warnOfGaps(keeps, gain)
	return nil
}

func (r *metricRun) warnOfGaps(keeps series, gain judge.Comparison) {
	if r.m.Contract.Guard == "" {
		r.warnf("The run has no guard, so nothing but the metric was checked.")
	}
	if !gain.Effect.Exact && !gain.Effect.Bounded {
		r.warnf("The gain is unconfirmed: one pair of samples cannot tell it from noise. Use --pairs for more.")
	}
	for _, c := range keeps.changes {
		for _, row := range c.keeps {
			if row.Suspect != "" {
				r.warnf("Attempt %d is suspect: %s.", row.Iteration, row.Suspect)
			}
			if row.Fails != "" {
				r.warnf("Attempt %d fails the amended contract: %s.", row.Iteration, row.Fails)
			}
			if row.Unreviewed != "" {
				r.warnf("Attempt %d was not reviewed, because %s.", row.Iteration, row.Unreviewed)
			}
		}
	}
}

// guardResult runs the guard and, if that fails, finds out whose fault it is.
func (r *metricRun) guardResult(ctx context.Context, base, tip sha.Commit) error {
	if r.m.Contract.Guard == "" || r.guarded == tip {
		return nil
	}
	r.guarded = tip
	r.Note("Running the guard.")
	err := r.guard(ctx, tip)
	if f, failed := asFailure(err); failed {
		if _, too := asFailure(r.guard(ctx, base)); too {
			f.more = append(f.more, fmt.Sprintf("The guard fails on %s without the keeps too, so mend that first.", r.target.name))
		}
	}
	return r.explain(err)
}

// confirm wants a gain on the metric or, from tie-break keeps, one on their own
// number at no cost to the metric.
func (r *metricRun) confirm(ctx context.Context, keeps series, gain judge.Comparison, rounds []judge.Round) error {
	if better(gain.Effect) {
		return nil
	}
	margin, _ := r.m.Model.Tolerance(r.config, 0)
	if slices.ContainsFunc(keeps.changes, change.brokeTie) && within(gain, margin) {
		tie, words, err := r.tieBreak(ctx, keeps.tip(), keeps.onto, rounds)
		if err != nil || better(tie.Effect) {
			r.result.Passed = append(r.result.Passed, "tie-break ("+words+")")
			return err
		}
	}
	advice := ""
	if e := gain.Effect; e.Bounded && e.High > 0 {
		advice = fmt.Sprintf("The samples leave it open. `--pairs %d` would halve the interval; decide on a number once, since noise passes if tried often enough.", 4*gain.Pairs)
	}
	return r.explain(fail(NoGain, "fresh samples do not confirm a gain: "+r.result.gain(), advice))
}

func (c change) brokeTie() bool {
	return slices.ContainsFunc(c.keeps, func(row run.Row) bool { return row.Reason == run.TieBreak })
}

// better reports whether a gain is beyond the doubt that its samples can express.
func better(e judge.Effect) bool { return e.Gain > 0 && (!e.Bounded || e.Low > 0) }

// worse is the reverse, except that a single pair shows nothing.
func worse(e judge.Effect) bool { return e.Gain < 0 && (e.Exact || e.Bounded && e.High < 0) }

// within reports whether the samples rule out a loss beyond margin, a share of the incumbent.
func within(c judge.Comparison, margin float64) bool { return reaches(c, c.Effect.Low, margin) }

// mayBeWithin reports whether they leave room for a loss that is no larger.
func mayBeWithin(c judge.Comparison, margin float64) bool { return reaches(c, c.Effect.High, margin) }

// reaches holds one end of a comparison's interval to the margin. An exact effect is both its ends.
func reaches(c judge.Comparison, end, margin float64) bool {
	e := c.Effect
	if !e.Relative {
		margin *= math.Abs(c.Incumbent)
	}
	return e.Exact && e.Gain >= -margin || e.Bounded && end >= -margin
}
