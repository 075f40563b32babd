package judge

import (
	"math"
	"slices"
)

// A Model is all that has been learnt about the metric. The zero value is ready,
// its size is bounded, and a copy is independent of its original. Its fields are
// exported for checkpoints only. Calibrate, Observe, Keep and Resume change it.
type Model struct {
	Start calibration `json:"start,omitzero"`
	// Noisy is set for good once repeats disagree.
	Noisy bool `json:"noisy,omitempty"`
	// Seeded means that the seed causes far more variation than repeating a run does.
	Seeded bool `json:"seeded,omitempty"`
	// Unit, if not zero, is what differences are divided by, for a metric that
	// touches zero. Otherwise they are relative to the values compared.
	Unit    float64 `json:"unit,omitempty"`
	Seconds float64 `json:"seconds,omitempty"` // one verify run of the newest incumbent
	Tick    float64 `json:"tick,omitempty"`
	// TreeBias is how far the two trees differed on the same commit, if they did.
	TreeBias float64 `json:"tree_bias,omitempty"`

	SameSeed pool `json:"same_seed,omitzero"` // noise left once both sides share a seed
	AnySeed  pool `json:"any_seed,omitzero"`  // noise of one side from seed to seed
	// Noise is SameSeed's typical noise as the latest trial began, so a trial's own results never size its bets.
	Noise float64 `json:"noise,omitempty"`

	// Gained adds up the gains of the keeps, as their own trials measured them.
	Gained float64 `json:"gained,omitempty"`

	Incumbents []incumbent `json:"incumbents,omitempty"` // oldest first; replaced, never edited
}

const (
	rememberedIncumbents = 16
	// settlingSamples is how many samples the estimate of an incumbent averages over.
	settlingSamples = 32
)

// An incumbent is the baseline or a kept candidate.
type incumbent struct {
	ID    string  `json:"id"`
	Level float64 `json:"level"` // the estimate of its value
	// Later counts samples taken since it was kept, which its winning did not select.
	Later     int     `json:"later,omitempty"`
	LaterMean float64 `json:"later_mean,omitempty"`

	Ring [6]float64 `json:"ring"` // its latest samples
	Seen int        `json:"seen"`
	// Home is its value on the home seed, if that was measured.
	Home *float64 `json:"home,omitempty"`
	// Stale means that a candidate has been screened since its last sample. If the
	// machine has slowed down, that candidate lost unfairly, and the next must not.
	Stale bool `json:"stale,omitempty"`
	// Debt is what tie-breaks may have cost since the best incumbent so far.
	Debt float64 `json:"debt,omitempty"`
	// Cases are those of its newest sample.
	Cases []float64 `json:"cases,omitempty"`
	// Others holds the values that constraints and the tie-break refer to.
	Others map[string]float64 `json:"others,omitempty"`
}

func (in *incumbent) store(value float64) {
	in.Ring[in.Seen%len(in.Ring)] = value
	in.Seen++
}

func (in *incumbent) stored() []float64 { return in.Ring[:min(in.Seen, len(in.Ring))] }

func (in *incumbent) latest() float64 { return in.Ring[max(in.Seen-1, 0)%len(in.Ring)] }

func (m *Model) find(id string) *incumbent {
	for i := range m.Incumbents {
		if m.Incumbents[i].ID == id {
			return &m.Incumbents[i]
		}
	}
	return nil
}

// edit is find for writing: it leaves copies of the model alone.
func (m *Model) edit(id string) *incumbent {
	m.Incumbents = slices.Clone(m.Incumbents)
	return m.find(id)
}

// Baseline is the estimate of the starting commit from calibration.
func (m *Model) Baseline() float64 { return mean(m.Start.Values) }

// Best is the estimate of the newest incumbent. The samples that won it its place
// flatter it, so later ones replace them as soon as there are a few.
func (m *Model) Best() float64 {
	if n := len(m.Incumbents); n > 0 && m.Incumbents[n-1].ID != "" {
		return m.Incumbents[n-1].Level
	}
	return m.Baseline()
}

// distance is a minus b on the scale on which noise is pooled. Between positive
// values it is close to log(a/b), but it is also defined at zero and below.
func (m *Model) distance(a, b float64) float64 {
	if a == b {
		return 0
	}
	return finite((a - b) / m.scale(math.Abs(a)/2+math.Abs(b)/2))
}

// scale is the size of a distance of 1 near level, in the metric's unit.
func (m *Model) scale(level float64) float64 {
	switch {
	case m.Unit != 0:
		return m.Unit
	case level == 0:
		return 1
	default:
		return math.Abs(level)
	}
}

