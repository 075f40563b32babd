// Package compare answers one question with no agent: is this commit really better
// than that one? It uses the trees, the pairs and the reading of a run.
//
// Invariants: it changes nothing in the repository and leaves nothing behind;
// every verdict but inconclusive rests on evidence, "same" too; and its interval
// allows for stopping as soon as the answer is known.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/measure/sampling"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/trial"
)

// Request says what to compare.
type Request struct {
	// Base and Other are revisions. Without them, Base is where Other left the
	// default branch, and Other is the working tree.
	Base, Other string
	// Contract has the settings. Its Direction may be empty if the metric's unit tells.
	Contract contract.Contract
	// FailIfWorse is an amount such as 2%, or empty.
	FailIfWorse string
	// Note narrates. It is required.
	Note func(string)
}

// comparison is the state of one call to Compare.
type comparison struct {
	Request
	site    *host.Site
	journal measure.Journal
	model   judge.Model
	config  judge.Config
	form    *bench.Form
	caches  []string
	result  Result
}

// Compare measures until it knows the answer or the contract's time is spent.
func Compare(ctx context.Context, s *host.Site, r Request) (_ Result, err error) {
	c := &comparison{Request: r, site: s}
	if err := c.findSides(ctx); err != nil {
		return Result{}, err
	}
	scratch, release, err := claim(s)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, release()) }()
	defer proc.KeepAwake(ctx, s.Environ)()
	lab := &measure.Lab{Trees: s.Trees(scratch, r.Contract.Workspace, r.Contract.Sandbox, nil), Commands: r.Contract.Commands(), Env: []string{"HONE_SLOT=0"}}
	lab.Trees.Logs = "" // nobody could read them afterwards, and a fault carries its own output
	c.journal = measure.Journal{Lab: lab, Store: store.Store{Dir: filepath.Join(scratch.Dir, "trials")}, Note: func(string) {}}

	r.Note(fmt.Sprintf("Comparing %s with %s.", c.result.Other, c.result.Base))
	if err := c.warmUp(ctx); err != nil {
		return Result{}, err
	}
	err = c.measure(ctx)
	return c.result, err
}

// claim returns a folder for one comparison, and clears those of any that were killed.
func claim(s *host.Site) (scratch *store.Run, release func() error, err error) {
	folders := store.Store{Dir: filepath.Join(s.Home, "comparisons")}
	remove := func(r *store.Run) error {
		_, err := proc.Reap(r.Ledger(s.Home))
		return errors.Join(err, host.RemoveWorkspaces(s, r), os.RemoveAll(r.Dir))
	}
	for old := range folders.OfKind("compare") {
		// One that has only just been made may not be locked yet.
		if !old.Live() && time.Since(old.Header.Created) > time.Minute {
			_ = remove(old) // the next comparison tries again
		}
	}
	scratch, err = folders.Create(store.NewID(time.Now()), "compare", nil)
	if err != nil {
		return nil, nil, err
	}
	unlock, err := scratch.Lock()
	return scratch, func() error { defer unlock(); return remove(scratch) }, err
}

// warmUp runs verify on the base, to learn how its output is read, which folders
// hold its build, and whether it gives the same number twice.
func (c *comparison) warmUp(ctx context.Context) error {
	const tries = 3
	together := c.Contract.Measuring.Pairing == contract.Together
	for failures := 0; c.model.Start.Rounds < 2 && (together || !c.model.Noisy); {
		round := trial.Round{Seed: trial.HomeSeed(c.Contract.Seed), Takes: []trial.Take{{Commit: c.result.Base.Commit}}}
		o, err := c.journal.Lab.Do(ctx, bench.Job{ID: "base", Kind: bench.Sample, Round: round, Trial: "base", Baseline: true, Form: c.form, Caches: c.caches})
		if err != nil {
			return err
		}
		if o.Fault != nil {
			failures++
			if failures == tries || o.Fault.Reason != run.Crash {
				return failure(c.result.Base, *o.Fault)
			}
			continue
		}
		c.caches = append(c.caches, o.Caches...)
		if c.form == nil {
			if err := c.learnForm(o.Readings[0].Form); err != nil {
				return err
			}
		}
		c.model.Calibrate(c.config, bench.Sort(round, o.Readings))
	}
	if why := c.model.UnfitTogether(); together && c.model.Noisy && why != "" {
		return errors.New("--pairing together is refused: " + why)
	}
	return nil
}

