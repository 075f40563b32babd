package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// A change that is worse until it has been tuned can never win a single attempt. So a run
// that has stalled goes on an excursion: a few lines (line.go), each with its own strategy.
// Every line first gets the same few attempts, since its first value says little about
// its last. The rest go, one at a time, to the line that would end furthest ahead if it
// went on recovering as it has, and to none if no line would reach the incumbent.
//
// Where no gain lies behind a dip, all that is wasted. Lines therefore have a fixed share
// of each budget, and each excursion in vain makes the run wait longer before the next.

// These were chosen in simulation; docs/evidence.md has the landscapes and the figures.
const (
	// stallAfter is how many of the agent's attempts in a row must bring no keep.
	stallAfter = 12
	mostLines  = 3
	// Each line gets openingAttempts. furtherAttempts then go, one by one, to the most promising.
	openingAttempts, furtherAttempts = 3, 4
	// excursionShare is the part of each budget that lines may use.
	excursionShare = 1.0 / 3
)

// exploration is what a run has spent on lines, and those that it is following.
type exploration struct {
	lines []*line
	// left counts the attempts that the excursion under way has yet to start.
	left int
	// stalled counts the agent's attempts on the tip since the last keep or excursion.
	stalled int
	// waited is the sum of what stalled had reached at each keep.
	waited int
	// excursions counts them all, and inVain those in a row that promoted no line.
	excursions, inVain int

	// These are what all lines have used of the budgets.
	attempts int
	spent    run.Spend
	seconds  float64
}

// Strategy is what a line is for.
type Strategy string

// The strategies.
const (
	// Rewrite, Reshape and Rethink start from the incumbent.
	Rewrite Strategy = "rewrite"
	Reshape Strategy = "reshape"
	Rethink Strategy = "rethink"
	// Specialise starts from an attempt that won on some cases, and Retreat from an earlier keep.
	Specialise Strategy = "specialise"
	Retreat    Strategy = "retreat"
)

// Start is how a line begins.
type Start struct {
	Name     string   `json:"name"`
	Strategy Strategy `json:"strategy"`
	// Iteration made the Commit, and Value is the estimate of it.
	Iteration int        `json:"iteration"`
	Commit    sha.Commit `json:"commit"`
	Value     float64    `json:"value"`
}

func (e *exploration) find(name string) *line {
	if i := slices.IndexFunc(e.lines, func(l *line) bool { return l.Name == name }); i >= 0 {
		return e.lines[i]
	}
	return nil
}

func (e *exploration) charge(a *Attempt, o Outcome) {
	if a.line != nil {
		e.spent, e.seconds = e.spent.Plus(o.Spend), e.seconds+o.Seconds
	}
}

func (e *exploration) busy() bool {
	return slices.ContainsFunc(e.lines, func(l *line) bool { return l.busy })
}

// exploring reports whether an excursion is under way, or is about to begin.
func (m *Machine) exploring() bool {
	next, _ := m.nextLine()
	return next != nil || m.exploration.busy()
}

// StallAdvice suggests --explore to a run that has stalled without it, and is empty for any other.
// Held attempts do not count, because they may yet be proven together.
func (m *Machine) StallAdvice() string {
	if m.Contract.Explore || m.exploration.stalled-len(m.shelf.held) < stallAfter {
		return ""
	}
	return fmt.Sprintf("The last %d attempts brought no keep. A larger gain may lie behind steps that are worse at first, and `hone amend --explore` lets the run try those.", m.exploration.stalled)
}

// roomToExplore returns how many more attempts the budgets leave for lines.
func (m *Machine) roomToExplore() int {
	e, room := &m.exploration, math.Inf(1)
	for _, b := range []struct{ limit, used, onLines float64 }{
		{float64(m.Cap), float64(m.started), float64(e.attempts)},
		{m.Caps.Duration.Seconds(), m.Elapsed.Seconds(), e.seconds / float64(m.slots())},
		{m.Caps.USD, m.Spent.USD, e.spent.USD},
		{float64(m.Caps.Tokens), float64(m.Spent.Tokens), float64(e.spent.Tokens)},
	} {
		left := min(excursionShare*b.limit-b.onLines, b.limit-b.used)
		// Attempts on lines may cost more than others do.
		each := max(b.used/float64(max(m.started, 1)), b.onLines/float64(max(e.attempts, 1)))
		if b.limit > 0 && each > 0 {
			room = min(room, left/each)
		}
	}
	const rounding = 1e-9
	return int(min(room+rounding, math.MaxInt32))
}

// nextLine returns the line that the next attempt should be on, if any. opened is
// set if that begins an excursion.
func (m *Machine) nextLine() (next *line, opened []Start) {
	e := &m.exploration
	if !m.Contract.Explore || m.ideaWaits() {
		return nil, nil
	}
	room := m.roomToExplore()
	open := slices.DeleteFunc(slices.Clone(e.lines), func(l *line) bool { return l.closed })
	if left := min(e.left, room); left > 0 {
		if next := m.chooseLine(open, left); next != nil {
			return next, nil
		}
	}
	stalled := e.stalled >= e.patience(m.counts.keeps) || m.outOfPivots() && e.stalled > 0
	if !stalled || room <= openingAttempts || e.busy() {
		return nil, nil
	}
	affordable := max((room-furtherAttempts)/openingAttempts, 1)
	opened = m.starts()[:min(affordable, mostLines)]
	return m.newLine(opened[0]), opened
}

