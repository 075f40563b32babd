package engine

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
)

const (
	// pollEvery paces the inbox, delayed actions, syncing and the checkpoint. A
	// power cut loses at most this much of the journal.
	pollEvery = 100 * time.Millisecond
	// tickEvery bounds the time that a crash can take off the run's clock.
	tickEvery = time.Minute
)

var interrupted = run.Ending{Status: run.Interrupted, Reason: "interrupted"}

type result[O any] struct {
	id      string
	outcome O
	err     error
	// control is set instead by an interlude.
	control *run.Control
}

// driver is the state of one call to Drive.
type driver[A run.Action, O any] struct {
	*Engine[A, O]
	Session[A, O]

	jobs    context.Context
	results chan result[O]
	running int
	// pausing means that an interlude is due, and paused that it is under way.
	pausing, paused bool

	herald  *herald
	unsaved bool
	// halt, once set, closes the session without waiting for the machine.
	halt *run.Ending
}

// Drive carries out actions until the machine has none, the user stops it, or a
// job fails. How it ended is in the Summary; an error means that not even that
// could be journalled.
func (e *Engine[A, O]) Drive(ctx context.Context, s Session[A, O]) error {
	jobs, abandon := context.WithCancel(ctx)
	defer abandon()
	d := &driver[A, O]{Engine: e, Session: s, jobs: jobs, results: make(chan result[O]), herald: newHerald(e.machine)}

	if err := d.work(ctx); err != nil {
		d.halt = d.blocker(err)
	}
	abandon()
	var late error
	for d.running > 0 {
		r := <-d.results
		// Being abandoned can look like a command's failure, so no outcome counts now.
		d.running--
		late = errors.Join(late, d.salvage(r.outcome))
	}
	if d.halt == nil && d.Admit != nil {
		d.halt = &run.Ending{Status: run.Waiting}
	}
	if err := errors.Join(late, d.control(run.Control{Kind: run.Closed, Ending: d.halt})); err != nil {
		b := d.blocker(err)
		return fmt.Errorf("%s\n%s", b.Reason, run.Advise(e.run.ID, b.Detail))
	}
	return nil
}

