package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/store"
)

// plans lies beside the runs, where `hone status` does not look.
func plans(s *host.Site) store.Store {
	return store.Store{Dir: filepath.Join(filepath.Dir(s.Runs().Dir), "plans")}
}

// rehearsals holds the runs that try a plan's drafts.
func rehearsals(folder *store.Run) store.Store {
	return store.Store{Dir: filepath.Join(folder.Dir, "rehearsals")}
}

// newFolder names a plan's folder, which is laid out like a run's but has no journal.
func newFolder(s *host.Site) *store.Run {
	id := "plan-" + store.NewID(time.Now())
	return &store.Run{ID: id, Dir: filepath.Join(plans(s).Dir, id)}
}

// members returns the folders in a store, with or without a journal.
func members(runs store.Store) []*store.Run {
	ids, _ := runs.List() // what cannot be listed cannot be cleared either
	var folders []*store.Run
	for _, id := range ids {
		folders = append(folders, &store.Run{ID: id, Dir: filepath.Join(runs.Dir, id)})
	}
	return folders
}

// claim makes and locks the plan's folder, and clears up after plans that were killed.
func (p *Planner) claim(ctx context.Context) (release func(), err error) {
	for _, other := range members(plans(p.site)) {
		if _, err := os.Stat(other.Workspaces(p.site.Home)); err == nil && !other.Live() {
			p.clear(ctx, other)
		}
	}
	if err := os.MkdirAll(p.folder.Logs(), 0o755); err != nil {
		return nil, err
	}
	unlock, err := p.folder.Lock()
	if err != nil {
		return nil, err
	}
	return func() {
		p.clear(context.WithoutCancel(ctx), p.folder)
		unlock()
	}, nil
}

// clear leaves nothing of a plan but its branch and its logs. Its own workspace
// goes last, because that is what marks it as not cleared.
func (p *Planner) clear(ctx context.Context, folder *store.Run) {
	err := p.site.Repo.DeleteRefs(ctx, folder.Refs())
	for _, stored := range append(members(rehearsals(folder)), folder) {
		_, reaping := proc.Reap(stored.Ledger(p.site.Home))
		err = errors.Join(err, reaping, host.RemoveWorkspaces(p.site, stored))
	}
	if err != nil {
		p.Watcher.Warn(fmt.Sprintf("Could not clear up after %s: %v", folder.ID, err))
	}
}

// prepare makes the agent's workspace. Only a setup command that the user typed runs in it.
func (p *Planner) prepare(ctx context.Context) (err error) {
	// The workspace borrows the repository's objects, so the start must outlive a gc.
	if err := p.site.Repo.Pin(ctx, p.folder.Refs()+"start", p.head); err != nil {
		return err
	}
	p.trees = p.site.Trees(p.folder, p.terms.Workspace, p.terms.Sandbox, nil)
	if p.tree, err = p.trees.Open(ctx, "agent", true); err != nil {
		return err
	}
	fault, err := p.trees.Prepare(ctx, p.tree, p.head, "0.plan", nil)
	if fault != nil {
		return fmt.Errorf("in the agent's workspace, %s:\n%s", fault.Detail, fault.Output)
	}
	return err
}
