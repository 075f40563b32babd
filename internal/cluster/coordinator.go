package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	tidyTimeout = 2 * time.Minute
	// rejoinWithin is how long workers may take to find a server that has restarted.
	rejoinWithin = 30 * time.Second
)

// coordinator is the runner's worker for one session of a run.
type coordinator struct {
	site     *host.Site
	run      *store.Run
	contract contract.Contract
	watcher  engine.Watcher
	desk     *desk
	exchange *git.Exchange
	// local does the actions that run no command.
	local  *worker.Worker
	roster *roster
	alarm  alarm
	// reported holds the refusals that the user has been told of.
	reported sync.Map
	// epoch counts the sessions that were closed in order. Such a session has
	// accounted for its workflows, so the next starts new ones; after a crash
	// the epoch is the same, and so are the workflows.
	epoch int
	// refusal is why, as the session began, the workers left some of its work to nobody.
	refusal error
}

func coordinate(ctx context.Context, r *loopdrive.Runner, w engine.Watcher) (*coordinator, error) {
	c := &coordinator{site: r.Site, run: r.Run, contract: r.Machine.Contract, watcher: w, roster: newRoster()}
	if err := cmp.Or(checkSettings(c.site, c.contract), c.recall()); err != nil {
		return nil, err
	}
	c.local = worker.New(c.site, c.run, c.contract, w.Activity)
	c.Use(c.contract)
	remote, err := c.site.Repo.OpenRemote(ctx, c.contract.Cluster.Remote)
	if err != nil {
		return nil, err
	}
	patience := c.contract.Cluster.Patience
	waiting := func(missing error) { c.warnWaiting(patience, missing) }
	c.exchange, err = remote.Exchange(c.run.ID, git.Patience{Limit: patience, Waiting: waiting})
	if err != nil {
		return nil, err
	}
	c.desk, err = openDesk(ctx, queue(c.contract.Cluster.Queue), c.run.ID)
	if err != nil {
		return nil, err
	}
	members, err := c.gather(ctx)
	if err != nil {
		c.desk.close()
		return nil, err
	}
	c.refusal = c.refused(members)
	var names []string
	for _, m := range members {
		if m.Refusal == "" {
			names = append(names, m.Name)
		}
	}
	if c.refusal == nil {
		w.Note("Workers: " + strings.Join(names, ", "))
		c.reportRefusals(members)
	}
	c.roster.update(members)
	// The last session may have been unable to call these off.
	for _, a := range r.Engine.Unfinished() {
		if c.epoch > 0 {
			_ = c.desk.CancelWorkflow(ctx, workflowID(c.run.ID, a, c.epoch-1), "") // most are long over
		}
	}
	return c, nil
}

// gather musters the workers, giving them a moment to turn up.
func (c *coordinator) gather(ctx context.Context) ([]member, error) {
	wait := min(rejoinWithin, c.contract.Cluster.Patience)
	for deadline := time.Now().Add(wait); ; {
		members, err := c.desk.muster(ctx, c.contract, greeting{Shares: shares(c.contract)})
		if err == nil || time.Now().After(deadline) {
			return members, err
		}
		c.warnWaiting(wait, err)
		if !awake.Pause(ctx, time.Second) {
			return nil, err
		}
	}
}

// recall reads the epoch, and which worker measured the baseline, from the journal.
func (c *coordinator) recall() error {
	baseline := map[string]bool{}
	_, err := journal.Read(c.run.Journal(), journal.Position{}, func(e loop.Event) error {
		switch {
		case e.Control != nil && e.Control.Kind == run.Closed:
			c.epoch++
		case e.Started != nil && e.Started.Phase == loop.PhaseInit:
			baseline[e.Started.ID] = true
		case e.Finished != nil && baseline[e.Finished.ID] && e.Finished.Outcome.Worker != "":
			c.roster.reference = e.Finished.Outcome.Worker
		}
		return nil
	})
	return err
}

// workflowID holds a digest of the action, because after a power cut the journal
// can lack its last lines and give the same id to other work.
func workflowID(run string, a loop.Action, epoch int) string {
	encoded, _ := json.Marshal(a) // it has been journalled, so it encodes
	return fmt.Sprintf("hone/%s/%s/%d-%.4x", run, a.ID, epoch, sha256.Sum256(encoded))
}

