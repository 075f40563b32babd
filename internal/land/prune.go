package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// pruner tries to do without each unit in turn. Every removal is compared with
// the full result, not with the last, so small losses cannot add up.
type pruner struct {
	*metricRun
	history *history
	// margin and pairs are those of the unit that is being tried.
	margin float64
	pairs  int
	// full is the commit with every change, and tip the one with those in kept.
	full, tip sha.Commit
	kept      []strand
}

func (r *metricRun) prune(ctx context.Context, h *history, strands []strand) ([]strand, error) {
	queue := units(strands, r.m.Model.Profile(r.config).Exact)
	if len(queue) == 0 {
		return strands, nil
	}
	full := strands[len(strands)-1].to
	p := &pruner{metricRun: r, history: h, full: full, tip: full, kept: strands}
	if err := r.guardResult(ctx, h.base, p.full); err != nil {
		return nil, err
	}
	p.announce(queue)
	// The budget runs on the journal's clock. A resumed landing so finds each trial
	// as affordable as it was the first time, and has only the rest of the budget left.
	r.journal.Limit = r.journal.Spent + r.PruneBudget
	defer func() { r.journal.Limit = 0 }()

	// The oldest are the likeliest to have been overtaken. One that others build
	// on waits until they have had their turn.
	var waiting []unit
	for _, u := range queue {
		if len(p.builtOn(u)) > 0 {
			waiting = append(waiting, u)
		} else if err := p.consider(ctx, u); err != nil {
			return nil, err
		}
	}
	for _, u := range slices.Backward(waiting) {
		if err := p.consider(ctx, u); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(r.result.Pruning, func(a, b Removal) int { return a.Iterations[0] - b.Iterations[0] })
	return p.kept, h.chain(ctx, p.kept)
}

// terms returns the margin and the pairs for trying a unit. The default margin
// is there for noise, and a real gain may be smaller. So a unit goes only if the
// samples also rule out a loss of half of what it was kept for.
func (p *pruner) terms(u unit) (margin float64, pairs int) {
	margin, pairs = p.m.Model.Tolerance(p.config, p.Margin)
	if half := u.provenGain() / 2; p.Margin == 0 && half > 0 && half < margin {
		margin, pairs = p.m.Model.Tolerance(p.config, half)
	}
	return margin, cmp.Or(p.Pairs, pairs)
}

func (p *pruner) announce(queue []unit) {
	if len(queue) == 1 {
		return
	}
	changes, total := 0, 0
	for _, u := range queue {
		margin, pairs := p.terms(u)
		if u.brokeTie() && p.config.TieBreak != judge.TieBreakLines {
			pairs *= 2
		}
		p.margin, changes, total = max(p.margin, margin), changes+len(u), total+pairs
	}
	p.notef("Pruning %s takes at most %d runs of verify, about %s, besides builds and checks; the budget is %s.\nA change goes only if the result without it is shown to be %s.",
		text.Count(changes, "change"), 2*total, text.Duration(p.cost(total)), text.Duration(p.PruneBudget), p.bar())
}

func (p *pruner) bar() string {
	if p.margin == 0 {
		return "no worse than the full result"
	}
	return fmt.Sprintf("within %.2g%% of the full result", 100*p.margin)
}

// builtOn returns the changes outside a unit that still need it.
func (p *pruner) builtOn(u unit) (needing []change) {
	for _, other := range p.kept {
		if !u.has(other) && slices.ContainsFunc(u, func(s strand) bool { return p.history.needs(other, s) }) {
			needing = append(needing, other.change)
		}
	}
	return needing
}

// consider drops a unit, or records why it stays.
func (p *pruner) consider(ctx context.Context, u unit) error {
	p.margin, p.pairs = p.terms(u)
	rest := slices.DeleteFunc(slices.Clone(p.kept), u.has)
	removal := Removal{Iterations: u.iterations(), Subject: u[0].subject}
	if len(u) > 1 {
		removal.Subject = fmt.Sprintf("a group of %d changes", len(u))
	}
	without, err := p.try(ctx, u, rest, &removal)
	switch f, stays := asFailure(err); {
	case err == nil:
		removal.Dropped, removal.Reason, removal.Detail = true, NoWorse, p.without(u)+evidence(*removal.Without)
		p.kept, p.tip = rest, without
	case stays:
		removal.Reason, removal.Detail = f.reason, f.line
	case errors.Is(err, measure.ErrOutOfTime):
		removal.Reason, removal.Detail = BudgetSpent, noBudget
	default:
		return err
	}
	for i, s := range p.kept {
		if u.has(s) {
			p.kept[i].removal = &removal
		}
	}
	p.result.Pruning = append(p.result.Pruning, removal)
	p.Note("  " + removal.String())
	return nil
}

// without introduces a finding about the result that is being tried.
func (p *pruner) without(u unit) string {
	what := "it"
	if len(u) > 1 {
		what = "the whole group"
	}
	if p.tip != p.full {
		what += " and what was dropped before"
	}
	return "without " + what + ": "
}

const noBudget = "the budget did not reach to a test; raise --prune-budget"

// try returns the commit that holds rest, or a *failure that says why u must stay.
func (p *pruner) try(ctx context.Context, u unit, rest []strand, removal *Removal) (sha.Commit, error) {
	switch needing := p.builtOn(u); {
	case len(needing) > 0:
		return "", fail(run.Conflict, "removing it conflicts with "+names(needing))
	case !slices.ContainsFunc(rest, func(other strand) bool { return !other.void() && len(other.keeps) > 0 }):
		return "", fail(OnlyChange, "no other change is left, so the gate decides")
	case p.pairs < 2:
		return "", fail(run.Inconclusive, "one pair of samples can show nothing; use --pairs")
	case p.journal.Limit-p.journal.Spent < p.cost(p.pairs):
		return "", fail(BudgetSpent, noBudget)
	}
	without, err := p.history.step(ctx, p.tip, p.kept, rest)
	if err == nil {
		err = p.weigh(ctx, u, without, removal)
	}
	if f, stays := asFailure(err); stays {
		f.line = p.without(u) + f.line
	}
	return without, err
}

// weigh holds a commit to all that a keep was held to.
func (p *pruner) weigh(ctx context.Context, u unit, without sha.Commit, removal *Removal) error {
	name := fmt.Sprintf("without-%d", removal.Iterations[0])
	rounds, err := p.sample(ctx, name, without, p.full, p.more)
	if err != nil {
		return err
	}
	c := judge.Compare(p.config, rounds)
	removal.Without = &c
	if err := p.holds(c); err != nil {
		return err
	}
	if u.brokeTie() {
		if err := p.weighTie(ctx, name, without, rounds); err != nil {
			return err
		}
	}
	if broken := p.m.Model.Constraints(p.config, judge.Trial{Base: string(p.m.Head), Rounds: rounds}); broken != "" {
		return fail(run.ConstraintFailed, broken)
	}
	if err := p.guard(ctx, without); err != nil {
		return err
	}
	score, err := p.holdout(ctx, name, without, p.full)
	if err != nil && score != nil {
		return fail(run.HoldoutFailed, "the holdout is worse") // without the score, since this goes into a commit's message
	}
	return err
}

// holds fails unless a comparison with the full result shows no loss worth having.
func (p *pruner) holds(c judge.Comparison) error {
	// A loss that shows is not excused by the default margin, which is there for noise.
	switch excused := within(c, p.margin); {
	case worse(c.Effect) && (!excused || p.Margin == 0):
		return fail(Worse, evidence(c))
	case !excused:
		return fail(run.Inconclusive, evidence(c)+", which is not shown to be "+p.bar())
	}
	return nil
}

// more asks for a number of pairs fixed in advance. Its one early look can only
// keep a change, so it adds no risk of dropping a good one.
func (p *pruner) more(rounds []judge.Round) bool {
	return len(rounds) < p.pairs && (len(rounds) != earlyLook || mayBeWithin(judge.Compare(p.config, rounds), p.margin))
}

// earlyLook gives each side each tree equally often.
const earlyLook = 8

// weighTie keeps a tie-break that still does its job. That is measured against
// the tip, where no earlier removal can have paid for it.
func (p *pruner) weighTie(ctx context.Context, name string, without sha.Commit, rounds []judge.Round) (err error) {
	if p.tip != p.full && p.config.TieBreak != judge.TieBreakLines {
		rounds, err = p.sample(ctx, name+"-tie", without, p.tip, upTo(p.pairs))
		if err != nil {
			return err
		}
	}
	tie, words, err := p.tieBreak(ctx, without, p.tip, rounds)
	if err == nil && (worse(tie.Effect) || !within(tie, p.margin)) {
		return fail(run.TieBreak, words)
	}
	return err
}