// Observe adds the round that Judge asked for to t, settles the bets on it, and
// learns from it about the noise and the incumbent.
//
// The estimates of a format 1 run were not journalled, and come from replaying
// its samples through Calibrate, Observe and Keep. Frozen fixtures pin what these
// three make of a noise or a level.
func (m *Model) Observe(c Config, t *Trial, last Round) {
	t.add(last)
	if c.MaxPairs == 1 {
		return
	}
	if len(t.Rounds) == 1 {
		m.Noise = m.SameSeed.typical()
	}
	e := m.weigh(c, *t)
	if len(t.Rounds) == 1 {
		t.ordinary = e.widestNoise().sd
		if e.base != nil {
			t.before = new(e.base.Level)
		}
	}
	if e.rule == bettingRule && last.Incumbent != nil && t.Threshold > 0 {
		e.bet(&t.stake)
	}
	if !m.Noisy && !e.repeatsAgree() {
		m.Noisy = true
	}
	if e.machineChanged(last) {
		e.base = m.edit(t.Base)
		e.base.Seen = 0
	}
	if m.Noisy {
		m.learnNoise(&e, last, t.means)
	}
	t.means.add(&e, last)
	if e.base != nil && !c.PairsOnly {
		m.learnIncumbent(&e, last)
	}
}

// add appends a round, or completes the last one with an incumbent that ran alone.
func (t *Trial) add(round Round) {
	t.readings.add(round)
	if n := len(t.Rounds) - 1; round.Candidate == nil && n >= 0 && t.Rounds[n].Incumbent == nil {
		round.Candidate, t.Rounds = t.Rounds[n].Candidate, t.Rounds[:n:n]
	}
	t.readings.pair(round)
	t.Rounds = append(t.Rounds, round)
}

// learnNoise pools how far the newest samples lie from the means of those before them.
func (m *Model) learnNoise(e *evidence, last Round, before means) {
	// On a seeded metric most changes reshuffle the seed, so their pairs say nothing about same-seed noise.
	if n := len(e.pairs) - 1; n > 0 && !m.Seeded && last.Candidate != nil && last.Incumbent != nil {
		m.SameSeed.add(helmert(e.gain(e.pairs[n])-before.gain.mean, n) / math.Sqrt2)
	}
	if e.c.PairsOnly {
		return
	}
	if last.Candidate != nil {
		m.learnRepeat(last.Candidate.Value, before.candidate.mean, before.candidate.n)
	}
	if last.Incumbent != nil {
		m.learnRepeat(last.Incumbent.Value, before.incumbent.mean, before.incumbent.n)
		if len(e.incumbent) == 1 && e.base != nil && e.base.Seen > 0 {
			m.learnRepeat(last.Incumbent.Value, e.base.latest(), 1)
		}
	}
}

// learnRepeat pools how far a value lies from the mean of the n before it.
func (m *Model) learnRepeat(value, mean float64, n int) {
	if n > 0 {
		m.AnySeed.add(helmert(m.distance(value, finite(mean)), n))
	}
}

// means are those of a trial's samples so far. Keeping them saves a long trial
// from adding up all its pairs after each one.
type means struct{ candidate, incumbent, gain moments }

func (s *means) add(e *evidence, last Round) {
	if last.Candidate != nil {
		s.candidate.add(last.Candidate.Value)
	}
	if last.Incumbent != nil {
		s.incumbent.add(last.Incumbent.Value)
	}
	if len(e.pairs) > s.gain.n {
		s.gain.add(e.gain(e.pairs[s.gain.n]))
	}
}

func (m *Model) learnIncumbent(e *evidence, last Round) {
	if last.Incumbent == nil {
		if e.screened() {
			m.edit(e.base.ID).Stale = true
		}
		return
	}
	const enoughLater = 3
	base, value := m.edit(e.base.ID), last.Incumbent.Value
	base.store(value)
	base.Stale, base.Cases = false, last.Incumbent.Cases
	if e.screensAtHome() && len(e.trial.Rounds) == 1 && e.trial.Limit == 0 {
		base.Home = &value
	}
	base.Later++
	base.LaterMean = finite(base.LaterMean + (value-base.LaterMean)/float64(min(base.Later, settlingSamples)))
	switch {
	case !m.Noisy:
		base.Level = value
	case base.Later >= enoughLater:
		base.Level = base.LaterMean
	}
}

// Keep records that t's candidate became the incumbent, under a new id. It does
// not judge again, so a journal replays the same under any version of the rules.
func (m *Model) Keep(c Config, t Trial, id string) {
	e := m.weigh(c, t)
	if len(e.candidate) == 0 {
		return
	}
	kept := incumbent{ID: id, Level: e.value(), Debt: e.debtAfterKeep(), Others: e.otherLevels()}
	var seconds []float64
	for _, r := range t.Rounds {
		if r.Candidate != nil {
			kept.store(r.Candidate.Value)
			kept.Cases = r.Candidate.Cases
			seconds = append(seconds, r.Candidate.Seconds)
		}
	}
	if e.screensAtHome() && t.Limit == 0 {
		kept.Home = new(e.candidate[0])
	}
	m.Seconds = mean(seconds)
	if c.Together && m.Noisy {
		m.Seconds /= 2 // each run had half of the core
	}
	m.Gained = finite(m.Gained + max(mean(e.gains(e.pairs)), 0))
	older := m.Incumbents[max(0, len(m.Incumbents)+1-rememberedIncumbents):]
	m.Incumbents = append(slices.Clip(older), kept)
}

// Resume says that the environment may have changed since the last sample, so
// the next trial measures the incumbent again before trusting a stored value.
func (m *Model) Resume() {
	m.Incumbents = slices.Clone(m.Incumbents)
	for i := range m.Incumbents {
		m.Incumbents[i].Stale = true
	}
}
