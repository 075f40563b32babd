package loop

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Amendment is a change that the user made to a run, with all that was measured to
// check it. It is one line of the journal, so a run is amended wholly or not at all.
type Amendment struct {
	// Changes are as the user was shown them.
	Changes []run.Clause `json:"changes,omitempty"`
	// Refused says why a live run could not take it up. Then only Actions counts.
	Refused string `json:"refused,omitempty"`
	// Actions is how many ids had been given out by the end of it.
	Actions int `json:"actions,omitempty"`

	Contract contract.Contract `json:"contract,omitzero"`
	// Chain is the whole branch from now on. Dropped are the keeps that it has lost.
	Chain   []Link    `json:"chain,omitempty"`
	Dropped []Dropped `json:"dropped,omitempty"`
	Ideas   []string  `json:"ideas,omitempty"`
	Offer   *Offer    `json:"offer,omitempty"`

	Examined
}

// Dropped is a keep that has left the branch.
type Dropped struct {
	Iteration int    `json:"iteration"`
	Why       string `json:"why"`
	// Absorbed means that nobody rejected it: the run's new start has it.
	Absorbed bool `json:"absorbed,omitempty"`
}

// amended is what amendments have left to be told.
type amended struct {
	// history has a clause for each change.
	history []run.Clause
	refused string
	failing []Failing
	// rewritten means that one of them has changed the branch.
	rewritten bool
	// rows is how many rows the run had when its contract or its branch last changed.
	rows int
}

// Unfit returns the ending of a run whose branch fails its own contract, so that no
// attempt could be kept on it. It is nil for any other run.
func (m *Machine) Unfit() *run.Ending {
	i := slices.IndexFunc(m.amended.failing, func(f Failing) bool { return f.Blocks })
	if i < 0 {
		return nil
	}
	f := m.amended.failing[i]
	return &run.Ending{Status: run.Blocker, Reason: fmt.Sprintf("%s fails the contract: %s", f.Link, f.Detail),
		Detail: text.Paragraphs(f.Output, "Nothing can be kept on top of it, so "+f.Remedy()+", or loosen the contract. Then run `hone resume`.")}
}

// Amendments returns what the user has changed, oldest first.
func (m *Machine) Amendments() []run.Clause { return m.amended.history }

// Amended reports whether the user has changed anything.
func (m *Machine) Amended() bool { return len(m.amended.history) > 0 }

// Refused says why the newest amendment changed nothing, or returns "".
func (m *Machine) Refused() string {
	if m.amended.refused == "" {
		return ""
	}
	return "The last amendment changed nothing: " + m.amended.refused
}

// Rewritten reports whether the branch may have to move other than forwards.
func (m *Machine) Rewritten() bool { return m.amended.rewritten }

// Current returns the contract with the limits that resumes have added to.
func (m *Machine) Current() contract.Contract {
	c := m.Contract
	c.Iterations, c.Caps = m.Cap, m.Caps
	return c
}

// Begins reports whether an action opens new work, which an amendment should come before.
func (m *Machine) Begins(a Action) bool {
	return a.Iteration > m.started || a.Kind == Combine || a.Kind == Ask || a.Phase == PhaseReport && len(a.Members) == 0
}

func (m *Machine) amendmentWarnings() (warnings []string) {
	if refused := m.Refused(); refused != "" {
		warnings = append(warnings, refused)
	}
	for _, f := range m.amended.failing {
		warnings = append(warnings, fmt.Sprintf("The amended contract would not allow %s: %s. To be rid of it, %s.", f.Link, f.Detail, f.Remedy()))
	}
	if own := slices.DeleteFunc(m.Chain(), func(l Link) bool { return !l.ByHand() }); len(own) > 0 {
		warnings = append(warnings, "The branch and its figures include "+text.Count(len(own), "commit")+" that hone did not judge, because you put them there.")
	}
	if slices.ContainsFunc(m.chain, func(l Link) bool { return l.Merge }) {
		warnings = append(warnings, "What you merged into the branch counts as its gain or loss. `hone amend --onto REF` measures against REF instead.")
	}
	return warnings
}
