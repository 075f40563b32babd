// Package drive has an agent draft the yardstick for a repository that has none:
// a benchmark, a guard, a scope and a hone.yaml, committed on a branch. It carries
// out what the machine in package plan decides.
//
// It keeps these invariants:
//
//   - A draft adds files and writes hone.yaml. It changes nothing that was there.
//   - Of a draft's settings only the draftable ones count, and never over a flag.
//   - Every file of the draft is forbidden in the run that follows.
//   - A plan goes on only from a journal that hone wrote on this machine, for the same request.
//   - A plan is no run: its journal is kept apart, and its workspaces go when it ends.
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/plan"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// ErrNotApproved means that a draft awaits the user's approval on its branch.
var ErrNotApproved = errors.New("the draft is not approved, so hone has not tried it")

// Request is what the user asked for.
type Request struct {
	// Flags are the settings of `hone run` that were typed, the goal among them.
	Flags Flags
	// Drafts bounds how often the agent is asked for one.
	Drafts int
	// Branch holds an earlier draft to go on from, or is empty.
	Branch string
}

// Planner carries out one request.
type Planner struct {
	// Opened and Machine are set by Draft, and say how far the plan came.
	host.Opened[*plan.Machine, plan.Action, plan.Outcome]

	Watcher engine.Watcher
	// Approve decides whether hone may run a draft's commands. No job runs
	// meanwhile, so it may replace Watcher.
	Approve func(context.Context, *Draft) bool
	// Findings are about the repository and the agent.
	Findings host.Findings

	request Request
	// terms is the contract as far as the flags settle it.
	terms contract.Contract
	// origin is the commit before any draft, and existing are its files.
	origin   sha.Commit
	existing []string
	// key is the same for two requests that would make the same plan.
	key string

	trees host.Trees
	tree  *git.Tree
	// draft is the last that was read.
	draft *Draft
	// fault is why a job could not go on. The engine would keep only its words.
	fault error
}

// New checks a request against the repository and this machine. It runs nothing.
func New(ctx context.Context, s *host.Site, request Request) (*Planner, error) {
	settings, err := request.Flags.settings()
	if err != nil {
		return nil, err
	}
	p := &Planner{request: request}
	p.Site = s
	p.terms, err = settings.Terms()
	switch {
	case err != nil:
		return nil, err
	case p.terms.TunerOnly():
		return nil, errors.New("the tuner cannot write a benchmark; name a coding agent with --agent or --agent-cmd")
	case request.Branch != "" && (p.terms.Workspace.From != "" || p.terms.Workspace.IncludeDirty):
		return nil, errors.New("a draft has its starting point already; with --draft, leave out --from and --include-dirty")
	}
	p.terms.Workspace.From = cmp.Or(request.Branch, p.terms.Workspace.From)
	p.Findings, err = loopdrive.CheckSurroundings(ctx, s, &p.terms)
	if err != nil {
		return nil, err
	}
	p.origin, err = p.findOrigin(ctx)
	if err != nil {
		return nil, err
	}
	p.existing, err = s.Repo.Files(ctx, p.origin)
	return p, err
}

// Draft asks for drafts until one works, and returns the flags that start its run.
// It goes on with a plan of the same request that was killed, if there is one.
func (p *Planner) Draft(ctx context.Context) (Flags, error) {
	if err := p.open(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer p.Close()
	defer p.clear(context.WithoutCancel(ctx), p.Run)
	d, err := p.converge(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return p.startFlags(d), nil
}

// converge drives the machine to its end, and asks the user whenever it stops for that.
func (p *Planner) converge(ctx context.Context) (_ *Draft, err error) {
	m := p.Machine
	// The workspace borrows the repository's objects, so the start must outlive a gc.
	if err := p.Site.PinStart(ctx, p.Run, m.Spec.Start); err != nil {
		return nil, err
	}
	// Opening a tree leaves its files alone, so a killed plan finds the agent's work again.
	p.trees = p.Site.Trees(p.Run, p.terms.Workspace, p.terms.Sandbox, nil)
	p.tree, err = p.trees.Open(ctx, "agent", true)
	if err != nil {
		return nil, err
	}
	session := engine.Session[plan.Action, plan.Outcome]{Start: p.start, Changed: p.seal, Options: engine.Options{OneOff: true}}
	for {
		session.Watcher, p.trees.Activity = p.Watcher, p.Watcher.Activity
		err := p.Engine.Drive(ctx, session)
		if err := cmp.Or(p.fault, err); err != nil {
			return nil, err
		}
		if ending := m.Ending(); ending != nil && m.Proof == nil {
			return nil, errors.New(text.Paragraphs(ending.Reason, ending.Detail))
		}
		d, err := p.read(ctx, m.Head)
		if err != nil || m.Proof != nil {
			return d, err
		}
		d.Branch, d.Stored, d.Remarks = m.Branch, m.Drafts == 0, m.Remarks
		if !p.Approve(ctx, d) {
			return nil, ErrNotApproved
		}
		session.Resume = plan.Approval(d.Commit)
	}
}

// start turns an action into a job, and a flaw that the job finds into its outcome.
func (p *Planner) start(a plan.Action) engine.Job[plan.Outcome] {
	// The job may not read the machine, so it gets what it needs now.
	m := p.Machine
	last, remarks, branch, unchanged := m.Flaw, m.Remarks, m.Branch, m.Failed[string(a.Base)] != nil
	return func(ctx context.Context) (o plan.Outcome, err error) {
		switch a.Kind {
		case plan.Prepare:
			err = p.prepare(ctx, a.Base)
		case plan.Call:
			o, err = p.call(ctx, a, last)
		case plan.Record:
			o.Commit, err = p.record(ctx, a.Base)
		case plan.Keep:
			if unchanged {
				p.Watcher.Note("The agent left the draft as it was.")
			}
			o.Branch, err = p.keep(ctx, cmp.Or(branch, p.Run.Branch()), a.Base)
		case plan.Rehearse:
			o, err = p.rehearse(ctx, a)
		case plan.End:
		}
		f, flawed := errors.AsType[*plan.Flaw](err)
		if !flawed {
			p.fault = err
			return o, err
		}
		// An agent that wrote no usable draft has often said why.
		if a.Kind == plan.Record && remarks != "" {
			f.Output = text.Paragraphs(f.Output, "The agent's last message:\n"+remarks)
		}
		o.Flaw = &plan.Flaw{What: p.Site.Masker.Mask(f.What), Output: p.Site.Masker.Mask(f.Output)}
		return o, nil
	}
}

func flawf(format string, args ...any) error { return &plan.Flaw{What: fmt.Sprintf(format, args...)} }

// prepare fills the agent's workspace. Only a setup command that the user typed runs in it.
func (p *Planner) prepare(ctx context.Context, commit sha.Commit) error {
	fault, err := p.trees.Prepare(ctx, p.tree, commit, "0.plan", nil)
	if fault != nil {
		return fmt.Errorf("in the agent's workspace, %s:\n%s", fault.Detail, fault.Output)
	}
	return err
}
