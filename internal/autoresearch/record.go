package autoresearch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// maxField keeps one iteration from making the state file too large to read.
const maxField = 16 << 10

// read is Files.Read, with advice for a missing file.
func (c *call) read() (*statefile.State, error) {
	state, err := c.files.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; start a run with `autoresearch init`", c.files.State)
	}
	return state, err
}

// change edits the state under the lock, and then calls then. A dry run only
// returns the edited state.
func (c *call) change(edit, then func(*statefile.State) error) (*statefile.State, error) {
	state, err := c.read()
	if err != nil {
		return nil, err
	}
	if c.on("dry-run") {
		return state, edit(state)
	}
	unlock, err := c.files.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	state, err = c.files.Update(edit)
	if err != nil || then == nil {
		return state, err
	}
	return state, then(state)
}

// measuredBy returns the hone run behind the state, or nil if there is none here.
func (c *call) measuredBy(ctx context.Context, state *statefile.State) (*store.Run, error) {
	id := state.Text(statefile.MeasuredBy)
	if id == "" {
		return nil, nil
	}
	s, err := host.Find(ctx, c.files.Root, c.Environ)
	if err != nil {
		return nil, err
	}
	stored, err := s.Runs().Open(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return stored, err
}

func (c *call) record(ctx context.Context) error {
	r, err := c.result()
	if err != nil {
		return err
	}
	numbered := r.Iteration > 0
	var table *statefile.Table
	state, err := c.change(func(state *statefile.State) error {
		if stored, err := c.measuredBy(ctx, state); err != nil {
			return err
		} else if stored != nil {
			return fmt.Errorf("hone measures run %s and records its iterations itself; go on with `hone step --run %[1]s`", stored.ID)
		}
		if !numbered {
			r.Iteration = state.Count("stats.total_iterations") + 1
		}
		table, err = c.files.ReadResults()
		if err != nil {
			return err
		}
		return tally(state, r)
	}, func(*statefile.State) error { return c.files.Append(table, r) })
	if err != nil {
		return err
	}
	return c.printJSON(state)
}

// result reads the flags of record. Its Iteration is 0 if none was given.
func (c *call) result() (statefile.Result, error) {
	v := c.values
	r := statefile.Result{
		Time: time.Now(), Value: strings.TrimSpace(v["metric-value"]),
		Hypothesis: v["hypothesis"], Summary: v["change-summary"], Note: v["note"], Labels: c.labels("labels"),
	}
	var errs [5]error
	r.Decision, errs[0] = c.choice("decision", "", statefile.Keep, statefile.Discard, statefile.AskHuman)
	r.Verify, errs[1] = c.choice("verify-status", "pass", "pass", "fail", "skip")
	r.Guard, errs[2] = c.choice("guard-status", "skip", "pass", "fail", "skip")
	r.Iteration, errs[3] = c.count("iteration", 0)
	if len(r.Value)+len(r.Summary)+len(v["labels"]) > maxField {
		errs[4] = fmt.Errorf("the value, summary and labels are over %d KB together; put the rest in --note", maxField>>10)
	}
	return r, errors.Join(errs[:]...)
}

// tally counts an iteration, or says why it may not be recorded.
func tally(state *statefile.State, r statefile.Result) error {
	limit := state.Count("iterations_cap")
	recorded := state.Count("stats.kept") + state.Count("stats.discarded") + state.Count("stats.needs_human")
	switch missing := state.MissingLabels("keep", r.Labels); {
	case state.Text("status") == statefile.Completed:
		return errors.New("the run is completed; start another with `autoresearch init --fresh-start`")
	case limit > 0 && max(r.Iteration, recorded+1) > limit:
		return fmt.Errorf("the cap of %d iterations is reached; finish with `autoresearch complete`", limit)
	case r.Decision == statefile.Keep && len(missing) > 0:
		return fmt.Errorf("a keep requires labels that --labels lacks: %s", strings.Join(missing, " "))
	case r.Decision == statefile.Keep && (r.Guard == "fail" || r.Verify == "fail"):
		return errors.New("a change that failed verify or the guard cannot be kept; record it as a discard")
	}
	increment := func(key string) { state.Set(key, state.Count(key)+1) }
	switch r.Decision {
	case statefile.Keep:
		increment("stats.kept")
		state.Set("stats.consecutive_discards", 0)
		if isBest(state, r.Value) {
			state.Set("metric.best", r.Value)
			state.Set("stats.best_iteration", r.Iteration)
		}
	case statefile.Discard:
		increment("stats.discarded")
		increment("stats.consecutive_discards")
	default:
		increment("stats.needs_human")
		state.Set("stats.consecutive_discards", 0)
		state.Set(statefile.NeedsHuman, true)
	}
	if r.Value != "" {
		state.Set("metric.latest", r.Value)
	}
	state.Set("status", statefile.Running)
	state.Set("stats.total_iterations", r.Iteration)
	state.SetLast(r)
	return nil
}

// isBest reports whether value is a number that is no worse than the best. A
// tie counts, because a caller may have written the best into the file already.
func isBest(state *statefile.State, value string) bool {
	candidate, err := metric.ParseQuantity(value)
	if err != nil {
		return false
	}
	best, err := metric.ParseQuantity(state.Text("metric.best"))
	switch {
	case err != nil:
		return true
	case state.Text("metric.direction") == run.Higher:
		return candidate.Value >= best.Value
	}
	return candidate.Value <= best.Value
}
