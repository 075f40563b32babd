package measure

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/trial"
)

// discovers reports whether what the job leaves may become a cache. That is
// so for the baseline's first sample and its guard, and never for a candidate,
// which could otherwise make itself a place to store its answer.
func discovers(j bench.Job) bool {
	return j.Baseline && (j.Kind == bench.Guard || j.Kind == bench.Sample && j.Form == nil)
}

// findCaches notes the build output that is new in the take's tree.
func (l *Lab) findCaches(ctx context.Context, take trial.Take, onlyBuilt bool) error {
	found, err := l.sides[take.Tree].tree.FindCaches(ctx, onlyBuilt)
	l.found = append(l.found, found...)
	return err
}

// takeFound returns the caches that were noted and that the job did not know.
func (l *Lab) takeFound(j bench.Job) []string {
	found := slices.DeleteFunc(l.found, func(folder string) bool { return slices.Contains(j.Caches, folder) })
	l.found = nil
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
