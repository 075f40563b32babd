package loop

import "github.com/hone/hone/internal/run"

const (
	discardsToRefine = 3
	discardsToPivot  = 5
	pivotsToResearch = 2
)

// Ladder is how long the agent has gone without a keep. Tuner trials, held
// attempts, the user's ideas and failures of the agent itself do not climb it.
type Ladder struct {
	// Discards counts those since the last keep or pivot.
	Discards int
	// Pivots counts those since the last keep.
	Pivots int
	// Total counts the pivots of the whole run.
	Total int

	// told counts the attempts that were told of the last pivot.
	told int
	// asked and granted are about the research gate on this plateau.
	asked, granted bool
}

// Stance is what the agent is told about the plateau.
type Stance string

// The stances, in the order that a plateau brings them.
const (
	Explore Stance = "explore"
	Refine  Stance = "refine"
	Pivot   Stance = "pivot"
)

// stance returns what the next attempt should do. Each of the agents is told
// of a pivot, whatever their earlier attempts have added to the ladder since.
func (l *Ladder) stance(agents int) Stance {
	switch {
	case l.Pivots > 0 && l.told < agents:
		l.told++
		return Pivot
	case l.Discards >= discardsToRefine:
		return Refine
	}
	return Explore
}

// Plateau returns the number of discards since the last keep.
func (l Ladder) Plateau() int { return l.Pivots*discardsToPivot + l.Discards }

func (l Ladder) pivotDue() bool { return l.Discards+1 >= discardsToPivot }

func (l *Ladder) reset() { *l = Ladder{Total: l.Total} }

func (l *Ladder) climb(row run.Row) {
	l.Discards++
	if row.Pivot {
		l.Discards, l.told = 0, 0
		l.Pivots++
		l.Total++
	}
}

const (
	// An agent that has never said or changed anything is probably not set up.
	silentCallsAtFirst = 4
	silentCallsLater   = 20
	// Without this, an agent that only talks would spin for the whole --duration.
	idleCallsUncapped = 50
)

// silence counts calls in a row in which the agent neither spoke nor edited.
type silence struct {
	calls int
	// idle also counts the calls in which it spoke.
	idle   int
	heard  bool
	stderr string
}

func (s *silence) note(p *Proposal, edited bool) {
	switch {
	case edited:
		*s = silence{heard: true}
	case p.Silent:
		s.calls, s.idle, s.stderr = s.calls+1, s.idle+1, p.Stderr
	default:
		*s = silence{heard: true, idle: s.idle + 1}
	}
}

func (s silence) tooLong() bool {
	return s.calls >= silentCallsLater || (!s.heard && s.calls >= silentCallsAtFirst)
}
