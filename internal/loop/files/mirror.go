package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/textfile"
)

// heldBy is the key that names the flag which hone has raised. Only lowering
// that flag resumes the run: one that was never raised says nothing.
const heldBy = "hone.held_by"

// errOtherRun ends an update of a state file that has become another run's.
var errOtherRun = errors.New("the state file is another run's")

// Mirror keeps the state file and the results file true for the one run that
// the state file names. For any other run its methods do nothing.
type Mirror struct {
	site    *host.Site
	run     *store.Run
	machine *loop.Machine
	files   statefile.Files
	// origin is the state at the run's start: what a deleted file is rebuilt
	// from, with the iterations that another tool had counted before.
	origin *statefile.State
	// listed is how many of the machine's rows and revisions the results file has seen, or -1.
	listed int
}

func originPath(stored *store.Run) string { return filepath.Join(stored.Dir, "origin.json") }

// NewMirror returns the mirror of a run.
func NewMirror(s *host.Site, stored *store.Run, m *loop.Machine) *Mirror {
	w := &Mirror{site: s, run: stored, machine: m, files: statefile.In(s.Root()), listed: -1}
	if source, err := textfile.ReadBytes(originPath(stored), maxFile); err == nil {
		w.origin, _ = statefile.Parse(string(source)) // without one, a step attaches the run again
	}
	return w
}

// NewestMirrored returns the id of the newest run that has had the state file, or "".
func NewestMirrored(runs store.Store) string {
	id, _ := runs.Newest(func(stored *store.Run) bool { // no runs, no such run
		_, err := os.Stat(originPath(stored))
		return err == nil
	})
	return id
}

// Attached reports whether the run has had the state file.
func (w *Mirror) Attached() bool { return w.origin != nil }

// Attach gives the run a state file: the adopted one, which is in place, or for
// nil a new one, which the next Sync writes.
func (w *Mirror) Attach(adopted *statefile.State) error {
	w.origin = adopted
	if adopted == nil {
		w.origin = NewState(w.site, w.run.ID, w.machine.Contract, w.run.Header.Created)
	}
	claim := func(s *statefile.State) error {
		s.Set("hone", nil)
		s.Set(statefile.MeasuredBy, w.run.ID)
		s.Set("mode", statefile.Background) // or `autoresearch stop` would be refused
		s.Set("verify", w.machine.Contract.Verify)
		s.Set("guard", w.machine.Contract.Guard)
		return nil
	}
	_ = claim(w.origin)
	if err := errors.Join(host.Exclude(w.site, statefile.Folder, statefile.ResultsName), textfile.Write(originPath(w.run), w.origin.Bytes())); err != nil || adopted == nil {
		return err
	}
	unlock, err := w.files.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	_, err = w.files.Update(claim)
	return err
}

// State returns the state file, or nil if it is not this run's.
func (w *Mirror) State() *statefile.State {
	s, err := w.files.Read()
	if err != nil || w.origin == nil || s.Text(statefile.MeasuredBy) != w.run.ID {
		return nil
	}
	return s
}

// edit updates the state file, after rebuilding it if it is gone, and then calls then.
func (w *Mirror) edit(change func(*statefile.State), then func(*statefile.State) error) error {
	if w.origin == nil {
		return nil
	}
	unlock, err := w.files.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Lstat(w.files.State); errors.Is(err, fs.ErrNotExist) {
		if NewestMirrored(w.site.Runs()) != w.run.ID {
			return nil
		}
		rebuilt := w.origin.Clone()
		change(rebuilt)
		if err := w.files.Write(w.files.State, rebuilt.Bytes()); err != nil {
			return err
		}
		w.listed = -1
	}
	s, err := w.files.Update(func(s *statefile.State) error {
		if s.Text(statefile.MeasuredBy) != w.run.ID {
			return errOtherRun
		}
		change(s)
		return nil
	})
	switch {
	case errors.Is(err, errOtherRun):
		return nil
	case err != nil || then == nil:
		return err
	}
	return then(s)
}

// Set gives a key of the state file a value.
func (w *Mirror) Set(key string, value any) error {
	return w.edit(func(s *statefile.State) { s.Set(key, value) }, nil)
}

// Sync brings both files up to date, passes a stop that the state file asks for
// to the run, and archives the state of a run that has ended. next is the action
// under way or due, if any.
func (w *Mirror) Sync(next *loop.Action) error {
	held := w.held()
	return w.edit(func(s *statefile.State) {
		w.describe(s, next)
		w.setFlags(s, held)
	}, func(s *statefile.State) error {
		var err error
		switch {
		case s.Finished() && Over(w.machine):
			_, _, err = w.files.Archive(s)
		case s.Flag(statefile.StopRequested) && held == "":
			err = w.run.Stop(false)
		}
		return errors.Join(err, w.syncResults())
	})
}

