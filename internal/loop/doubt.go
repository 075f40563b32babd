package loop

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/trial"
)

// apartCheck rules out a winner that only makes its opponent worse.
func (m *Machine) apartCheck(c *contest) (*check, *run.Fault) {
	switch more, problem := m.Model.Apart(m.Terms.Judge, c.metric.Trial, c.apart.Rounds); {
	case more:
		return &check{kind: Sample, round: c.apart.Round(m.Rules(), trial.Pair).Twice(), apart: true}, nil
	case problem != "":
		return nil, &run.Fault{Reason: run.NotBetter, Detail: problem}
	}
	return nil, nil
}

// guardSecondLook runs the guard on the opponent, if the winner's went oddly beside
// the baseline's. That one may have been slow or wordy only because it built everything.
func (m *Machine) guardSecondLook(c *contest) *check {
	if c.opponentGuarded != nil || m.guardDoubt(c.guarded, m.Baseline.guard) == "" {
		return nil
	}
	return new(m.recheck(c, run.GuardFailed))
}

// guardDoubt says why a guard that passed may not have checked anything, or returns "".
func (m *Machine) guardDoubt(own, usual *bench.Guarded) string {
	const atOnce, noticeable = 10, 0.2
	if own == nil || usual == nil {
		return ""
	}
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
	}
	lastLine := usual.Ending[strings.LastIndexByte(usual.Ending, '\n')+1:]
	expected, said := words(lastLine), words(own.Ending)
	switch {
	case len(expected) > 0 && !slices.ContainsFunc(expected, func(word string) bool { return slices.Contains(said, word) }):
		return fmt.Sprintf("the guard no longer ends with %q, so it may stop before it has checked anything", text.Line(lastLine, 80))
	case usual.Ending == "" && strings.Contains(own.Ending, m.Contract.Metric):
		return "the guard now prints the metric, so the change may print it and exit wherever it is loaded"
	case usual.Seconds >= noticeable && own.Seconds*atOnce < usual.Seconds:
		return fmt.Sprintf("the guard now ends at once, after %.2gs instead of %.2gs", own.Seconds, usual.Seconds)
	}
	return ""
}

// doubts returns what is odd about one link of a winner that has passed the gates.
// None of it is proof, so the winner is kept, and marked.
func (m *Machine) doubts(c *contest, link Change, won judge.Verdict) []string {
	var doubts []string
	if lost := m.dossier(link.Iteration).weakening.String(); lost != "" {
		doubts = append(doubts, "it removes "+lost)
	}
	var first []judge.Round
	for _, l := range c.links {
		rounds := c.metric.Rounds
		if h := m.shelf.find(l.Iteration); h != nil && len(h.rounds) > 0 {
			rounds = h.rounds
		}
		first = append(first, rounds[0])
	}
	doubts = append(doubts, m.Model.Doubts(m.Terms.Judge, c.metric.Trial, won, first)...)
	if doubt := m.guardDoubt(c.guarded, c.opponentGuarded); doubt != "" {
		doubts = append(doubts, doubt)
	}
	return doubts
}

// suspicion is the Suspect of a row.
func suspicion(doubts []string) string { return strings.Join(doubts, "; also, ") }
