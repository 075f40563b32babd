// Package report presents a run to people: as a page, a chart, or a pull
// request description. The dashboard and the HTML report share its templates,
// style sheet and script.
//
// It claims no more than the run's evidence allows. Text from the run is masked
// as it enters a [Run], and stays text in every format.
package report

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

// Run is a view made ready to show. It holds until the view is refreshed.
type Run struct {
	Summary run.Summary

	site *host.Site
	view *view.View
	// log is lazy, so that following a long run's summary costs next to nothing.
	log func() log
}

// log is a run's rows, by iteration.
type log struct {
	// verdicts has the last row of each iteration, in the order of deciding: a late
	// keep stands where it reached the branch.
	verdicts []run.Row
	all      map[int][]run.Row
}

// Of prepares the run as it stood at the view's last refresh.
func Of(s *host.Site, v *view.View) *Run {
	summary := view.WithBranch(context.Background(), s.Repo, v.Run, v.Summary().Advised())
	r := &Run{Summary: Clean(s, summary), site: s, view: v}
	r.log = sync.OnceValue(r.readLog)
	return r
}

// Markdown is [Markdown] for the whole run, with the user's ideas and the agent's notes.
func (r *Run) Markdown() string {
	notes := r.view.Notes()
	clean(r.site, &notes.Notebook)
	return describe(r.Summary, r.log().verdicts, r.ideas(notes.UntriedIdeas), notes.Notebook)
}

// Clean returns the summary without secrets, control characters or codes.
func Clean(at *host.Site, s run.Summary) run.Summary {
	s.Reason = cmp.Or(s.Traits.Endings[s.Reason], s.Reason)
	clean(at, &s.Goal, &s.Reason, &s.Metric, &s.Unit, &s.Phase, &s.Detail, &s.Lesson, &s.Branch, &s.Outcome, &s.Source)
	s.Warnings, s.Held = cleanAll(at, s.Warnings), slices.Clone(s.Held)
	for i := range s.Held {
		clean(at, &s.Held[i].Description)
	}
	return s
}

func (r *Run) readLog() log {
	rows := slices.Clone(run.Timeline(r.view.Rows()))
	l := log{all: map[int][]run.Row{}}
	last := map[int]int{}
	for i := range rows {
		row := &rows[i]
		clean(r.site, &row.Description, &row.Detail, &row.Suspect, &row.Unreviewed, &row.Idea, &row.Fails)
		if row.Step != nil {
			row.Step = new(*row.Step)
			clean(r.site, &row.Step.Line, &row.Step.Strategy)
			row.Step.Path = cleanAll(r.site, row.Step.Path)
		}
		if row.Former != nil {
			row.Former = new(*row.Former)
			clean(r.site, &row.Former.Unit)
		}
		row.Files = cleanAll(r.site, row.Files)
		l.all[row.Iteration], last[row.Iteration] = append(l.all[row.Iteration], *row), i
	}
	for i, row := range rows {
		if last[row.Iteration] == i {
			l.verdicts = append(l.verdicts, row)
		}
	}
	return l
}

func clean(at *host.Site, texts ...*string) {
	for _, s := range texts {
		// Colour codes may stand inside a secret, so they go first.
		*s = at.Masker.Mask(text.Plain(*s))
	}
}

func cleanAll(at *host.Site, texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		clean(at, &texts[i])
	}
	return texts
}
