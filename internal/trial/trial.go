// Package trial compares any two commits. Samples go in, and out comes a verdict
// or the next round to run: which commits, in which trees, in which order and
// with which seed. The statistics are the judge's.
//
// Invariants: the package is pure; every choice follows from a seed and the
// trial's name, so an interrupted trial goes on as an undisturbed one would; the
// order within a pair is random; and a pair in which a run failed is taken again
// whole, because half of it would pair two different moments.
package trial

import (
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/text/sha"
)

// Rules are what all the trials of a run have in common.
type Rules struct {
	Model  *judge.Model
	Config judge.Config
	// Seed determines every random choice.
	Seed int64
	// Usual is how often verify fails on commits that are known to work.
	Usual Tally
}

// Trial is one comparison of a candidate with an opponent.
type Trial struct {
	// Name tells the trial from the others of its run.
	Name                string
	Candidate, Opponent sha.Commit
	judge.Trial

	// own counts the candidate's runs.
	own Tally
	// repeats counts the rounds that a failure on either side made void.
	repeats int
	// lastFailure is how many rounds the trial had when the candidate last failed.
	lastFailure int
}

// Judge decides whether the candidate is better, or asks for another round.
func (t *Trial) Judge(r Rules) judge.Verdict {
	v := r.Model.Judge(r.Config, t.Trial)
	if v.Keep && t.doubtful(r) {
		return judge.Verdict{Next: &Pair, Samples: v.Samples}
	}
	return v
}

// Observe adds a round that Judge asked for, and lets the model learn from it.
func (t *Trial) Observe(r Rules, round judge.Round) {
	t.count(round)
	r.Model.Observe(r.Config, &t.Trial, round)
}

// Add adds a round that the model must not learn from, because it measures
// something else or under other conditions. The caller judges the Rounds itself.
func (t *Trial) Add(round judge.Round) {
	t.count(round)
	t.Rounds = append(t.Rounds, round)
}

func (t *Trial) count(round judge.Round) {
	if round.Candidate != nil {
		t.own.Pass()
	}
}
