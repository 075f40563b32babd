package loop

import (
	"slices"
	"strconv"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/trial"
)

// Baseline is what was learnt about the starting commit.
type Baseline struct {
	// Done is set once the baseline is in the log.
	Done bool
	// Form and HoldoutForm are how output is read from now on.
	Form, HoldoutForm *bench.Form
	holdout           float64
	// Rewrites lists the tracked files that the commands change by themselves.
	Rewrites []string
	// Caches lists the folders of build output that every tree keeps.
	Caches []string
	// Blind means that verify did not notice when the scope was wrecked.
	Blind      bool
	GuardBlind bool

	rounds          []judge.Round
	guarded, probed bool
	// failures counts the runs that failed, and guardSeconds is how long the guard took.
	failures     trial.Tally
	guardSeconds float64
	guard        *bench.Guarded
	// firstSeconds is how long the first sample took, with its setup and its build.
	firstSeconds float64
	// unpinnable says why the machine cannot run a pair on one core, if it cannot.
	unpinnable string
	// probe is what the commands made of the wrecked scope.
	probe Outcome
	// worker measured the rounds, when the run has several.
	worker string
}

func (m *Machine) baselineAction() Action {
	b, c := &m.Baseline, m.Contract
	a := m.action(Sample, PhaseInit, 0, c.Start)
	a.Trial, a.Seed = "baseline", trial.HomeSeed(c.Seed)
	a.Takes = []Take{{Commit: c.Start, Inspect: true}}
	request, more := m.Model.Calibration(m.Terms.Judge)

	// One sample and the guard come before the rest of the calibration, so that a
	// contract that cannot work fails fast.
	switch {
	case len(b.rounds) > 0 && c.Guard != "" && !b.guarded:
		a.Kind = Guard
	case more:
		a.Round = m.calibrationRound(request)
	case c.Holdout != "" && b.HoldoutForm == nil:
		a.Kind = Holdout
	case !b.probed:
		a.Kind, a.Takes[0].Inspect = Probe, false
	case m.Model.WantsTogether(m.Terms.Judge):
		a.Trial, a.Round = "baseline together", m.calibrationRound(trial.Pair)
		a.Together = true
	default:
		return m.record(m.baselineRow(), PhaseInit)
	}
	return a
}

// calibrationRound sets the starting commit against itself. Each side stays in
// its tree, so that a difference between the trees shows.
func (m *Machine) calibrationRound(request judge.Request) trial.Round {
	b, start := &m.Baseline, m.Contract.Start
	t := trial.Trial{Name: "baseline " + strconv.Itoa(m.actions), Candidate: start, Opponent: start}
	round := t.Round(m.Rules(), request)
	for i := range round.Takes {
		take := &round.Takes[i]
		take.Inspect, take.Tree = len(b.rounds) < 2, 0
		if take.Incumbent {
			take.Tree = 1
		}
	}
	return round
}

func (m *Machine) baselineRow() run.Row {
	row := run.Row{
		Status:      run.Baseline,
		Commit:      m.Contract.Start,
		Value:       new(m.Model.Baseline()),
		Description: "baseline",
		Holdout:     m.baselineHoldout(),
		Guard:       run.Skip,
	}
	if m.Baseline.guarded {
		row.Guard = run.Pass
	}
	candidate, incumbent := values(m.Baseline.rounds)
	row.Candidate = slices.Concat(candidate, incumbent)
	row.Samples = len(row.Candidate)
	if first := m.Baseline.rounds[0].Candidate; first != nil {
		row.Others = first.Others
	}
	return row
}

