package drive

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/imported"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/run/store"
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
	memory, err := files.ReadMemory(r.Site)
	r.warnOnce(err)
	var earlier []prompt.Earlier
	var learnt []string
	size := 0
	for _, v := range r.relatedRuns() {
		earlier = append(earlier, prompt.Earlier{Summary: v.Summary(), Rows: v.Rows()})
		if record, ok := v.Record.(*imported.Record); ok {
			for _, lesson := range record.Lessons() {
				if size += len(lesson); size <= recalledLessonBytes {
					learnt = append(learnt, lesson)
				}
			}
		}
	}
	r.recalled = &recollection{prompt.EarlierDeadEnds(earlier, r.Machine.Contract.Metric), append([]string{memory}, learnt...)}
	return *r.recalled
}

// relatedRuns returns the newest imports, and the newest other runs that pursued
// the same metric. One that cannot be read has nothing to teach.
func (r *Runner) relatedRuns() []*view.View {
	ids, _ := r.Site.Runs().List()
	room := map[string]int{imported.RunKind: recalledImports, loop.RunKind: recalledRuns}
	var views []*view.View
	for _, id := range slices.DeleteFunc(ids, func(id string) bool { return id == r.Run.ID }) {
		stored, err := r.Site.Runs().Open(id)
		if err != nil || room[stored.Header.Kind] == 0 || (stored.Header.Kind == loop.RunKind && !r.sharesMetric(stored)) {
			continue
		}
		if v, err := view.Open(stored); err == nil {
			views = append(views, v)
			room[stored.Header.Kind]--
		}
	}
	return views
}

func (r *Runner) sharesMetric(stored *store.Run) bool {
	var other contract.Contract
	c := r.Machine.Contract
	return stored.Spec(&other) == nil && strings.EqualFold(other.Metric, c.Metric) && other.Direction == c.Direction
}
