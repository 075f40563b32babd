// Package loop is the metric loop as a pure state machine: measure a baseline,
// then propose, measure and decide until the goal, a cap or a blocker.
//
// Apply only collects facts. Ready derives the next actions from them, and
// every verdict leaves as a Record or a Settle action, so replay never judges again.
//
// An attempt first gets a quick verdict (attempt.go). If that neither proves nor
// refutes it, it is held (held.go). The time that agents take earns measuring time
// (bank.go), which goes to the held attempts that may win most (choose.go), alone
// or as a group, in stints (stint.go) that end by revising their rows (settle.go).
// Attempts and groups pass the same gates (contest.go).
//
// A run that stalls may go on an excursion (excursion.go), whose attempts build on
// each other along lines (line.go). The user may change a run (amendment.go): what
// the change puts in doubt is measured again (examine.go), and then it is adopted (adopt.go).
//
// Invariants: each iteration ends in exactly one row that is not a rework; no
// more iterations start than the cap allows; and a commit is kept only after it,
// or the group that it is part of, beat the tip on pairs that had no part in
// choosing it, and passed the guard, the constraints and the holdout, and no review
// vetoed it.
package loop

import (
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
	"github.com/hone/hone/internal/tune"
)

// RunKind is the kind in the header of a metric run's journal.
const RunKind = "run"

// Machine is a metric run. Its exported fields are for reading.
type Machine struct {
	run.Life
	Contract contract.Contract
	// Cap is the contract's iterations plus what resumes added; 0 is no cap.
	Cap int
	// Head is the tip of the branch: the newest kept commit, and so the incumbent.
	Head sha.Commit
	// Rehearsal marks a dry run, which is not kept and so cannot be amended or resumed.
	Rehearsal bool

	Baseline Baseline
	Terms    contract.Terms
	Model    judge.Model
	Ladder   Ladder
	// Open holds the iterations under way, oldest first.
	Open []*Attempt
	// Trials is what the tuner learns from.
	Trials   []tune.Trial
	Analyses []Analysis

	rows    []run.Row
	revised []int
	counts  counts
	// chain is the commits from the start to Head, and misgivings what is to be said against them.
	chain      []Link
	misgivings []string
	started    int
	// seen maps each tree that was measured to its iteration.
	seen    map[string]int
	running map[string]Action
	// actions counts those started, to give each an id.
	actions int

	shelf  shelf
	bank   bank
	pace   pace
	credit judge.Credit
	// estimates are the newest that the journal holds.
	estimates *Estimates

	exploration exploration
	amended     amended
	// offers are the changes that the user wants tried next.
	offers   []Offer
	notebook notebook
	// ideas are the user's. The first ideasTaken of them have gone to attempts.
	ideas      []string
	ideasTaken int
	// sights and trails say where the output about each commit and each iteration is.
	sights map[sha.Commit]Sight
	trails map[int]Trail

	// holdout is the tip's score on it.
	holdout *run.Holdout

	tuning   tuning
	silence  silence
	headline headline
	// dearest is the most that one agent call has spent.
	dearest run.Spend
	called  bool
	// unmetered names a capped quantity that the last call did not report.
	unmetered string
	// usual counts the runs of commits that are known to work.
	usual     trial.Tally
	outOfTime bool
	// halted is an ending that a failure forced.
	halted *run.Ending
}

type counts struct{ keeps, discards int }

// Analysis is what the analyst found after an iteration.
type Analysis struct {
	Row  run.Row
	Text string
}

// Attempt is one iteration under way.
type Attempt struct {
	Iteration int
	// Parent is the commit that the attempt was made on. That is also its opponent,
	// so it must be moved to the tip, and win there, before it can be kept.
	Parent sha.Commit
	Tuned  bool
	Stance Stance
	// Offer is set if no agent is to make the change.
	Offer *Offer
	// Idea is the user's, if the attempt is to try one.
	Idea string
	Plan string
	// Proposal is nil until the agent or the tuner has made one.
	Proposal *Proposal
	// Fault, when set, must be mended or ends the attempt.
	Fault *run.Fault
	// Mending means that the fault is in the log, and a Rework call is due.
	Mending bool
	// Mends counts the rework rows by reason.
	Mends map[run.Reason]int
	// Verdict is the attempt's last row, while the analyst has yet to see it.
	Verdict *run.Row

	evidence
	dossier dossier
	busy    bool
	planned bool
	// unfinished means that the agent was ended at its timeout, with edits made.
	unfinished bool
	// line is set for an attempt of an excursion, and step once it has gone on trial with that line.
	line *line
	step *run.Row
	// echo means that the attempt repeats one that is held.
	echo bool
	// thought is how many seconds its agent calls took.
	thought float64
	// revision counts the commits that the attempt has had.
	revision int
	spent    run.Spend
	retries  run.Retries
	failure  *run.Failure
}

// evidence is what is known about an attempt's current commit.
type evidence struct {
	contest
	// inLane means that the attempt has the use of a pair of measuring trees.
	inLane bool
	// clashes means that the commit conflicts with a newer incumbent.
	clashes bool
}

// New returns a run that has not started.
func New(c contract.Contract) *Machine {
	return &Machine{
		Life:     run.Life{Caps: c.Caps},
		Contract: c,
		Cap:      c.Iterations,
		Head:     c.Start,
		credit:   judge.Credit{Attempts: c.Iterations},
		notebook: notebook{text: c.Inherited.Notes, lent: map[string]string{}},
		ideas:    slices.Clip(c.Ideas),
		sights:   map[sha.Commit]Sight{},
		trails:   map[int]Trail{},
		seen:     map[string]int{},
		running:  map[string]Action{},
		shelf:    shelf{contests: map[string]*lineup{}},
	}
}

// Rows returns the log, oldest first.
func (m *Machine) Rows() []run.Row { return m.rows }

// Revised lists the rows that have changed since they were added. See event.Reviser.
func (m *Machine) Revised() []int { return m.revised }

// Row returns the row that an iteration ended in, if it has ended.
func (m *Machine) Row(iteration int) (run.Row, bool) {
	if i := m.rowOf(iteration); i >= 0 {
		return m.rows[i], true
	}
	return run.Row{}, false
}

func (m *Machine) rowOf(iteration int) int {
	return slices.IndexFunc(m.rows, func(row run.Row) bool { return row.Iteration == iteration && row.Status != run.Rework })
}

func (m *Machine) ideaWaits() bool { return m.ideasTaken < len(m.ideas) }

// UntriedIdeas returns those of the user's ideas that have no verdict yet, in order.
func (m *Machine) UntriedIdeas() []string {
	var ideas []string
	for _, a := range m.Open {
		if a.Idea != "" && a.Verdict == nil {
			ideas = append(ideas, a.Idea)
		}
	}
	return append(ideas, m.ideas[m.ideasTaken:]...)
}

// Attempt returns the open attempt of that iteration, or nil.
func (m *Machine) Attempt(iteration int) *Attempt {
	for _, a := range m.Open {
		if a.Iteration == iteration {
			return a
		}
	}
	return nil
}

// Unit returns the metric's unit, once it has been read.
func (m *Machine) Unit() string {
	if m.Baseline.Form == nil {
		return ""
	}
	return m.Baseline.Form.Units[m.Contract.Metric]
}

func (m *Machine) profile() judge.Profile { return m.Model.Profile(m.Terms.Judge) }
