package drive

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/lessons"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	maxContextFile = 1 << 20
	// runsRemembered bounds the journals that are read to rebuild the lessons.
	runsRemembered = 10
)

// shown is how much of the machine has reached the user and the run files.
type shown struct {
	rows, revisions, analyses int
	slowStart, outlook, stall bool
	warnings                  []string
}

func readContext(s *host.Site, names []string) ([]text.File, error) {
	var files []text.File
	for _, name := range names {
		content, err := textfile.Read(s.Path(name), maxContextFile)
		if err != nil {
			return nil, fmt.Errorf("--context: %w", err)
		}
		files = append(files, text.File{Name: name, Text: content})
	}
	return files, nil
}

func (r *Runner) changed() {
	r.narrateBaseline()
	if advice := r.Machine.StallAdvice(); advice != "" && !r.shown.stall {
		r.shown.stall = true
		r.Watcher.Note(run.Advise(r.Run.ID, advice))
	}
	m := r.Machine
	fresh := slices.Clip(m.Rows()[r.shown.rows:])
	for _, i := range m.Revised()[r.shown.revisions:] {
		if row := m.Rows()[i]; !row.Held { // a new estimate is not worth a write
			fresh = append(fresh, row)
		}
	}
	taught := len(m.Analyses) > r.shown.analyses || slices.ContainsFunc(fresh, func(row run.Row) bool {
		return row.Status == run.Baseline || row.Status == run.Keep || row.Pivot
	})
	r.shown.rows, r.shown.revisions, r.shown.analyses = len(m.Rows()), len(m.Revised()), len(m.Analyses)
	if len(fresh) > 0 && !r.Rehearsal {
		r.warnOnce(r.log.Sync(m.Rows(), m.Amended()))
	}
	if taught && !r.Rehearsal {
		r.syncLessons(r.lessonsOf(r.Run.ID, m))
	}
	r.warnOnce(r.SyncState())
}

// Next returns the oldest action that is under way or, failing that, due. It
// returns nil for a run that has ended.
func (r *Runner) Next() *loop.Action {
	if actions := r.Engine.Unfinished(); len(actions) > 0 {
		return &actions[0]
	}
	if actions := r.Machine.Ready(); len(actions) > 0 {
		return &actions[0]
	}
	return nil
}

// SyncState brings the state file and the results up to date, if the run has
// them. Their paths are fixed, so it needs no approval.
func (r *Runner) SyncState() error {
	if !r.Mirror.Attached() {
		return nil
	}
	return r.Mirror.Sync(r.Next())
}

func (r *Runner) narrateBaseline() {
	m := r.Machine
	if !r.shown.slowStart {
		if warning := m.SlowStart(); warning != "" {
			r.shown.slowStart = true
			r.Watcher.Warn(warning)
		}
	}
	if r.shown.outlook || !m.Baseline.Done {
		return
	}
	r.shown.outlook = true
	for _, line := range m.Outlook() {
		r.Watcher.Note(line)
	}
	if form := m.Baseline.HoldoutForm; form != nil && len(form.Pins) == 0 {
		r.Watcher.Warn("The holdout prints no " + m.Contract.Metric + ", so only its exit status counts.")
	}
	for _, warning := range m.BaselineWarnings() {
		r.Watcher.Warn(warning)
	}
}

func (r *Runner) syncFiles() {
	r.warnOnce(r.log.Sync(r.Machine.Rows(), r.Machine.Amended()))
	r.syncLessons(r.lessonsOf(r.Run.ID, r.Machine))
	r.warnOnce(r.SyncState())
}

func (r *Runner) syncLessons(entries []lessons.Entry) {
	r.warnOnce(files.SyncLessons(r.Site, r.Machine.Contract.Lessons, entries))
}

func (r *Runner) lessonsOf(runID string, m *loop.Machine) []lessons.Entry {
	return files.Lessons(runID, cmp.Or(r.Site.Getenv("USER"), r.Site.Getenv("LOGNAME")), m)
}

// restoreLessons brings back what earlier runs learnt, if the file is gone.
func (r *Runner) restoreLessons() {
	name := r.Machine.Contract.Lessons
	if file, err := files.ReadLessons(r.Site, name); err != nil || file != "" {
		return
	}
	ids, _ := r.Site.Runs().List() // with no runs to read there is nothing to restore
	var entries []lessons.Entry
	for _, id := range slices.Backward(ids[:min(len(ids), runsRemembered)]) {
		stored, err := r.Site.Runs().Open(id)
		if err != nil || stored.Header.Kind != loop.RunKind {
			continue
		}
		if m, _, err := engine.Replay(stored, loop.New); err == nil && m.Contract.Lessons == name {
			entries = append(entries, r.lessonsOf(id, m)...)
		}
	}
	r.syncLessons(entries)
}

// warnOnce reports trouble with a run file. The journal has everything, so the
// run goes on.
func (r *Runner) warnOnce(err error) {
	if err != nil && !slices.Contains(r.shown.warnings, err.Error()) {
		r.shown.warnings = append(r.shown.warnings, err.Error())
		r.Watcher.Warn(err.Error())
	}
}
