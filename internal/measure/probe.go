package measure

import (
	"cmp"
	"context"
	"os"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

// wreckage parses in no language, and is unlikely to have a real file's size.
const wreckage = ")(\" hone overwrote this scratch copy, to see whether the commands notice ]} '\n"

// probe runs verify and the guard on a tree whose editable files are wrecked. A
// command that does not notice is looking at some other copy of them. It also
// finds out whether the commands can be trusted with the build caches, and
// whether the trees are apart.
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
	if err := tree.Overwrite(ctx, l.Commands.Scope.Targets(files), wreckage); err != nil {
		return o, err
	}
	outside := l.watchOutside(ctx, j, files)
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
	if err != nil {
		return o, err
	}
	o.Readings, o.GuardBlind = cold.readings, cold.guard
	o.VerifyTrap, o.GuardTrap = l.traps(ctx, take.Commit, cold)
	if cold.verify && !metric.Builtin(l.Commands.Metrics[0].Name) {
		o.Emptied, err = l.readEmptied(ctx, j, l.Commands.Scope.Targets(files))
		if err != nil {
			return o, err
		}
	}
	o.Shared, err = l.checkApart(ctx, j, files, outside, warm)
	return o, err
}

// traps explains how each command that passed may have lost a failure.
func (l *Lab) traps(ctx context.Context, commit sha.Commit, passed passes) (verify, guard string) {
	site := l.Trees.Site
	read := site.Reader(ctx, commit)
	if passed.verify {
		verify = cmp.Or(scope.Trap(l.Commands.Verify, read), scope.Trap(l.Commands.Build, read))
	}
	if passed.guard {
		guard = scope.Trap(l.Commands.Guard, read)
	}
	return site.Masker.Mask(verify), site.Masker.Mask(guard)
}

// readEmptied runs verify without the editable files, because a metric that
// counts them does not care what they hold. It returns nil if verify fails.
func (l *Lab) readEmptied(ctx context.Context, j bench.Job, editable []string) (*float64, error) {
	root, err := os.OpenRoot(l.sides[j.Takes[0].Tree].tree.Path())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range editable {
		_ = root.Remove(file) // a command may have done so already
	}
	return l.value(ctx, j)
}

// value runs verify in the tree as it stands, and returns nil if that fails.
func (l *Lab) value(ctx context.Context, j bench.Job) (*float64, error) {
	r, err := Read(ctx, l.Trees.Shell, l.verify(j, j.Takes[0]), l.Commands.Queries(j.Form), false)
	if err != nil || r.Fault != nil {
		return nil, err
	}
	return &r.Sample.Value, nil
}

// passes says which commands passed, or are to be tried.
type passes struct {
	build, verify, guard bool
	readings             []bench.Reading
}

// try builds, and runs the wanted commands.
func (l *Lab) try(ctx context.Context, j bench.Job, wanted passes) (passed passes, err error) {
	take := j.Takes[0]
	if fault, err := l.build(ctx, j, take); err != nil || fault != nil {
		return passed, err
	}
	passed.build = true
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
