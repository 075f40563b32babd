package report

import (
	"cmp"
	"fmt"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

const importBasis = "Not measured by hone. These values were imported as another tool recorded them."

// tone is how far a result can be relied on. The style sheet colours by it.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	unsure  tone = "unsure"
	neutral tone = "neutral"
)

// headline is what a run achieved, claiming no more than its evidence allows.
type headline struct {
	Claim string
	// Interval is the uncertainty of Claim, where one is known.
	Interval string
	// Values gives the metric before and after.
	Values string
	// Basis says what the claim rests on.
	Basis string
	Tone  tone
}

// Claim returns a run's result in a few words, and how far it can be relied on.
func Claim(s run.Summary) (claim, class string) {
	h := headlineOf(s)
	h.Claim = text.Line(h.Claim, 60)
	if len(s.Warnings) > 0 {
		h.Claim += " · " + text.Count(len(s.Warnings), "warning")
	}
	return h.Claim, string(h.Tone)
}

func headlineOf(s run.Summary) headline {
	h := evidence(s)
	if h.Tone == good && len(s.Warnings) > 0 {
		h.Tone = unsure // fresh samples confirm a faked gain as readily as a real one
	}
	return h
}

func evidence(s run.Summary) headline {
	switch {
	case !s.HasMetric():
		return outcome(s)
	case s.Imported && (s.Baseline == nil || s.Best == nil):
		h := headline{Claim: "No values to compare", Basis: importBasis, Tone: neutral}
		if s.Best != nil {
			h.Claim, h.Values = "No baseline in the file", "best "+s.Metric+" "+narrate.Value(s.Best, s.Unit)
		}
		return h
	case s.Baseline == nil || s.Best == nil:
		if s.Status == run.Blocker {
			return headline{Claim: "Could not start", Basis: "The run has no baseline.", Tone: bad}
		}
		return headline{Claim: "No baseline yet", Basis: "Nothing has been measured.", Tone: neutral}
	case s.Imported:
		return headline{Claim: unconfirmed(s), Values: change(s, *s.Baseline, *s.Best), Basis: importBasis, Tone: unsure}
	case s.Keeps == 0 && (s.Head == s.Start || s.Headline == nil): // or else the branch has a person's commits
		h := headline{
			Claim: "Nothing kept", Values: s.Metric + " " + narrate.Value(s.Baseline, s.Unit), Tone: neutral,
			Basis: "No attempt has beaten the baseline, passed the checks and stayed on the branch.",
		}
		if len(s.Held) > 0 {
			h.Basis = "No gain is proven, with " + text.Count(len(s.Held), "attempt") + " held."
		}
		return h
	case s.Headline == nil:
		return headline{
			Claim: unconfirmed(s), Values: change(s, *s.Baseline, *s.Best), Tone: unsure,
			Basis: "Not measured afresh. This comes from the samples that won, and may flatter the result.",
		}
	}
	return measured(s, *s.Headline)
}

// outcome is the headline of a run without a metric.
func outcome(s run.Summary) headline {
	h := headline{Claim: narrate.Sentence(cmp.Or(s.Reason, narrate.Words(s.Status))), Values: narrate.Sentence(s.Outcome), Tone: statusTone(s.Status)}
	if s.Status == run.CapReached || s.Status == run.BudgetReached {
		h.Tone = unsure // a cap means unfinished work
	}
	if s.Traits.Passed != "" && s.Outcome != "" && s.Status != run.GoalMet {
		h.Values = "The best is " + s.Outcome
	}
	return h
}

func measured(s run.Summary, fresh run.Headline) headline {
	e, words := fresh.Effect, fresh.Effect.Words()
	h := headline{
		Claim: words.Claim, Interval: words.Caveat, Values: change(s, fresh.Start, fresh.Final), Tone: good,
		Basis: fmt.Sprintf("Measured afresh, on %s of samples not used in any decision.", text.Count(fresh.Pairs, "pair")),
	}
	switch {
	case e.Exact:
		h.Interval = "exact: repeated samples agree"
	case !e.Bounded:
		h.Interval, h.Tone = "too few samples for an interval", unsure
	case unclear(e):
		h.Claim, h.Interval, h.Tone = "No clear gain", e.String(), unsure
		return h
	}
	if e.Gain < 0 {
		h.Tone = bad
	} else if e.Gain == 0 {
		h.Tone = neutral
	}
	return h
}

func unclear(e judge.Effect) bool { return e.Bounded && !e.Exact && e.Low <= 0 && e.High >= 0 }

// unconfirmed compares the best value with the baseline, for want of fresh samples.
func unconfirmed(s run.Summary) string {
	gain, way := gainOver(s, *s.Baseline, *s.Best), "better"
	switch {
	case gain == 0:
		return "No change"
	case gain < 0:
		gain, way = -gain, "worse"
	}
	if *s.Baseline <= 0 {
		return "About " + metric.Format(gain, s.Unit) + " " + way
	}
	if progress := s.Progress(); progress.PercentOf != 0 {
		return "About " + progress.String()
	}
	return "About " + text.Percent(gain / *s.Baseline) + " " + way
}

func gainOver(s run.Summary, before, after float64) float64 {
	if s.Direction == run.Higher {
		return after - before
	}
	return before - after
}

func change(s run.Summary, from, to float64) string {
	return s.Metric + " " + metric.Format(from, s.Unit) + " → " + metric.Format(to, s.Unit)
}

func statusTone(s run.Status) tone {
	switch s {
	case run.GoalMet:
		return good
	case run.Blocker:
		return bad
	case run.Interrupted:
		return unsure
	default:
		return neutral
	}
}
