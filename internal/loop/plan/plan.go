// Package plan has an agent draft the yardstick for a repository that has none:
// a benchmark, a guard, a scope and a hone.yaml, committed on a branch.
//
// It keeps these invariants:
//
//   - A draft adds files and writes hone.yaml. It changes nothing that was there.
//   - Of a draft's settings only the draftable ones count, and never over a flag.
//   - hone runs no drafted command before that very commit has been approved.
//   - Every file of the draft is forbidden in the run that follows.
//   - A plan is no run: its logs are kept apart, and its workspaces go when it ends.
package plan

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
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

// Result is how far a plan came.
type Result struct {
	ID string
	// Branch and Commit are empty until there is a draft.
	Branch, Commit string
	// Drafts counts those that the agent was asked for.
	Drafts int
	Spend  run.Spend
	Logs   string
	// Flags start the run. They, Baseline and Unit are set once a draft works.
	Flags    Flags
	Baseline *float64
	Unit     string
}

// Planner carries out one request.
type Planner struct {
	Watcher engine.Watcher
	// Approve decides whether hone may run a draft's commands.
	Approve func(context.Context, *Draft) bool
	// Findings are about the repository and the agent.
	Findings host.Findings

	site    *host.Site
	request Request
	// terms is the contract as far as the flags settle it.
	terms  contract.Contract
	folder *store.Run
	branch string
	// origin is the commit before any draft, and head the newest on the branch.
	origin, head string
	// existing are the files of origin.
	existing []string

	trees  host.Trees
	tree   *git.Tree
	began  awake.Instant
	result Result
}

// flaw is something wrong with a draft that the agent can put right.
type flaw struct{ what, output string }

func (f *flaw) Error() string { return f.what }

func flawf(format string, args ...any) error { return &flaw{what: fmt.Sprintf(format, args...)} }

// New checks a request against the repository and this machine. It runs nothing.
func New(ctx context.Context, s *host.Site, request Request) (p *Planner, err error) {
	p = &Planner{site: s, request: request, folder: newFolder(s)}
	// Any direction will do until there is a draft.
	if p.terms, err = (Flags{"direction": {run.Lower}}).under(request.Flags).contract(); err != nil {
		return nil, err
	}
	if p.terms.TunerOnly() {
		return nil, errors.New("the tuner cannot write a benchmark; name a coding agent with --agent or --agent-cmd")
	}
	if request.Branch != "" {
		if p.terms.Workspace.From != "" || p.terms.Workspace.IncludeDirty {
			return nil, errors.New("a draft has its starting point already; with --draft, leave out --from and --include-dirty")
		}
		p.terms.Workspace.From = request.Branch
	}
	if p.Findings, err = drive.CheckSurroundings(ctx, s, &p.terms); err != nil {
		return nil, err
	}
	p.branch, p.origin, p.head = p.folder.Branch(), p.terms.Start, p.terms.Start
	if request.Branch != "" {
		if err := p.adopt(ctx, request.Branch); err != nil {
			return nil, err
		}
	}
	p.existing, err = s.Repo.Files(ctx, p.origin)
	return p, err
}

// Run asks for drafts until one works. The result holds also after an error.
func (p *Planner) Run(ctx context.Context) (Result, error) {
	p.began = awake.Now()
	p.result.ID, p.result.Logs = p.folder.ID, p.folder.Logs()
	release, err := p.claim(ctx)
	if err != nil {
		return p.result, err
	}
	defer release()
	if err = p.prepare(ctx); err == nil {
		err = p.converge(ctx)
	}
	if ctx.Err() != nil && err != nil {
		err = ctx.Err()
	}
	return p.result, err
}

func (p *Planner) converge(ctx context.Context) error {
	var last *flaw
	// tried holds how each commit fared, so that none is rehearsed twice.
	tried := map[string]error{}
	for stored := p.request.Branch != ""; ; stored = false {
		d, err := p.next(ctx, stored, last)
		switch {
		case err != nil:
		case tried[d.Commit] != nil:
			p.Watcher.Note("The agent left the draft as it was.")
			err = tried[d.Commit]
		default:
			err = p.try(ctx, d)
			tried[d.Commit] = err
		}
		if !errors.As(err, &last) {
			return err
		}
		account := p.site.Masker.Mask(text.Paragraphs(last.what, last.output))
		if p.result.Drafts >= p.request.Drafts {
			return fmt.Errorf("no draft worked within --drafts %d. The last: %s", p.request.Drafts, account)
		}
		p.Watcher.Note("The draft goes back to the agent: " + account)
	}
}

// next returns the draft that is stored on the branch, or else a new one.
func (p *Planner) next(ctx context.Context, stored bool, last *flaw) (*Draft, error) {
	var remarks string
	if !stored {
		var err error
		if remarks, err = p.call(ctx, last); err != nil {
			return nil, err
		}
	}
	d, err := p.record(ctx)
	if err != nil {
		var f *flaw
		if errors.As(err, &f) && remarks != "" {
			f.output = text.Paragraphs(f.output, "The agent's last message:\n"+remarks)
		}
		return nil, err
	}
	d.Stored, d.Remarks = stored, remarks
	return d, nil
}

func (p *Planner) try(ctx context.Context, d *Draft) error {
	asked := awake.Now()
	if !p.Approve(ctx, d) {
		return ErrNotApproved
	}
	// The user's reading is not charged to --duration.
	p.began.Awake += awake.Since(asked)
	return p.rehearse(ctx, d)
}
