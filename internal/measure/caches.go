package measure

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/measure/job"
)

// discovers reports whether what the action leaves may become a cache. That is
// so for the baseline's first sample and its guard, and never for a candidate,
// which could otherwise make itself a place to store its answer.
func discovers(a loop.Action, form *job.Form) bool {
	return a.Phase == loop.PhaseInit && (a.Kind == loop.Guard || a.Kind == loop.Sample && form == nil)
}

// findCaches notes the build output that is new in the take's tree.
func (l *Lab) findCaches(ctx context.Context, take loop.Take, onlyBuilt bool) error {
	found, err := l.benches[take.Tree].tree.FindCaches(ctx, onlyBuilt)
	l.found = append(l.found, found...)
	return err
}

// takeFound returns the caches that were noted and that the action did not know.
func (l *Lab) takeFound(a loop.Action) []string {
	found := slices.DeleteFunc(l.found, func(folder string) bool { return slices.Contains(a.Caches, folder) })
	l.found = nil
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
