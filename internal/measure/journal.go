package measure

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/measure/sampling"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/trial"
)

// quietFor is how long measuring may go on before it says how far it is.
const quietFor = 30 * time.Second

// ErrOutOfTime means that a Journal reached its Limit before a trial was over.
var ErrOutOfTime = errors.New("the time for measuring is up")

// Journal takes trials on the engine, and keeps a record of each. To resume after
// a crash, make the same requests in the same order: a finished trial is answered
// from its record, and an unfinished one goes on with the round that was under way.
type Journal struct {
	Lab *Lab
	// Store holds the records. Its owner empties it when they no longer apply.
	Store store.Store
	// Rules serve every trial, but each draws a seed of its own.
	Rules trial.Rules
	Note  func(string)

	// Spent is the time that the trials asked for so far have taken, in this
	// process or an earlier one. A Limit above zero bounds it.
	Spent, Limit time.Duration
}

// Take returns a trial that is over.
func (j *Journal) Take(ctx context.Context, r sampling.Request) (*sampling.Machine, error) {
	id := store.Key(r.Key())
	m, e, err := j.open(id, r)
	if err != nil {
		// The trial is new, or its record is unreadable, which only costs the time to take it again.
		if err := os.RemoveAll(filepath.Join(j.Store.Dir, id)); err != nil {
			return nil, err
		}
		if _, err := j.Store.Create(id, "trial", rand.Int64()); err != nil {
			return nil, err
		}
		m, e, err = j.open(id, r)
	}
	if err != nil {
		return nil, err
	}
	if !m.Over() {
		err = j.drive(ctx, m, e)
	}
	j.Spent, j.Rules.Usual = j.Spent+m.Elapsed, m.Rules.Usual
	return m, errors.Join(err, e.Close())
}

func (j *Journal) open(id string, r sampling.Request) (*sampling.Machine, *engine.Engine[sampling.Action, bench.Result], error) {
	stored, err := j.Store.Open(id)
	if err != nil {
		return nil, nil, err
	}
	m := sampling.New(r, j.Rules)
	if err := stored.Spec(&m.Rules.Seed); err != nil {
		return nil, nil, err
	}
	e, err := engine.Open(stored, m)
	return m, e, err
}

func (j *Journal) drive(ctx context.Context, m *sampling.Machine, e *engine.Engine[sampling.Action, bench.Result]) error {
	if j.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, j.Limit-j.Spent-m.Elapsed)
		defer cancel()
	}
	// The engine would keep only the words of a job's error.
	var failed error
	said := time.Now()
	err := e.Drive(ctx, engine.Session[sampling.Action, bench.Result]{Options: engine.Options{OneOff: true}, Start: func(a sampling.Action) engine.Job[bench.Result] {
		if time.Since(said) > quietFor {
			j.Note("… " + text.Count(len(m.Trial.Rounds), "pair") + " taken")
			said = time.Now()
		}
		return func(ctx context.Context) (o bench.Result, _ error) {
			o, failed = j.Lab.Do(ctx, a.Job)
			return o, failed
		}
	}})
	switch {
	case err != nil || m.Over():
		return err
	case awake.Expired(ctx):
		return ErrOutOfTime
	}
	return cmp.Or(ctx.Err(), failed, errors.New(m.Summary().Reason))
}
