package measure

import (
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
)

// profile runs the profile command in a tree of its own. A profiler often builds
// with other flags, and make would take what that leaves in a measuring tree for up to date.
func (l *Lab) profile(ctx context.Context, j bench.Job) (fault *run.Fault, err error) {
	if l.profiled == nil {
		l.profiled, err = l.Trees.Open(ctx, "profile", false)
		if err != nil {
			return nil, err
		}
	}
	tree, env := l.profiled, append(slices.Clone(l.Env), fmt.Sprintf("HONE_SEED=%d", j.Seed))
	tree.KeepCaches(j.Caches)
	fault, err = l.Trees.Prepare(ctx, tree, j.Takes[0].Commit, j.ID, env)
	for _, c := range []host.Command{{Role: "build", Text: l.Commands.Build}, {Role: "profile", Text: l.Commands.Profile, OKExit: l.Commands.OKExit}} {
		if fault != nil || err != nil || c.Text == "" {
			continue
		}
		c.Dir, c.Log, c.Env, c.Timeout, c.Sandbox = tree.Path(), j.ID, env, l.Commands.Timeout, l.Trees.Sandbox(tree)
		_, fault, err = l.Trees.Run(ctx, c)
	}
	return fault, err
}
