// Package prompt writes what the agent is told. The parts that grow share one
// allowance, so a prompt stays bounded however long the run has been, and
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
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Allowances, in bytes.
const (
	// ContextBytes is shared by all context files.
	ContextBytes = 24 << 10
	// LessonBytes is for the lessons of other runs and tools.
	LessonBytes = 6 << 10
	// promptBytes is for all but the user's context and guidance. What a worker and
	// an adapter add must still fit in 24 KB.
	promptBytes = 22_000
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
	// Output and Profile are what verify and that command printed for the commit to be worked on.
	Output, Profile string
	// Code, if set, is asked which of a long profile's rows matter.
	Code func() Vocabulary
	// Patch is the attempt's diff, for a rework after a conflict.
	Patch string
}

type loopData struct {
	Contract                        contract.Contract
	Iteration, Cap, Plateau         int
	Standing, Sensitivity           string
	Timeout                         string
	Frozen, Lessons, MarkerProblem  string
	Context                         []text.File
	Keeps, DeadEnds, Recent, Others string
	Held, Undecided, Dropped        string
	Line                            *loop.Bearing
	LineValue, Steps, OtherLines    string
	Results                         results
	Profile, OutputFolder           string
	Notes, Idea                     string
	MaxNotes                        int
	EarlierDeadEnds                 string
	Steering                        []string
	Stance                          loop.Stance
	Web                             bool
	Plan, Hypothesis, Evidence      string
	Fault                           *run.Fault
	// Timing marks a time or a rate, Drifts a noisy metric, and ExactCases a suite that has no noise.
	Timing, Drifts, ExactCases bool

	profile *Profile
}

// Loop returns the prompt for an action that calls the agent.
func Loop(m *loop.Machine, a loop.Action, material Material) (string, error) {
	attempt := m.Attempt(a.Iteration)
	past, sight := newHistory(m), m.Sight(a.Base)
	d := &loopData{
		Contract: m.Contract, Iteration: a.Iteration, Cap: m.Cap,
		Timing: m.Terms.Judge.Timing, Drifts: drifts(m), ExactCases: !m.Model.Noisy && m.Terms.Judge.MaxPairs != 1 && len(m.Terms.Judge.Cases) > 1,
		Standing:    standing(m),
		Sensitivity: sensitivity(m),
		Timeout:     text.Duration(min(m.Contract.AgentTimeout, cmp.Or(a.Within, m.Contract.AgentTimeout))),
		Frozen:      text.Line(strings.Join(Frozen(m.Contract), ", "), 1000),
		Lessons:     text.Head(material.Lessons, LessonBytes),
		Keeps:       past.keeps(), DeadEnds: past.deadEnds(), Recent: past.recent(),
		Held: past.held(m.Held()), Undecided: past.undecided(), Dropped: past.dropped(),
		EarlierDeadEnds: material.EarlierDeadEnds,
		Others:          others(m, a), MarkerProblem: m.MarkerProblem(),
		Stance: attempt.Stance, Plateau: m.Ladder.Plateau(), Web: a.Web,
		Plan: attempt.Plan, Hypothesis: attempt.Hypothesis(), Fault: attempt.Fault,
		Notes: strings.TrimSpace(m.NotesFor(a)), MaxNotes: loop.MaxNotes, Idea: attempt.Idea,
		OutputFolder: OutputFolder(m.Contract, a.Slot), profile: &Profile{},
	}
	if b := m.Bearing(attempt); b != nil && a.Kind != loop.Learn {
		d.Line, d.LineValue, d.Steps = b, lineStanding(m, b), past.steps(b.Name)
		if len(b.Path) == 0 { // later, its idea is settled
			d.OtherLines = past.pastLines(b.Name)
		}
		d.Held, d.Undecided = "", "" // they are about the branch
	}
	d.Contract.Holdout, d.Contract.Hide = "", nil
	if a.Kind == loop.Rework {
		d.Evidence = attempt.Fault.Output + material.Patch
	} else {
		d.Results, d.profile = resultsOf(m, sight.Sample, material.Output), NewProfile(material.Profile, material.Output, material.Code)
	}
	if err := d.fit(string(a.Kind)); err != nil {
		return "", err
	}
	d.Context, d.Steering = text.Share(material.Context, ContextBytes), m.Steering
	return render(string(a.Kind), d)
}

// fit cuts the parts that grow, so that the named template fills no more than
// promptBytes. Each may have room in proportion to its weight, and what a short one
// leaves goes to the others. The record and the notes' file hold what is cut.
func (d *loopData) fit(name string) error {
	parts := []struct {
		text   *string
		weight int
		cut    func(string, int) string
	}{
		{&d.Evidence, 8, text.Ends}, {&d.Notes, 6, text.Ends},
		{&d.Profile, 5, func(_ string, room int) string { return d.profile.excerpt(room) }},
		{&d.Results.Cases, 4, func(_ string, room int) string { return d.Results.cases(min(room, casesBytes)) }},
		{&d.Results.Output, 3, text.Ends}, {&d.Results.Others, 1, text.Head},
		{&d.Recent, 4, text.Tail}, {&d.DeadEnds, 3, text.Tail}, {&d.Keeps, 2, text.Tail}, {&d.Held, 2, text.Head}, {&d.Undecided, 1, text.Tail},
		{&d.Steps, 4, text.Tail}, {&d.OtherLines, 2, text.Tail}, {&d.Dropped, 3, text.Tail}, {&d.Others, 2, text.Tail}, {&d.Lessons, 2, text.Head}, {&d.EarlierDeadEnds, 1, text.Head},
	}
	const leastShare = 100
	for share := promptBytes / 8; share >= leastShare; share -= share / 8 {
		for _, p := range parts {
			*p.text = p.cut(*p.text, share*p.weight)
		}
		if whole, err := render(name, d); err != nil || len(whole) <= promptBytes {
			return err
		}
	}
	return nil // the goal and the commands alone are that long
}

// Places returns the end of a prompt, which only the agent's machine can write. paths are variables
// with their values. check is the command that measures the workspace, if any, and profiles says that it can profile too.
func Places(paths []string, check string, profiles bool) string {
	section := "\n# Paths on this machine\n\n- " + strings.Join(paths, "\n- ") + "\n"
	if check == "" {
		return section
	}
	section += "- To measure your working folder once as hone does, compare it with the code before your edit, and find files that would void the attempt: `" + check + "`\n"
	if profiles {
		section += "- To profile it, and have the profiler's files cleared away: `" + check + " profile`\n"
	}
	return section
}

// Frozen returns the frozen files, less any that might give the holdout away.
func Frozen(c contract.Contract) []string {
	return slices.DeleteFunc(slices.Clone(c.Scope.Frozen), func(file string) bool {
		return c.Holdout != "" && !strings.Contains(c.Verify+" "+c.Guard, file)
	})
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
