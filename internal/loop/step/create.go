package step

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// Create makes a run that waits for its first step, and gives it the state file:
// the adopted one, or for nil a new one. It runs none of the contract's
// commands, so they need not all be among the approved.
func Create(ctx context.Context, s *host.Site, c contract.Contract, approved []run.Grant, adopted *statefile.State) (*Step, error) {
	if err := statefile.In(s.Root()).Check(); err != nil {
		return nil, err
	}
	stored, err := drive.Create(ctx, s, c, approved)
	if err != nil {
		return nil, err
	}
	r, err := drive.Open(s, stored)
	if err != nil {
		return nil, err
	}
	waiting := run.Control{Kind: run.Closed, Ending: &run.Ending{Status: run.Waiting}}
	if err := errors.Join(r.Engine.Record(waiting), r.Mirror.Attach(adopted), r.SyncState()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return &Step{Runner: r, baselineOnly: adopted == nil}, nil
}

// CheckRoom says why a new run may not take the state file, or returns nil. With
// fresh, only a run that is being driven is in the way.
func CheckRoom(s *host.Site, fresh bool) error {
	const remedy = "go on with `hone step`, or add --fresh-start to archive it and start over"
	if err := statefile.In(s.Root()).Check(); err != nil {
		return err
	}
	subject, err := Named(s)
	switch stored := subject.Run; {
	case stored != nil && stored.Live():
		return fmt.Errorf("%w (%s); end it with `hone stop --now --run %[2]s` first", store.ErrBusy, stored.ID)
	case fresh:
		return nil
	case stored != nil:
		if ended, err := hasEnded(stored); err != nil || ended {
			return err
		}
		return fmt.Errorf("run %s is not finished; %s", stored.ID, remedy)
	case subject.Foreign != nil && !subject.Foreign.Finished():
		return fmt.Errorf("%s holds a run that is not finished; %s", statefile.StateName, remedy)
	}
	return err
}

// MakeRoom archives the state file and its results, and stops the run behind them.
func MakeRoom(s *host.Site) error {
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
