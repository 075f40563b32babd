package loop

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// A cause is one way in which attempts come to nothing.
type cause struct {
	reasons []run.Reason
	// happened follows a count of attempts, which may be one.
	happened string
	// next is what to try. It follows the command that shows the newest such attempt.
	next string
}

// causes lists first what is easiest to mend, which settles a tie.
func causes(c contract.Contract) []cause {
	lost := cause{[]run.Reason{run.NotBetter, run.Explored}, "did not improve the metric",
		"show the agent where the cost is with `hone amend --profile CMD`, or give it a direction with `hone steer \"...\"`"}
	repeated := cause{[]run.Reason{run.Duplicate}, "repeated an earlier change", "give the agent new ideas with `hone amend --ideas FILE`"}
	switch {
	case c.TunerOnly():
		lost.next = "widen the marked ranges, or mark other constants, commit that, and follow it with `hone amend --onto HEAD`"
		repeated.next = lost.next
	case c.Profile != "":
		lost.next = "give the agent a direction with `hone steer \"...\"`, or more room with `hone amend --scope PATH`"
	}
	if c.Measuring.MinGain != "" {
		lost.happened += " by the --min-gain of " + c.Measuring.MinGain
	}
	return []cause{
		{[]run.Reason{run.NoChange}, "changed nothing", "check that the agent may edit files, and that the goal can be reached inside the scope"},
		{[]run.Reason{run.OutOfScope}, "changed files outside the scope", "if those files may change, allow them with `hone amend --scope PATH` or --allow-tests"},
		{[]run.Reason{run.Suppression}, "switched off a test or a lint rule", "if that is acceptable, run `hone amend --allow-suppressions`"},
		{[]run.Reason{run.Timeout}, "ran out of time", "raise the deadline that it met with `hone amend --agent-timeout D` or --verify-timeout"},
		{[]run.Reason{run.Crash}, "broke the build or verify", "check that the agent can run those commands in its own tree, which may need `hone amend --setup CMD` or --copy"},
		{[]run.Reason{run.NoMetric}, "left verify with no readable metric", "keep the code that prints the metric out of reach with `hone amend --forbid PATH`"},
		{[]run.Reason{run.GuardFailed}, "failed the guard", "say what must not change with `hone steer \"...\"`, or replace a guard that is too strict with `hone amend --guard CMD`"},
		{[]run.Reason{run.ConstraintFailed}, "broke a constraint", "if the gain is worth that price, loosen it with `hone amend --constraint BOUND`"},
		{[]run.Reason{run.HoldoutFailed}, "failed the holdout", "such gains fit only verify's inputs, so give it more varied ones with `hone amend --verify CMD`"},
		{[]run.Reason{run.Vetoed}, "won but did not pass the review", "close the shortcut in verify or the guard, or overrule the review of one attempt with `hone amend --try N`"},
		{[]run.Reason{run.Dropped}, "won but left the branch in an amendment", "go on under the new contract with `hone resume`"},
		repeated,
		{[]run.Reason{run.Inconclusive}, "could not be told from noise", "allow more pairs with `hone amend --measure-time D`, or measure something steadier, such as a count of instructions"},
		lost,
	}
}

// whyBarren tells the user of a run that kept nothing what became of its attempts,
// and what to try next. It is empty for any other run.
func (m *Machine) whyBarren(e run.Ending) string {
	// A blocker names its own cause, unless that is only that nothing was kept.
	if len(m.chain) > 0 || e.Status == run.GoalMet || e.Status == run.Blocker && !m.plateaued() {
		return ""
	}
	if m.counts.discards == 0 && e.Status == run.BudgetReached {
		return "Nothing was kept, because the budget ran out before the first attempt was judged. Give `hone resume` a larger one."
	}
	// The amendment may have been the cure for what went wrong before it.
	if advice := commonestCause(m.Contract, m.rows[m.amended.rows:], m.amended.rows > 0); advice != "" {
		return advice
	}
	return commonestCause(m.Contract, m.rows, false)
}

func commonestCause(c contract.Contract, rows []run.Row, sinceAmended bool) string {
	discards := slices.DeleteFunc(slices.Clone(rows), func(row run.Row) bool { return row.Status != run.Discard })
	if len(discards) == 0 {
		return ""
	}
	of := func(k cause) []run.Row {
		return slices.DeleteFunc(slices.Clone(discards), func(row run.Row) bool { return !slices.Contains(k.reasons, row.Reason) })
	}
	commonest := slices.MaxFunc(causes(c), func(a, b cause) int { return cmp.Compare(len(of(a)), len(of(b))) })
	examples := of(commonest)
	if len(examples) == 0 {
		return ""
	}
	share := fmt.Sprintf("%d of %s", len(examples), text.Count(len(discards), "attempt"))
	if sinceAmended {
		share += " since the last amendment"
	}
	return fmt.Sprintf("Nothing was kept: %s %s. Read `hone show %d`; %s.", share, commonest.happened, examples[len(examples)-1].Iteration, commonest.next)
}
