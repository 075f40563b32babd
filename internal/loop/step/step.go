package step

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// Silent is all that a step with nothing to do prints. Hermes delivers no such reply.
const Silent = "[SILENT]"

// Result is what a step did. It is printed by --json, so a field may be added
// but never removed.
type Result struct {
	// Summary is nil when no run was opened.
	*run.Summary
	// Step is the phase that was done, or "none".
	Step loop.Phase `json:"step"`
	Next loop.Phase `json:"next,omitempty"`
	// Message is what is printed without --json.
	Message string `json:"message"`
	// Idle says why there was nothing to do.
	Idle string `json:"idle,omitempty"`
}

func idle(why string) *Result { return &Result{Step: "none", Message: Silent, Idle: why} }

// Busy is the result of a step that found another under way.
func Busy() *Result { return idle("another hone is at work on the run") }

// Step is one call's turn at a run, which it has locked.
type Step struct {
	*drive.Runner
	// Unreported means that the run has ended, and the state file did not show it.
	Unreported bool

	// baselineOnly makes the baseline the whole step. Otherwise the state file
	// has promised a plan, and the baseline is measured on the way to it.
	baselineOnly bool
	// first is the action that settled which phase this step does.
	first *loop.Action
	// measured means that the step has worked on the baseline.
	measured bool
	// revisions is how many the machine had made before this step.
	revisions int
}