// Use makes later orders go by another contract, which each worker must have approved.
func (c *coordinator) Use(next contract.Contract) {
	c.contract = next
	next.Workspace = run.Workspace{} // what --copy and --link name is on the workers
	c.local.Use(next)
}

// Do has an order carried out, and brings its commit and its logs here.
func (c *coordinator) Do(ctx context.Context, o worker.Order) (loop.Outcome, error) {
	a := o.Action
	if !a.Kind.Measures() && !a.Kind.CallsAgent() {
		return c.local.Do(ctx, o)
	}
	if c.refusal != nil {
		return loop.Outcome{}, c.refusal
	}
	if err := cmp.Or(c.savePrompt(o), c.exchange.Push(ctx, commits(a)...)); err != nil {
		return loop.Outcome{}, err
	}
	r, err := c.place(ctx, o)
	r.Outcome.Spend = r.Outcome.Spend.Plus(c.lostSpend(a, r))
	if err = cmp.Or(saveLogs(c.run.Logs(), a.ID, r.Logs), err); err != nil {
		return loop.Outcome{Spend: r.Outcome.Spend}, err
	}
	if err := r.check(o); err != nil {
		return loop.Outcome{Spend: r.Outcome.Spend}, fmt.Errorf("the answer of worker %q to %s is unusable: %w", r.Outcome.Worker, a.ID, err)
	}
	return r.Outcome, c.receive(ctx, a, r.Outcome.Proposal)
}

func (c *coordinator) savePrompt(o worker.Order) error {
	if o.Prompt == "" {
		return nil
	}
	if !validActionID(o.Action.ID) {
		return fmt.Errorf("%q does not name an action", o.Action.ID)
	}
	return textfile.Write(filepath.Join(c.run.Logs(), o.Action.ID+promptSuffix), []byte(o.Prompt))
}

// lostSpend returns what to charge for tries that never reported. Under a cap
// that is an estimate, from the try that did; otherwise no number is made up.
func (c *coordinator) lostSpend(a loop.Action, r result) (spend run.Spend) {
	if r.Lost == 0 {
		return spend
	}
	message := fmt.Sprintf("A worker fell silent during %s, so the job was given out again.", a.ID)
	switch {
	case !a.Kind.CallsAgent():
	case a.Left == run.Caps{}:
		message += " What the lost call spent is unknown, and not in the totals."
	default:
		message += " What the lost call spent is unknown, so it is charged as much as its repeat."
		for range min(r.Lost, maxLost) {
			spend = spend.Plus(r.Outcome.Spend)
		}
	}
	c.watcher.Warn(message)
	return spend
}

// receive pins an attempt where a run on one machine would have it.
func (c *coordinator) receive(ctx context.Context, a loop.Action, p *loop.Proposal) error {
	if p == nil || p.Commit == "" {
		return nil
	}
	if err := c.exchange.Fetch(ctx, p.Commit); err != nil {
		return err
	}
	found, err := c.site.Repo.Git(ctx, "rev-parse", string(p.Commit)+"^{tree}", string(p.Commit)+"^@")
	if err != nil {
		return err
	}
	if found != p.Tree+"\n"+string(a.Base) {
		return fmt.Errorf("commit %.12s, from a worker, is not the one change on %.12s that it reported", p.Commit, a.Base)
	}
	return c.site.Repo.Pin(ctx, c.run.Refs()+a.ID, p.Commit)
}

// tidy ends a session. Every attempt is pinned here, so a resume pushes what it needs.
func (c *coordinator) tidy(ctx context.Context, over bool) {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	if err := c.exchange.Clear(ctx); err != nil {
		c.watcher.Warn(fmt.Sprintf("This run's refs are still on the remote, under refs/hone-cluster/%s: %v", c.run.ID, err))
	}
	if over {
		_, _ = c.desk.circulate(ctx, c.roster.names(), dismissActivity, c.run.ID) // a worker that misses it sweeps later
	}
}
