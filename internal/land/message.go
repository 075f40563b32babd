package land

import (
	"fmt"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

const subjectWidth, bodyWidth = 72, 72

// commitsOf returns the changes that each become a commit.
func (l *Landing) commitsOf(s series) []change {
	if l.Squash && len(s.changes) > 1 {
		return []change{l.squash(s.changes)}
	}
	return s.changes
}

// drafts words the commits of a series that has passed the gate. The gate saw
// only the end of it, so only the last of hone's own commits speaks of it.
// The Commits have no ID yet.
func (l *Landing) drafts(s series) (drafts []git.Draft, commits []Commit) {
	changes, last := l.commitsOf(s), -1
	for i, c := range changes {
		if c.author == "" {
			last = i
		}
	}
	for i, c := range changes {
		parts := []string{c.subject, c.body, steps(c), l.effects(c)}
		if c.author != "" {
			parts = []string{c.subject + "\n" + c.body}
		}
		if r := c.removal; r != nil && r.Without != nil {
			parts = append(parts, wrap("Measured again when pruning, "+r.Detail+"."))
		}
		if i == last {
			verdict := l.verdict(s)
			if after := len(changes) - 1 - i; after > 0 {
				verdict += fmt.Sprintf(" That was with the %s made by hand after this one.", text.Count(after, "commit"))
			}
			parts = append(parts, wrap(verdict))
		}
		message := l.site.Masker.Mask(text.Paragraphs(parts...))
		subject, _, _ := strings.Cut(message, "\n")
		drafts = append(drafts, git.Draft{Files: string(c.to), Message: message, Author: c.author})
		commits = append(commits, Commit{Subject: subject, Iterations: c.iterations()})
	}
	return drafts, commits
}

func (l *Landing) squash(changes []change) change {
	var items []string
	for _, c := range changes {
		switch {
		case c.author != "":
			items = append(items, item(c.subject+", by "+c.author))
		case len(c.keeps) == 0:
			items = append(items, item(c.subject))
		}
	}
	whole := join(changes...)
	return change{to: whole.to, subject: l.work.title(), body: strings.Join(items, "\n"), keeps: whole.keeps}
}

// steps lists what each promoted line in a change consists of. Its subject names only the first.
func steps(c change) string {
	var lists []string
	for _, row := range c.keeps {
		var items []string
		for _, step := range narrate.Steps(row) {
			items = append(items, item(step))
		}
		if len(items) > 0 {
			intro := fmt.Sprintf("Attempt %d was made in %d steps, which were judged only as a whole:", row.Iteration, len(items))
			lists = append(lists, wrap(intro)+"\n"+strings.Join(items, "\n"))
		}
	}
	return text.Paragraphs(lists...)
}

// effects says what the run measured of the keeps in a change.
func (l *Landing) effects(c change) string {
	if len(c.keeps) == 0 {
		return ""
	}
	lines, selected := []string{wrap(fmt.Sprintf("Effect on %s when kept, in hone run %s:", l.result.Metric, l.run.ID))}, false
	for _, row := range c.keeps {
		line := fmt.Sprintf("Attempt %d: %s.", row.Iteration, whenKept(row))
		if len(c.keeps) > 1 || !strings.HasSuffix(c.subject, row.Description) {
			line = fmt.Sprintf("Attempt %d (%s): %s.", row.Iteration, row.Description, whenKept(row))
		}
		if row.Fails != "" {
			line += " It " + narrate.FailsNow + ": " + row.Fails + "."
		}
		if row.Suspect != "" {
			line += " Suspect: " + row.Suspect + "."
		}
		lines = append(lines, item(line))
		selected = selected || row.Group == nil && (row.Effect == nil || !row.Effect.Exact)
	}
	if selected {
		lines = append(lines, "Those samples also decided what to keep, so they may flatter it.")
	}
	for _, g := range groups(c.keeps) {
		lines = append(lines, wrap(proof(g)))
	}
	return strings.Join(lines, "\n")
}

func whenKept(row run.Row) string {
	switch e := row.Effect; {
	case row.Reason == run.TieBreak:
		return "kept on a tie-break; " + row.Detail
	case row.Group != nil && e == nil:
		return "not proven by itself"
	case row.Group != nil:
		// Its interval would not hold, since it was chosen for looking good.
		return fmt.Sprintf("not proven by itself; its own estimate, which its selection flatters, is %s", judge.Effect{Gain: e.Gain, Relative: e.Relative})
	case e == nil:
		return "no figure was recorded"
	case e.Exact:
		return e.String() + " (exact)"
	case !e.Bounded:
		return e.String() + " (unconfirmed)"
	}
	return row.Effect.String()
}

// verdict says what the gate found.
func (l *Landing) verdict(s series) string {
	passed := "No check was run."
	if len(l.result.Passed) > 0 {
		passed = "Passed: " + text.List(l.result.Passed) + "."
	}
	if l.result.Gain == nil {
		return fmt.Sprintf("Rebased on %s. %s", l.target, passed)
	}
	if len(l.result.Passed) == 0 {
		passed = "The run had no guard."
	}
	groundwork, keeps := s.split()
	what, against := "Measured", l.target.String()
	if len(keeps.changes) > 1 {
		what = fmt.Sprintf("The %d changes together, measured", len(keeps.changes))
	}
	if len(groundwork.changes) > 0 {
		against += " plus what the run began on"
	}
	return fmt.Sprintf("%s afresh against %s: %s. %s", what, against, l.result.gain(), passed)
}

// gain reads like "score 100 → 80, 20.0% better (exact)".
func (r Result) gain() string {
	g := r.Gain
	return fmt.Sprintf("%s %s → %s, %s", r.Metric, metric.Format(g.Start, r.Unit), metric.Format(g.Final, r.Unit),
		evidence(judge.Comparison{Effect: g.Effect, Pairs: g.Pairs}))
}

// evidence gives an effect together with what it rests on.
func evidence(c judge.Comparison) string {
	switch e := c.Effect; {
	case e.Exact:
		return e.String() + " (exact)"
	case e.Bounded:
		return fmt.Sprintf("%s, %d pairs)", strings.TrimSuffix(e.String(), ")"), c.Pairs)
	}
	return fmt.Sprintf("%s (unconfirmed, %s)", c.Effect, text.Count(c.Pairs, "pair"))
}

func wrap(s string) string { return strings.Join(text.Wrap(text.Plain(s), bodyWidth), "\n") }

func item(s string) string { return "- " + strings.Join(text.Wrap(text.Plain(s), bodyWidth-2), "\n  ") }
