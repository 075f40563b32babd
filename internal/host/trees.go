package host

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/sha"
)

// setupTimeout is generous, because installs are slow and rare.
const setupTimeout = 30 * time.Minute

// Trees makes and prepares a run's workspaces.
type Trees struct {
	Shell
	// Dir holds the trees.
	Dir       string
	Workspace run.Workspace
	// Confined turns the sandbox on, with Hide unreadable.
	Confined bool
	Hide     []string
	// Activity, if set, is told of a set-up, which can be slow enough to look like a hang.
	Activity func(line string)
}

// Trees returns the workspaces of a run.
func (s *Site) Trees(stored *store.Run, w run.Workspace, confined bool, hide []string) Trees {
	return Trees{Shell: s.Shell(stored), Dir: stored.Workspaces(s.Home), Workspace: w, Confined: confined, Hide: hide}
}

// Open returns the tree with that name, making or repairing it as needed.
func (t Trees) Open(ctx context.Context, name string, editable bool) (*git.Tree, error) {
	return t.Site.Repo.OpenTree(ctx, git.TreeSpec{
		Dir: filepath.Join(t.Dir, name), Editable: editable, Copy: t.Workspace.Copy, Link: t.Workspace.Link, Cache: slices.Concat(t.Workspace.Cache, ownFolders()),
	})
}

// Prepare restores tree to commit and runs the setup command if that is due.
func (t Trees) Prepare(ctx context.Context, tree *git.Tree, commit sha.Commit, log string, env []string) (*run.Fault, error) {
	if err := tree.Checkout(ctx, commit); err != nil || t.Workspace.Setup == "" {
		return nil, err
	}
	if due, err := tree.NeedsSetup(ctx, commit); err != nil || !due {
		return nil, err
	}
	if t.Activity != nil {
		t.Activity("setting up a new tree")
		defer t.Activity("")
	}
	_, fault, err := t.Run(ctx, Command{
		Role: "setup", Text: t.Workspace.Setup, Dir: tree.Path(), Log: log, Env: env, Timeout: setupTimeout, Sandbox: t.Sandbox(tree),
	})
	if err != nil || fault != nil {
		return fault, err
	}
	if err := tree.Spare(ctx); err != nil {
		return nil, err
	}
	// Edits that the setup made to tracked files are nobody's change.
	return nil, tree.Checkout(ctx, commit)
}

// Sandbox confines a process to tree. It is nil when the run has no sandbox.
func (t Trees) Sandbox(tree *git.Tree) *proc.Sandbox { return t.confine(tree, nil, t.Hide) }

// HoldoutSandbox lets the holdout read its data, and no more.
func (t Trees) HoldoutSandbox(tree *git.Tree) *proc.Sandbox { return t.confine(tree, t.Hide, nil) }

func (t Trees) confine(tree *git.Tree, readable, hidden []string) *proc.Sandbox {
	box := proc.Sandbox{Writable: []string{tree.Path()}, ReadOnly: []string{t.Site.Repo.Root, t.Site.Repo.CommonDir}}
	for _, name := range slices.Concat(t.Workspace.Link, readable) {
		box.ReadOnly = append(box.ReadOnly, t.Site.Path(name))
	}
	for _, name := range hidden {
		box.Hidden = append(box.Hidden, t.Site.Path(name))
	}
	return t.Site.Sandbox(t.Confined, box)
}

// Sandbox completes a sandbox, or returns nil if none is wanted. Whatever else it
// allows, it hides hone's records and approvals.
func (s *Site) Sandbox(wanted bool, box proc.Sandbox) *proc.Sandbox {
	if !wanted {
		return nil
	}
	box.Hidden = append([]string{filepath.Dir(s.Runs().Dir), s.Home}, box.Hidden...)
	return &box
}
