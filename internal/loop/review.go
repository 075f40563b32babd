package loop

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
)

// dossier is what is known of an attempt's change, apart from its samples. It
// stays with the change when that is held, or moved to a new tip.
type dossier struct {
	weakening scope.Weakening
	// exempt marks a trial of the tuner, which costs no agent call. The ranges that
	// it searches were reviewed with the change that marked them.
	exempt bool
	review review
}

// review is the newest answer about a change. At most one of passed, veto and
// failure is set.
type review struct {
	// trial and doubts are those of its action.
	trial  string
	doubts []string

	passed        bool
	veto, failure string
}

// settles reports whether a change needs no further review in that trial. A pass
// also holds in a later trial, unless that raises a new doubt.
func (r review) settles(trial string, doubts []string) bool {
	return r.trial == trial || r.passed && !slices.ContainsFunc(doubts, func(doubt string) bool { return !slices.Contains(r.doubts, doubt) })
}

func (m *Machine) dossier(iteration int) *dossier {
	if h := m.shelf.find(iteration); h != nil {
		return &h.dossier
	}
	return &m.Attempt(iteration).dossier
}

// reviewCheck asks for a review of each attempt in a winner. One call for each
// tells whom a veto is meant for, and gives every diff the whole allowance.
func (m *Machine) reviewCheck(c *contest, won judge.Verdict) *check {
	if !m.Contract.Review || m.cannotReview(c) != "" {
		return nil
	}
	for _, link := range c.links {
		d, doubts := m.dossier(link.Iteration), m.doubts(c, link, won)
		if !d.exempt && !d.review.settles(c.metric.Name, doubts) {
			return &check{kind: Review, link: link, doubts: doubts}
		}
	}
	return nil
}

// cannotReview says why c must do without further reviews, or returns "".
func (m *Machine) cannotReview(c *contest) string {
	timeIsUp := m.timeIsUp()
	if s := m.shelf.stint; s != nil && s.lineup != nil && c == &s.contest && s.phase == PhaseReport {
		timeIsUp = s.cut || m.Caps.Duration > 0 && m.closingTime() == time.Nanosecond
	}
	switch {
	case m.capReached() != "":
		return "the " + m.capReached() + " budget was used up"
	case m.unmetered != "":
		return "the agent reports no " + m.unmetered + " to hold the budget by"
	case timeIsUp:
		return noTimeToReview
	}
	return ""
}

const noTimeToReview = "the time budget was used up"

// reviewing completes the action for a review. It returns false while that must
// wait for another review, or for what the calls under way leave of the budget.
func (m *Machine) reviewing(a Action, next check) (Action, bool) {
	slot, free := m.freeSlot()
	if !free {
		slot = m.Contract.Parallel // a winner holds up all measuring, so it does not queue behind the agents
	}
	left, affordable := m.allowance()
	a.Slot, a.Left, a.Reserve = slot, left, run.Spend{USD: left.USD, Tokens: left.Tokens}
	a.Base, a.Commit, a.Reviewed, a.Doubts = next.link.Parent, next.link.Commit, next.link.Iteration, next.doubts
	return a, affordable && !m.underWay(Review)
}

// reviewed returns the contest that a Review belongs to, or nil if there is none.
func (m *Machine) reviewed(action Action) *contest {
	var c *contest
	if a, s := m.Attempt(action.Iteration), m.shelf.stint; len(action.Members) == 0 && a != nil {
		c = &a.contest
	} else if len(action.Members) > 0 && s != nil && s.lineup != nil {
		c = &s.contest
	}
	if c == nil || !slices.Contains(iterations(c.links), action.Reviewed) {
		return nil
	}
	return c
}

// applyReview folds an answer. A failure is not retried and halts nothing, and
// the call's time earns no measuring: a review may only ever veto.
func (m *Machine) applyReview(action Action, o Outcome) {
	r := readReview(o)
	r.trial, r.doubts = action.Trial, action.Doubts
	m.dossier(action.Reviewed).review = r
	m.outOfTime = m.outOfTime || o.Cut
	var fault *run.Fault
	if r.veto != "" {
		fault = &run.Fault{Reason: run.Vetoed, Detail: r.veto}
	}
	if len(action.Members) == 0 {
		m.Attempt(action.Iteration).Fault = fault
		return
	}
	s, h := m.shelf.stint, m.shelf.find(action.Reviewed)
	s.busy, s.cut, s.fault = false, o.Cut, fault
	h.spent = h.spent.Plus(o.Spend)
}

// reviewAnswer matches a verdict at the very start of a reply, through any
// Markdown. One further down may be quoted from the diff.
var reviewAnswer = text.LazyRegexp(`(?is)^[\s\x{feff}*_#\x60]*(?:(?P<veto>veto)[*_\x60 \t\r]*(?:[:\n—–]|- |$)(?P<reason>.*)|(?:pass|ok|no veto)[*_\x60 \t\r]*(?:[:.,!\n—–]|- |$))`)

func readReview(o Outcome) review {
	const reasonRunes = 300
	answer := reviewAnswer().FindStringSubmatch(o.Text)
	switch {
	case o.Cut:
		return review{failure: noTimeToReview}
	case o.Failure != nil:
		return review{failure: strings.TrimRight("the call failed: "+text.Line(o.Failure.Message, 150), ":. ")}
	case answer == nil:
		return review{failure: "the answer began with neither PASS nor VETO"}
	case answer[1] == "":
		return review{passed: true}
	}
	reason, _, _ := strings.Cut(strings.TrimLeft(answer[2], "*_ \t\r\n"), "\n")
	return review{veto: cmp.Or(text.Line(strings.TrimRight(reason, "* "), reasonRunes), "the review gave no reason")}
}

// markKeep writes on the row of a winner's link what the gates found out about it.
func (m *Machine) markKeep(row *run.Row, c *contest, link Change, won judge.Verdict) {
	d, doubts := m.dossier(link.Iteration), m.doubts(c, link, won)
	row.Suspect, row.Holdout = suspicion(doubts), m.HoldoutScore(c.holdout.Rounds)
	switch {
	case !m.Contract.Review || d.exempt:
	case d.review.settles(c.metric.Name, doubts):
		row.Reviewed, row.Unreviewed = d.review.passed, d.review.failure
	default:
		row.Unreviewed = m.cannotReview(c)
	}
}
