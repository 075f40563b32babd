package measure

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/trial"
)

// Compilers and package managers keep their caches in these folders of HOME and
// of its cache folder, or where these variables say.
var (
	homeCaches     = []string{"go/pkg", ".cargo/registry", ".cargo/git", ".ccache", ".gradle", ".m2", ".npm", ".nuget", ".stack", ".cabal", ".julia/compiled", ".triton", ".nv"}
	userCaches     = []string{"go-build", "ccache", "sccache", "zig", "uv", "pip", "bazel", "deno", "dune"}
	cacheVariables = []string{"GOCACHE", "GOMODCACHE", "CARGO_TARGET_DIR", "CCACHE_DIR", "SCCACHE_DIR", "GRADLE_USER_HOME", "UV_CACHE_DIR", "PYTHONPYCACHEPREFIX"}
)

// checkOverlay finds out, once, whether a sandbox can discard what is written to HOME.
func (l *Lab) checkOverlay(ctx context.Context) {
	if l.Trees.Confined && l.overlay == nil {
		l.overlay = new(proc.CanDiscard(ctx, l.Trees.Site.Getenv("HOME")))
	}
}

// confine completes a command's sandbox, if it has one. It hides the other side's
// temporary folder, and lets only a build and the baseline's first runs write to HOME for good.
func (l *Lab) confine(box *proc.Sandbox, role string, j bench.Job, take trial.Take) *proc.Sandbox {
	if box == nil {
		return nil
	}
	temp := l.sides[take.Tree].start.Temp()
	box.Writable, box.Hidden = append(box.Writable, temp), append(box.Hidden, filepath.Dir(temp))
	first := l.teaches(j, take) || j.Baseline && (j.Kind == bench.Guard || j.Kind == bench.Holdout)
	if !*l.overlay || role == "build" || first {
		return box
	}
	getenv := l.Trees.Site.Getenv
	home := getenv("HOME")
	cache := cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	box.Discarded = []string{home}
	for _, name := range homeCaches {
		box.Caches = append(box.Caches, filepath.Join(home, name))
	}
	for _, name := range userCaches {
		box.Caches = append(box.Caches, filepath.Join(cache, name))
	}
	for _, name := range cacheVariables {
		if folder := getenv(name); filepath.IsAbs(folder) {
			box.Caches = append(box.Caches, folder)
		}
	}
	return box
}
