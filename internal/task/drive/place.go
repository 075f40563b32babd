package drive

import (
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text"
)

// The names of a task's two trees.
const (
	agentTree = "agent"
	checkTree = "check"
)

// maxFiles bounds the names that a round records. The commit has them all.
const maxFiles = 50

// place is where a step runs.
type place struct {
	dir     string
	sandbox *proc.Sandbox
	// tree is nil for work in place.
	tree *git.Tree
}

// outOfTime is the fault of a tree that the time budget left unprepared.
var outOfTime = &run.Fault{Detail: "the time budget was used up"}

// enter returns the named tree, holding the action's commit, and takes the time
// for that off the action's budget. The fault is the setup command's, or outOfTime.
func (r *Runner) enter(ctx context.Context, name string, a *task.Action) (_ place, fault *run.Fault, err error) {
	if r.spec.InPlace {
		return place{dir: r.spec.Dir, sandbox: r.inPlaceSandbox(*a)}, nil, nil
	}
	tree := r.open[name]
	if tree == nil {
		tree, err = r.trees.Open(ctx, name, name == agentTree)
		if err != nil {
			return place{}, nil, err
		}
		r.open[name] = tree
	}
	began := awake.Now()
	if a.Left.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, a.Left.Duration)
		defer cancel()
	}
	if !a.Mend || tree.Head() != a.Base {
		fault, err = r.trees.Prepare(ctx, tree, a.Base, a.ID, r.trees.Variables(a.Round))
	}
	if a.Left.Duration > 0 {
		a.Left.Duration -= awake.Since(began)
		if a.Left.Duration <= 0 {
			fault, err = outOfTime, nil
		}
	}
	return place{tree.Path(), r.trees.Sandbox(tree), tree}, fault, err
}

func (r *Runner) inPlaceSandbox(a task.Action) *proc.Sandbox {
	box := proc.Sandbox{Writable: []string{r.spec.Dir}, ReadOnly: []string{r.spec.Output.Path("")}}
	if a.Kind == task.Review {
		box.ReadOnly = append(box.ReadOnly, r.spec.Dir)
	}
	if repo := r.Site.Repo; repo != nil {
		box.ReadOnly = append(box.ReadOnly, repo.CommonDir)
		if repo.Root != r.spec.Dir {
			box.ReadOnly = append(box.ReadOnly, repo.Root)
		}
	}
	return r.Site.Sandbox(r.spec.Sandbox, box)
}

// snapshot records a round's edits as one commit.
func (r *Runner) snapshot(ctx context.Context, tree *git.Tree, a task.Action, work *task.Work) error {
	tracked, err := r.Site.Repo.Files(ctx, r.spec.Start)
	if err != nil {
		return err
	}
	rules := r.spec.Rules()
	for _, file := range tracked {
		if scope.HoldsSecrets(file) {
			rules.Forbid = append(rules.Forbid, file)
		}
	}
	message := fmt.Sprintf("%s\n\nHone-Run: %s\nHone-Iteration: %d\n", subject(r.spec, a.Round), r.Run.ID, a.Round)
	s, err := tree.Snapshot(ctx, git.SnapshotRequest{Base: a.Base, Message: message, Ref: r.Run.Refs() + a.ID, Rules: rules})
	if err != nil {
		return err
	}
	work.Commit, work.Files = s.Commit, s.Files[:min(len(s.Files), maxFiles)]
	if s.Violation != nil {
		work.Refused = text.Line(r.Site.Masker.Mask(s.Violation.Detail), 400)
	} else if s.Commit != "" && len(r.spec.Checks) > 0 {
		work.Yardstick = r.yardstick(ctx, tracked, s.Files)
	}
	return nil
}

func subject(s task.Spec, round int) string {
	if round == 1 {
		return text.Line(s.Title(), 72)
	}
	return fmt.Sprintf("%s (round %d)", text.Line(s.Title(), 60), round)
}

// yardstick returns those of the changed files that were there at the start, and
// that are tests or that the checks name.
func (r *Runner) yardstick(ctx context.Context, tracked, changed []string) []string {
	named := scope.Yardstick(r.spec.Checks, tracked, r.Site.Reader(ctx, r.spec.Start))
	files := slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
		return !slices.Contains(named, file) && (!scope.LooksLikeTest(file) || !slices.Contains(tracked, file))
	})
	return files[:min(len(files), maxFiles)]
}
