// Package bench is the plain data that goes to the measuring trees and comes
// back. Machines journal it and send it to other computers, so the package is pure.
package bench

import (
	"slices"
	"time"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/trial"
)

// Commands are what may be run on a commit, and how their output is read.
type Commands struct {
	Verify, Guard, Holdout, Profile, Build string
	Timeout                                time.Duration
	// OKExit lists the exit codes besides 0 that are no failure of verify or the holdout.
	OKExit []int
	// Metrics are the numbers to read, the main one first.
	Metrics []metric.Query
	// Scope is what a Probe wrecks.
	Scope scope.Rules
}

// Queries returns the Metrics, pinned to a form. That is nil at the baseline.
func (c Commands) Queries(form *Form) []metric.Query {
	queries := slices.Clone(c.Metrics)
	for i := range queries {
		if form != nil && i < len(form.Pins) {
			queries[i].Pin = form.Pins[i]
		}
	}
	return queries
}

// Kind says what a job runs.
type Kind string

// The kinds of job.
const (
	// Sample, Guard and Holdout run verify, the guard or the holdout once for each take.
	Sample  Kind = "sample"
	Guard   Kind = "guard"
	Holdout Kind = "holdout"
	// Probe wrecks the scope in a tree, to see whether the commands notice.
	Probe Kind = "probe"
	// Profile runs that command on its one take. All that it leaves is its log.
	Profile Kind = "profile"
)

// Job is one round for the measuring trees.
type Job struct {
	// ID names the job's logs.
	ID   string
	Kind Kind
	trial.Round
	// Trial is shared by the jobs that measure one candidate. Trees are checked out
	// when it changes, and only reset between its samples.
	Trial string
	// Baseline marks the jobs on the starting commit, which alone may find caches.
	Baseline bool
	// Caches are the folders of build output that every tree keeps.
	Caches []string
	// Form is how the command's output was read at the baseline, or nil the first time.
	Form *Form
}

// LogName is how the names of a take's logs begin. It tells the two sides of a pair apart,
// even when both are the incumbent or neither is.
func (j Job) LogName(take trial.Take) string {
	name := j.ID
	if take.Incumbent {
		name += "-incumbent"
	}
	if first := j.Takes[0]; take.Tree != first.Tree && take.Incumbent == first.Incumbent {
		name += "-2"
	}
	return name
}

// Result is what came of a job.
type Result struct {
	// Readings has one entry for each take, up to the one that had a Fault.
	Readings []Reading  `json:"readings,omitempty"`
	Fault    *run.Fault `json:"fault,omitempty"`
	Findings
}

// Findings are what a job has learnt about the commands and the machine.
type Findings struct {
	// Tampered lists the tracked files that inspected takes changed.
	Tampered []string `json:"tampered,omitempty"`
	// Guarded is how a guard that passed went.
	Guarded *Guarded `json:"guarded,omitempty"`
	// GuardBlind means that a Probe's guard passed on the wrecked scope.
	GuardBlind bool `json:"guard_blind,omitempty"`
	// VerifyTrap and GuardTrap explain how the shell may have hidden a failure of
	// a command that passed a Probe.
	VerifyTrap string `json:"verify_trap,omitempty"`
	GuardTrap  string `json:"guard_trap,omitempty"`
	// Emptied is what a verify that passed a Probe read once the scope's files were gone.
	Emptied *float64 `json:"emptied,omitempty"`
	// Shared is a Probe's evidence that the trees build in one place.
	Shared *Shared `json:"shared,omitempty"`
	// Unpinnable is a Probe's reason why this machine cannot keep a command on
	// one core, or "" if it can.
	Unpinnable string `json:"unpinnable,omitempty"`
	// Caches lists the folders of build output that a job of the baseline was the first to leave.
	Caches []string `json:"caches,omitempty"`
	// Uncacheable is a Probe's reason why those folders must not be kept after all.
	Uncacheable string `json:"uncacheable,omitempty"`
}

// Shared is evidence that building one tree changes what another reads.
type Shared struct {
	// Path lies outside the trees; a build wrote to it, and verify names it. It is
	// empty if no such path was found.
	Path string `json:"path,omitempty"`
	// Copied means that the build succeeded on the wrecked scope, as one that only copies it does.
	Copied bool `json:"copied,omitempty"`
	// Borrowed is what verify read in a wrecked tree that had never been built,
	// just after the build of a sound one. It is nil if verify failed there.
	Borrowed *float64 `json:"borrowed,omitempty"`
}

// Sort puts the readings of a round that had no fault on their sides.
func Sort(round trial.Round, readings []Reading) judge.Round {
	samples := make([]judge.Sample, len(readings))
	for i, reading := range readings {
		samples[i] = reading.Sample
	}
	return round.Sort(samples)
}

// Guarded is what can be seen of a guard from outside.
type Guarded struct {
	Seconds float64 `json:"seconds"`
	// Ending is the last lines of its output.
	Ending string `json:"ending,omitempty"`
}
