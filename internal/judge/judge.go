// Package judge decides whether a candidate beat the incumbent: samples go in,
// and keep, discard or "one more round" comes out.
//
// A caller calibrates a [Model] on the baseline, then runs one [Trial] for each
// candidate:
//
//	v := m.Judge(c, t)
//	for v.Next != nil {
//		t.Rounds = append(t.Rounds, measure(*v.Next))
//		m.Observe(c, t)
//		v = m.Judge(c, t)
//	}
//	if v.Keep {
//		m.Keep(c, t, id)
//	}
//
// Invariants: the package reads no clock, file or random source; too little
// evidence is never a keep; every trial ends within [Profile.MaxRuns] verify
// runs; and finite samples never yield NaN or an infinity. The caller must
// randomise the order within a round, because the error rates rest on that.
// docs/measurement.md explains the rules and gives their measured error rates.
package judge

import "time"

// Config is what the contract says about measuring.
type Config struct {
	Higher  bool   `json:"higher,omitempty"` // higher is better
	MinGain Amount `json:"min_gain,omitzero"`
	// MaxPairs caps the pairs of one trial; 0 means DefaultMaxPairs. With 1, one
	// sample is compared with the best so far and keeps are unconfirmed.
	MaxPairs int `json:"max_pairs,omitempty"`
	// MeasureTime is the allowance for one candidate; 0 means DefaultMeasureTime.
	MeasureTime time.Duration `json:"measure_time,omitempty"`
	// PairsOnly forbids comparing with a stored sample, as rounds may come from different machines.
	PairsOnly bool `json:"pairs_only,omitempty"`
	// Timing marks a time or a rate, where equal readings mean a coarse timer, not an exact metric.
	Timing      bool         `json:"timing,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
	// TieBreak names a value in Sample.Others of which lower is better, or is TieBreakLines.
	TieBreak string `json:"tie_break,omitempty"`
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
)

// A Trial is one candidate's measurements so far.
type Trial struct {
	// Base is the id under which the incumbent was kept, "" for the baseline.
	Base   string  `json:"base,omitempty"`
	Rounds []Round `json:"rounds,omitempty"`
	Lines  int     `json:"lines,omitempty"` // net lines added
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
	Samples     int                `json:"samples"` // verify runs used
	Unconfirmed bool               `json:"unconfirmed,omitempty"`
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
	next   *Request
	reason string
	note   string // qualifies the effect in Verdict.Detail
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
	v.Keep, v.Reason = f.keeps(), f.reason
	v.Unconfirmed = v.Keep && e.rule == plainRule
	v.Value, v.Effect, v.Others = e.value(), e.effect(), e.otherMeans()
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
		return finding{reason: ConstraintFailed, note: broken}
	}
	f := e.judgeMetric()
	if f.next == nil && !f.keeps() && e.c.TieBreak != "" {
		f = e.breakTie(f)
	}
	if f.keeps() && open != "" {
		if e.spent() {
			return finding{reason: Inconclusive, note: "too close to call on " + open}
		}
		return onePair()
	}
	return f
}

// opening is a trial's first round: a single run wherever a stored sample can screen it.
func (e *evidence) opening() finding {
	switch {
	case e.screensAtHome() && e.base != nil && (e.base.Home == nil || !e.screens()):
		return finding{next: &Request{Candidate: true, Incumbent: true, Seed: Home}}
	case !e.screens():
		return onePair()
	case e.rule == screenRule && !e.m.Seeded:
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
	case e.rule == screenRule:
		return e.judgeScreened()
	case e.rule == pooledRule:
		return e.judgePooled(e.pairs)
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

func (e *evidence) inconclusive() finding {
	return finding{reason: Inconclusive, note: "too little evidence for a keep"}
}
