package judge

import (
	"math"
	"math/rand/v2"
	"strconv"
)

// A commit is simulated code: it turns a seed into a sample, before the machine adds its noise.
type commit func(b *bench, seed int64) Sample

func reads(value float64) commit {
	return func(*bench, int64) Sample { return Sample{Value: value} }
}

// A machine distorts a true value, once for each verify run.
type machine func(b *bench, value float64) float64

func quiet(_ *bench, value float64) float64 { return value }

func gaussian(sd float64) machine {
	return func(b *bench, value float64) float64 { return value * (1 + sd*b.rand.NormFloat64()) }
}

// drifting adds a swing of ±10% with a period of 200 runs to 5% noise.
func drifting(b *bench, value float64) float64 {
	return gaussian(0.05)(b, value) * (1 + 0.1*math.Sin(b.phase+2*math.Pi*float64(b.runs)/200))
}

// spiking makes 8% of runs 20% to 100% slower, on top of 5% noise.
func spiking(b *bench, value float64) float64 {
	if b.rand.Float64() < 0.08 {
		value *= 1.2 + 0.8*b.rand.Float64()
	}
	return gaussian(0.05)(b, value)
}

// A setup is a contract and the machine that it runs on.
type setup struct {
	config  Config
	machine machine
	seconds float64 // for one verify run
	tick    float64
	start   commit // reads(100) if nil
	// eachRound, if set, is called before a round, and tree with each sample's tree.
	eachRound func(b *bench)
	tree      func(b *bench, candidates bool) float64
}

// A bench drives a Model as the loop does, with simulated verify runs.
type bench struct {
	setup
	model     Model
	credit    Credit
	rand      *rand.Rand
	phase     float64
	speed     float64
	home      int64
	lastSeed  int64
	runs      int
	trials    int
	base      string
	incumbent commit
}

// calibrated returns a bench whose every random choice follows from n.
func (s setup) calibrated(n int) *bench {
	b := &bench{setup: s, rand: rand.New(rand.NewPCG(uint64(n), 1)), incumbent: s.start, speed: 1}
	if b.incumbent == nil {
		b.incumbent = reads(100)
	}
	b.phase, b.home = 2*math.Pi*b.rand.Float64(), b.rand.Int64()
	for r, more := b.model.Calibration(b.config); more; r, more = b.model.Calibration(b.config) {
		b.model.Calibrate(b.config, b.round(r, b.incumbent))
	}
	return b
}

func (b *bench) round(r Request, candidate commit) Round {
	if b.eachRound != nil {
		b.eachRound(b)
	}
	round := Round{Seed: b.home}
	switch r.Seed {
	case Fresh:
		round.Seed = b.rand.Int64()
	case Same:
		round.Seed = b.lastSeed
	case Home:
	}
	b.lastSeed = round.Seed
	candidateFirst := b.rand.IntN(2) == 0
	for _, candidates := range [2]bool{candidateFirst, !candidateFirst} {
		switch {
		case candidates && r.Candidate:
			round.Candidate = b.verify(candidate, round.Seed, true)
		case !candidates && r.Incumbent:
			round.Incumbent = b.verify(b.incumbent, round.Seed, false)
		}
	}
	return round
}

func (b *bench) verify(code commit, seed int64, candidates bool) *Sample {
	b.runs++
	s := code(b, seed)
	s.Value, s.Seconds, s.Tick = b.speed*b.machine(b, s.Value), b.seconds, b.tick
	if b.tree != nil {
		s.Value *= b.tree(b, candidates)
	}
	if b.tick > 0 {
		s.Value = math.Round(s.Value/b.tick) * b.tick
	}
	return &s
}

func (b *bench) try(candidate commit) Verdict { return b.tryLines(candidate, 0) }

func (b *bench) noOp() Verdict { return b.try(b.incumbent) }

