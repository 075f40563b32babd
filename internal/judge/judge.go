// Package judge holds the statistics of measuring: how noisy the metric is,
// whether a candidate beat the incumbent, and which undecided changes deserve
// more pairs.
//
// A caller calibrates a [Model] on the baseline, then runs one [Trial] for each
// candidate:
//
//	v := m.Judge(c, t)
//	for v.Next != nil {
//		m.Observe(c, &t, measure(*v.Next))
//		v = m.Judge(c, t)
//	}
//	if v.Keep {
//		m.Keep(c, t, id)
//	}
//
// Two kinds of number are kept strictly apart. A trial's stake is the only thing
// that keeps a noisy candidate, and the run's [Credit] sets how high it must go.
// A [Belief] only chooses what to put on trial.
//
// Invariants: the package reads no clock, file or random source; too little
// evidence is never a keep; a first verdict comes within [Profile.MaxRuns] verify
// runs; and finite samples never yield NaN or an infinity. The caller must
// randomise the order within a round, because the error rates rest on that.
// docs/measurement.md explains the rules, and docs/evidence.md has their error rates.
package judge

import (
	"math"
	"time"
)

// Config is what the contract says about measuring.
type Config struct {
	Higher  bool   `json:"higher,omitempty"` // higher is better
	MinGain Amount `json:"min_gain,omitzero"`
	// MaxPairs caps the pairs of a first verdict; 0 means DefaultMaxPairs. With 1, one
	// sample is compared with the best so far and keeps are unconfirmed.
	MaxPairs int `json:"max_pairs,omitempty"`
	// MeasureTime is the allowance for a first verdict; 0 means DefaultMeasureTime.
	MeasureTime time.Duration `json:"measure_time,omitempty"`
	// PairsOnly forbids comparing with a stored sample, as rounds may come from different machines.
	PairsOnly bool `json:"pairs_only,omitempty"`
	// Together means that the sides of a pair run at once, on one core. It implies PairsOnly.
	Together bool `json:"together,omitempty"`
	// Crowded means that a trial's runs share the machine with agents or with each
	// other. They still compare fairly, but cannot hold a noisy value to a bound.
	Crowded bool `json:"crowded,omitempty"`
	// Timing marks a time or a rate, where equal readings mean a coarse timer, not an exact metric.
	Timing      bool         `json:"timing,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
	// TieBreak names a value in Sample.Others of which lower is better, or is TieBreakLines.
	TieBreak string `json:"tie_break,omitempty"`

	// Cases names those of a suite, in the order of Sample.Cases. Each bounds every one of them.
	Cases []string    `json:"cases,omitempty"`
	Each  *Constraint `json:"each,omitempty"`
	// Percent marks a metric that is a percentage, whose effects read as points.
	Percent bool `json:"percent,omitempty"`

	// absolute puts effects in the metric's own unit.
	absolute bool
}

// Defaults for the zero fields of a Config.
const (
	DefaultMaxPairs    = 60
	DefaultMeasureTime = 2 * time.Minute
)

// TieBreakLines breaks ties by Trial.Lines.
const TieBreakLines = "lines"

// An Amount is in the metric's base unit or, if Relative, a fraction: 0.05 for 5%.
type Amount struct {
	Value    float64 `json:"value"`
	Relative bool    `json:"relative,omitempty"`
}

// A Constraint bounds one value in Sample.Others.
type Constraint struct {
	Name  string `json:"name"`
	Op    string `json:"op"`    // <=, <, >=, > or ==
	Bound Amount `json:"bound"` // if relative, a signed fraction of the baseline's value
	Text  string `json:"text,omitempty"`
}

// A Sample is the reading of one verify run. Its numbers must be finite.
type Sample struct {
	Value   float64            `json:"value"`
	Tick    float64            `json:"tick,omitempty"`    // the resolution of Value
	Seconds float64            `json:"seconds,omitempty"` // how long verify took
	CPU     float64            `json:"cpu,omitempty"`     // the processor's seconds, over all its threads
	Others  map[string]float64 `json:"others,omitempty"`
	Cases   []float64          `json:"cases,omitempty"`
}

// A Round holds one side or both, measured back to back with one seed.
type Round struct {
	Seed      int64   `json:"seed"`
	Candidate *Sample `json:"candidate,omitempty"`
	Incumbent *Sample `json:"incumbent,omitempty"`
}

// A Request names the next round to take. The caller picks the order and the seeds.
type Request struct {
	Candidate bool       `json:"candidate,omitempty"`
	Incumbent bool       `json:"incumbent,omitempty"`
	Seed      SeedChoice `json:"seed"`
}

// SeedChoice says which seed a round runs with.
type SeedChoice string

// The choices of seed.
const (
	Fresh SeedChoice = "fresh" // new for this round
	Home  SeedChoice = "home"  // the run's one fixed seed
	Same  SeedChoice = "same"  // that of the last round, which this one completes
)

// A Trial is one candidate's measurements against one incumbent. It can be set
// aside and taken up again with a higher Limit, as long as both stay the same.
type Trial struct {
	// Base is the id under which the incumbent was kept, "" for the baseline.
	Base string
	// Rounds grows through Model.Observe.
	Rounds []Round
	// Lines is the candidate's net lines added.
	Lines int
	// Threshold is the stake that proves a gain, from the run's Credit. It must be
	// set before the first pair. A trial without one only gathers evidence.
	Threshold float64
	// Changes is how many attempts the candidate holds, if more than one. Each
	// must be worth the minimum gain.
	Changes int

	// Limit is the most pairs in all, for a candidate that earlier samples chose.
	// It is 0 for a first verdict, which gets what the Config allows.
	Limit int
	// Resumed is how many pairs the trial had when it was last taken up.
	Resumed int
	// Patient makes the trial use all of its Limit, however it is going.
	Patient bool

	readings readings
	means    means
	stake    stake
	// ordinary is the noise of a pair before the trial began, spikes included.
	ordinary float64
	// before is the estimate of the incumbent as the trial began, if there was one.
	before *float64
}

// Pairs returns the number of whole pairs that Observe has added.
func (t Trial) Pairs() int { return len(t.readings.pairs) }

// Short returns the logarithm of the factor by which the stake has yet to grow.
// It is zero or less once the gain is proven.
func (t Trial) Short() float64 {
	needed := math.Log(t.Threshold)
	switch {
	case t.Threshold == 0:
		return math.Inf(1)
	case t.stake.peak >= needed:
		return 0
	}
	return needed - t.stake.capital()
}

// A Verdict asks for another round or decides a trial. While Next is set, only
// Samples is filled in beside it.
type Verdict struct {
	Next        *Request           `json:"next,omitempty"`
	Keep        bool               `json:"keep,omitempty"`
	Reason      string             `json:"reason,omitempty"`
	Detail      string             `json:"detail,omitempty"` // one sentence, for people and the agent
	Value       float64            `json:"value"`            // the candidate's estimate
	Effect      Effect             `json:"effect"`
	Others      map[string]float64 `json:"others,omitempty"`
	Cases       []Case             `json:"cases,omitempty"`
	Samples     int                `json:"samples"` // verify runs used
	Unconfirmed bool               `json:"unconfirmed,omitempty"`
	// Open marks an Inconclusive verdict that more pairs could turn into a keep.
	Open bool `json:"open,omitempty"`
	// Erratic marks a candidate that lost by a few very bad runs.
	Erratic bool `json:"erratic,omitempty"`
	// Bound says which constraint the candidate lost by, if it did.
	Bound string `json:"bound,omitempty"`
}

// The reasons of a Verdict.
const (
	Improved         = "improved"
	TieBreak         = "tie_break"
	NotBetter        = "not_better"
	Inconclusive     = "inconclusive"
	ConstraintFailed = "constraint_failed"
)

// A finding is what one rule makes of the evidence: a request, or a reason.
type finding struct {
	next    *Request
	reason  string
	note    string // qualifies the effect in Verdict.Detail
	open    bool   // see Verdict.Open
	erratic bool
	bound   bool // the note is about a constraint
}

func onePair() finding {
	return finding{next: &Request{Candidate: true, Incumbent: true, Seed: Fresh}}
}

func oneRun(seed SeedChoice) finding {
	return finding{next: &Request{Candidate: true, Seed: seed}}
}

func (f finding) keeps() bool { return f.reason == Improved || f.reason == TieBreak }

// Judge decides t, or asks for its next round. With no rounds it asks for the first.
func (m *Model) Judge(c Config, t Trial) Verdict {
	e := m.weigh(c, t)
	f := e.decide()
	v := Verdict{Next: f.next, Samples: len(e.candidate) + len(e.incumbent)}
	if f.next != nil {
		return v
	}
	v.Keep, v.Reason, v.Open, v.Erratic = f.keeps(), f.reason, f.open, f.erratic
	if f.bound {
		v.Bound = f.note
	}
	v.Unconfirmed = v.Keep && e.rule == plainRule
	v.Value, v.Effect, v.Others, v.Cases = e.value(), e.effect(), e.otherMeans(), e.cases()
	v.Detail = v.Effect.String()
	if f.note != "" {
		v.Detail += "; " + f.note
	}
	return v
}

// decide puts the rules in order: a broken constraint ends a trial, the metric
// speaks before the tie-break, and a keep waits until every constraint is shown to hold.
func (e *evidence) decide() finding {
	if len(e.candidate) == 0 {
		return e.opening()
	}
	broken, open := e.checkConstraints()
	if broken != "" {
		return finding{reason: ConstraintFailed, note: broken, bound: true}
	}
	f := e.judgeMetric()
	if f.next == nil && !f.keeps() && e.c.TieBreak != "" && e.trial.Limit == 0 {
		f = e.breakTie(f)
	}
	if f.keeps() && open != "" {
		if e.spent() {
			return finding{reason: Inconclusive, note: "too close to call on " + open, bound: true}
		}
		return onePair()
	}
	return f
}

// opening is a trial's first round: a single run wherever a stored sample can screen it.
func (e *evidence) opening() finding {
	switch {
	case e.trial.Limit > 0:
		return onePair()
	case e.screensAtHome() && e.base != nil && (e.base.Home == nil || !e.screens()):
		return finding{next: &Request{Candidate: true, Incumbent: true, Seed: Home}}
	case !e.screens():
		return onePair()
	case e.screened() && !e.m.Seeded:
		return oneRun(Fresh)
	default:
		return oneRun(Home)
	}
}

func (e *evidence) judgeMetric() finding {
	switch {
	case e.rule == plainRule:
		return e.judgePlain()
	case len(e.pairs) == 0 && e.base == nil:
		return onePair() // the base has been forgotten since the trial began
	case e.rule == exactRule:
		return e.judgeExact()
	case len(e.pairs) == 0:
		return e.judgeScreening()
	default:
		return e.judgeByBetting()
	}
}

func (e *evidence) notBetter() finding {
	if e.c.MinGain.Value > 0 && e.effect().Gain > 0 {
		return finding{reason: NotBetter, note: "not shown to reach the minimum gain"}
	}
	return finding{reason: NotBetter}
}
