package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
	"github.com/hone/hone/internal/text/sha"
)

// NewRun is a run to be recorded.
type NewRun struct {
	ID, Kind string
	Spec     any
	// Approved are the grants that the caller vouches the user has approved.
	Approved []run.Grant
	// Start is the commit that it begins at, if there is one.
	Start sha.Commit
}

// Create records a run. It runs none of its commands.
func (s *Site) Create(ctx context.Context, n NewRun) (*store.Run, error) {
	// The approval comes first, so that no crash can leave a run that cannot be resumed.
	if err := s.Trust().Save(trust.Approval{Subject: filepath.Join(s.Runs().Dir, n.ID), Grants: n.Approved}); err != nil {
		return nil, err
	}
	stored, err := s.Runs().Create(n.ID, n.Kind, n.Spec)
	if err != nil || n.Start == "" {
		return stored, err
	}
	return stored, s.PinStart(ctx, stored, n.Start)
}

// PinStart makes a run's starting commit outlive a gc, because its workspaces
// borrow the repository's objects.
func (s *Site) PinStart(ctx context.Context, stored *store.Run, commit sha.Commit) error {
	return s.Repo.Pin(ctx, stored.Refs()+"start", commit)
}

// Opened is a run that this process has locked and replayed. Each kind's driver embeds it.
type Opened[M any, A run.Action, O any] struct {
	Site    *Site
	Run     *store.Run
	Machine M
	Engine  *engine.Engine[A, O]
}

// Open locks a run, replays it into the machine that build makes of its spec,
// and ends any children that outlived an earlier hone. Nothing of it may be run
// before it has passed CheckRun.
func Open[S any, M run.Machine[A, O], A run.Action, O any](s *Site, stored *store.Run, build func(S) M) (Opened[M, A, O], error) {
	machine, err := store.Fresh(stored, build)
	if err != nil {
		return Opened[M, A, O]{}, err
	}
	e, err := engine.Open(stored, machine)
	if err != nil {
		return Opened[M, A, O]{}, err
	}
	if _, err := proc.Reap(stored.Ledger(s.Home)); err != nil {
		return Opened[M, A, O]{}, errors.Join(fmt.Errorf("end the processes that an earlier hone left: %w", err), e.Close())
	}
	return Opened[M, A, O]{s, stored, machine, e}, nil
}

// Close unlocks the run.
func (o Opened[M, A, O]) Close() error { return o.Engine.Close() }

// MoveBranch brings the run's branch to commit. If the user has the branch in
// hand it stays where it is, and the warning says so.
func (o Opened[M, A, O]) MoveBranch(ctx context.Context, commit sha.Commit) (warnings []string, err error) {
	moved, err := o.Site.Repo.MoveBranch(ctx, o.Run.Branch(), commit)
	if err != nil || moved {
		return nil, err
	}
	return []string{fmt.Sprintf("%s was not moved, because it is checked out or was changed by hand. No keep is lost: `git merge %s` takes them all.", o.Run.Branch(), commit)}, nil
}

// RemoveWorkspaces deletes a run's trees. A resume makes them again.
func RemoveWorkspaces(s *Site, stored *store.Run) error {
	return Trees{Dir: stored.Workspaces(s.Home)}.Remove()
}

// Remove deletes the trees and their temporary folders.
func (t Trees) Remove() error { return errors.Join(removeTemp(t.Dir), RemoveAll(t.Dir)) }

// RemoveAll is os.RemoveAll for a folder that commands have written in.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Some tools, Go among them, leave folders that are not writable.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // RemoveAll reports what stays
		}
		return nil
	})
	return os.RemoveAll(dir)
}
