package loop

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
)

// mostHeld bounds the held attempts, and with them the prompt and the summary.
const mostHeld = 24

// shelf keeps the attempts that are neither proven nor refuted.
type shelf struct {
	// held is in order of promise, the best first.
	held []*held
	// contests holds what each set of held attempts has been through against the
	// tip, so that a trial which ran out of pairs goes on where it stopped.
	contests map[string]*lineup
	// stint is the one that is under way, if any.
	stint *stint
	// opened counts the contests, to give each a name.
	opened int
	// lastTrials counts those that have failed since the run's newest attempt.
	lastTrials int
}

// held is an attempt on the shelf, with all the evidence about it.
type held struct {
	Change
	// row is the attempt's place in the log.
	row   int
	lines int
	// rounds are those in which it ran alone, against whichever incumbent.
	rounds   []judge.Round
	belief   judge.Belief
	prospect judge.Prospect
	// pairs counts all that it has been in, and freeStints those that cost the bank nothing.
	pairs, freeStints int
	// clashes means that it conflicts with a more promising held attempt.
	clashes bool
	dossier dossier
	spent   run.Spend
}

// lineup is some held attempts, made into a chain of commits on the tip.
type lineup struct {
	contest
	// stints counts the times that it has been on trial for a keep.
	stints int
}

func iterations[T interface{ iteration() int }](items []T) []int {
	numbers := make([]int, len(items))
	for i, item := range items {
		numbers[i] = item.iteration()
	}
	return numbers
}

func (c Change) iteration() int { return c.Iteration }

// lineupKey names a set of attempts, in whatever order they are given.
func lineupKey(members []int) string {
	var key strings.Builder
	for _, n := range slices.Sorted(slices.Values(members)) {
		key.WriteString(strconv.Itoa(n) + " ")
	}
	return key.String()
}

func (s *shelf) find(iteration int) *held {
	for _, h := range s.held {
		if h.Iteration == iteration {
			return h
		}
	}
	return nil
}

func (s *shelf) remove(h *held) {
	s.held = slices.DeleteFunc(s.held, func(other *held) bool { return other == h })
}

func (s *shelf) sort() {
	slices.SortStableFunc(s.held, func(a, b *held) int { return cmp.Compare(b.prospect.Gain, a.prospect.Gain) })
}

// mayHold reports whether more pairs could still be spent on an undecided
// attempt. The tuner's trials all edit the same lines, so they cannot be combined.
func (m *Machine) mayHold(a *Attempt) bool {
	return !a.Tuned && m.pairsLeft(len(a.metric.Rounds)) > 0
}

// hold puts an attempt, whose row is the newest, on the shelf.
func (m *Machine) hold(a *Attempt) {
	h := &held{
		Change: a.links[0], dossier: a.dossier, spent: a.spent,
		row: len(m.rows) - 1, lines: a.Proposal.Lines,
		rounds: slices.Clone(a.metric.Rounds), pairs: len(a.metric.Rounds),
	}
	m.believe(h, m.Model.Belief(m.Terms.Judge, a.metric.Trial, 0))
	m.shelf.held = append(m.shelf.held, h)
	m.shelf.sort()
	// Its stake may go on growing, unless the trial ended on half a pair.
	if a.Parent == m.Head && a.metric.Pairs() == len(a.metric.Rounds) {
		m.shelf.contests[lineupKey([]int{a.Iteration})] = &lineup{contest: a.contest}
	}
}

func (m *Machine) believe(h *held, b judge.Belief) {
	h.belief, h.prospect = b, m.Model.Prospect(m.Terms.Judge, b)
}

// tipMoved is called after a keep that changed those files. Every stake was won
// against the old tip, and says nothing of the new one.
func (m *Machine) tipMoved(files []string) {
	clear(m.shelf.contests)
	for _, h := range m.shelf.held {
		h.clashes = false
		if slices.ContainsFunc(m.rows[h.row].Files, func(file string) bool { return slices.Contains(files, file) }) {
			m.believe(h, h.belief.Stale())
		}
	}
	m.shelf.sort()
}

// Held returns the undecided attempts, the most promising first. It goes by their
// journalled estimates, because the shelf's own order changes with the judge.
func (m *Machine) Held() []run.Held {
	var list []run.Held
	for _, h := range m.shelf.held {
		row := m.rows[h.row]
		list = append(list, run.Held{Iteration: row.Iteration, Description: row.Description, Effect: *row.Effect})
	}
	promise := func(h run.Held) float64 {
		if !h.Effect.Bounded {
			return math.Inf(-1) // a pair or two promise nothing
		}
		return h.Effect.Gain
	}
	slices.SortFunc(list, func(a, b run.Held) int {
		return cmp.Or(cmp.Compare(promise(b), promise(a)), cmp.Compare(a.Iteration, b.Iteration))
	})
	return list
}
