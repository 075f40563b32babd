package view

import (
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
	var changes []string
	for _, change := range a.Changes {
		changes = append(changes, change.Label+": "+change.Text)
	}
	settled := Amendment{c.Message, Done, "Amended. " + text.Line(strings.Join(changes, ". "), 400)}
	for _, failing := range a.Failing {
		settled.Text += fmt.Sprintf(". But %s now fails: %s", failing.Link, text.Line(failing.Detail, 120))
	}
	if c.Message == "" {
		settled.ID = fmt.Sprint(len(v.settled))
	}
	switch {
	case a.Refused != "":
		settled.Progress, settled.Text = Refused, "Refused, and nothing was changed: "+text.Line(a.Refused, 600)
	case len(changes) == 0:
		settled.Text = "The run was already so."
	}
	v.settled = append(v.settled, settled)
}

// Amendments returns the run's amendments as they stood at the last Refresh, oldest first.
func (v *View) Amendments() []Amendment {
	all := slices.Clone(v.settled)
	running := v.Summary().Status == run.Running
	busy := (v.live || v.Amending) && !running
	for _, name := range v.queued {
		if slices.ContainsFunc(v.settled, func(a Amendment) bool { return a.ID == name }) {
			continue
		}
		switch what := v.request(name); {
		case busy:
			all, busy = append(all, Amendment{name, UnderWay, "Under way: " + what + ". The run is as it was until the checks are done."}), false
		case running:
			all = append(all, Amendment{name, Waiting, "Waiting: " + what + ". The run checks it before its next iteration."})
		case v.live || v.Amending:
			all = append(all, Amendment{name, Waiting, "Waiting: " + what + ". It is next."})
		default:
			all = append(all, Amendment{name, Waiting, "Waiting: " + what + ". " + run.Command(v.Run.ID, "resume") + " takes it up."})
		}
	}
	return all
}

// request says in a few words what a waiting amendment asks for.
func (v *View) request(name string) string {
	var r amend.Request
	encoded, _ := v.Run.ReadQueued(name) // it may just have been settled, and then has no particulars
	_ = json.Unmarshal(encoded, &r)
	var parts []string
	if len(r.Drop) > 0 {
		parts = append(parts, "the drop of keep "+text.Series(text.Strings(r.Drop), "and"))
	}
	if r.Try != nil && r.Try.Iteration > 0 {
		parts = append(parts, fmt.Sprint("a retry of attempt ", r.Try.Iteration))
	}
	if len(r.Ideas) > 0 {
		parts = append(parts, fmt.Sprintf("the idea %q", text.Line(r.Ideas[0], 60)))
	}
	if len(parts) != 1 || len(r.Settings) > 0 || r.Onto != "" || len(r.Ideas) > 1 {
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
