// Package config turns flags and a settings file into a contract. The flags
// are the one definition of each setting: a file's keys are flag names and its
// values go through the same parsers. Flags win over the file.
package config

import (
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
)

const (
	defaultIterations = 20
	defaultTuneTrials = 4
)

// Settings is a contract in the making.
type Settings struct {
	option.Settings
	// File is the settings file that was applied, if any.
	File File

	c      contract.Contract
	tune   bool
	review bool
}

// New returns the defaults, with flags that change them.
func New() *Settings {
	s := &Settings{}
	c := &s.c

	f := s.Group("Essentials")
	f.StringVar(&c.Goal, "goal", "", "the first argument, as a flag: a `sentence`")
	f.StringVar(&c.Metric, "metric", "", "the number's `name`, or wall, cpu or rss")
	f.StringVar(&c.Direction, "direction", "", "which way is better: `lower|higher`")
	f.StringVar(&c.Verify, "verify", "", "the `command` that prints the metric")
	f.StringArrayVar(&c.Scope.Allow, "scope", nil, "a `path` or glob that may be changed; repeats")
	f.StringVar(&c.Guard, "guard", "", "a `command` that must keep passing")

	f = s.Group("Contract")
	f.StringArrayVar(&c.Scope.Forbid, "forbid", nil, "a `path` or glob that must not be changed; repeats")
	f.StringVar(&c.Scope.Tests, "allow-tests", "", "let the agent add tests, or edit them too: `new|all`")
	f.BoolVar(&c.Scope.AllowSuppressions, "allow-suppressions", false, "accept new lint, coverage and skip suppressions")
	f.StringVar(&c.Baseline, "baseline", "", "the `amount` that you expect now; hone checks it")
	f.StringVar(&c.Target, "target", "", "stop at this `amount`, such as 200ms")
	f.StringArrayVar(&c.Context, "context", nil, "a `file` that the agent should read; repeats")
	f.StringVar(&c.Research, "research", contract.ResearchOff, "web tools after two pivots: `off|on-approval|auto`")
	f.BoolVar(&c.DataBoundary, "confirm-data-boundary", false, "confirm that research may not expose private code or data")

	f = s.Group("Limits")
	f.Var(option.Count(&c.Iterations), "iterations", "stop after `n` attempts (default 20 without --duration)")
	option.Caps(f, &c.Caps)
	c.MaxPivots, c.VerifyTimeout, c.AgentTimeout, c.Backoff = 3, 15*time.Minute, 30*time.Minute, run.DefaultBackoff
	f.Var(option.Count(&c.MaxPivots), "max-pivots", "stop after `n` pivots in a row; 0, as with --duration, never does")
	f.Var(option.Duration(&c.VerifyTimeout), "verify-timeout", "the deadline of verify, guard, build and holdout")
	f.Var(option.Duration(&c.AgentTimeout), "agent-timeout", "the deadline of one agent call")
	f.Var(option.Duration(&c.Backoff), "backoff", "the first pause after a failed agent call")

	f = s.Group("Agent")
	option.Agent(f, &c.Agent, run.Tuner)
	c.Parallel = 1
	f.StringVar(&c.Profile, "profile", "", "an untimed `command` whose output shows the agent where the cost is")
	f.StringVar(&c.IdeasFile, "ideas", "", "a `file` of your ideas, one a line or bullet, to try first")
	f.BoolVar(&c.Plan, "plan", false, "plan each change in a separate, read-only call")
	f.Var(option.Parsed(&s.review, "", parseSwitch), "review", "let a read-only call veto each keep (default on, but off with --agent-cmd): `on|off`")
	f.Var(option.Count(&c.Parallel), "parallel", "let `n` agents work at once")
	f.BoolVar(&c.Explore, "explore", false, "on a stall, try a few short lines that may get worse before they win")
	f.BoolVar(&s.tune, "tune", false, "search marked constants between the agent's attempts")
	f.Var(option.Count(&c.TuneTrials), "tune-trials", "with --tune, `n` trials after each attempt (default 4)")
	f.BoolVar(&c.Sandbox, "sandbox", false, "confine the agent and the commands with bubblewrap")

	f = s.Group("Measuring")
	m := &c.Measuring
	ReadingFlags(f, m)
	m.Time = 2 * time.Minute
	f.Var(option.Duration(&m.Time), "measure-time", "the most time for a first verdict, and the most that an attempt earns beyond it")
	f.Var(option.Count(&m.MaxPairs), "max-samples", "at most `n` pairs an attempt, in all; 1 keeps without confirming")
	f.StringVar(&m.Pairing, "pairing", "", "run a pair's sides in turns (default), or at once on one core: `turns|together`")
	f.BoolVar(&m.Overlap, "overlap", false, "measure held attempts while the agent works; --parallel implies it")
	f.StringVar(&m.MinGain, "min-gain", "", "the smallest `amount` worth keeping, such as 1% or 5ms")
	f.StringVar(&m.TieBreak, "tie-break", "", "also keep an equal change with less of `lines|NAME`")
	f.StringArrayVar(&m.Constraints, "constraint", nil, "a `bound` on another number, such as 'rss<=512MB'; repeats")
	f.StringVar(&c.Holdout, "holdout", "", "a second `command` that a keep must not worsen")
	f.StringArrayVar(&c.Hide, "hide", nil, "with --sandbox, a `path` that only the holdout may read; repeats")

	f = s.Group("Workspace")
	w := &c.Workspace
	option.Workspace(f, w)
	f.StringVar(&w.Build, "build", "", "an untimed `command` to run once for each candidate")
	f.StringArrayVar(&w.Cache, "cache", nil, "a `path` of build output that each tree keeps, besides those that hone finds; repeats")
	f.BoolVar(&w.IncludeDirty, "include-dirty", false, "start from a snapshot of your uncommitted work")

	f = s.Group("Running")
	f.BoolVar(&c.Background, "background", false, "detach from the terminal; needs --iterations")
	f.Var(option.Cadence(&c.Progress), "progress-every", "report progress every `5|1h`: iterations, or time")
	f.StringVar(&c.Lessons, "lessons", run.DefaultLessons, "the `file` of lessons that runs share")
	f.StringVar(&c.Log, "log", run.DefaultLog, "the CSV `file` with a row for each attempt")
	f.StringVar(&c.Hooks.Keep, "on-keep", "", "a `command` to run after each keep")
	f.StringVar(&c.Hooks.Blocker, "on-blocker", "", "a `command` to run when the run is blocked")
	f.StringVar(&c.Hooks.End, "on-end", "", "a `command` to run when the run ends")
	f.Int64Var(&c.Seed, "seed", 0, "fix hone's random choices with the number `n`")
	return s
}

