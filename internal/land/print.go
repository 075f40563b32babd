package land

import (
	"fmt"
	"io"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

func (r Removal) String() string {
	verb := "kept"
	if r.Dropped {
		verb = "dropped"
	}
	return fmt.Sprintf("%s %s; %s", text.Numbered("attempt", r.Iterations), verb, r.Detail)
}

// Print gives the account of a result that has commits.
func (r Result) Print(w io.Writer) {
	var commits, dropped []string
	for _, c := range r.Commits {
		commits = append(commits, fmt.Sprintf("%.7s %s", c.ID, c.Subject))
	}
	for _, removal := range r.Pruning {
		if removal.Dropped {
			dropped = append(dropped, text.Numbered("attempt", removal.Iterations)+", "+removal.Subject)
		}
	}
	var gain, cases string
	if r.Gain != nil {
		gain, cases = r.gain(), narrate.Moved(r.Gain.Cases, r.Unit)
	}
	clauses := []run.Clause{
		{Label: "Branch", Text: r.Branch},
		{Label: "Onto", Text: r.Onto},
		{Label: "Commits", Text: strings.Join(commits, "\n")},
		{Label: "Dropped", Text: strings.Join(dropped, "\n")},
		{Label: "Gain", Text: gain},
		{Label: "Cases", Text: cases},
		{Label: "Holdout", Text: narrate.Holdout(r.Holdout)},
		{Label: "Passed", Text: text.List(r.Passed)},
		{Label: "Request", Text: r.URL},
	}
	for _, warning := range r.Warnings {
		clauses = append(clauses, run.Clause{Label: "Warning", Text: warning})
	}
	narrate.Clauses(w, clauses)
}
