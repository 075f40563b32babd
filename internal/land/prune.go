package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/awake"
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/text"
)

// pruner tries to do without each change in turn. Every removal is compared with
// the full result, not with the last, so small losses cannot add up.
type pruner struct {
	*metricRun
	history *history
	margin  float64
	pairs   int
	// full is the commit with every change, and tip the one with those in kept.
	full, tip string
	kept      []strand
}

func (r *metricRun) prune(ctx context.Context, h *history, strands []strand) ([]strand, error) {
	// A strand that undoes itself stays in the weave, where others may need it.
	queue := slices.DeleteFunc(slices.Clone(strands), strand.void)
	if len(queue) == 0 {
		return strands, nil
	}
	p := &pruner{metricRun: r, history: h, full: strands[len(strands)-1].to, kept: strands}
	p.tip = p.full
	p.margin, p.pairs = r.m.Model.Tolerance(r.config, r.Margin)
	p.pairs = cmp.Or(r.Pairs, p.pairs)
	if err := r.guardResult(ctx, h.base, p.full); err != nil {
		return nil, err
	}
	p.announce(queue)
	budget, cancel := awake.WithTimeout(ctx, r.PruneBudget)
	defer cancel()

	// The oldest are the likeliest to have been overtaken. One that others build
	// on waits until they have had their turn.
	var waiting []strand
	for _, s := range queue {
		if len(p.builtOn(s)) > 0 {
			waiting = append(waiting, s)
		} else if err := p.consider(budget, s); err != nil {
			return nil, err
		}
	}
	for _, s := range slices.Backward(waiting) {
		if err := p.consider(budget, s); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(r.result.Pruning, func(a, b Removal) int { return a.Iterations[0] - b.Iterations[0] })
	return p.kept, h.chain(ctx, p.kept)
}

func (p *pruner) announce(queue []strand) {
	if len(queue) == 1 {
		return
	}
	comparisons := len(queue)
	for _, s := range queue {
		if s.brokeTie() && p.config.TieBreak != judge.TieBreakLines {
			comparisons++
		}
	}
	p.notef("Pruning %s takes at most %d runs of verify, about %s, besides builds and checks; the budget is %s.\nA change goes only if the result without it is shown to be %s.",
		text.Count(len(queue), "change"), 2*p.pairs*comparisons, contract.Duration(p.cost(p.pairs*comparisons)), contract.Duration(p.PruneBudget), p.bar())
}

func (p *pruner) bar() string {
	if p.margin == 0 {
		return "no worse than the full result"
	}
	return fmt.Sprintf("within %.2g%% of the full result", 100*p.margin)
}

func (p *pruner) index(s strand) int {
	return slices.IndexFunc(p.kept, func(other strand) bool { return other.numbers[0] == s.numbers[0] })
}

// builtOn returns the iterations that still need s.
func (p *pruner) builtOn(s strand) (iterations []int) {
	for _, later := range p.kept[p.index(s)+1:] {
		if p.history.needs(later, s) {
			iterations = append(iterations, later.iterations()...)
		}
	}
	return iterations
}

// consider drops s, or records why it stays.
func (p *pruner) consider(budget context.Context, s strand) error {
	i := p.index(s)
	rest := slices.Delete(slices.Clone(p.kept), i, i+1)
	removal := Removal{Iterations: s.iterations(), Subject: s.subject}
	without, err := p.try(budget, s, rest, &removal)
	switch f, stays := asFailure(err); {
	case err == nil:
		removal.Dropped, removal.Reason, removal.Detail = true, NoWorse, p.without()+evidence(*removal.Without)
		p.kept, p.tip = rest, without
	case stays:
		removal.Reason, removal.Detail = f.reason, f.line
	case awake.Expired(budget):
		removal.Reason, removal.Detail = BudgetSpent, noBudget
	default:
		return err
	}
	if !removal.Dropped {
		p.kept[i].removal = &removal
	}
	p.result.Pruning = append(p.result.Pruning, removal)
	p.Note("  " + removal.String())
	return nil
}

// without introduces a finding about the result that is being tried.
func (p *pruner) without() string {
	if p.tip == p.full {
		return "without it: "
	}
	return "without it and what was dropped before: "
}

const noBudget = "the budget did not reach to a test; raise --prune-budget"

// try returns the commit that holds rest, or a *failure that says why s must stay.
func (p *pruner) try(budget context.Context, s strand, rest []strand, removal *Removal) (string, error) {
	deadline, _ := budget.Deadline()
	switch needing := p.builtOn(s); {
	case len(needing) > 0:
		return "", fail(status.Conflict, "removing it conflicts with "+attempts(needing))
	case !slices.ContainsFunc(rest, func(other strand) bool { return !other.void() }):
		return "", fail(OnlyChange, "no other change is left, so the gate decides")
	case p.pairs < 2:
		return "", fail(status.Inconclusive, "one pair of samples can show nothing; use --pairs")
	case time.Until(deadline) < p.cost(p.pairs):
		return "", fail(BudgetSpent, noBudget)
	}
	without, err := p.history.step(budget, p.tip, p.kept, rest)
	if err == nil {
		err = p.weigh(budget, s, without, removal)
	}
	if f, stays := asFailure(err); stays {
		f.line = p.without() + f.line
	}
	return without, err
}

// weigh holds a commit to all that a keep was held to.
func (p *pruner) weigh(ctx context.Context, s strand, without string, removal *Removal) error {
	rounds, err := p.sample(ctx, without, p.full, p.more)
	if err != nil {
		return err
	}
	c := judge.Compare(p.config, rounds)
	removal.Without = &c
	if err := p.holds(c); err != nil {
		return err
	}
	if s.brokeTie() {
		if err := p.weighTie(ctx, without, rounds); err != nil {
			return err
		}
	}
	if broken := p.m.Model.Constraints(p.config, judge.Trial{Base: p.m.Head, Rounds: rounds}); broken != "" {
		return fail(status.ConstraintFailed, broken)
	}
	if err := p.guard(ctx, without); err != nil {
		return err
	}
	return p.holdout(ctx, without, p.full)
}

// holds fails unless a comparison with the full result shows no loss worth having.
func (p *pruner) holds(c judge.Comparison) error {
	// A loss that shows is not excused by the default margin, which is there for noise.
	switch excused := within(c, p.margin); {
	case worse(c.Effect) && (!excused || p.Margin == 0):
		return fail(Worse, evidence(c))
	case !excused:
		return fail(status.Inconclusive, evidence(c)+", which is not shown to be "+p.bar())
	}
	return nil
}

// more asks for a number of pairs fixed in advance. Its one early look can only
// keep a change, so it adds no risk of dropping a good one.
func (p *pruner) more(rounds []judge.Round) bool {
	if len(rounds) == earlyLook {
		c := judge.Compare(p.config, rounds)
		c.Effect.Low = c.Effect.High
		if !within(c, p.margin) {
			return false
		}
	}
	return len(rounds) < p.pairs
}

// earlyLook gives each side each tree equally often.
const earlyLook = 8

// weighTie keeps a tie-break that still does its job. That is measured against
// the tip, where no earlier removal can have paid for it.
func (p *pruner) weighTie(ctx context.Context, without string, rounds []judge.Round) (err error) {
	if p.tip != p.full && p.config.TieBreak != judge.TieBreakLines {
		if rounds, err = p.sample(ctx, without, p.tip, func(rounds []judge.Round) bool { return len(rounds) < p.pairs }); err != nil {
			return err
		}
	}
	tie, err := p.tieBreak(ctx, without, p.tip, rounds)
	if err == nil && (worse(tie.Effect) || !within(tie, p.margin)) {
		return fail(status.TieBreak, p.tieText(tie))
	}
	return err
}