// parseSwitch also takes true and false, which tools that write YAML make of on and off.
func parseSwitch(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "on", "true":
		return true, nil
	case "off", "false":
		return false, nil
	}
	return false, errors.New("want on or off")
}

// ReadingFlags adds the flags that say how a command's output is read.
func ReadingFlags(f *pflag.FlagSet, m *contract.Measuring) {
	f.StringVar(&m.Pattern, "pattern", "", "a `regex` whose first group is the metric")
	f.Var(option.ExitCodes(&m.OKExit), "ok-exit", "verify's exit `codes` that are no crash, such as 0,1")
	f.Var(option.OptionalNumber(&m.IfMissing), "if-missing", "the `number` to use when verify prints no metric")
}

// Set gives a setting a value, as its flag would.
func (s *Settings) Set(name, value string) error { return s.All().Set(name, value) }

// Amended reports whether any setting was given other than by the file.
func (s *Settings) Amended() (amended bool) {
	s.All().VisitAll(func(f *pflag.Flag) { amended = amended || s.Typed(f.Name) })
	return amended
}

// Grants returns what needs approval in the settings so far. Before Load, that
// is what was typed.
func (s *Settings) Grants() []run.Grant { return s.c.Grants() }

// Missing returns the required settings that nothing gave.
func (s *Settings) Missing() []string { return s.c.Missing() }

// Contract applies the defaults that depend on other settings, and validates.
// The result has no Start yet.
func (s *Settings) Contract() (contract.Contract, error) {
	c, err := s.Terms()
	if err != nil {
		return c, err
	}
	return c, c.Validate()
}

// Terms is Contract for settings whose yardstick is yet to be written.
func (s *Settings) Terms() (contract.Contract, error) {
	c := s.c
	if c.Background && c.Iterations == 0 {
		return c, errors.New("a background run needs an explicit cap; add --iterations N")
	}
	if s.Given("iterations") && c.Iterations == 0 {
		return c, errors.New("--iterations must be 1 or more; leave it out to bound the run by --duration alone")
	}
	if c.Iterations == 0 && c.Caps.Duration == 0 {
		c.Iterations = defaultIterations
	}
	if c.Caps.Duration > 0 && !s.Given("max-pivots") {
		c.MaxPivots = 0
	}
	if s.tune && c.TuneTrials == 0 {
		c.TuneTrials = defaultTuneTrials
	}
	if !s.Given("seed") {
		c.Seed = rand.Int64N(1 << 31)
	}
	if err := option.ResolveAgent(&c.Agent); err != nil {
		return c, err
	}
	c.Review = s.review || !s.Given("review") && reviewsByDefault(c)
	return c, c.ValidateTerms()
}

// reviewsByDefault is false for a command, which was written for the phases that its
// author knew, and might edit files in a review.
func reviewsByDefault(c contract.Contract) bool { return c.Agent.Command == "" && !c.TunerOnly() }