func (d *driver[A, O]) work(ctx context.Context) error {
	if err := d.open(); err != nil {
		return err
	}
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for d.halt == nil {
		delayed, err := d.startReady()
		if err != nil || d.halt != nil || (d.running == 0 && (!delayed || d.Admit != nil)) {
			return err
		}
		select {
		case r := <-d.results:
			err = d.finish(ctx, r)
		case <-poll.C:
			err = d.settle()
		case <-d.Interrupt:
			d.Interrupt = nil
			err = d.control(run.Control{Kind: run.Stop, Ending: &interrupted})
		case <-ctx.Done():
			d.halt = &interrupted
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *driver[A, O]) open() error {
	if err := d.control(run.Control{Kind: run.Opened, Stepping: d.Admit != nil}); err != nil {
		return err
	}
	if d.Resume != nil {
		// A stop that was sent before this resume is overruled by it.
		for _, c := range d.run.Inbox() {
			if c.Kind == run.Stop {
				_ = d.run.Acknowledge(c) // at worst the run stops again
			}
		}
		if err := d.control(*d.Resume); err != nil {
			return err
		}
	}
	for _, a := range d.unfinished {
		if d.Admit == nil || d.Admit(a) {
			d.launch(a)
		}
	}
	return nil
}

// startReady starts every action that is due, and reports whether one is
// waiting for its time.
func (d *driver[A, O]) startReady() (delayed bool, err error) {
	if err := d.readInbox(); err != nil {
		return false, err
	}
	d.pausing = d.Interlude != nil && d.Interlude.Due()
	for d.halt == nil && !d.paused {
		a, due, delayed := d.next()
		if !due {
			d.pause()
			return delayed, nil
		}
		if err := d.emit(run.Event[A, O]{Started: &a}); err != nil {
			return false, err
		}
		if a.Head().Durable {
			if err := d.journal.Sync(); err != nil {
				return false, err
			}
		}
		d.launch(a)
	}
	return false, nil
}

func (d *driver[A, O]) next() (next A, due, delayed bool) {
	for _, a := range d.machine.Ready() {
		switch {
		case d.pausing && d.Interlude.Defers(a):
		case time.Now().Before(a.Head().NotBefore):
			delayed = true
		case d.Admit == nil || d.Admit(a):
			return a, true, delayed
		}
	}
	return next, false, delayed
}

func (d *driver[A, O]) launch(a A) {
	job := d.Start(a)
	d.running++
	go func() {
		outcome, err := job(d.jobs)
		d.results <- result[O]{id: a.Head().ID, outcome: outcome, err: err}
	}()
}

// pause starts the interlude, if one is due and the actions under way have finished.
func (d *driver[A, O]) pause() {
	if !d.pausing || d.running > 0 {
		return
	}
	d.running, d.paused = 1, true
	go func() {
		c, err := d.Interlude.Take(d.jobs)
		d.results <- result[O]{control: &c, err: err}
	}()
}

func (d *driver[A, O]) unpause(ctx context.Context, c run.Control) error {
	d.paused = false
	if err := d.control(c); err != nil {
		return err
	}
	if err := d.journal.Sync(); err != nil {
		return err
	}
	return d.Interlude.Taken(ctx, c)
}

func (d *driver[A, O]) finish(ctx context.Context, r result[O]) error {
	d.running--
	switch {
	case ctx.Err() != nil:
		d.halt = &interrupted
		return d.salvage(r.outcome)
	case r.err != nil:
		return errors.Join(r.err, d.salvage(r.outcome))
	case r.control != nil:
		return d.unpause(ctx, *r.control)
	}
	return d.emit(run.Event[A, O]{Finished: &run.Finished[O]{ID: r.id, Outcome: r.outcome}})
}

// salvage records the spend of an outcome that is otherwise dropped.
func (d *driver[A, O]) salvage(outcome O) error {
	if s, ok := any(outcome).(Spender); ok && s.Spent() != (run.Spend{}) {
		return d.control(run.Control{Kind: run.Spent, Spend: s.Spent()})
	}
	return nil
}

func (d *driver[A, O]) readInbox() error {
	for _, c := range d.run.Inbox() {
		if !d.received[c.Message] {
			if err := d.control(c); err != nil {
				return err
			}
			if c.Now {
				d.halt = c.Ending
			}
		}
		_ = d.run.Acknowledge(c) // received keeps it from counting twice
	}
	return nil
}

// settle does the work that would slow a fast run if it followed every event.
func (d *driver[A, O]) settle() error {
	if awake.Since(d.recorded) >= tickEvery || awake.SleptSince(d.recorded) {
		if err := d.control(run.Control{Kind: run.Tick}); err != nil {
			return err
		}
	}
	if !d.unsaved {
		return nil
	}
	d.unsaved = false
	d.checkpoint()
	return d.journal.Sync()
}

func (d *driver[A, O]) control(c run.Control) error {
	return d.emit(run.Event[A, O]{Control: &c})
}

func (d *driver[A, O]) emit(ev run.Event[A, O]) error {
	if err := d.record(ev); err != nil {
		return err
	}
	d.unsaved = true
	if d.Watcher != nil {
		summary := d.Summary()
		d.herald.announce(d.Watcher, summary)
		d.Watcher.Update(summary)
	}
	if d.Changed != nil {
		d.Changed()
	}
	return nil
}

func (o Options) blocker(err error) *run.Ending {
	reason, cure, again := "hone cannot go on", "Fix the cause", "run `hone resume`"
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		reason, cure = "the disk is full", "Free some space (`hone clean --all` removes old workspaces)"
	}
	if o.OneOff {
		again = "give the same command again"
	}
	return &run.Ending{Status: run.Blocker, Reason: reason, Detail: fmt.Sprintf("%v\n%s, then %s.", err, cure, again)}
}