// chooseLine takes the lines in turn through their opening, and then the most promising,
// for as long as it may yet beat the incumbent. A line has one attempt at a time,
// because each builds on the last.
func (m *Machine) chooseLine(open []*line, left int) *line {
	idle := slices.DeleteFunc(slices.Clone(open), func(l *line) bool { return l.busy })
	if len(idle) == 0 {
		return nil
	}
	if least := slices.MinFunc(idle, func(a, b *line) int { return a.attempts - b.attempts }); least.attempts < openingAttempts {
		return least
	}
	if len(idle) < len(open) {
		return nil // a busy one may turn out to be the most promising
	}
	best := slices.MaxFunc(idle, func(a, b *line) int { return cmp.Compare(a.promise(left, m.Loss), b.promise(left, m.Loss)) })
	if best.promise(left, m.Loss) <= 0 {
		return nil
	}
	return best
}

// patience is how many attempts without a keep make a stall. Where gains have always
// been rare, a long wait for the next says little. And each excursion that finds
// nothing makes it likelier that there is nothing to find.
func (e *exploration) patience(keeps int) int {
	const usualWaits, growth, mostGrowths = 4, 4, 8
	patience := max(stallAfter, usualWaits*e.waited/max(keeps, 1))
	for range min(e.inVain, mostGrowths) {
		patience *= growth
	}
	return patience
}

// endStall is called at each keep.
func (e *exploration) endStall() { e.waited, e.stalled = e.waited+e.stalled, 0 }

// starts returns the lines of a new excursion, the most generally useful first.
func (m *Machine) starts() []Start {
	here := Start{Commit: m.Head, Value: m.Model.Best()}
	for _, link := range m.chain {
		here.Iteration = cmp.Or(link.Iteration, here.Iteration)
	}
	from := func(strategy Strategy) Start { s := here; s.Strategy = strategy; return s }
	starts := []Start{from(Rewrite), cmp.Or(m.specialist(), from(Reshape)), cmp.Or(m.earlierKeep(), from(Rethink))}
	for i := range starts {
		starts[i].Name = fmt.Sprintf("%d%c", m.exploration.excursions+1, 'a'+i)
	}
	return starts
}

// specialist returns the attempt on the tip that lost overall, but clearly won on the most cases.
func (m *Machine) specialist() (best Start) {
	most := 0
	for _, row := range slices.Backward(m.rows) {
		if row.Base != m.Head || row.Status != run.Discard || row.Reason != run.NotBetter || row.Value == nil {
			continue
		}
		if used := m.exploration.lines; slices.ContainsFunc(used, func(l *line) bool { return l.Commit == row.Commit }) {
			continue
		}
		wins := len(slices.DeleteFunc(slices.Clone(row.Cases), func(c judge.Case) bool { return !c.Moved || c.Effect.Gain <= 0 }))
		if wins > most {
			best, most = Start{Strategy: Specialise, Iteration: row.Iteration, Commit: row.Commit, Value: *row.Value}, wins
		}
	}
	return best
}

// earlierKeep returns a commit of the branch that was once the incumbent, further back with
// each excursion. It never goes behind a person's commit, which a promotion would undo.
func (m *Machine) earlierKeep() (found Start) {
	back := m.exploration.excursions + 1
	for i := len(m.chain) - 1; i >= 0 && back > 0 && !m.chain[i].ByHand(); i-- {
		before := 0
		if i > 0 {
			before = m.chain[i-1].Iteration
		}
		row, _ := m.Row(before)
		value, _ := row.Judged()
		if value != nil && row.Commit == m.chain[i].Parent && (row.Group == nil || row.Completes()) {
			found, back = Start{Strategy: Retreat, Iteration: before, Commit: row.Commit, Value: *value}, back-1
		}
	}
	return found
}

// join puts a new attempt on its line, and opens the excursion that it begins.
func (m *Machine) join(a *Attempt, first Action) {
	e := &m.exploration
	if len(first.Lines) > 0 {
		e.lines = nil
		for _, start := range first.Lines {
			e.lines = append(e.lines, m.newLine(start))
		}
		e.left, e.stalled = len(e.lines)*openingAttempts+furtherAttempts, 0
		e.excursions++
		e.inVain++ // until one of its lines is kept
	}
	a.line = e.find(first.Line)
	if a.line != nil {
		a.line.attempts, a.line.busy = a.line.attempts+1, true
		e.attempts, e.left = e.attempts+1, e.left-1
	}
}

// endExcursion closes every line. An attempt that has changed nothing yet goes to the tip instead.
func (m *Machine) endExcursion() {
	for _, l := range m.exploration.lines {
		l.closed = true
	}
	for _, a := range m.Open {
		switch {
		case a.line == nil || a.Verdict != nil:
		case a.Proposal == nil && a.step == nil:
			a.line.busy, a.line = false, nil
		default:
			a.Mending, a.Fault = false, &run.Fault{Reason: run.Explored, Detail: "its line was closed when the run was amended"}
		}
	}
}

// note folds the verdict of an attempt.
func (e *exploration) note(a *Attempt, row run.Row, loss func(float64) float64) {
	if a.line == nil {
		if a.byAgent() {
			e.stalled++
		}
		return
	}
	a.line.busy = false
	if row.Status == run.Keep {
		a.line.closed, e.inVain = true, 0
	} else {
		a.line.follow(row, loss)
	}
}
