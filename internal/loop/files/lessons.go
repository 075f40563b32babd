package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/lessons"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	memoryName = "autoresearch-memory.md"
	maxMemory  = 1 << 20
)

// ReadLessons returns the lessons file, or "" if there is none.
func ReadLessons(s *host.Site, name string) (string, error) {
	path, err := locate(s, name)
	if err != nil {
		return "", err
	}
	content, err := textfile.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return content, err
}

// ReadMemory returns the autoresearch CLI's memory file, or "" if there is none.
// A link is not followed, or a repository could put any file into a prompt.
func ReadMemory(s *host.Site) (string, error) {
	path := s.Path(memoryName)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", nil
	}
	return textfile.Read(path, maxMemory)
}

// SyncLessons adds the entries that the lessons file lacks. The file keeps its
// encoding and its line ends.
func SyncLessons(s *host.Site, name string, entries []lessons.Entry) error {
	for _, e := range entries {
		for i := range e.Fields {
			e.Fields[i].Text = s.Masker.Mask(e.Fields[i].Text)
		}
	}
	return locked(s, name, func(path string) error {
		_, err := textfile.Edit(s.Runs().Dir, path, maxFile, func(file string) string { return lessons.Merge(file, entries) })
		return err
	})
}

// Lessons returns the newest of what a run has to tell later ones, oldest first:
// its start, keeps, drops, pivots, analyses and end. user is who started it.
func Lessons(runID, user string, m *loop.Machine) []lessons.Entry {
	if !m.Baseline.Done {
		return nil
	}
	entries := lessonWriter{runID, m, run.Timeline(run.WithLosses(m.Rows()))}.entries(user)
	for i := range entries {
		entries[i].Revised = m.Amended()
	}
	return entries
}

func (w lessonWriter) entries(user string) []lessons.Entry {
	m := w.m
	var entries []lessons.Entry
	// More than the file can hold, in full or folded, would be wasted work.
	for i := len(w.rows) - 1; i > 0 && len(entries) < 2*lessons.Capacity; i-- {
		switch row := w.rows[i]; {
		case row.Status == run.Keep && (row.Group == nil || row.Completes()):
			entries = append(entries, w.keep(i))
		case row.Reason == run.Dropped:
			entries = append(entries, w.drop(row))
		case row.Status != run.Keep && row.Pivot:
			entries = append(entries, w.pivot(i))
		}
	}
	entries = append(entries, w.start(user))
	slices.Reverse(entries)
	for _, a := range m.Analyses {
		entries = append(entries, w.entry(lessons.Pattern, a.Row, "What", runOn(a.Text), "Goal", m.Contract.Goal))
	}
	if m.Ended != nil {
		entries = append(entries, w.summary())
	}
	return entries
}

// runOn joins the analyst's bullets into the one line that a field has.
func runOn(list string) string {
	var items []string
	for item := range strings.SplitSeq("\n"+strings.ReplaceAll(list, "\n* ", "\n- "), "\n- ") {
		item = strings.TrimRight(strings.TrimPrefix(item, "* "), ". \n")
		if item != "" {
			items = append(items, item)
		}
	}
	return strings.Join(items, "; ")
}

type lessonWriter struct {
	runID string
	m     *loop.Machine
	// rows is the run's timeline.
	rows []run.Row
}

func (w lessonWriter) entry(kind lessons.Kind, row run.Row, labelsAndTexts ...string) lessons.Entry {
	e := lessons.Entry{ID: fmt.Sprintf("%s/%d-%s", w.runID, row.Iteration, kind), Kind: kind, Time: row.Time, Iteration: row.Iteration}
	for pair := range slices.Chunk(labelsAndTexts, 2) {
		e.Fields = append(e.Fields, lessons.Field{Label: pair[0], Text: pair[1]})
	}
	return e
}

func (w lessonWriter) value(v *float64) string {
	if v == nil {
		return w.m.Contract.Metric + " not estimated"
	}
	return w.m.Contract.Metric + " " + metric.Format(*v, w.m.Unit())
}

