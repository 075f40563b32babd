package host

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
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
}

// Open returns the tree with that name, making or repairing it as needed.
func (t Trees) Open(ctx context.Context, name string, editable bool) (*git.Tree, error) {
	return t.Site.Repo.OpenTree(ctx, git.TreeSpec{
		Dir: filepath.Join(t.Dir, name), Editable: editable, Copy: t.Workspace.Copy, Link: t.Workspace.Link, Cache: t.Workspace.Cache,
	})
}

// Prepare restores tree to commit and runs the setup command if that is due.
func (t Trees) Prepare(ctx context.Context, tree *git.Tree, commit, log string, env []string) (*run.Fault, error) {
	if err := tree.Checkout(ctx, commit); err != nil || t.Workspace.Setup == "" {
		return nil, err
	}
	if due, err := tree.NeedsSetup(ctx, commit); err != nil || !due {
		return nil, err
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
func (t Trees) Sandbox(tree *git.Tree) *proc.Sandbox {
	if !t.Confined {
		return nil
	}
	repo := t.Site.Repo
	box := &proc.Sandbox{
		Writable: []string{tree.Path()},
		ReadOnly: []string{repo.Root, repo.CommonDir},
		Hidden:   []string{filepath.Dir(t.Site.Runs().Dir), t.Site.Home},
	}
	for _, path := range t.Workspace.Link {
		box.ReadOnly = append(box.ReadOnly, t.Site.Path(path))
	}
	for _, path := range t.Hide {
		box.Hidden = append(box.Hidden, t.Site.Path(path))
	}
	return box
}

// HoldoutSandbox lets the holdout read its data, and no more.
func (t Trees) HoldoutSandbox(tree *git.Tree) *proc.Sandbox {
	box := t.Sandbox(tree)
	if box != nil {
		records := len(box.Hidden) - len(t.Hide)
		box.ReadOnly, box.Hidden = slices.Concat(box.ReadOnly, box.Hidden[records:]), box.Hidden[:records]
	}
	return box
}
