package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/trial"
)

// UnmarshalText refuses an action that this hone does not know.
func (k *Kind) UnmarshalText(name []byte) error {
	return run.ReadKind(k, name, "action", Plan, Modify, Rework, Learn, Review, Tune, Ask, Sample, Guard, Holdout, Probe, Profile, Reapply, Graft, Record, Combine, Settle, End)
}

// Apply folds one event into the run.
func (m *Machine) Apply(e Event) error {
	m.Track(e.Time, e.Control)
	switch {
	case e.Started != nil:
		return m.start(*e.Started)
	case e.Finished != nil:
		return m.finish(e.Finished.ID, e.Finished.Outcome)
	case e.Control == nil:
	case e.Control.Kind == run.Resume:
		m.resume(e.Control.Iterations)
	case e.Control.Kind == run.Opened:
		m.reopen()
	case e.Control.Kind == run.Abandon:
		return m.abandon()
	case e.Control.Kind == run.Amend:
		return m.applyAmendment(e.Control.Amendment)
	}
	return nil
}

func (m *Machine) reopen() {
	if m.Baseline.Done {
		m.Model.Resume() // the environment may have moved meanwhile
	}
	if !m.Stepping { // only steps have an analyst
		m.Open = slices.DeleteFunc(m.Open, func(a *Attempt) bool { return a.Verdict != nil && !a.busy })
	}
}

func (m *Machine) resume(more int) {
	if more > 0 {
		m.Cap = max(m.Cap, m.started) + more
	}
	if m.outOfPivots() {
		m.Ladder.reset()
	}
	m.halted, m.outOfTime, m.silence = nil, false, silence{heard: m.silence.heard}
	m.headline.abandoned, m.unmetered = false, ""
	for _, a := range m.Open {
		a.retries, a.failure = run.Retries{}, nil
		// Nothing that was measured while the incumbent was failing means anything.
		if m.usual.Streak > 0 && a.inLane && a.Proposal != nil && !a.busy && a.dossier.review.veto == "" {
			a.Fault = nil
			m.restart(a)
			a.inLane = false
		}
	}
	m.usual.Failures, m.usual.Streak = max(m.usual.Failures-m.usual.Streak, 0), 0
	m.Baseline.failures = trial.Tally{}
}

func (m *Machine) start(action Action) error {
	if (action.Kind == Record && action.Row == nil) || (action.Kind == End && action.Ending == nil) {
		return fmt.Errorf("action %s lacks its decision", action.ID)
	}
	if action.Kind == Graft && action.Iteration > m.started && len(m.offers) == 0 {
		return fmt.Errorf("action %s tries a change that nobody offered", action.ID)
	}
	if action.Line != "" && len(action.Lines) == 0 && m.exploration.find(action.Line) == nil {
		return fmt.Errorf("action %s is on a line that was never opened", action.ID)
	}
	if action.Kind == Review && m.reviewed(action) == nil {
		return fmt.Errorf("action %s reviews an attempt that is not on trial", action.ID)
	}
	switch {
	case len(action.Members) > 0:
		if err := m.startHeld(action); err != nil {
			return err
		}
	case action.Kind == Combine || action.Kind == Settle:
		return fmt.Errorf("action %s names no held attempt", action.ID)
	case action.Iteration > 0:
		a := m.Attempt(action.Iteration)
		if a == nil && action.Iteration == m.started+1 {
			a = m.open(action)
		}
		if a == nil || a.busy {
			return fmt.Errorf("action %s starts while iteration %d is not waiting for one", action.ID, action.Iteration)
		}
		a.busy = true
		a.inLane = a.inLane || action.Kind.Measures() && action.Kind != Profile || action.Kind == Reapply
	}
	if action.Kind.CallsAgent() {
		m.notebook.lend(action.ID)
	}
	m.actions++
	m.running[action.ID] = action
	return nil
}

func (m *Machine) open(first Action) *Attempt {
	a := &Attempt{Iteration: first.Iteration, Parent: first.Base, Tuned: first.Kind == Tune, Mends: map[run.Reason]int{}}
	m.started++
	m.shelf.lastTrials = 0
	m.Open = append(m.Open, a)
	switch {
	case a.Tuned:
		m.tuning.inARow++
	case first.Kind == Graft:
		m.takeOffer(a)
	case first.Line != "":
		m.tuning.inARow = 0
		m.join(a, first)
	default:
		m.tuning.inARow = 0
		m.direct(a)
	}
	return a
}

// direct says what an agent's attempt is to try: the user's next idea, or else what the ladder calls for.
func (m *Machine) direct(a *Attempt) {
	if m.ideasTaken < len(m.ideas) {
		a.Idea, m.ideasTaken = m.ideas[m.ideasTaken], m.ideasTaken+1
		return
	}
	a.Stance = m.Ladder.stance(m.slots())
}

