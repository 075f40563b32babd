package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/store"
)

// keepIdle is how long a run's trees outlast its last job, if it never says that it is over.
const keepIdle = 7 * 24 * time.Hour

// guest is a run that a station works for. Nothing in it is a record.
type guest struct {
	run      *store.Run
	exchange *git.Exchange
	// visits counts the jobs under way.
	visits sync.WaitGroup

	mu    sync.Mutex
	posts map[post]*hand
}

// post is a place for one job at a time: the measuring trees, or one agent's.
type post struct {
	role role
	slot int
}

// hand is the worker at a post.
type hand struct {
	*worker.Worker
	contract contract.Contract
	doing    func(string)
}

func (st *station) folder(id string) *store.Run {
	return &store.Run{ID: id, Dir: filepath.Join(st.dir, id)}
}

// guest returns the job's run. The caller ends the visit.
func (st *station) guest(j job) (*guest, error) {
	id := j.Run
	st.mu.Lock()
	defer st.mu.Unlock()
	g := st.guests[id]
	if g == nil {
		exchange, err := st.remote.Exchange(id, git.Patience{Limit: j.Patience, Waiting: func(missing error) {
			if st.alarm.due(missing.Error()) {
				st.sayf("%s", waitingFor(j.Patience, missing))
			}
		}})
		if err != nil {
			return nil, err
		}
		g = &guest{run: st.folder(id), exchange: exchange, posts: map[post]*hand{}}
		st.guests[id] = g
	}
	if err := errors.Join(os.MkdirAll(g.run.Dir, 0o700), os.Chtimes(g.run.Dir, time.Time{}, time.Now())); err != nil {
		return nil, err
	}
	g.visits.Add(1)
	return g, nil
}

// workerFor returns a worker that holds exactly the job's contract, which is the one that was admitted.
func (st *station) workerFor(ctx context.Context, g *guest, j job, doing func(string)) (*worker.Worker, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := post{role: roleFor(j.Order.Action.Kind)}
	if at.role == proposing {
		at.slot = j.Order.Action.Slot
	}
	c, h := st.adapt(at.role, j.Contract), g.posts[at]
	if h == nil || !reflect.DeepEqual(h.contract, c) {
		if err := loopdrive.CheckMachine(ctx, st.site, c); err != nil {
			return nil, err
		}
		h = &hand{contract: c}
		h.Worker = worker.New(st.site, g.run, c, func(line string) { h.doing(line) })
		g.posts[at] = h
	}
	h.doing = doing
	return h.Worker, nil
}

// dismiss removes all that a run left here. A resume makes it again.
func (st *station) dismiss(ctx context.Context, id string) error {
	if !store.ValidID(id) {
		return fmt.Errorf("%q does not name a run", id)
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if g := st.guests[id]; g != nil {
		g.visits.Wait()
		delete(st.guests, id)
	}
	stored := st.folder(id)
	// If the run's journal is in this very repository, the refs are its record.
	if _, err := os.Lstat(filepath.Join(st.site.Runs().Dir, id)); errors.Is(err, fs.ErrNotExist) {
		if err := st.site.Repo.DeleteRefs(ctx, stored.Refs()); err != nil {
			return err
		}
	}
	if err := host.RemoveWorkspaces(st.site, stored); err != nil {
		return err
	}
	return os.RemoveAll(stored.Dir)
}

// sweep ends the processes that an earlier worker left, and dismisses idle runs.
func (st *station) sweep(ctx context.Context) error {
	entries, err := os.ReadDir(st.dir)
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr != nil || !store.ValidID(entry.Name()) {
			continue
		}
		_, reapErr := proc.Reap(st.folder(entry.Name()).Ledger(st.site.Home))
		if err = errors.Join(err, reapErr); time.Since(info.ModTime()) > keepIdle {
			err = errors.Join(err, st.dismiss(ctx, entry.Name()))
		}
	}
	return err
}
