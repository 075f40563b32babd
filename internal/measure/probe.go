package measure

import (
	"context"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/measure/job"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
)

// wreckage parses in no language, and is unlikely to have a real file's size.
const wreckage = ")(\" hone overwrote this scratch copy, to see whether the commands notice ]} '\n"

// probe runs verify and the guard on a tree whose editable files are wrecked. A
// command that does not notice is looking at some other copy of them. It also
// finds out whether the commands can be trusted with the build caches.
func (l *Lab) probe(ctx context.Context, a loop.Action, form *job.Form) (o loop.Outcome, err error) {
	if err := proc.CheckPinning(ctx); err != nil {
		o.Unpinnable = err.Error()
	}
	take := a.Takes[0]
	if fault, err := l.restore(ctx, a, take); err != nil || fault != nil {
		return o, err
	}
	if o.Uncacheable, err = l.checkRebuild(ctx, a, form); err != nil {
		return o, err
	}
	if o.Uncacheable != "" {
		a.Caches = nil
		if fault, err := l.restore(ctx, a, take); err != nil || fault != nil {
			return o, err
		}
	}
	files, err := l.Trees.Site.Repo.Files(ctx, take.Commit)
	if err != nil {
		return o, err
	}
	tree := l.benches[take.Tree].tree
	if err := tree.Overwrite(ctx, l.Contract.Scope.Editable(files), wreckage); err != nil {
		return o, err
	}
	warm, err := l.try(ctx, a, form, passes{verify: true, guard: l.Contract.Guard != ""})
	if err != nil {
		return o, err
	}
	// A command that passes only with the caches ran what was built before.
	cold := warm
	if warm.verify || warm.guard {
		err = tree.WithoutCaches(ctx, func() (err error) {
			cold, err = l.try(ctx, a, form, warm)
			return err
		})
	}
	if cold.verify != warm.verify || cold.guard != warm.guard {
		o.Uncacheable = "after a build that fails, the commands go on with the old one; chain them with && or start the script with `set -e`"
	}
	o.Readings, o.GuardBlind = cold.readings, cold.guard
	return o, err
}

// passes says which commands passed, or are to be tried.
type passes struct {
	verify, guard bool
	readings      []job.Reading
}

// try builds, and runs the wanted commands.
func (l *Lab) try(ctx context.Context, a loop.Action, form *job.Form, wanted passes) (passed passes, err error) {
	take := a.Takes[0]
	if fault, err := l.build(ctx, a, take); err != nil || fault != nil {
		return passed, err
	}
	if wanted.verify {
		r, err := Read(ctx, l.Trees.Shell, l.verify(a, take), Queries(l.Contract, form), false)
		if err != nil {
			return passed, err
		}
		if r.Fault == nil {
			passed.verify, passed.readings = true, []job.Reading{{Sample: r.Sample}}
		}
	}
	if wanted.guard {
		var fault *run.Fault
		fault, err = l.guard(ctx, a, take)
		passed.guard = fault == nil
	}
	return passed, err
}

// checkRebuild returns a reason if the commands fail on what they built before, as `mkdir build && …` does.
func (l *Lab) checkRebuild(ctx context.Context, a loop.Action, form *job.Form) (reason string, err error) {
	if l.benches[a.Takes[0].Tree].tree.ToolsOwnCaches() {
		return "", nil
	}
	wanted := passes{verify: true, guard: l.Contract.Guard != ""}
	passed, err := l.try(ctx, a, form, wanted)
	if !passed.verify || passed.guard != wanted.guard {
		reason = "the commands fail when it is there already; `mkdir -p` may be all that they need"
	}
	return reason, err
}
