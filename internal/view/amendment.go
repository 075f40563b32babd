package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Progress is how far an amendment has come.
type Progress string

// An amendment is under way only on a run that is not being driven. A driver shows no sign of one until it is settled.
const (
	Waiting  Progress = "waiting"
	UnderWay Progress = "under_way"
	Done     Progress = "done"
	Refused  Progress = "refused"
)

// Amendment is how one request to change a run stands.
type Amendment struct {
	// ID stays the same from waiting to done.
	ID       string   `json:"id"`
	Progress Progress `json:"progress"`
	// Text is not masked.
	Text string `json:"text"`
}

// noteAmendment remembers how an amendment in the journal ended.
func (v *View) noteAmendment(c *run.Control) {
	var a loop.Amendment
	if c == nil || c.Kind != run.Amend || json.Unmarshal(c.Amendment, &a) != nil {
		return
	}
	settled := Amendment{cmp.Or(c.Message, fmt.Sprint(len(v.settled))), Done, outcome(a)}
	if a.Refused != "" {
		settled.Progress = Refused
	} else if a.Offer != nil {
		v.retries = append(v.retries, a.Offer.Iteration)
	}
	v.settled = append(v.settled, settled)
}

// outcome is brief, because the run's rows and its contract have the particulars.
func outcome(a loop.Amendment) string {
	switch {
	case a.Refused != "":
		return "Refused, and nothing was changed: " + text.Line(a.Refused, 600)
	case len(a.Changes) == 0:
		return "The run was already so."
	}
	said := []string{"Amended."}
	if len(a.Dropped) > 0 {
		var dropped []int
		for _, d := range a.Dropped {
			dropped = append(dropped, d.Iteration)
		}
		said = append(said, "Dropped "+text.Numbered("keep", dropped)+".")
	}
	if a.Offer != nil && a.Offer.Iteration > 0 {
		said = append(said, fmt.Sprintf("Lined up a retry of attempt %d.", a.Offer.Iteration))
	}
	if len(a.Ideas) > 0 {
		said = append(said, "Added "+ideas(a.Ideas)+".")
	}
	for _, failing := range a.Failing {
		said = append(said, fmt.Sprintf("But %s now fails: %s.", failing.Link, text.Line(failing.Detail, 120)))
	}
	return strings.Join(said, " ")
}

func ideas(all []string) string {
	if len(all) == 1 {
		return "the idea “" + text.Line(all[0], 60) + "”"
	}
	return text.Count(len(all), "idea")
}

// Amendments returns the run's amendments as they stood at the last Refresh, oldest first.
func (v *View) Amendments() []Amendment {
	all := slices.Clone(v.settled)
	running := v.Summary().Status == run.Running
	for i, name := range v.unsettled() {
		what := brief(v.request(name))
		a := Amendment{name, Waiting, "Waiting: " + what + ". "}
		switch {
		case running:
			a.Text += "The run checks it before its next iteration."
		case !v.live:
			a.Text += run.Command(v.Run.ID, "resume") + " takes it up."
		case i > 0:
			a.Text += "Another is being checked first."
		default:
			a.Progress, a.Text = UnderWay, "Under way: "+what+". The run is as it was until the checks are done."
		}
		all = append(all, a)
	}
	return all
}

// Outstanding returns what the user has asked for and the run has yet to do: the
// requests that wait, and the retries and ideas that it has taken up but not judged.
func (v *View) Outstanding() (drops, retries []int, ideas []string) {
	retries, ideas = slices.Clone(v.retries), v.Notes().UntriedIdeas
	for _, row := range v.Record.Rows() {
		if i := slices.Index(retries, row.RetryOf); row.Offered && i >= 0 {
			retries = slices.Delete(retries, i, i+1)
		}
	}
	for _, name := range v.unsettled() {
		r := v.request(name)
		drops, ideas = append(drops, r.Drop...), append(ideas, r.Ideas...)
		if r.Try != nil {
			retries = append(retries, r.Try.Iteration)
		}
	}
	return drops, retries, ideas
}

// unsettled names the amendments that wait. One stays in the queue for a moment after it is journalled.
func (v *View) unsettled() []string {
	return slices.DeleteFunc(slices.Clone(v.queued), func(name string) bool {
		return slices.ContainsFunc(v.settled, func(a Amendment) bool { return a.ID == name })
	})
}

// request returns what a waiting amendment asks for. That is nothing if it has just left the queue.
func (v *View) request(name string) (r amend.Request) {
	encoded, _ := v.Run.ReadQueued(name)
	_ = json.Unmarshal(encoded, &r)
	return r
}

// brief says in a few words what a request asks for.
func brief(r amend.Request) string {
	var parts []string
	if len(r.Drop) > 0 {
		parts = append(parts, "the drop of "+text.Numbered("keep", r.Drop))
	}
	if r.Try != nil && r.Try.Iteration > 0 {
		parts = append(parts, fmt.Sprint("a retry of attempt ", r.Try.Iteration))
	}
	if len(r.Ideas) > 0 {
		parts = append(parts, ideas(r.Ideas))
	}
	if len(parts) != 1 || len(r.Settings) > 0 || r.Onto != "" {
		return "an amendment"
	}
	return parts[0]
}

// Chain returns the commits of a metric run's branch, a person's among them.
func (v *View) Chain() []loop.Link {
	if m, ok := v.Record.(*loop.Machine); ok {
		return m.Chain()
	}
	return nil
}
