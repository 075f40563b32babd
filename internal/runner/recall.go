package runner

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/brief"
	"github.com/hone/hone/internal/contract"
	"github.com/hone/hone/internal/history"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/runfiles"
	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/view"
)

// Bounds on what is read, once, for the first prompt.
const (
	recalledImports = 20
	recalledRuns    = 3
	// recalledLessonBytes is searched again for every prompt.
	recalledLessonBytes = 128 << 10
)

// recollection is what other runs and tools have to tell this one.
type recollection struct {
	deadEnds string
	// lessons are the memory file and the imported entries.
	lessons []string
}

func (r *Runner) recall() recollection {
	if r.recalled != nil {
		return *r.recalled
	}
	memory, err := runfiles.ReadMemory(r.Site)
	r.warnOnce(err)
	var earlier []brief.Earlier
	var imported []string
	size := 0
	for _, v := range r.relatedRuns() {
		earlier = append(earlier, brief.Earlier{Summary: v.Summary(), Rows: v.Rows()})
		if record, ok := v.Record.(*history.Record); ok {
			for _, lesson := range record.Lessons() {
				if size += len(lesson); size <= recalledLessonBytes {
					imported = append(imported, lesson)
				}
			}
		}
	}
	r.recalled = &recollection{brief.EarlierDeadEnds(earlier, r.Machine.Contract.Metric), append([]string{memory}, imported...)}
	return *r.recalled
}

// relatedRuns returns the newest imports, and the newest other runs that pursued
// the same metric. One that cannot be read has nothing to teach.
func (r *Runner) relatedRuns() []*view.View {
	ids, _ := r.Site.Runs().List()
	room := map[string]int{history.RunKind: recalledImports, loop.RunKind: recalledRuns}
	var views []*view.View
	for _, id := range slices.DeleteFunc(ids, func(id string) bool { return id == r.Run.ID }) {
		run, err := r.Site.Runs().Open(id)
		if err != nil || room[run.Header.Kind] == 0 || (run.Header.Kind == loop.RunKind && !r.sharesMetric(run)) {
			continue
		}
		if v, err := view.Open(run); err == nil {
			views = append(views, v)
			room[run.Header.Kind]--
		}
	}
	return views
}

func (r *Runner) sharesMetric(run *runs.Run) bool {
	var other contract.Contract
	c := r.Machine.Contract
	return run.Spec(&other) == nil && strings.EqualFold(other.Metric, c.Metric) && other.Direction == c.Direction
}
