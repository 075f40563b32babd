package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/text"
)

// namesACost tells a number that is worth lowering from the constants in a tool's banner, which are exact too.
var namesACost = text.LazyRegexp(`(?i)alloc|byte|\bB/op|size|mem|rss|instr|param|quer|calls|tokens`)

// Outlook tells, after the baseline, what the run can detect and what it will cost.
func (m *Machine) Outlook() []string {
	p := m.profile()
	lines := []string{m.sensitivity(p), m.forecast(p)}
	if m.Model.Diluted() {
		lines = append(lines, "The metric follows the wall clock, so a pair that runs together shows about half of a gain. "+
			"That goes for the log and for --min-gain, but not for the final result, which is measured in turns.")
	}
	exact := slices.DeleteFunc(slices.Clone(p.ExactOthers), func(name string) bool {
		return name == m.Contract.Metric || !namesACost().MatchString(name)
	})
	if !p.Exact && len(exact) > 0 && m.Terms.Judge.TieBreak == "" {
		lines = append(lines, fmt.Sprintf("These numbers in the output are exact, and could settle ties with --tie-break: %s.", text.Few(exact)))
	}
	return append(lines, m.Advice()...)
}

func (m *Machine) sensitivity(p judge.Profile) string {
	switch {
	case m.Terms.Judge.MaxPairs == 1:
		return "One sample decides, so keeps will be unconfirmed."
	case p.Exact:
		return "The metric is exact: any gain counts, and each keep is confirmed by measuring both sides again."
	}
	amount := text.Percent
	if m.Model.AroundZero(m.Terms.Judge) {
		amount = func(share float64) string {
			return metric.Format(share*cmp.Or(math.Abs(m.Model.Baseline()), m.Model.Unit), m.Unit())
		}
	}
	line := fmt.Sprintf("Noise is %s a sample, so a gain of about %s will usually be proven at once.", amount(p.Noise), amount(p.Detectable))
	if p.SeedNoise > 0 {
		line = fmt.Sprintf("The metric varies by %s from seed to seed, so a gain of about %s will usually be proven at once, or less if it is alike on every seed.",
			amount(p.SeedNoise), amount(p.Detectable))
	}
	// Nothing that is to be lowered can gain more than all of it.
	if p.Detectable >= 1 && !m.Terms.Judge.Higher && !m.Model.AroundZero(m.Terms.Judge) {
		return fmt.Sprintf("Noise is %s a sample, which is too much for the few pairs that fit in --measure-time: hardly any gain will be proven at once.", amount(p.Noise))
	}
	if !m.Contract.TunerOnly() {
		line += " Smaller ones are held, and proven together."
	}
	return line
}

func (m *Machine) forecast(p judge.Profile) string {
	duration := func(seconds float64) string { return text.Duration(time.Duration(seconds * float64(time.Second))) }
	often := "once"
	if runs := math.Round(p.TypicalRuns); runs > 1 {
		often = fmt.Sprintf("about %.0f times", runs)
	}
	line := fmt.Sprintf("Verify takes %s, and runs %s for a typical attempt.", duration(p.VerifySeconds), often)
	// Only a first build has been seen so far. Later ones start from its output, so it is their upper bound.
	build := m.Baseline.firstSeconds - p.VerifySeconds
	builds := build > max(p.VerifySeconds, 1)
	if builds {
		line += fmt.Sprintf(" The first run took %s more, to set up and build.", duration(build))
	}
	if m.Cap == 0 {
		return line
	}
	total := (float64(m.Cap)*p.TypicalRuns + 2*float64(m.Model.HeadlinePairs(m.Terms.Judge))) * p.VerifySeconds
	line += " That is " + duration(total) + " of verify for the whole run"
	// A set-up is paid once for each tree, so only without one is the extra time known to be a build.
	if builds && (m.Contract.Workspace.Build != "" || m.Contract.Workspace.Setup == "") {
		// An attempt, then its opponent in the same tree or in the other.
		const buildsEach = 3
		line += ", or up to " + duration(total+float64(m.Cap)*buildsEach*build) + " if rebuilding takes as long"
	}
	line += ", besides checkouts and the checks of each keep."
	if m.holds() && !m.Contract.TunerOnly() {
		line += " Held attempts may be measured for as long again as the agent works."
	}
	return line
}
