package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A crash leaves a journal that says "running", so only a lock can tell that a run is being
// driven. Landing, amending and cleaning take that lock too, and own up to it with a second.
const lockName, idleName = "lock", "idle.lock"

// ErrBusy means that another process is driving the run.
var ErrBusy = errors.New("another hone is driving this run")

// Lock makes this process the run's only driver, until it calls release or dies.
func (r *Run) Lock() (release func(), err error) {
	if err := r.CheckPlain(); err != nil {
		return nil, err
	}
	// Live holds the lock for an instant, which must not pass for a driver.
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	lock := flock.New(filepath.Join(r.Dir, lockName))
	locked, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%w (%s); follow it with `hone status --run %[2]s`, or end it with `hone stop --run %[2]s`", ErrBusy, r.ID)
	}
	return func() { _ = lock.Close() }, nil
}

// MarkIdle says that this process, which has locked the run, will not drive it.
// It returns what to call in the place of Lock's release.
func (r *Run) MarkIdle(unlock func()) (release func()) {
	mark := flock.New(filepath.Join(r.Dir, idleName))
	_ = mark.Lock() // only the views read it
	return func() {
		unlock()
		_ = mark.Close()
	}
}

// LockAmendments keeps two amendments that are approved at once from losing one of the approvals.
func (r *Run) LockAmendments() (release func(), err error) {
	lock := flock.New(filepath.Join(r.Dir, ".amend.lock"), flock.SetFlag(os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK))
	return func() { _ = lock.Close() }, lock.Lock()
}

// Live reports whether some process has locked the run.
func (r *Run) Live() bool { return r.held(lockName) }

// HasDriver reports whether the process that has locked the run, if any, is driving it.
func (r *Run) HasDriver() bool { return r.Live() && !r.held(idleName) }

func (r *Run) held(name string) bool {
	lock := flock.New(filepath.Join(r.Dir, name), flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))
	defer lock.Close()
	locked, err := lock.TryRLock()
	return err == nil && !locked
}
