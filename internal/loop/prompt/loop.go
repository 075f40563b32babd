// Package prompt writes what the agent is told. Every part of a prompt has its
// own allowance, so a prompt stays bounded however long the run has been, and
// nothing about the holdout is ever passed to a template. It is pure.
package prompt

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Allowances, in bytes.
const (
	// ContextBytes is shared by all context files.
	ContextBytes = 24 << 10
	// LessonBytes is for the lessons of other runs and tools.
	LessonBytes   = 6 << 10
	evidenceBytes = 8 << 10
)

//go:embed loop.tmpl
var loopSource string

var render = markdown.Templates(loopSource, nil)

// Material is what a prompt needs from outside the machine.
type Material struct {
	Context []text.File
	Lessons string
	// EarlierDeadEnds is what the function of that name returned.
	EarlierDeadEnds string
	// Patch is the attempt's diff, for a rework after a conflict.
	Patch string
}

type loopData struct {
	Contract                        contract.Contract
	Iteration, Cap, Plateau         int
	Baseline, Best, Sensitivity     string
	Timeout                         string
	Frozen, Lessons, MarkerProblem  string
	Context                         []text.File
	Keeps, DeadEnds, Recent, Others string
	Held, Undecided                 string
	EarlierDeadEnds                 string
	Steering                        []string
	Stance                          loop.Stance
	Web                             bool
	Plan, Hypothesis, Evidence      string
	Fault                           *run.Fault
}

// Loop returns the prompt for an action that calls the agent.
func Loop(m *loop.Machine, a loop.Action, material Material) (string, error) {
	attempt := m.Attempt(a.Iteration)
	past := history{m.Rows(), m.Unit()}
	d := loopData{
		Contract: m.Contract, Iteration: a.Iteration, Cap: m.Cap,
		Baseline:    metric.Format(m.Model.Baseline(), m.Unit()),
		Best:        metric.Format(m.Model.Best(), m.Unit()),
		Sensitivity: sensitivity(m),
		Timeout:     text.Duration(min(m.Contract.AgentTimeout, cmp.Or(a.Within, m.Contract.AgentTimeout))),
		Frozen:      frozen(m.Contract),
		Context:     text.Share(material.Context, ContextBytes),
		Lessons:     text.Head(material.Lessons, LessonBytes),
		Keeps:       past.keeps(), DeadEnds: past.deadEnds(), Recent: past.recent(),
		Held: past.held(m.Held()), Undecided: past.undecided(),
		EarlierDeadEnds: material.EarlierDeadEnds,
		Others:          others(m, a),
		Steering:        m.Steering, MarkerProblem: m.MarkerProblem(),
		Stance: attempt.Stance, Plateau: m.Ladder.Plateau(), Web: a.Web,
		Plan: attempt.Plan, Hypothesis: attempt.Hypothesis(), Fault: attempt.Fault,
	}
	d.Contract.Holdout, d.Contract.Hide = "", nil
	if a.Kind == loop.Rework {
		d.Evidence = attempt.Fault.Output + text.Head(material.Patch, evidenceBytes)
	}
	return render(string(a.Kind), d)
}

// frozen lists the frozen files, less any that might give the holdout away.
func frozen(c contract.Contract) string {
	files := slices.DeleteFunc(slices.Clone(c.Scope.Frozen), func(file string) bool {
		return c.Holdout != "" && !strings.Contains(c.Verify+" "+c.Guard, file)
	})
	return text.Line(strings.Join(files, ", "), 1000)
}

func sensitivity(m *loop.Machine) string {
	p := m.Model.Profile(m.Terms.Judge)
	switch {
	case m.Contract.Measuring.MinGain != "":
		return "A gain below " + m.Contract.Measuring.MinGain + " is discarded."
	case p.Exact || m.Terms.Judge.MaxPairs == 1:
		return "Any gain that hone can measure counts."
	}
	return "The metric is noisy, but small gains count too: hone holds a change that it cannot yet prove, measures it further, and proves such changes together."
}

// others lists what the other open iterations are trying. Those that have not
// said yet started from much the same prompt, so each is sent to a different
// idea by its slot, which no other call under way has.
func others(m *loop.Machine, a loop.Action) string {
	var lines []string
	undecided := 0
	for _, other := range m.Open {
		switch {
		case other.Iteration == a.Iteration || other.Verdict != nil:
		case other.Proposal != nil || other.Plan != "":
			lines = append(lines, fmt.Sprintf("- Iteration %d: %s", other.Iteration, text.Line(other.Hypothesis(), descriptionRunes)))
		case !other.Tuned:
			undecided++
		}
	}
	if undecided > 0 {
		lines = append(lines, fmt.Sprintf("- Agents still choosing: %d. They will think of the same ideas as you, so rank your candidates and take number %d; they take other numbers.",
			undecided, a.Slot+1))
	}
	return strings.Join(lines, "\n")
}
