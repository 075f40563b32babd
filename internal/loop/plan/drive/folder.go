package drive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/plan"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/engine"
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

func newID() string { return "plan-" + store.NewID(time.Now()) }

// members returns the folders in a store, with or without a journal.
func members(runs store.Store) []*store.Run {
	ids, _ := runs.List() // what cannot be listed cannot be cleared either
	var folders []*store.Run
	for _, id := range ids {
		folders = append(folders, &store.Run{ID: id, Dir: filepath.Join(runs.Dir, id)})
	}
	return folders
}

// open takes up the killed plan that this request began, or else makes a new one.
// It clears up after every other plan that was killed.
func (p *Planner) open(ctx context.Context) error {
	// The key has the origin's tree, because --include-dirty makes a new commit each time.
	tree, err := p.Site.Repo.Git(ctx, "rev-parse", string(p.origin)+"^{tree}")
	if err != nil {
		return err
	}
	p.key = fmt.Sprintf("%#v %s", p.request, tree)
	spec := plan.Spec{
		Start: p.terms.Start, Branch: strings.TrimPrefix(p.request.Branch, "refs/heads/"),
		Drafts: p.request.Drafts, Caps: p.terms.Caps, Backoff: p.terms.Backoff,
	}
	var stored *store.Run
	for _, other := range members(plans(p.Site)) {
		// A plan that ends removes its workspaces, so only a killed one has left any.
		if _, err := os.Stat(other.Workspaces(p.Site.Home)); err != nil || other.Live() {
			continue
		}
		if stored != nil || !p.resumable(other, &spec) {
			p.clear(ctx, other)
			continue
		}
		stored, err = plans(p.Site).Open(other.ID) // other names only the folder, and lacks the spec
		if err != nil {
			return err
		}
		p.Watcher.Note(fmt.Sprintf("Going on with %s, which was cut short.", stored.ID))
	}
	if stored == nil {
		stored, err = plans(p.Site).Create(newID(), plan.RunKind, spec)
		if err != nil {
			return err
		}
	}
	if spec.Branch == "" {
		p.origin = spec.Start
	}
	opened, err := host.Open(p.Site, stored, plan.New)
	if err == nil {
		p.Opened = opened
	}
	return err
}

// resumable reports whether this request may go on with a killed plan. If so, it
// replaces spec with that plan's.
func (p *Planner) resumable(killed *store.Run, spec *plan.Spec) bool {
	if !p.cutToSeal(killed) {
		return false
	}
	stored, err := plans(p.Site).Open(killed.ID)
	if err != nil {
		return false
	}
	m, _, err := engine.Replay(stored, plan.New)
	if err != nil {
		return false
	}
	// If the user has committed to the --draft branch since, that is the draft to try.
	if tip := spec.Start; spec.Branch != "" && tip != m.Head && tip != m.Spec.Start && m.Failed[string(tip)] == nil {
		return false
	}
	*spec = m.Spec
	return true
}

// clear leaves nothing of a plan but its branch, its journal and its logs. Its own
// workspace goes last, because that is what marks it as not cleared.
func (p *Planner) clear(ctx context.Context, folder *store.Run) {
	err := errors.Join(p.Site.Trust().Forget(folder.Dir), p.Site.Repo.DeleteRefs(ctx, folder.Refs()))
	for _, stored := range append(members(rehearsals(folder)), folder) {
		err = errors.Join(err, p.vacate(stored))
	}
	if err != nil {
		p.Watcher.Warn(fmt.Sprintf("Could not clear up after %s: %v", folder.ID, err))
	}
}

// vacate ends the children of a plan or a rehearsal, and removes its workspaces.
func (p *Planner) vacate(stored *store.Run) error {
	_, err := proc.Reap(stored.Ledger(p.Site.Home))
	return errors.Join(err, host.RemoveWorkspaces(p.Site, stored))
}