// Over reports whether a run has ended, so that only the user can make it go on.
func Over(m *loop.Machine) bool {
	e := m.Ending()
	return e != nil && e.Status != run.Waiting && e.Status != run.Interrupted
}

// Released reports whether the user has lowered the flag that holds the run.
func (w *Mirror) Released() bool {
	s, held := w.State(), w.held()
	return s != nil && held != "" && s.Text(heldBy) == held && !s.Flag(held) && s.Text("status") != statefile.Completed
}

// held returns the flag that stands for what keeps the run from going on, or "".
func (w *Mirror) held() string {
	ending := w.machine.Stopping
	if Over(w.machine) {
		ending = w.machine.Ending()
	} else {
		for _, c := range w.run.Inbox() {
			if c.Kind == run.Stop {
				ending = c.Ending
			}
		}
	}
	switch {
	case ending != nil && ending.Status == run.Blocker:
		return statefile.NeedsHuman
	case ending != nil && ending.Status == run.UserStop:
		return statefile.StopRequested
	}
	return ""
}

// setFlags moves a flag only when the run's own state changes, so that it never
// undoes what the user did to it meanwhile.
func (w *Mirror) setFlags(s *statefile.State, held string) {
	if was := s.Text(heldBy); was != held {
		if was == statefile.StopRequested {
			s.Set(was, false)
		}
		if held != "" {
			s.Set(held, true)
		}
		s.Set(heldBy, held)
	}
	if held != statefile.NeedsHuman {
		s.Set(statefile.NeedsHuman, false)
	}
	over, state := Over(w.machine), statefile.Running
	switch {
	case over && held == "", held != "" && s.Text("status") == statefile.Completed:
		s.Finish(statefile.Completed)
		return
	case over && held == statefile.StopRequested:
		state = statefile.Stopped
	case s.Flag(statefile.StopRequested):
		state = statefile.Stopping
	case !w.machine.Baseline.Done && s.Count("stats.total_iterations") == 0:
		state = statefile.Initialized
	}
	s.Set("status", state)
	s.Set(statefile.BackgroundActive, !over && state != statefile.Stopping)
}

func (w *Mirror) syncResults() error {
	changes := len(w.machine.Rows()) + len(w.machine.Revised())
	if _, err := os.Lstat(w.files.Results); err == nil && w.listed == changes {
		return nil
	}
	if err := w.writeResults(w.machine.Rows(), w.machine.Amended()); err != nil {
		return err
	}
	w.listed = changes
	return nil
}

// writeResults adds the iterations that the results file lacks, and corrects
// those that were held or amended. It knows its own rows by the start of their note.
func (w *Mirror) writeResults(rows []run.Row, amended bool) error {
	table, err := w.files.ReadResults()
	if err != nil {
		return err
	}
	listed := map[string]int{}
	for i, row := range table.Rows {
		mark, _, _ := strings.Cut(row["note"], ":")
		listed[mark] = i
	}
	var missing []statefile.Result
	for _, row := range run.WithLosses(rows) {
		switch at, found := listed[w.mark(row)]; {
		case !isVerdict(row):
		case !found:
			missing = append(missing, w.result(row))
		default:
			w.correct(table, at, row)
			if amended {
				w.amend(table, at, row)
			}
		}
	}
	return w.files.Append(table, missing...)
}

// correct keeps what the user has added to the note, and the cells that a verdict has no say in.
func (w *Mirror) correct(table *statefile.Table, at int, row run.Row) {
	was, held := table.Rows[at], w.note(run.Row{Iteration: row.Iteration, Reason: run.Inconclusive, Held: true})
	if row.Held || !strings.HasPrefix(was["note"], held) && (row.Late == nil || was["decision"] != statefile.Discard) {
		return
	}
	now := w.result(row)
	cells := statefile.Row{
		"timestamp": statefile.Timestamp(now.Time), "decision": now.Decision, "metric_value": now.Value,
		"verify_status": now.Verify, "guard_status": now.Guard,
	}
	if was["change_summary"] == was["hypothesis"] {
		cells["change_summary"] = now.Summary
	}
	if strings.Contains(was["note"], held) {
		cells["note"] = now.Note
	}
	table.Amend(at, cells, held)
}

// amend gives a result the decision and value that its row has now. The note of a dropped
// keep goes on with what it said before, which may include the user's words.
func (w *Mirror) amend(table *statefile.Table, at int, row run.Row) {
	was, now, mark := table.Rows[at], w.result(row), w.mark(row)+":"
	cells := statefile.Row{}
	if was["metric_value"] != now.Value {
		cells["metric_value"] = now.Value
	}
	if row.Reason == run.Dropped && was["decision"] == statefile.Keep {
		cells["decision"], cells["note"] = now.Decision, now.Note+"; before that:"
	}
	if len(cells) > 0 {
		table.Amend(at, cells, mark)
	}
}

func (w *Mirror) mark(row run.Row) string {
	return fmt.Sprintf("hone %s#%d", w.run.ID, row.Iteration)
}