func (w lessonWriter) start(user string) lessons.Entry {
	c := w.m.Contract
	mode, limit := "foreground", "by time"
	if c.Background {
		mode = "background"
	}
	if c.Iterations > 0 {
		limit = fmt.Sprintf("%d iterations", c.Iterations)
	}
	return w.entry(lessons.Start, w.rows[0], "Goal", c.Goal, "Baseline", w.value(w.rows[0].Value),
		"Run", w.runID, "Mode", mode, "Cap", limit, "User", cmp.Or(user, "unknown"))
}

// keep tells of a group as one lesson, because no member was proven alone.
func (w lessonWriter) keep(at int) lessons.Entry {
	row := w.rows[at]
	members, reuse := []run.Row{row}, "commit %s"
	if row.Group != nil {
		members, reuse = row.Group.Members(w.rows), "commits %s together"
	}
	var ideas, files, caveats, commits []string
	for _, member := range members {
		ideas, commits = append(ideas, member.Description), append(commits, fmt.Sprintf("%.10s", member.Commit))
		files = append(files, member.Files...)
		if member.Suspect != "" {
			caveats = append(caveats, member.Suspect)
		}
	}
	if row.Group != nil {
		for i := range ideas {
			ideas[i] = text.Line(ideas[i], max(40, lessons.MaxField/len(ideas)-2))
		}
		slices.Sort(files)
	}
	// Dated by its attempt, a late keep would pass for one of the old entries that are folded away.
	if row.Late != nil {
		row.Time = slices.MaxFunc(w.rows[:at+1], func(a, b run.Row) int { return a.Time.Compare(b.Time) }).Time
	}
	value, _ := row.Judged()
	result := detail(row)
	if value != nil || row.Former == nil && row.Group == nil {
		result = w.value(value) + "; " + result
	}
	return w.entry(lessons.Positive, row, "What", strings.Join(ideas, "; "), "Result", result, "Steps", strings.Join(narrate.Steps(row), "; "),
		"Files", strings.Join(slices.Compact(files), ", "), "Caveat", strings.Join(caveats, "; "),
		"Reuse", fmt.Sprintf(reuse+", for the goal: %s", strings.Join(commits, ", "), w.m.Contract.Goal))
}

// drop has the id of the keep's own lesson, so that it takes its place.
func (w lessonWriter) drop(row run.Row) lessons.Entry {
	if row.Absorbed {
		return w.entry(lessons.Positive, row, "What", row.Description, "Result", "kept, and "+row.Detail, "Goal", w.m.Contract.Goal)
	}
	e := w.entry(lessons.Positive, row, "What", row.Description, "Result", "kept at first, and then taken off the branch: "+row.Detail,
		"Goal", w.m.Contract.Goal)
	e.Kind = lessons.Dropped
	return e
}

func (w lessonWriter) pivot(at int) lessons.Entry {
	return w.entry(lessons.Strategic, w.rows[at], "What", "abandoned after five discards: "+discards(w.rows[:at+1], 5),
		"Result", "no gain in "+w.m.Contract.Metric, "Reuse", "try a different kind of change, for the goal: "+w.m.Contract.Goal)
}

func (w lessonWriter) summary() lessons.Entry {
	s := w.m.Summary()
	// Too little evidence, held or not, is no sign that an idea does not work.
	refuted := slices.DeleteFunc(slices.Clone(w.rows), func(row run.Row) bool { return row.Reason == run.Inconclusive })
	e := w.entry(lessons.Summary, run.Row{Iteration: s.Iterations, Time: w.m.EndedAt}, "What", s.Goal,
		"Result", fmt.Sprintf("%s to %s in %d iterations, %d kept; %s", w.value(s.Baseline), metric.Format(*s.Best, s.Unit), s.Iterations, s.Keeps, s.Status),
		"Key lesson", s.Lesson, "Did not work", discards(refuted, 8))
	e.ID += "-" + string(s.Status)
	return e
}

// discards lists the agent's last few discarded ideas. A step on a line was never meant to win
// alone, and a dropped keep did win.
func discards(rows []run.Row, limit int) string {
	var ideas []string
	for i := len(rows) - 1; i >= 0 && len(ideas) < limit; i-- {
		if r := rows[i]; r.Status == run.Discard && !r.Tuned && !r.Held && r.Step == nil && r.Reason != run.Dropped {
			ideas = append(ideas, fmt.Sprintf("%s (%s)", text.Line(r.Description, 110), r.Reason))
		}
	}
	return strings.Join(ideas, "; ")
}