func (c *comparison) learnForm(form *bench.Form) error {
	terms, unit := c.Contract, form.Units[c.Contract.Metric]
	terms.Direction = cmp.Or(terms.Direction, directionOf(unit))
	if terms.Direction == "" {
		return fmt.Errorf("the unit of %s does not tell which way is better; add --direction lower or --direction higher", terms.Metric)
	}
	if err := terms.ValidateTerms(); err != nil {
		return err
	}
	t, err := terms.Terms(*form)
	c.form, c.config = form, t.Judge
	c.config.Crowded = false
	c.result.Metric, c.result.Unit, c.result.Direction = terms.Metric, unit, terms.Direction
	return err
}

// directionOf knows only what nobody wants more of, and rates. Anything else is for the user to say.
func directionOf(unit string) string {
	switch {
	case unit == "s", unit == "B", unit == "allocs/op":
		return run.Lower
	case metric.Timing(unit):
		return run.Higher
	}
	return ""
}

func (c *comparison) measure(ctx context.Context) error {
	var question judge.Question
	if c.FailIfWorse != "" {
		loss, err := contract.Amount(c.FailIfWorse, c.result.Unit)
		if err != nil {
			return fmt.Errorf("--fail-if-worse: %w", err)
		}
		question.Loss = &loss
	}
	c.journal.Rules = trial.Rules{Model: &c.model, Config: c.config}
	together := c.config.Together && c.model.Noisy
	course := &course{comparison: c, question: question, together: together, told: time.Now()}
	m, err := c.journal.Take(ctx, sampling.Request{
		Name: "compare", Kind: bench.Sample, Candidate: c.result.Other.Commit, Opponent: c.result.Base.Commit,
		More: course.more, Together: together, Form: c.form, Caches: c.caches, MayRewrite: true,
	})
	switch {
	case err != nil:
		return err
	case m.Fault != nil && m.Fault.Incumbent:
		return failure(c.result.Base, *m.Fault)
	case m.Fault != nil:
		return failure(c.result.Other, *m.Fault)
	case c.model.Diluted():
		return errors.New("--pairing together is refused: the metric follows the wall clock, so it would show about half of any change. Have verify print CPU time, or use turns")
	}
	answer := course.answer
	if !answer.Known {
		question.Last = true
		answer = c.model.Settle(c.config, question, m.Trial.Rounds)
	}
	c.result.take(answer, c.FailIfWorse)
	c.result.Broken = c.model.Constraints(c.config, judge.Trial{Rounds: m.Trial.Rounds})
	return nil
}

// course decides after each pair whether to take another.
type course struct {
	*comparison
	question judge.Question
	together bool
	// answer is that of the pairs seen so far. told is when progress was last shown.
	answer  judge.Answer
	seen    int
	seconds float64
	told    time.Time
}

func (c *course) more(rounds []judge.Round) bool {
	const fewest, quietFor = 3, 5 * time.Second
	n, m := len(rounds), c.Contract.Measuring
	if n > c.seen {
		last := rounds[n-1]
		c.seen, c.answer = n, c.model.Settle(c.config, c.question, rounds)
		if c.together {
			c.seconds += max(last.Candidate.Seconds, last.Incumbent.Seconds)
			c.model.CalibrateTogether(last)
		} else {
			c.seconds += last.Candidate.Seconds + last.Incumbent.Seconds
		}
		if time.Since(c.told) > quietFor {
			c.told = time.Now()
			c.Note(fmt.Sprintf("… %s, so far %s", text.Count(n, "pair"), c.model.Compare(c.config, rounds).Effect.Words().Claim))
		}
	}
	if c.answer.Known || (m.MaxPairs > 0 && n >= m.MaxPairs) {
		return false
	}
	// Time is counted in verify alone, so that a slow build does not use it up.
	return n < fewest || c.seconds*float64(n+1)/float64(n) <= m.Time.Seconds()
}

func failure(side Side, f run.Fault) error {
	return errors.New(text.Paragraphs(fmt.Sprintf("on %s, %s", side, f.Detail), f.Output))
}
