package step

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/event"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/site"
	"github.com/hone/hone/internal/statefile"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/trust"
)

// Create makes a run that waits for its first step, and gives it the state file:
// the adopted one, or for nil a new one. It runs none of the contract's
// commands, so they need not all be among the approved.
func Create(ctx context.Context, s *site.Site, c contract.Contract, approved []contract.Grant, adopted *statefile.State) (*Step, error) {
	if err := statefile.In(s.Root()).Check(); err != nil {
		return nil, err
	}
	id := runs.NewID(time.Now())
	// First, so that no crash can leave a run without its approval.
	if err := s.Trust().Save(trust.Approval{Subject: filepath.Join(s.Runs().Dir, id), Grants: approved}); err != nil {
		return nil, err
	}
	run, err := runner.Create(ctx, s, id, c)
	if err != nil {
		return nil, err
	}
	r, err := runner.Open(s, run)
	if err != nil {
		return nil, err
	}
	waiting := event.Control{Kind: event.Closed, Ending: &status.Ending{Status: status.Waiting}}
	if err := errors.Join(r.Engine.Record(waiting), r.Mirror.Attach(adopted), r.SyncState()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return &Step{Runner: r, baselineOnly: adopted == nil}, nil
}

// CheckRoom says why a new run may not take the state file, or returns nil. With
// fresh, only a run that is being driven is in the way.
func CheckRoom(s *site.Site, fresh bool) error {
	const remedy = "go on with `hone step`, or add --fresh-start to archive it and start over"
	if err := statefile.In(s.Root()).Check(); err != nil {
		return err
	}
	subject, err := Named(s)
	switch run := subject.Run; {
	case run != nil && run.Live():
		return fmt.Errorf("%w (%s); end it with `hone stop --now --run %[2]s` first", runs.ErrBusy, run.ID)
	case fresh:
		return nil
	case run != nil:
		if ended, err := hasEnded(run); err != nil || ended {
			return err
		}
		return fmt.Errorf("run %s is not finished; %s", run.ID, remedy)
	case subject.Foreign != nil && !subject.Foreign.Finished():
		return fmt.Errorf("%s holds a run that is not finished; %s", statefile.StateName, remedy)
	}
	return err
}

// MakeRoom archives the state file and its results, and stops the run behind them.
func MakeRoom(s *site.Site) error {
	files := statefile.In(s.Root())
	if _, err := os.Lstat(files.State); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	unlock, err := files.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	// A file that names no readable run is archived all the same.
	if subject, _ := Named(s); subject.Run != nil {
		if ended, err := hasEnded(subject.Run); err == nil && !ended {
			if err := subject.Run.Stop(true); err != nil {
				return err
			}
		}
	}
	return files.Retire()
}
