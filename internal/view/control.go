package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// The terminal, the dashboard and MCP all stop and steer through this file, so
// that they say the same of a run.

// Requests returns what the user had asked of the run at the last Refresh.
func (v *View) Requests() run.Requests {
	if life, ok := v.Record.(interface {
		Requests([]run.Control) run.Requests
	}); ok {
		return life.Requests(v.inbox)
	}
	return run.Requests{}
}

// StopState says how a stop stands, or returns "" if none was asked for, or a resume has overruled it.
func (v *View) StopState() string {
	id, asked, status := v.Run.ID, v.Requests(), v.Summary().Status
	// Resuming a refinement's task alone would leave the refinement where it is.
	resume := run.Command(store.WholeID(id), "resume") + " goes on with it."
	switch {
	case status == run.UserStop:
	case !asked.Stop || !v.Summary().Open():
		return ""
	case status == run.Running && asked.Now:
		return fmt.Sprintf("Run %s is stopping now.", id)
	case status == run.Running:
		return fmt.Sprintf("Run %s will stop after the work under way. %s does not wait.", id, run.Command(id, "stop --now"))
	case asked.BetweenSteps:
		return fmt.Sprintf("Run %s is between steps, and will start no further attempt. %s", id, resume)
	}
	return fmt.Sprintf("Run %s is stopped. %s", id, resume)
}

// Ended says that it is too late to stop the run.
func (v *View) Ended() string {
	return fmt.Sprintf("Run %s has already ended (%s).", v.Run.ID, v.Summary().Status)
}

// Steer sends guidance, which the caller has masked, and says what will become of it.
func (v *View) Steer(guidance string) (string, error) {
	if err := v.Run.Steer(guidance); err != nil {
		return "", err
	}
	if err := v.Refresh(); err != nil {
		return "", err
	}
	asked := v.Requests()
	said := fmt.Sprintf("Saved. The agent will have it if run %s goes on.", v.Run.ID)
	if v.Summary().Status == run.Running && !asked.Stop {
		said = fmt.Sprintf("The agent has it from its next call on, in run %s.", v.Run.ID)
	}
	if n := len(asked.Displaced); n > 0 {
		said += fmt.Sprintf(" A prompt carries only the newest %d notes, so this one is dropped: %q.", run.MaxNotes, text.Line(asked.Displaced[n-1], 80))
	}
	return said, nil
}

// Others returns lines to add to the answer to a stop or a note that named no run.
// They list the runs that may have been meant instead of this one, if there are any.
func (v *View) Others(runs store.Store) string {
	running := v.Summary().Status == run.Running
	summaries, _ := All(runs) // a run that cannot be read is not at work
	var others []string
	for _, s := range summaries {
		mayBeMeant := s.Status == run.Running || (s.Status == run.Waiting && !running)
		standsFor := func(whole run.Summary) bool { return whole.Status == run.Running && store.IsPart(s.RunID, whole.RunID) }
		if mayBeMeant && s.RunID != v.Run.ID && !slices.ContainsFunc(summaries, standsFor) {
			others = append(others, fmt.Sprintf("\n  %s  %s  %s", s.RunID, s.Status, text.Line(s.Goal, 50)))
		}
	}
	if len(others) == 0 {
		return ""
	}
	return "\nThis reached no other run. To reach one of these, give its id (--run):" + strings.Join(others, "")
}
