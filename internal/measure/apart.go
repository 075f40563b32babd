package measure

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
)

// checkApart looks for evidence that building one tree changes what another
// reads. The wrecked tree has just been tried. The proof costs a build and a
// tree, so it is sought only when there is a sign.
func (l *Lab) checkApart(ctx context.Context, j bench.Job, files []string, outside outsidePaths, wrecked passes) (*bench.Shared, error) {
	take, builds := j.Takes[0], l.Commands.Build != ""
	if !builds {
		// A verify that builds by itself rewrites a lone file each time. It is
		// misled only by a folder, where a tool takes another tree's output for its own.
		outside = slices.DeleteFunc(outside, func(p outsidePath) bool { return !p.folder || wrecked.verify })
	}
	// A build that does not mind the wreckage may have sent it to a place that no command spells out.
	copies := builds && wrecked.build
	if len(outside) == 0 && !copies {
		return nil, nil
	}
	if fault, err := l.restore(ctx, j, take); err != nil || fault != nil {
		return nil, err
	}
	outside.restart()
	if _, err := l.try(ctx, j, passes{verify: !builds}); err != nil {
		return nil, err
	}
	outside = outside.written()
	if len(outside) == 0 && !copies {
		return nil, nil
	}
	shared := bench.Shared{Copied: copies}
	if i := slices.IndexFunc(outside, func(p outsidePath) bool { return p.inVerify }); i >= 0 {
		shared.Path = l.Trees.Site.Masker.Mask(outside[i].path)
	}
	var err error
	shared.Borrowed, err = l.readUnbuilt(ctx, j, files)
	if shared.Borrowed == nil && (shared.Path == "" || !builds) {
		return nil, err
	}
	return &shared, err
}

// readUnbuilt runs verify in a new tree that is wrecked and holds nothing built,
// not even by the set-up. If that gives a reading, the reading came from elsewhere.
func (l *Lab) readUnbuilt(ctx context.Context, j bench.Job, files []string) (value *float64, err error) {
	bare := &Lab{Trees: l.Trees, Commands: l.Commands, Env: l.Env}
	bare.Trees.Dir, bare.Trees.Workspace = filepath.Join(l.Trees.Dir, "unbuilt"), run.Workspace{Link: l.Trees.Workspace.Link}
	j.ID, j.Caches = j.ID+"-unbuilt", nil
	defer func() { err = cmp.Or(err, bare.Trees.Remove()) }()
	if _, err := bare.restore(ctx, j, j.Takes[0]); err != nil {
		return nil, err
	}
	tree := bare.sides[j.Takes[0].Tree].tree
	if err := tree.Overwrite(ctx, l.Commands.Scope.Targets(files), wreckage); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(tree.Path())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// In a run, one side's files are always older than the other side's build.
	// Tools that go by dates then see nothing to do.
	earlier := time.Now().AddDate(-1, 0, 0)
	for _, file := range files {
		_ = root.Chtimes(file, earlier, earlier) // a link may lead nowhere
	}
	return bare.value(ctx, j)
}
