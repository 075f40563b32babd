package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text/sha"
)

// farAhead is how far in the future a file's time may be and still be waited for.
const farAhead = 3 * time.Second

const busyFile = "busy"

// SetBusy records whether commands are running in the tree. One that is killed
// with hone may leave half a file, which make would take for a whole one.
func (t *Tree) SetBusy(busy bool) error {
	if busy && len(t.found) > 0 {
		return put(t.file(busyFile), "")
	}
	return removeAll(t.file(busyFile))
}

// blindSpot returns the best builder that may miss a change to this file.
func (t *Tree) blindSpot(file string) builder {
	name, extension := path.Base(file), strings.ToLower(path.Ext(file))
	info, err := os.Lstat(t.abs(file))
	switch {
	case err == nil && info.Mode()&fs.ModeSymlink != 0: // tools see the time of the file that it leads to
		return complete
	case slices.Contains([]string{"CMakeLists.txt", "CMakePresets.json", "meson.build", "meson.options", "meson_options.txt"}, name), extension == ".cmake":
		return configured
	case slices.Contains([]string{"makefile", "gnumakefile", "configure", "setup.py", "pom.xml"}, strings.ToLower(name)),
		slices.Contains([]string{".mk", ".mak", ".am", ".ac", ".in"}, extension),
		slices.Contains([]string{".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def", ".pxd", ".pxi"}, extension):
		return plain
	}
	return unknown
}

// outdated returns the best builder whose output cannot be trusted now that a
// Checkout has gone from previous to l, and has written those files.
func (t *Tree) outdated(ctx context.Context, previous sha.Commit, l *listing, written []string) (builder, error) {
	// A file that has gone leaves nothing with a newer time for a tool to see.
	worst := unknown
	if previous == "" || t.doubted {
		worst = configured
	} else if previous != l.commit {
		gone, err := t.private.withoutIndex().run(ctx, "diff-tree", "-r", "--name-only", "--no-renames", "--diff-filter=D", string(previous), string(l.commit), "--")
		if err != nil {
			return 0, err
		}
		if gone != "" {
			worst = configured
		}
	}
	for _, file := range written {
		if previous != l.commit || !t.overwritten[file] {
			worst = max(worst, t.blindSpot(file))
		}
	}
	return worst, nil
}

// dropOutdated removes the caches that were found and whose tools may have
// missed what a Checkout did. Those that the user named are theirs to vouch for.
func (t *Tree) dropOutdated(ctx context.Context, left leftovers, previous sha.Commit, l *listing, written []string) error {
	if len(left.found) == 0 {
		return nil
	}
	worst, err := t.outdated(ctx, previous, l, written)
	for _, folder := range left.found {
		if err == nil && max(builderOf(t.abs(folder)), plain) <= worst {
			err = removeAll(t.abs(folder))
		}
	}
	return err
}

// redate makes sure that tools take files that were just written for changed,
// and returns those whose time it had to set.
func (t *Tree) redate(ctx context.Context, left leftovers, written []string) ([]string, error) {
	if len(written) == 0 {
		return nil, nil
	}
	if err := t.dropBytecode(left, written); err != nil {
		return nil, err
	}
	caches := slices.Concat(left.found, left.named)
	built, err := t.lastBuilt(caches)
	if err != nil {
		return nil, err
	}
	redated, latest, err := t.advanceTimes(written, built)
	if err != nil || len(redated) == 0 || len(caches) == 0 {
		return redated, err
	}
	// A build that starts before its source's time would be done again by the
	// next command, which may be timed. The file system's clock lags a little.
	if !awake.Pause(ctx, min(time.Until(time.Unix(latest, 0))+20*time.Millisecond, farAhead)) {
		return nil, ctx.Err()
	}
	return redated, nil
}

// dropBytecode removes what Python compiled from earlier versions of the files.
func (t *Tree) dropBytecode(left leftovers, written []string) error {
	for _, file := range written {
		for _, compiled := range left.bytecode[strings.TrimSuffix(file, ".py")] {
			if err := removeAll(t.abs(compiled)); err != nil {
				return err
			}
		}
	}
	return nil
}

// lastBuilt returns the second of the newest file in those caches whose tools
// may compare whole seconds, as the make of macOS does. A cache that is dated
// far ahead would pass for newer than any source, so it is removed.
func (t *Tree) lastBuilt(caches []string) (second int64, err error) {
	for _, cache := range caches {
		if changed, err := changedAt(t.abs(cache + "/.rustc_info.json")); err == nil && changed.Nanosecond() != 0 {
			continue // cargo is as precise as the file system
		}
		var newest int64
		_ = filepath.WalkDir(t.abs(cache), func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // what cannot be read is of no use to a build either
			}
			if info, err := entry.Info(); err == nil {
				newest = max(newest, info.ModTime().Unix())
			}
			return nil
		})
		if newest < time.Now().Add(farAhead).Unix() {
			second = max(second, newest)
		} else if err := removeAll(t.abs(cache)); err != nil {
			return 0, err
		}
	}
	return second, nil
}

// Overwrite gives the regular files among these the same content, in a way that
// build tools notice. The next Checkout undoes it.
func (t *Tree) Overwrite(ctx context.Context, files []string, content string) error {
	l, err := t.current(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(t.work)
	if err != nil {
		return err
	}
	defer root.Close()
	var written []string
	for _, file := range files {
		if info, err := root.Lstat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := root.WriteFile(file, []byte(content), 0o644); err != nil {
			return err
		}
		written, t.overwritten[file] = append(written, file), true
	}
	left, err := t.leftovers(ctx, l)
	if err != nil || len(left.found)+len(left.named)+len(left.bytecode) == 0 {
		return err
	}
	_, err = t.redate(ctx, left, written)
	return err
}
