package loop

import (
	"errors"
	"slices"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/trial"
)

// An audit tells the user which commits the new contract would not have let in. It drops
// none of them. The gates are run on the tip alone, so a sound branch costs one pass,
// and a fault that a later commit has mended is no fault.

// Failing is a commit of the branch that the contract would not have let in.
type Failing struct {
	Link
	Detail string `json:"detail"`
	Output string `json:"output,omitempty"`
	// Blocks means that every attempt on top of it would fail the same way.
	Blocks bool `json:"blocks,omitempty"`
}

// gate returns what to run next for a contest, or its fault, or neither once it has passed.
type gate func(*contest) (*check, *run.Fault)

// findFailing names each commit of the branch that fails a gate. It finds the first
// to fail the gate that the tip fails, takes that one out, and begins again.
func (e examination) findFailing() error {
	if len(e.found.Chain) > 0 {
		e.with.Note("Checking the branch against the contract.")
	}
	blocked := false
	for links := e.found.Chain; ; {
		standing, commits, err := e.restack(links)
		if err != nil || len(commits) == 0 {
			return err
		}
		tip := e.againstStart(commits[len(commits)-1])
		failed, fault, err := e.audit(tip)
		if len(e.found.Failing) == 0 { // so this is the branch's own tip
			e.found.Holdout = e.HoldoutScore(tip.holdout.Rounds)
			blocked = passesOn(fault)
		}
		if err != nil || fault == nil {
			return err
		}
		at, fault, err := e.bisect(commits, failed, fault)
		if err != nil {
			return err
		}
		e.found.Failing = append(e.found.Failing, Failing{standing[at], fault.Detail, fault.Output, blocked && passesOn(fault)})
		links = slices.Delete(standing, at, at+1)
	}
}

// passesOn reports whether every attempt on top of a commit would have its fault too.
// On the holdout, an attempt only has to match the tip.
func passesOn(fault *run.Fault) bool { return fault != nil && fault.Reason != run.HoldoutFailed }

// restack puts links on the start, one upon another. It returns those that fit, and the commit that each becomes.
func (e examination) restack(links []Link) (standing []Link, commits []sha.Commit, err error) {
	tip := e.Contract.Start
	for _, link := range links {
		commit := link.Commit
		if link.Parent != tip {
			commit, err = e.with.Reapply(commit, tip)
			if err != nil {
				return nil, nil, err
			}
		}
		if commit != "" {
			standing, commits = append(standing, link), append(commits, commit)
			tip = commit
		}
	}
	return standing, commits, nil
}

func (e examination) againstStart(commit sha.Commit) *contest {
	return new(e.newContest(e.trialName(), commit, e.Contract.Start))
}

// audit returns the first gate that c fails, of those that do not ask for a gain.
func (e examination) audit(c *contest) (gate, *run.Fault, error) {
	guard := func(c *contest) (*check, *run.Fault) { return e.guardCheck(c), nil }
	for _, g := range []gate{guard, e.verifyCheck, e.eachCheck, e.holdoutCheck} {
		if fault, err := e.putThrough(c, g); fault != nil || err != nil {
			return g, fault, err
		}
	}
	return nil, nil, nil
}

// verifyCheck holds c to the constraints. Without any, verify must at least work.
func (e examination) verifyCheck(c *contest) (*check, *run.Fault) {
	switch {
	case len(e.Terms.Judge.Constraints) > 0:
		return e.quietCheck(c)
	case len(c.quiet.Rounds) == 0:
		return &check{kind: Sample, round: c.quiet.Round(e.Rules(), trial.CandidateAlone), quiet: true}, nil
	}
	return nil, nil
}

// bisect returns the first of the commits to fail g, and its fault. The last is known to have that one.
func (e examination) bisect(commits []sha.Commit, g gate, fault *run.Fault) (int, *run.Fault, error) {
	passes, fails := -1, len(commits)-1
	for fails-passes > 1 {
		middle := (passes + fails) / 2
		found, err := e.putThrough(e.againstStart(commits[middle]), g)
		switch {
		case err != nil:
			return 0, nil, err
		case found != nil:
			fails, fault = middle, found
		default:
			passes = middle
		}
	}
	return fails, fault, nil
}

func (e examination) putThrough(c *contest, g gate) (*run.Fault, error) {
	for {
		next, fault := g(c)
		if next == nil {
			return fault, nil
		}
		a := c.stamp(e.action(next.kind, PhaseVerify, 0, c.metric.Opponent), *next)
		o, err := e.do(a)
		if err != nil {
			return nil, err
		}
		fault = e.observe(c, a, o, 0)
		if e.halted != nil {
			return nil, errors.New(e.halted.Reason)
		}
		if c.confirms(fault) {
			return fault, nil
		}
	}
}

// holdToScope checks each keep, and each change that may become one, as if it were made today.
func (e examination) holdToScope(undecided []Change) error {
	check := func(change Change) (string, error) {
		a := e.action(Graft, PhaseVerify, 0, change.Parent)
		a.Changes = []Change{change}
		o, err := e.do(a)
		if o.Fault == nil {
			return "", err
		}
		return o.Fault.Detail, err
	}
	for _, link := range slices.DeleteFunc(slices.Clone(e.found.Chain), Link.ByHand) {
		why, err := check(link.Change)
		if err != nil {
			return err
		}
		if why != "" {
			e.found.Failing = append(e.found.Failing, Failing{Link: link, Detail: why})
		}
	}
	e.found.Barred = map[int]string{}
	for _, change := range undecided {
		why, err := check(change)
		if err != nil {
			return err
		}
		if why != "" {
			e.found.Barred[change.Iteration] = why
		}
	}
	return nil
}

// undecided returns the changes that may yet be kept.
func (m *Machine) undecided() (changes []Change) {
	for _, h := range m.shelf.held {
		changes = append(changes, h.Change)
	}
	for _, a := range m.Open {
		if a.Verdict == nil && a.Fault == nil {
			changes = append(changes, a.links...)
		}
	}
	return changes
}
