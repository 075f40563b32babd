package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// applyProbe draws the conclusions from what the commands made of the wrecked scope.
func (m *Machine) applyProbe(o Outcome) {
	b := &m.Baseline
	b.probe, b.GuardBlind = o, o.GuardBlind
	b.Blind = m.wreckReadsAsUsual() && (o.Emptied == nil || m.resemblesBaseline(*o.Emptied))
	b.unpinnable, m.usual = o.Unpinnable, b.failures
	refusal := cmp.Or(m.refuseSharedBuild(), m.refuseHiddenFailure())
	// A resume probes again, so that it cannot get round a refusal.
	b.probed, m.halted = refusal == nil, cmp.Or(refusal, m.refuseTogether())
}

func (m *Machine) wreckReadsAsUsual() bool {
	readings := m.Baseline.probe.Readings
	return len(readings) > 0 && m.resemblesBaseline(readings[0].Sample.Value)
}

// borrowsBuild reports whether a tree that could not have given the baseline's
// value gave it, though the wreck shows once it is built.
func (m *Machine) borrowsBuild() bool {
	shared := m.Baseline.probe.Shared
	if shared == nil || shared.Borrowed == nil || m.wreckReadsAsUsual() {
		return false
	}
	// One reading of a noisy metric may stray. A verify that passes where it had failed is enough.
	failedOnWreck := len(m.Baseline.probe.Readings) == 0
	return m.resemblesBaseline(*shared.Borrowed) || m.Model.Noisy && failedOnWreck && shared.Path != ""
}

const sharedBuildCure = "Build into the tree, with a relative path such as build/app, and have verify and the guard run that."

func (m *Machine) refuseSharedBuild() *run.Ending {
	if !m.borrowsBuild() {
		return nil
	}
	probe := m.Baseline.probe
	// A metric that counts files gives its value anywhere, even where the build fails.
	if probe.Shared.Path == "" && !probe.Shared.Copied {
		return nil
	}
	return &run.Ending{Status: run.Blocker, BadInput: true,
		Reason: "the trees share one build, in " + cmp.Or(probe.Shared.Path, "a place outside them"),
		Detail: text.Paragraphs("Verify gave its usual reading in a tree whose files in scope were wrecked and which had never been built, so it ran what another tree had built. "+
			"Both sides of every comparison would run the same program.", sharedBuildCure+" `hone amend` gives this run the new commands.")}
}

// wreckPassesForAGain reports whether a change that only breaks the code would be kept.
func (m *Machine) wreckPassesForAGain() bool {
	const clearGain = 0.25 // of the best sample, so that one lucky reading is not enough
	b := m.Baseline
	if len(b.probe.Readings) == 0 || m.Contract.Guard != "" && !b.GuardBlind {
		return false
	}
	loss := m.Loss(b.probe.Readings[0].Sample.Value)
	candidate, incumbent := values(b.rounds)
	return !slices.ContainsFunc(slices.Concat(candidate, incumbent), func(value float64) bool {
		return loss >= m.Loss(value)-clearGain*math.Abs(m.Loss(value))
	})
}

// refuseHiddenFailure applies only to a metric that hone takes from the process
// itself, which a crash always improves. A printed one may rightly be lower for
// a wrecked file, as a count of warnings is.
func (m *Machine) refuseHiddenFailure() *run.Ending {
	probe := m.Baseline.probe
	if probe.VerifyTrap == "" || !metric.Builtin(m.Contract.Metric) || !m.wreckPassesForAGain() {
		return nil
	}
	shown := fmt.Sprintf("With every file in scope wrecked, verify exited with code 0 and read %s, against the baseline's %s. ",
		metric.Format(probe.Readings[0].Sample.Value, m.Unit()), metric.Format(m.Model.Baseline(), m.Unit()))
	guard := "There is no guard to stop such a change."
	if m.Baseline.GuardBlind {
		guard = strings.TrimSpace("The guard passed too. " + probe.GuardTrap)
	}
	return &run.Ending{Status: run.Blocker, BadInput: true, Reason: "a change that crashes would be kept as a gain",
		Detail: text.Paragraphs(shown+probe.VerifyTrap, guard, "Mend the commands with `hone amend`, then run `hone resume`.")}
}

// probeWarnings returns what the probe gave cause to doubt, but not to refuse.
func (m *Machine) probeWarnings() (warnings []string) {
	b := m.Baseline
	warn := func(sentences ...string) {
		warnings = append(warnings, strings.TrimSpace(strings.Join(sentences, " ")))
	}
	switch trap := b.probe.VerifyTrap; {
	case b.Blind && !m.metricHasMoved():
		warn("VERIFY DOES NOT SEE THE WORKSPACE: it gave the baseline's value after every file in scope had been wrecked, "+
			"so no change can show. Usual causes: an absolute path to your checkout, an editable install, a stale build (add --build), or the wrong --scope.", trap)
	case trap != "" && (metric.Builtin(m.Contract.Metric) || m.wreckPassesForAGain()):
		warn("Verify passed after every file in scope had been wrecked, so only a guard can keep a broken change from passing for a gain.", trap)
	}
	if b.GuardBlind {
		warn("The guard passed after every file in scope had been wrecked, so it protects nothing.",
			cmp.Or(b.probe.GuardTrap, "Check that it runs the workspace's code, not your checkout's or an installed copy."))
	}
	switch shared := b.probe.Shared; {
	case shared != nil && shared.Path != "":
		warn("The build writes to "+shared.Path+", which all trees share and verify names. If that holds the program, both sides run the same one.", sharedBuildCure)
	case m.borrowsBuild() && !m.metricHasMoved():
		warn("The build writes outside the tree, and verify gave its usual reading in a tree that had never been built. Both sides may be running one program.", sharedBuildCure)
	}
	return warnings
}

// metricHasMoved reports whether some change has shown that verify sees the workspace.
func (m *Machine) metricHasMoved() bool {
	return slices.ContainsFunc(m.rows, func(row run.Row) bool {
		if row.Status == run.Keep && (row.Reason == run.Improved || row.Reason == run.InGroup) {
			return true
		}
		return row.Effect != nil && row.Effect.Exact && row.Effect.Gain != 0
	})
}