// Open locks a run, and brings its state file up to date. A run that has never
// had the file gets it, if it is free and the run has work left.
func Open(s *host.Site, stored *store.Run) (*Step, error) {
	if stored.Live() {
		return nil, store.ErrBusy
	}
	r, err := drive.Open(s, stored)
	if err != nil {
		return nil, err
	}
	_, err = os.Lstat(statefile.In(s.Root()).State)
	if errors.Is(err, fs.ErrNotExist) && !r.Mirror.Attached() && !files.Over(r.Machine) {
		if err := r.Mirror.Attach(nil); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	before := r.Mirror.State()
	if err := r.SyncState(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	after := r.Mirror.State()
	news := after != nil && (before == nil || before.Text("hone.status") != after.Text("hone.status"))
	return &Step{Runner: r, Unreported: news && files.Over(r.Machine), revisions: len(r.Machine.Revised())}, nil
}

// Finished reports whether the run has ended and nobody has asked it to go on.
func (s *Step) Finished() bool { return files.Over(s.Machine) && !s.released() }

func (s *Step) released() bool { return s.Mirror.Released() || s.Machine.Reopened() }

// Options returns how to drive the next phase. The caller must have called Check.
func (s *Step) Options() (drive.Options, error) {
	o, m := drive.Options{Admit: s.admit}, s.Machine
	// A scheduler's PATH is short, and that is no reason to block the run.
	if !m.Contract.TunerOnly() {
		if _, err := agent.Open(m.Contract.Agent, s.Site.Environ); err != nil {
			return o, AdvisePath(err)
		}
	}
	switch {
	case s.released():
		o.Resume = &run.Control{Kind: run.Resume}
	case m.Stopping != nil && m.Stopping.Status == run.Interrupted:
		// Not through o.Resume, which would overrule a `hone stop` given since.
		return o, s.Engine.Record(run.Control{Kind: run.Resume})
	}
	return o, nil
}

// AdvisePath adds the usual cause to an error about a missing agent.
func AdvisePath(err error) error {
	if errors.Is(err, agent.ErrNotFound) {
		return fmt.Errorf("%w\nIf it is installed, add its folder to PATH in the schedule", err)
	}
	return err
}

func (s *Step) admit(a loop.Action) bool {
	switch {
	case a.Kind == loop.End && a.Ending.Status == run.Blocker:
		return true // the user should hear of it now, not a tick later
	case a.Phase == loop.PhaseInit:
		s.measured = true
		return true
	case s.first == nil && !s.baselineOnly:
		s.first = &a
	}
	return s.first != nil && a.Phase == s.first.Phase
}

// Created is the result of making the run.
func (s *Step) Created() *Result {
	return &Result{Summary: new(s.Engine.Summary()), Step: loop.PhaseInit, Next: loop.PhasePlan, Message: s.Run.ID}
}

// Rest is the result of a step on a finished run.
func (s *Step) Rest() *Result {
	summary := s.Engine.Summary()
	if s.Unreported {
		return s.Result(summary)
	}
	remedy := "`hone init` starts a new one"
	if state := s.Mirror.State(); state != nil && state.Text("status") != statefile.Completed {
		remedy = "`hone autoresearch resume` lets the next step go on, and " + remedy
	}
	stands := "has ended"
	if summary.Status == run.Blocker {
		stands = "is blocked"
	}
	r := idle(fmt.Sprintf("run %s %s (%s); %s", s.Run.ID, stands, text.Line(summary.Reason, 200), remedy))
	r.Summary = &summary
	return r
}

// Result says what the step did, once it has been driven.
func (s *Step) Result(summary run.Summary) *Result {
	r := &Result{Summary: &summary, Step: loop.PhaseReport}
	next := s.Next()
	switch {
	case s.first != nil:
		r.Step = s.first.Phase
	case s.measured:
		r.Step = loop.PhaseInit
	case summary.Status == run.Waiting:
		r = idle(summary.Phase)
		r.Summary = &summary
	}
	if summary.Status != run.Waiting {
		var report strings.Builder
		narrate.Summary(&report, summary)
		r.Message = strings.TrimSpace(report.String())
		return r
	}
	if next != nil {
		r.Next = next.Phase
	}
	if r.Idle == "" {
		r.Message = text.Line(fmt.Sprintf("%s. Next: %s.", strings.TrimSuffix(s.account(summary, next), ".")+s.heldNews(), r.Next), 1000)
	}
	return r
}

// account puts a phase's outcome in one line.
func (s *Step) account(summary run.Summary, next *loop.Action) string {
	m := s.Machine
	if s.first == nil {
		return fmt.Sprintf("Run %s, init: the baseline of %s is %s", s.Run.ID, summary.Metric, narrate.Value(summary.Baseline, summary.Unit))
	}
	if len(s.first.Members) > 0 {
		return fmt.Sprintf("Run %s, %s: measured held attempts, best %s", s.Run.ID, s.first.Phase, narrate.Value(summary.Best, summary.Unit))
	}
	label := fmt.Sprintf("Iteration %d, %s: ", s.first.Iteration, s.first.Phase)
	attempt := m.Attempt(s.first.Iteration)
	switch {
	case summary.Phase != "":
		return label + summary.Phase
	case s.first.Row != nil:
		row := s.first.Row
		verdict := fmt.Sprintf("%s (%s)", row.Status, row.Reason)
		if row.Held {
			verdict = string(narrate.Held)
		}
		return label + fmt.Sprintf("%s at %s, best %s: %s", verdict,
			narrate.Value(row.Value, summary.Unit), narrate.Value(summary.Best, summary.Unit), row.Description)
	case s.first.Phase == loop.PhaseLearn && len(m.Analyses) > 0 && m.Analyses[len(m.Analyses)-1].Row.Iteration == s.first.Iteration:
		return label + "patterns added to " + m.Contract.Lessons
	case attempt == nil:
		return label + "nothing new"
	case attempt.Fault != nil && attempt.Fault.Reason == run.Vetoed:
		return label + "vetoed: " + attempt.Fault.Detail
	case attempt.Fault != nil:
		return label + attempt.Fault.Detail
	case s.first.Phase == loop.PhaseVerify && next != nil && next.Row != nil:
		return label + fmt.Sprintf("%s is %s, guard %s", summary.Metric, narrate.Value(next.Row.Value, summary.Unit), next.Row.Guard)
	}
	return label + attempt.Hypothesis()
}

// heldNews says which held attempts this step has decided, in sentences to append.
func (s *Step) heldNews() string {
	var kept, letGo []string
	m := s.Machine
	for _, i := range slices.Compact(slices.Sorted(slices.Values(m.Revised()[s.revisions:]))) {
		switch row := m.Rows()[i]; {
		case row.Status == run.Keep:
			kept = append(kept, strconv.Itoa(row.Iteration))
		case !row.Held:
			letGo = append(letGo, fmt.Sprintf("%d (%s)", row.Iteration, row.Reason))
		}
	}
	var news string
	if len(kept) > 0 {
		news += ". Kept after all: " + strings.Join(kept, ", ")
	}
	if len(letGo) > 0 {
		news += ". Let go: " + strings.Join(letGo, ", ")
	}
	return news
}
