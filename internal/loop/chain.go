package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// Link is one commit of the branch. It is a keep, or else a person's, with no Iteration.
type Link struct {
	Change
	Author  string `json:"author,omitempty"`
	Message string `json:"message,omitempty"`
	// Merge means that the person's commit brought in another branch.
	Merge bool `json:"merge,omitempty"`
}

// ByHand reports whether the commit is a person's.
func (l Link) ByHand() bool { return l.Iteration == 0 }

func (l Link) String() string {
	if l.ByHand() {
		return fmt.Sprintf("your commit %.10s", l.Commit)
	}
	return fmt.Sprintf("keep %d", l.Iteration)
}

// Remedy says how to take the commit off the branch.
func (l Link) Remedy() string {
	if l.ByHand() {
		return "take it off the run's branch with git"
	}
	return fmt.Sprintf("drop it with `hone amend --drop %d`", l.Iteration)
}

// TipOf returns the last commit of a branch that begins at start.
func TipOf(start sha.Commit, chain []Link) sha.Commit {
	if len(chain) == 0 {
		return start
	}
	return chain[len(chain)-1].Commit
}

// Chain returns the commits of the branch, oldest first.
func (m *Machine) Chain() []Link { return slices.Clone(m.chain) }

// crown makes the candidate of t the tip. rows are the keeps that it consists of.
func (m *Machine) crown(t trial.Trial, rows []run.Row) {
	last := rows[len(rows)-1]
	m.Model.Keep(m.Terms.Judge, t.Trial, string(last.Commit))
	m.Head, m.holdout = last.Commit, sinceBaseline(last.Holdout, m.rows[0].Holdout)
	m.counts.keeps += len(rows)
	m.Ladder.reset()
	m.exploration.endStall()
	if m.Model.Noisy && last.Reason != run.TieBreak {
		m.credit.Earn()
	}

	var files []string
	for _, row := range rows {
		files = append(files, row.Files...)
		m.chain = append(m.chain, Link{Change: Change{Iteration: row.Iteration, Commit: row.Commit, Parent: row.Base}})
		m.noteMisgivings(row)
	}
	m.tipMoved(files)
}

// noteMisgivings remembers what every summary must say of a keep.
func (m *Machine) noteMisgivings(row run.Row) {
	if row.Suspect != "" {
		m.misgivings = append(m.misgivings, fmt.Sprintf("Iteration %d looks too good to be true: %s. Read it with `hone diff %d`.",
			row.Iteration, strings.TrimSuffix(row.Suspect, "."), row.Iteration))
	}
}
