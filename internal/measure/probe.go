package measure

import (
	"context"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/proc"
)

// wreckage parses in no language, and is unlikely to have a real file's size.
const wreckage = ")(\" hone overwrote this scratch copy, to see whether the commands notice ]} '\n"

// probe runs verify and the guard on a tree whose editable files are wrecked. A
// command that does not notice is looking at some other copy of them. It also
// finds out whether the commands can be trusted with the build caches.
func (l *Lab) probe(ctx context.Context, j bench.Job) (o bench.Result, err error) {
	if err := proc.CheckPinning(ctx); err != nil {
		o.Unpinnable = err.Error()
	}
	take := j.Takes[0]
	if fault, err := l.restore(ctx, j, take); err != nil || fault != nil {
		return o, err
	}
	o.Uncacheable, err = l.checkRebuild(ctx, j)
	if err != nil {
		return o, err
	}
	if o.Uncacheable != "" {
		j.Caches = nil
		if fault, err := l.restore(ctx, j, take); err != nil || fault != nil {
			return o, err
		}
	}
	files, err := l.Trees.Site.Repo.Files(ctx, take.Commit)
	if err != nil {
		return o, err
	}
	tree := l.sides[take.Tree].tree
	if err := tree.Overwrite(ctx, l.Commands.Scope.Editable(files), wreckage); err != nil {
		return o, err
	}
	warm, err := l.try(ctx, j, passes{verify: true, guard: l.Commands.Guard != ""})
	if err != nil {
		return o, err
	}
	// A command that passes only with the caches ran what was built before.
	cold := warm
	if warm.verify || warm.guard {
		err = tree.WithoutCaches(ctx, func() (err error) {
			cold, err = l.try(ctx, j, warm)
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
	readings      []bench.Reading
}

// try builds, and runs the wanted commands.
func (l *Lab) try(ctx context.Context, j bench.Job, wanted passes) (passed passes, err error) {
	take := j.Takes[0]
	if fault, err := l.build(ctx, j, take); err != nil || fault != nil {
		return passed, err
	}
	if wanted.verify {
		r, err := Read(ctx, l.Trees.Shell, l.verify(j, take), l.Commands.Queries(j.Form), false)
		if err != nil {
			return passed, err
		}
		if r.Fault == nil {
			passed.verify, passed.readings = true, []bench.Reading{{Sample: r.Sample}}
		}
	}
	if wanted.guard {
		var r Result
		r, err = l.guard(ctx, j, take)
		passed.guard = r.Fault == nil
	}
	return passed, err
}

// checkRebuild returns a reason if the commands fail on what they built before, as `mkdir build && …` does.
func (l *Lab) checkRebuild(ctx context.Context, j bench.Job) (reason string, err error) {
	if l.sides[j.Takes[0].Tree].tree.ToolsOwnCaches() {
		return "", nil
	}
	wanted := passes{verify: true, guard: l.Commands.Guard != ""}
	passed, err := l.try(ctx, j, wanted)
	if !passed.verify || passed.guard != wanted.guard {
		reason = "the commands fail when it is there already; `mkdir -p` may be all that they need"
	}
	return reason, err
}
