package report

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

// maxKept is how many keeps, and how many held attempts, the overview names.
// The list of attempts has them all.
const maxKept = 8

// figure is one number beside the headline.
type figure struct{ Label, Value, Note string }

// Result renders the top of the page: the goal, the headline and the warnings.
// It takes constant time.
func (r *Run) Result() (template.HTML, error) {
	s := r.Summary
	data := struct {
		run.Summary
		Headline headline
		Holdout  string
		Interval *interval
		State    string
		Tone     tone
		Figures  []figure
	}{Summary: s, Headline: headlineOf(s), Holdout: narrate.Holdout(s.Holdout), State: cmp.Or(s.Reason, s.Phase), Tone: statusTone(s.Status), Figures: figures(s, time.Now())}
	if h := s.Headline; h != nil && h.Effect.Bounded && !h.Effect.Exact && s.Keeps > 0 {
		data.Interval = intervals(&h.Effect)[0]
	}
	if data.State == narrate.Words(s.Status) || narrate.Sentence(data.State) == data.Headline.Claim {
		data.State = ""
	}
	if s.Imported && s.Status != run.Interrupted {
		data.State = "from " + s.Source // after the pill, which says "Imported"
	}
	return render("result", data)
}

func figures(s run.Summary, now time.Time) []figure {
	number := func(n int) string { return humanize.Comma(int64(n)) }
	steps := figure{Label: narrate.Sentence(s.Traits.Noun()) + "s", Value: number(s.Iterations)}
	if s.IterationCap > 0 {
		steps.Note = "of " + number(s.IterationCap)
	}
	all := []figure{steps}
	if s.HasMetric() {
		kept := figure{"Kept", number(s.Keeps), number(narrate.Discards(s)) + " discarded"}
		if len(s.Held) > 0 {
			kept.Note = number(len(s.Held)) + " held, " + kept.Note
		}
		all = append(all, kept)
	}
	if s.Imported {
		return all
	}
	return append(all, timeFigure(s, now), spendFigure(s))
}

func timeFigure(s run.Summary, now time.Time) figure {
	span := func(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
	elapsed := span(s.ElapsedSeconds)
	if s.Status == run.Running && !s.UpdatedAt.IsZero() {
		// The journal is silent during a call. Whole minutes spare the page a redraw at every poll.
		elapsed = (elapsed + max(0, now.Sub(s.UpdatedAt))).Truncate(time.Second)
		if elapsed > time.Minute {
			elapsed = elapsed.Truncate(time.Minute)
		}
	}
	f := figure{Label: "Time", Value: text.Duration(elapsed)}
	if s.DurationSeconds > 0 {
		f.Note = "of " + text.Duration(span(s.DurationSeconds))
	}
	return f
}

func spendFigure(s run.Summary) figure {
	spend, tokens := figure{Label: "Spend", Value: "–", Note: "none reported"}, humanize.Comma(s.Tokens)
	switch {
	case s.CostAtLeast >= 0.005:
		spend.Value, spend.Note = fmt.Sprintf("≥ $%.2f", s.CostAtLeast), tokens+" tokens; some calls gave no cost"
	case s.CostUSD != nil && *s.CostUSD >= 0.005:
		spend.Value, spend.Note = fmt.Sprintf("$%.2f", *s.CostUSD), tokens+" tokens"
	case s.CostUSD != nil && *s.CostUSD > 0:
		spend.Value, spend.Note = "< $0.01", tokens+" tokens"
	case s.Tokens > 0:
		spend.Value, spend.Note = tokens, "tokens, cost not reported"
	}
	return spend
}

// Progress renders the chart, what was kept and why, what is held, the tree, and how the user's ideas fared.
func (r *Run) Progress() (template.HTML, error) {
	s, rows := r.Summary, r.log().verdicts
	if !s.HasMetric() {
		var product *document
		if d := r.view.Notes().Product; d != nil {
			product = new(r.document(*d, inJournal))
		}
		return render("changes", struct {
			run.Summary
			Product *document
		}{s, product})
	}
	return render("progress", struct {
		run.Summary
		Chart           *chart
		Kept, Undecided []finding
		Total           int
		Discards        []reasonCount
		Ideas           []idea
		Tree            *tree
	}{s, chartOf(s, rows), keptFindings(s, largest(s, rows)), heldFindings(s), len(run.Keeps(rows)), tally(rows), r.ideas(r.view.Notes().UntriedIdeas), r.tree()})
}

// Notes renders what the run learnt, the agent's notes, and the contract.
func (r *Run) Notes() (template.HTML, error) {
	data := r.view.Notes()
	if r.Summary.Lesson != "" {
		data.Lessons = slices.Insert(data.Lessons, 0, run.Clause{Label: "Key lesson", Text: narrate.Sentence(r.Summary.Lesson)})
	}
	for _, clauses := range [][]run.Clause{data.Lessons, data.Contract} {
		for i := range clauses {
			clean(r.site, &clauses[i].Text)
		}
	}
	clean(r.site, &data.Notebook)
	data.Notebook = strings.TrimSpace(data.Notebook)
	return render("notes", struct {
		run.Notes
		Caveat string
	}{data, notebookCaveat})
}

// NetChange renders the difference between the start and the newest kept commit.
func (r *Run) NetChange(ctx context.Context) (template.HTML, error) {
	return render("net-change", r.netChange(ctx))
}

func (r *Run) netChange(ctx context.Context) *document {
	return r.diff(ctx, "All kept changes together", r.Summary.Start, r.Summary.Head, "diff")
}
