package loop

import (
	"cmp"

	"github.com/hone/hone/internal/run"
)

// refuseTogether returns the ending of a run that asked for --pairing together
// and must not have it, or nil. An exact metric needs no quieter pairs, so it is
// simply measured in turns.
func (m *Machine) refuseTogether() *run.Ending {
	if !m.Terms.Judge.Together || !m.Model.Noisy {
		return nil
	}
	return togetherRefused(cmp.Or(m.Baseline.unpinnable, m.Model.UnfitTogether()), "")
}

func togetherRefused(why, output string) *run.Ending {
	if why == "" {
		return nil
	}
	if output != "" {
		output += "\n\n"
	}
	return &run.Ending{Status: run.Blocker, BadInput: true, Reason: "--pairing together is refused: " + why,
		Detail: output + "Start a new run without it."}
}

// Advice returns the settings that would let the run prove more of its gains.
func (m *Machine) Advice() []string {
	var advice []string
	if m.Baseline.unpinnable == "" && m.Model.GainsByTogether(m.Terms.Judge) {
		advice = append(advice, "Verify keeps one core busy, so --pairing together would probably cut the noise several times over. "+
			"It runs both sides at once, so use it only if verify can run beside itself.")
	}
	if m.holds() && !m.Stepping && !m.overlaps() && !m.Contract.TunerOnly() {
		advice = append(advice, "--overlap measures held attempts while the agent works, which costs no time. "+
			"Use it unless verify shares a GPU, a port or a database with the agent.")
	}
	return advice
}

// holds reports whether attempts of this run can be held at all.
func (m *Machine) holds() bool { return m.Model.Noisy && m.Terms.Judge.MaxPairs != 1 }