func (m *Machine) close(a *Attempt) {
	m.Open = slices.DeleteFunc(m.Open, func(other *Attempt) bool { return other == a })
}

func (m *Machine) finish(id string, o Outcome) error {
	action, ok := m.running[id]
	if !ok {
		return fmt.Errorf("action %s finishes without having started", id)
	}
	if err := o.fits(action); err != nil {
		return err
	}
	delete(m.running, id)
	m.Spent = m.Spent.Plus(o.Spend)
	a := m.Attempt(action.Iteration)
	if a != nil {
		a.busy, a.spent = false, a.spent.Plus(o.Spend)
		m.exploration.charge(a, o)
	}
	if action.Estimates != nil {
		m.estimates = action.Estimates
	}
	m.notebook.takeBack(id, o.Notes)
	m.noteOutput(action, o)
	switch {
	case action.Kind == Review:
		m.applyReview(action, o)
	case len(action.Members) > 0:
		return m.finishHeld(action, o)
	case o.Cut && action.Phase == PhaseReport:
		m.headline.abandoned = true
	case o.Cut:
		m.outOfTime = true
	case action.Kind == End:
		m.applyEnd(action)
	case action.Kind == Ask:
		m.Ladder.asked, m.Ladder.granted = true, o.Granted
	case action.Kind == Record:
		m.applyRow(a, *action.Row)
	case action.Phase == PhaseReport:
		m.applyHeadline(action, o)
	case a == nil:
		m.applyBaseline(action, o)
	case action.Kind.CallsAgent():
		m.applyCall(a, action, o)
	case action.Kind == Profile: // noteOutput has all that it leaves
	case action.Kind.Measures():
		m.applyMeasurement(a, action, o)
	case action.Early && o.Fault != nil && o.Fault.Reason == run.Conflict:
		a.clashes = true
	case action.Kind == Tune && o.Proposal == nil && a.Proposal == nil:
		m.tunerSpent(a, action, o.Text)
	default:
		m.applyProposal(a, action, o)
	}
	return nil
}

func (o Outcome) fits(a Action) error {
	if (a.Kind == Sample || a.Kind == Holdout) && !o.Cut && o.Fault == nil && len(o.Readings) != len(a.Takes) {
		return fmt.Errorf("action %s has %d readings for %d takes", a.ID, len(o.Readings), len(a.Takes))
	}
	return nil
}

func (m *Machine) applyCall(a *Attempt, action Action, o Outcome) {
	if o.Failure != nil && o.Failure.Kind != run.TimedOut {
		a.failure = o.Failure
		if !a.retries.Fail(*o.Failure, &m.Life, m.Contract.Backoff) {
			m.halted = &run.Ending{Status: run.Blocker, Reason: "the agent failed: " + o.Failure.Message,
				Detail: text.Paragraphs(o.Failure.Output, o.Failure.Fix, "Once it works, run `hone resume`.")}
		}
		return
	}
	a.retries, a.failure = run.Retries{}, nil
	m.called, a.thought = true, a.thought+o.Seconds
	if o.Failure == nil {
		m.unmetered = m.Caps.Unmetered(o.Spend)
	}
	m.dearest = run.Spend{Tokens: max(m.dearest.Tokens, o.Spend.Tokens), USD: max(m.dearest.USD, o.Spend.USD)}
	switch {
	case action.Kind == Learn:
		if o.Text != "" {
			m.Analyses = append(m.Analyses, Analysis{*a.Verdict, o.Text})
		}
		m.close(a)
	case o.Failure != nil && o.Proposal != nil:
		m.applyProposal(a, action, o)
		a.unfinished = true
	case o.Failure != nil:
		a.Mending, a.evidence = false, evidence{}
		a.Fault = &run.Fault{Reason: run.Timeout, Detail: "the agent was ended at its timeout", Output: o.Failure.Output}
	case action.Kind == Plan:
		a.Plan, a.planned = o.Text, true
	case o.Proposal != nil:
		m.silence.note(o.Proposal, o.Proposal.Commit != "" || o.Fault != nil)
		m.applyProposal(a, action, o)
	}
}