func (b *bench) tryLines(candidate commit, lines int) Verdict {
	b.trials++
	t := Trial{Base: b.base, Lines: lines, Threshold: b.credit.Threshold(FirstTrial)}
	b.credit.Pay(t.Threshold)
	v := b.model.Judge(b.config, t)
	for v.Next != nil {
		b.model.Observe(b.config, &t, b.round(*v.Next, candidate))
		v = b.model.Judge(b.config, t)
	}
	if v.Keep {
		b.base, b.incumbent = strconv.Itoa(b.trials), candidate
		b.model.Keep(b.config, t, b.base)
		b.credit.Earn()
	}
	return v
}

// nullResult is what became of runs in which no change did anything.
type nullResult struct {
	runsWithKeep, kept, verifyRuns float64 // a share of runs, a share of candidates, a mean
}

const noOpsPerRun = 40

func (s setup) null(runs int) nullResult {
	return s.nullOf(runs, (*bench).noOp)
}

func (s setup) nullOf(runs int, try func(*bench) Verdict) nullResult {
	var runsWithKeep, kept, verifyRuns int
	for n := range runs {
		b, before := s.calibrated(n), kept
		for range noOpsPerRun {
			v := try(b)
			verifyRuns += v.Samples
			if v.Keep {
				kept++
			}
		}
		if kept > before {
			runsWithKeep++
		}
	}
	candidates := float64(runs * noOpsPerRun)
	return nullResult{float64(runsWithKeep) / float64(runs), float64(kept) / candidates, float64(verifyRuns) / candidates}
}

// power is how often candidate is kept as a run's first, when least is known about the noise.
func (s setup) power(runs int, candidate commit) float64 {
	return s.share(runs, func(b *bench) bool { return b.try(candidate).Keep })
}

// survival is how often candidate is kept or held. The loop's tests follow the held ones further.
func (s setup) survival(runs int, candidate commit) float64 {
	return s.share(runs, func(b *bench) bool { return survives(b.try(candidate)) })
}

func survives(v Verdict) bool { return v.Keep || v.Open }

func (s setup) share(runs int, happens func(*bench) bool) float64 {
	count := 0
	for n := range runs {
		if happens(s.calibrated(n)) {
			count++
		}
	}
	return float64(count) / float64(runs)
}

func (s setup) with(change func(*setup)) setup {
	change(&s)
	return s
}

var (
	fast   = setup{config: Config{Timing: true}, machine: gaussian(0.05), seconds: 0.5}
	middle = fast.with(func(s *setup) { s.seconds = 10 })
	slow   = fast.with(func(s *setup) { s.seconds = 300 })
	exact  = setup{machine: quiet, seconds: 0.5}
)

func (s setup) on(m machine) setup { return s.with(func(s *setup) { s.machine = m }) }

func (s setup) from(c commit) setup { return s.with(func(s *setup) { s.start = c }) }

func (s setup) set(change func(*Config)) setup {
	change(&s.config)
	return s
}

func higher(c *Config)    { c.Higher = true }
func untimed(c *Config)   { c.Timing = false }
func pairsOnly(c *Config) { c.PairsOnly = true }

// bySeed varies by 20% from seed to seed, and not at all on one seed. Commits
// with different shuffles draw different luck from the same seed.
func bySeed(level float64, shuffle uint64) commit {
	return func(_ *bench, seed int64) Sample {
		luck := rand.New(rand.NewPCG(uint64(seed), shuffle)).NormFloat64()
		return Sample{Value: level * math.Exp(0.2*luck)}
	}
}

func reshuffle(b *bench) Verdict { return b.try(bySeed(100, b.rand.Uint64())) }

// growing triples the noise from the tenth trial on.
func growing(b *bench, value float64) float64 {
	if b.trials >= 10 {
		return gaussian(0.15)(b, value)
	}
	return gaussian(0.05)(b, value)
}

// twoMachines runs each round on one of two machines, one of them half as fast.
func twoMachines(s *setup) {
	s.config.PairsOnly = true
	s.eachRound = func(b *bench) {
		if b.trials > 0 {
			b.speed = float64(1 + b.rand.IntN(2))
		}
	}
}

// rarelyAwful is 15% faster than 100, but five times slower once in ten runs.
func rarelyAwful(b *bench, _ int64) Sample {
	if b.rand.IntN(10) == 0 {
		return Sample{Value: 425}
	}
	return Sample{Value: 85}
}
