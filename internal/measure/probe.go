package measure

import (
	"context"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/proc"
)

// wreckage parses in no language, and is unlikely to have a real file's size.
const wreckage = ")(\" hone overwrote this scratch copy, to see whether the commands notice ]} '\n"

// probe runs verify and the guard on a tree whose editable files are wrecked. A
// command that does not notice is looking at some other copy of them.
func (l *Lab) probe(ctx context.Context, a loop.Action, form *loop.Form) (o loop.Outcome, err error) {
	if err := proc.CheckPinning(ctx); err != nil {
		o.Unpinnable = err.Error()
	}
	take := a.Takes[0]
	if fault, err := l.restore(ctx, a, take); err != nil || fault != nil {
		return o, err
	}
	if err := l.wreck(ctx, take); err != nil {
		return o, err
	}
	if fault, err := l.build(ctx, a, take); err != nil || fault != nil {
		return o, err
	}
	r, err := l.Trees.Read(ctx, l.verify(a, take), Queries(l.Contract, form), false)
	if err != nil {
		return o, err
	}
	if r.Fault == nil {
		o.Readings = []loop.Reading{{Sample: r.Sample}}
	}
	if l.Contract.Guard != "" {
		fault, err := l.guard(ctx, a, take)
		o.GuardBlind = fault == nil
		return o, err
	}
	return o, nil
}

func (l *Lab) wreck(ctx context.Context, take loop.Take) error {
	files, err := l.Trees.Site.Repo.Files(ctx, take.Commit)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(l.benches[take.Tree].tree.Path())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range l.Contract.Scope.Editable(files) {
		name := filepath.FromSlash(file)
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := root.WriteFile(name, []byte(wreckage), 0o644); err != nil {
			return err
		}
	}
	return nil
}
