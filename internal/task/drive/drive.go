// Package drive puts a task together: it checks a spec against this machine,
// creates the run, and drives its machine, keeping the branch and the task's
// folder in step with the journal.
//
// With a workspace, the checks and the reviewer get a clean checkout of the
// round's commit, in a tree where the agent never works.
package drive

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/files"
)

// Runner is a task that this process has locked.
type Runner struct {
	host.Opened[*task.Machine, task.Action, task.Outcome]

	// spec is the machine's, for jobs, which may not touch the machine.
	spec    task.Spec
	watcher engine.Watcher
	trees   host.Trees
	// open holds the trees by name. Only one job runs at a time.
	open map[string]*git.Tree
	// written counts the rounds that are in the task's folder.
	written int
}

// Create records a new task from a prepared spec, and makes its folder. The
// caller vouches that the user has approved the spec's grants.
func Create(ctx context.Context, s *host.Site, id string, spec task.Spec) (stored *store.Run, err error) {
	spec.Output.Folder, err = files.Reserve(s, spec.Output, time.Now())
	if err != nil {
		return nil, err
	}
	return s.Create(ctx, host.NewRun{ID: id, Kind: task.RunKind, Spec: spec, Approved: spec.Grants(), Start: spec.Start})
}

// ReadSpec returns what a stored task was asked to do, its checks and workspace
// settings included. A journal is no more trusted than the repository that holds
// it: pass the spec's Grants through the trust gate before running anything.
func ReadSpec(stored *store.Run) (spec task.Spec, err error) {
	if stored.Header.Kind != task.RunKind {
		return spec, fmt.Errorf("run %s is of kind %q, not a task", stored.ID, stored.Header.Kind)
	}
	if err := stored.Spec(&spec); err != nil {
		return spec, err
	}
	return spec, spec.Validate()
}

// Open is host.Open for a task.
func Open(s *host.Site, stored *store.Run) (*Runner, error) {
	spec, err := ReadSpec(stored)
	if err != nil {
		return nil, err
	}
	if !spec.InPlace && s.Repo == nil {
		return nil, s.NeedRepo()
	}
	opened, err := host.Open(s, stored, task.New)
	if err != nil {
		return nil, err
	}
	return &Runner{Opened: opened, spec: spec, open: map[string]*git.Tree{}, trees: s.Trees(stored, spec.Workspace, spec.Sandbox, nil)}, nil
}

// Drive runs rounds until the task ends or is stopped.
func (r *Runner) Drive(ctx context.Context, o engine.Options) (run.Summary, error) {
	r.watcher, r.trees.Activity = o.Watcher, o.Watcher.Activity
	if _, err := r.CatchUp(ctx); err != nil {
		return run.Summary{}, err
	}
	r.debugf("%s, in %s", r.describeSpec(), r.Run.Dir)
	err := r.Engine.Drive(ctx, engine.Session[task.Action, task.Outcome]{
		Options: o, Start: r.start, Changed: r.changed,
	})
	summary, late := r.CatchUp(context.WithoutCancel(ctx))
	if summary.Status.RanItsCourse() {
		if err := host.RemoveWorkspaces(r.Site, r.Run); err != nil {
			r.watcher.Warn(err.Error())
		}
	}
	return summary, errors.Join(err, late)
}

// CatchUp brings the task's folder and its branch up to date with the journal.
func (r *Runner) CatchUp(ctx context.Context) (run.Summary, error) {
	summary := r.Engine.Summary()
	if r.Site.Repo != nil && filepath.Base(r.spec.Output.Dir) == task.DefaultOutputDir {
		if err := host.Exclude(r.Site, r.spec.Output.Dir); err != nil {
			return summary, err
		}
	}
	r.written = len(r.Machine.Rounds)
	if err := files.Write(r.Site, r.Machine, summary); err != nil {
		return summary, fmt.Errorf("write the task's files: %w\nThe journal has everything: fix the cause, then run `hone resume`", err)
	}
	// A keep that was cut off may already have moved the branch past Head.
	if r.spec.InPlace || len(r.Engine.Unfinished()) > 0 {
		return summary, nil
	}
	warnings, err := r.MoveBranch(ctx, summary.Head)
	summary.Warnings = append(summary.Warnings, warnings...)
	return summary, err
}

func (r *Runner) changed() {
	m := r.Machine
	if r.written == len(m.Rounds) {
		return
	}
	r.written = len(m.Rounds)
	for _, issue := range m.Last().Verdict.Issues {
		r.debugf("round %d, %s: %s", r.written, issue.Reason, issue.Text)
	}
	// The journal has everything, so the task goes on.
	if err := files.Write(r.Site, m, r.Engine.Summary()); err != nil {
		r.watcher.Warn(err.Error())
	}
}

func (r *Runner) debugf(format string, args ...any) {
	if level := r.Site.Getenv("REFINE_DEBUG"); level != "" && level != "0" && level != "false" {
		r.watcher.Note("debug: " + r.Site.Masker.Mask(fmt.Sprintf(format, args...)))
	}
}

func (r *Runner) describeSpec() string {
	s := r.spec
	return fmt.Sprintf("type %s, sections %q, at least %d lines, agent %s, model %q", s.Type, s.Sections(), s.Criteria.MinLines, s.Agent.Name, s.Agent.Strong.Name)
}