func (m *Machine) applyProposal(a *Attempt, action Action, o Outcome) {
	if action.Kind == Graft && a.onLine() {
		a.step, a.Proposal = new(m.stepRow(a)), nil
	}
	previous, p := a.Proposal, o.Proposal
	if p == nil {
		a.Fault = o.Fault
		return
	}
	a.Mending, a.unfinished = false, a.unfinished && action.Kind == Reapply
	if previous != nil && action.Kind != Tune {
		p.Hypothesis, p.Values, p.Replaced = previous.Hypothesis, previous.Values, previous.Replaced
		if action.Kind == Reapply {
			p.Files, p.Lines, p.Weakening = previous.Files, previous.Lines, previous.Weakening
		}
		if action.Kind == Rework && p.Tree == previous.Tree && action.Base == a.Parent && o.Fault == nil {
			// The same code on the same base has the same fault, unless the agent was
			// right to find nothing wrong with it and the guard passes this time.
			if a.Fault.Reason == run.GuardFailed {
				a.Fault = nil
			}
			return
		}
	}
	a.Proposal, a.Parent, a.Fault = p, action.Base, o.Fault
	if action.Kind != Reapply {
		a.dossier = dossier{weakening: p.Weakening, exempt: a.Tuned || a.Offer != nil && !a.Offer.Review}
	}
	if action.Kind == Tune && action.Commit != "" {
		m.buildOnDraft(a)
	}
	m.restart(a)
	if a.Fault != nil {
		return
	}
	if p.Commit == "" {
		a.Fault = &run.Fault{Reason: run.NoChange, Detail: "nothing was changed"}
	} else if a.onLine() {
		return // what lost to the incumbent may be just the step that a line needs
	} else if twin, seen := m.seen[p.Tree]; seen && twin != a.Iteration && a.Offer == nil {
		a.Fault = &run.Fault{Reason: run.Duplicate, Detail: fmt.Sprintf("the same change as in iteration %d", twin)}
		a.echo = m.shelf.find(twin) != nil
	} else {
		m.seen[p.Tree] = a.Iteration
	}
}

// restart forgets the evidence about an attempt, and sets its commit against its parent.
func (m *Machine) restart(a *Attempt) {
	a.revision++
	name := fmt.Sprintf("%d.%d", a.Iteration, a.revision)
	a.evidence = evidence{contest: m.newContest(name, a.Proposal.Commit, a.Parent), inLane: a.inLane}
	a.metric.Lines = a.Proposal.Lines
	a.links = []Change{{Iteration: a.Iteration, Commit: a.Proposal.Commit, Parent: a.Parent}}
}

func (m *Machine) applyMeasurement(a *Attempt, action Action, o Outcome) {
	if fault := m.observe(&a.contest, action, o, judge.FirstTrial); fault != nil {
		a.Fault = fault
	}
}

// incumbentFailed lets the round be repeated, until the failures are too many for flakes.
func (m *Machine) incumbentFailed(f run.Fault) {
	m.usual.Fail(f.Reason == run.Timeout)
	if m.usual.Stopped() {
		m.halted = &run.Ending{Status: run.Blocker, Reason: "the incumbent stopped working: " + f.Detail,
			Detail: text.Paragraphs(f.Output, "This commit worked earlier in the run, so something around it has changed. Fix that, then run `hone resume`.")}
	}
}

func (m *Machine) applyRow(a *Attempt, row run.Row) {
	row.Unstated = a != nil && a.stated() == ""
	m.rows = append(m.rows, row)
	switch {
	case a == nil:
		m.Baseline.Done, m.holdout = true, row.Holdout
		return
	case row.Status == run.Rework:
		a.Mends[row.Reason]++
		a.Mending, a.inLane = true, false
		// The row is the decision, even where today's rules would have repeated the run first.
		a.Fault = cmp.Or(a.Fault, a.contest.failure, &run.Fault{Reason: row.Reason, Detail: row.Detail})
		return
	case row.Held && (a.Proposal == nil || row.Effect == nil):
		m.rows[len(m.rows)-1].Held = false // no hone writes such a row, and there is nothing to hold
		row.Held = false
	}

	m.learnFromTrial(a, row)
	m.noteDraft(a, row)
	m.exploration.note(a, row, m.Loss)
	m.deposit(a.thought)
	if row.Status == run.Keep {
		m.crown(a.metric, []run.Row{row})
	} else {
		m.counts.discards++
	}
	if row.Held {
		m.hold(a)
	} else if row.Status != run.Keep && a.climbs() {
		m.Ladder.climb(row)
	}
	a.Verdict, a.inLane = &row, false
	if !m.Stepping || !a.byAgent() {
		m.close(a)
	}
}

// crown makes the candidate of t the tip. rows are the keeps that it consists of.
func (m *Machine) crown(t trial.Trial, rows []run.Row) {
	last := rows[len(rows)-1]
	m.Model.Keep(m.Terms.Judge, t.Trial, string(last.Commit))
	m.Head, m.holdout = last.Commit, sinceBaseline(last.Holdout, m.rows[0].Holdout)
	m.counts.keeps += len(rows)
	m.Ladder.reset()
	m.exploration.fruitful, m.exploration.stalled = m.exploration.fruitful+m.exploration.stalled, 0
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