func (m *Machine) applyBaseline(a Action, o Outcome) {
	b := &m.Baseline
	b.Caches = slices.Concat(b.Caches, o.Caches)
	if o.Uncacheable != "" {
		b.Caches = nil
	}
	if a.Kind == Sample || a.Kind == Probe {
		moved := o.Worker != b.worker && len(b.rounds) > 0
		b.worker = o.Worker
		if moved {
			// The difference between two machines would pass for noise.
			b.rounds, m.Model = nil, judge.Model{}
			return
		}
	}
	if a.Kind == Probe {
		m.applyProbe(o)
		return
	}
	if o.Fault != nil {
		m.baselineFailed(a, *o.Fault)
		return
	}
	for range a.Takes {
		b.failures.Pass()
	}
	for _, path := range o.Tampered {
		if !slices.Contains(b.Rewrites, path) {
			b.Rewrites = append(b.Rewrites, path)
		}
	}
	switch a.Kind {
	case Guard:
		b.guarded, b.guardSeconds, b.guard = true, o.Seconds, o.Guarded
	case Holdout:
		b.HoldoutForm, b.holdout = o.Readings[0].Form, o.Readings[0].Sample.Value
	default:
		m.calibrate(a, o)
	}
}

// baselineFailed lets a run that may be a flake be repeated. Output that has never
// been readable is not one, and a timeout costs too much to repeat.
func (m *Machine) baselineFailed(a Action, f run.Fault) {
	const tries = 3
	b := &m.Baseline
	b.failures.Fail(false)
	switch {
	case a.Together && (b.failures.Streak >= tries || b.failures.Failures > m.usual.Failures*tries+1):
		m.halted = togetherRefused("verify works in turns, but beside itself "+f.Detail, f.Output)
	case f.Reason == run.Timeout, f.Reason == run.NoMetric && b.Form == nil:
		m.halted = m.baselineBlocker(a.Kind, f)
	case len(b.rounds) == 0 && b.failures.Streak >= tries, a.Kind != Sample && b.failures.Streak >= tries, b.failures.Streak >= 2*tries:
		m.halted = m.baselineBlocker(a.Kind, f)
	}
}

func (m *Machine) calibrate(a Action, o Outcome) {
	b := &m.Baseline
	if a.Together {
		m.Model.CalibrateTogether(o.Round(a))
		return
	}
	if b.Form == nil {
		form := o.Readings[0].Form
		terms, err := m.Contract.Terms(*form)
		if err != nil {
			m.halted = &run.Ending{Status: run.Blocker, BadInput: true, Reason: err.Error(),
				Detail: "The reading was: " + form.Line}
			return
		}
		b.Form, m.Terms, b.firstSeconds = form, terms, o.Seconds
	}
	round := o.Round(a)
	b.rounds = append(b.rounds, round)
	m.Model.Calibrate(m.Terms.Judge, round)
}

// resemblesBaseline reports whether value is what the baseline could have given.
func (m *Machine) resemblesBaseline(value float64) bool {
	const deviations = 4
	baseline := m.Model.Baseline()
	slack := deviations * m.profile().Noise * max(baseline, -baseline)
	return value >= baseline-slack && value <= baseline+slack
}

func (m *Machine) baselineBlocker(kind Kind, f run.Fault) *run.Ending {
	const fresh = "Commands run in a fresh checkout of the starting commit. If they need dependencies or data, add " +
		"--setup CMD, --copy PATH or --link PATH; if they need uncommitted files, commit them or add --include-dirty."
	advice := fresh
	switch {
	case f.Reason == run.Timeout:
		advice = "If it needs longer, raise --verify-timeout."
	case f.Reason == run.NoMetric:
		advice = "Try a command and its flags with `hone measure`."
	case kind == Guard:
		advice = "The guard must pass before it can protect anything. " + fresh
	case kind == Sample:
		advice = fresh + " If this exit code is normal for the tool, allow it with --ok-exit."
	}
	next := "`hone amend` changes this run's settings, and `hone amend --onto HEAD` gives it a newer commit. A resume alone would try the same again."
	if m.Rehearsal {
		next = "Correct that, and give the same command again."
	}
	return &run.Ending{Status: run.Blocker, Reason: "on the baseline, " + f.Detail, Detail: text.Paragraphs(f.Output, advice, next)}
}
