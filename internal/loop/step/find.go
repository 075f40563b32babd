// Package step lets a scheduler drive a metric run, one phase to a call.
//
// The journal is the record, and the state file only says which run is the
// scheduled one. A step never starts a run while it can find an earlier one, so
// a schedule that is left on spends nothing once its run has ended.
package step

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
)

// Lock keeps two calls from each making a run. Hold it from Find until the run
// is open. If another call has it, the error is runs.ErrBusy.
func Lock(s *host.Site) (unlock func(), err error) {
	if err := os.MkdirAll(s.Runs().Dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.Runs().Dir, ".step.lock"), flock.SetFlag(os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w; try again in a moment", store.ErrBusy)
	}
	return func() { _ = lock.Close() }, nil
}

// Subject is what a step is about. With neither field set, a run has to be made.
type Subject struct {
	Run *store.Run
	// Foreign is a state file that no run in this repository stands behind.
	Foreign *statefile.State
}

// Named returns what the state file stands for, if there is one.
func Named(s *host.Site) (Subject, error) {
	state, err := statefile.In(s.Root()).Read()
	if errors.Is(err, fs.ErrNotExist) {
		return Subject{}, nil
	} else if err != nil {
		return Subject{}, err
	}
	if id := state.Text(statefile.MeasuredBy); id != "" {
		if stored, err := open(s, id); !errors.Is(err, store.ErrNotFound) {
			return Subject{Run: stored}, err
		}
	}
	return Subject{Foreign: state}, nil
}

// Find returns the subject of a step: the run with that id, else what the state
// file stands for, else the run that last had the file, else the newest metric
// run. That last is passed over if it has ended and the caller brings a contract.
func Find(s *host.Site, id string, hasContract bool) (Subject, error) {
	if id == "" {
		if subject, err := Named(s); err != nil || subject != (Subject{}) {
			return subject, err
		}
		id = files.NewestMirrored(s.Runs())
	}
	if id != "" {
		stored, err := open(s, id)
		return Subject{Run: stored}, err
	}
	// A damaged run is not passed over, since it may be the scheduled one.
	id, err := s.Runs().Newest(func(stored *store.Run) bool { return stored.Header.Kind == loop.RunKind || stored.Header.Kind == "" })
	if errors.Is(err, store.ErrNotFound) {
		return Subject{}, nil
	} else if err != nil {
		return Subject{}, err
	}
	stored, err := open(s, id)
	if err != nil {
		return Subject{}, err
	}
	if ended, err := hasEnded(stored); err != nil || (ended && hasContract) {
		return Subject{}, err
	}
	return Subject{Run: stored}, nil
}

func open(s *host.Site, id string) (*store.Run, error) {
	stored, err := s.Runs().Open(id)
	if err == nil && stored.Header.Kind != loop.RunKind {
		return nil, fmt.Errorf("run %s is of kind %q, and only a metric run has steps; use `hone resume --run %[1]s`", stored.ID, stored.Header.Kind)
	}
	return stored, err
}

func hasEnded(stored *store.Run) (bool, error) {
	_, summary, err := engine.Replay(stored, loop.New)
	return !summary.Open(), err
}
