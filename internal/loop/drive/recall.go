package drive

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// Bounds on what is read, once, for the first prompt.
const (
	recalledRuns = 3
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
	earlier := r.relatedRuns()
	if r.Imported != nil {
		earlier = append(earlier, r.Imported()...)
	}
	lessons, size := []string{memory}, 0
	for _, e := range earlier {
		for _, lesson := range e.Lessons {
			size += len(lesson)
			if size <= recalledLessonBytes {
				lessons = append(lessons, lesson)
			}
		}
	}
	r.recalled = &recollection{prompt.EarlierDeadEnds(earlier, r.Machine.Contract.Metric), lessons}
	return *r.recalled
}

// relatedRuns returns the newest other runs that pursued the same metric. One
// that cannot be read has nothing to teach.
func (r *Runner) relatedRuns() (earlier []prompt.Earlier) {
	for stored := range r.Site.Runs().OfKind(loop.RunKind) {
		if len(earlier) == recalledRuns {
			break
		}
		if stored.ID == r.Run.ID || !r.sharesMetric(stored) {
			continue
		}
		if m, summary, err := engine.Replay(stored, loop.New); err == nil {
			earlier = append(earlier, prompt.Earlier{Summary: summary, Rows: m.Rows()})
		}
	}
	return earlier
}

func (r *Runner) sharesMetric(stored *store.Run) bool {
	var other contract.Contract
	c := r.Machine.Contract
	return stored.Spec(&other) == nil && strings.EqualFold(other.Metric, c.Metric) && other.Direction == c.Direction
}

// inheritance returns the notes of the newest run on the same goal that left any.
func inheritance(s *host.Site, goal string) contract.Inheritance {
	looked := 0
	for stored := range s.Runs().OfKind(loop.RunKind) {
		var other contract.Contract
		if stored.Spec(&other) != nil || !slices.Equal(text.Words(other.Goal), text.Words(goal)) {
			continue
		}
		if m, _, err := engine.Replay(stored, loop.New); err == nil && strings.TrimSpace(m.Notes()) != "" {
			return contract.Inheritance{Run: stored.ID, Notes: m.Notes()}
		}
		looked++
		if looked == recalledRuns {
			break
		}
	}
	return contract.Inheritance{}
}
