package judge

import (
	"maps"
	"math"
	"slices"
)

// A calibration holds the samples of the baseline. Its slices and maps are replaced, never edited.
type calibration struct {
	Rounds  int                  `json:"rounds"`
	Done    bool                 `json:"done"`
	Values  []float64            `json:"values"`
	Home    []float64            `json:"home"`            // the values on the home seed
	BySeed  []float64            `json:"by_seed"`         // one value for each seed
	Pairs   [][2]float64         `json:"pairs,omitempty"` // one value from each tree
	Seconds []float64            `json:"seconds"`
	Others  map[string][]float64 `json:"others,omitempty"`
	// Cores is how many each run kept busy, on average.
	Cores []float64 `json:"cores,omitempty"`
	// Together holds the pairs that ran at once.
	Together [][2]float64 `json:"together,omitempty"`
}

const (
	// The home seed twice, then another: enough to tell exact, seeded and noisy apart.
	openingRounds       = 3
	slowRounds          = 5
	fewestBaselinePairs = 3
	mostBaselinePairs   = 16
	mostRounds          = 32 // bounds the model, whatever a journal holds
	// mostOthers caps the values tracked beside those that the Config names.
	mostOthers = 64
	// seedDominance is how many times the same-seed noise a seed must add to count.
	// Slow calibration has so few repeats that it takes twice as much.
	seedDominance = 3
	treeBiasAlpha = 0.001
)

// Calibration returns the next round to take on the baseline, or false when
// there are enough. The incumbent's tree is used only once the metric is known
// to be noisy, so an exact metric that depends on its path still counts as exact.
func (m *Model) Calibration(c Config) (Request, bool) {
	s := &m.Start
	_, slow := c.pairLimit(m.Seconds)
	switch rule, limit := m.rule(c); {
	case s.Done, s.Rounds > 0 && rule == plainRule:
		return Request{}, false
	case s.Rounds < openingRounds-1:
		return Request{Candidate: true, Seed: Home}, true
	case s.Rounds < openingRounds:
		return Request{Candidate: true, Seed: Fresh}, true
	case rule == exactRule:
		return Request{}, false
	case !slow || c.PairsOnly:
		more := len(s.Pairs) < clamp(limit/3, fewestBaselinePairs, mostBaselinePairs)
		return Request{Candidate: true, Incumbent: true, Seed: Fresh}, more
	case s.Rounds < slowRounds:
		return Request{Candidate: true, Seed: Fresh}, true
	default:
		// Two runs on one seed may have agreed by luck.
		return Request{Candidate: true, Seed: Home}, m.Seeded && s.Rounds == slowRounds
	}
}

// Calibrate learns from the round that Calibration asked for.
func (m *Model) Calibrate(c Config, r Round) {
	if r.Candidate == nil || m.Start.Rounds >= mostRounds {
		return
	}
	asked, _ := m.Calibration(c)
	s, value := &m.Start, r.Candidate.Value
	s.Rounds++
	m.record(c, r.Candidate)
	if r.Incumbent != nil {
		m.record(c, r.Incumbent)
		s.Pairs = append(slices.Clip(s.Pairs), [2]float64{value, r.Incumbent.Value})
	}
	if asked.Seed == Home {
		s.Home = append(slices.Clip(s.Home), value)
	}
	if asked.Seed != Home || len(s.Home) == 1 {
		s.BySeed = append(slices.Clip(s.BySeed), value)
	}
	m.fit(c)
	m.Incumbents[0].Cases = r.Candidate.Cases
	_, more := m.Calibration(c)
	s.Done = !more
}

func (m *Model) record(c Config, sample *Sample) {
	s := &m.Start
	s.Values = append(slices.Clip(s.Values), sample.Value)
	s.Seconds = append(slices.Clip(s.Seconds), sample.Seconds)
	if sample.CPU > 0 && sample.Seconds > 0 {
		s.Cores = append(slices.Clip(s.Cores), sample.CPU/sample.Seconds)
	}
	m.Tick = finerTick(m.Tick, sample.Tick)
	if len(sample.Others) == 0 {
		return
	}
	others := make(map[string][]float64)
	maps.Copy(others, s.Others)
	named := c.named()
	for _, name := range slices.Sorted(maps.Keys(sample.Others)) {
		if others[name] != nil || len(others) < mostOthers || slices.Contains(named, name) {
			others[name] = append(slices.Clip(others[name]), sample.Others[name])
		}
	}
	s.Others = others
}

// fit derives the model from the baseline's samples so far.
func (m *Model) fit(c Config) {
	s := &m.Start
	low, high := slices.Min(s.Values), slices.Max(s.Values)
	*m = Model{Start: *s, Tick: m.Tick, Noisy: c.Timing || low != high}
	if low <= 0 && high >= 0 {
		m.Unit = m.scale(max(-low, high))
	}
	// The lower median, because the first run often pays for cold caches.
	m.Seconds = slices.Sorted(slices.Values(s.Seconds))[(len(s.Seconds)-1)/2]
	if m.Noisy {
		m.fitNoise()
	}
	m.Rewind(c)
}

// Rewind forgets the keeps, and nothing that has been learnt of the noise.
func (m *Model) Rewind(c Config) {
	s := &m.Start
	base := incumbent{Level: m.Baseline(), Home: new(mean(s.Home)), Others: map[string]float64{}}
	for _, value := range s.Values {
		base.store(value)
	}
	for _, name := range c.named() {
		if values := s.Others[name]; values != nil {
			base.Others[name] = mean(values)
		}
	}
	m.Incumbents, m.Gained = []incumbent{base}, 0
}

func (m *Model) fitNoise() {
	s := &m.Start
	for n := 1; n < len(s.Home); n++ {
		m.SameSeed.add(helmert(m.distance(s.Home[n], mean(s.Home[:n])), n))
	}
	gaps := make([]float64, len(s.Pairs))
	for n, p := range s.Pairs {
		gaps[n] = m.distance(p[0], p[1])
	}
	own := spreadOf(gaps)
	gapError := max(own.errorOfMean(max(len(gaps), 1)), rounding)
	if significant(math.Abs(mean(gaps))/gapError, own.df, treeBiasAlpha) {
		m.TreeBias = math.Abs(mean(gaps))
	}
	for _, gap := range gaps {
		m.SameSeed.add((gap - math.Copysign(m.TreeBias, mean(gaps))) / math.Sqrt2)
	}
	for n, value := range s.BySeed {
		m.learnRepeat(value, mean(s.BySeed[:n]), n)
	}
	m.Noise = m.SameSeed.typical()

	dominance := float64(seedDominance)
	if len(gaps) == 0 {
		dominance *= 2
	}
	m.Seeded = m.AnySeed.typical() > dominance*m.Noise
	if !m.Seeded {
		// Then a repeat on one seed says as much about the noise as any other.
		for _, residual := range m.SameSeed.Ring[:m.SameSeed.Seen] {
			m.AnySeed.add(residual)
		}
	}
}
