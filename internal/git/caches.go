package git

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/scope"
)

// Bytecode is the cache that stands for Python's compiled files in every tracked folder.
const Bytecode = "__pycache__"

// builder says how far the tool that fills a folder notices changes by itself.
type builder int

const (
	// unknown is no tool that hone recognises.
	unknown builder = iota
	// plain may know no more than a handwritten Makefile does.
	plain
	// configured follows headers, but remembers the settings of an earlier recipe.
	configured
	// complete notices every change of a file's time.
	complete
)

// builderOf recognises build output by what tools put in it, or call it.
func builderOf(folder string) builder {
	holds := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return exists(folder + "/" + name) })
	}
	name := path.Base(folder)
	switch {
	case holds("pyvenv.cfg"): // it may be tagged as a cache, but holds an installed copy of the code
		return unknown
	case holds("CMakeCache.txt", "build.ninja"):
		return configured
	case holds("CACHEDIR.TAG", ".rustc_info.json", "project.assets.json"),
		slices.Contains([]string{".gradle", ".zig-cache", "zig-cache", "dist-newstyle", ".stack-work"}, name),
		name == "build" && holds("../build.gradle", "../build.gradle.kts"),
		name == "_build" && holds("../dune-project", "../mix.exs"),
		name == ".build" && holds("../Package.swift"):
		return complete
	case name == "target":
		return plain
	}
	return unknown
}

// KeepCaches says which of the folders that FindCaches returned, here or in
// another tree, outlast a Checkout from now on.
func (t *Tree) KeepCaches(found []string) { t.found = found }

// FindCaches returns the ignored folders of build output that the tree holds
// and does not keep yet. If nothing but a build has run since the Checkout,
// every ignored folder counts; otherwise only those of a known tool do.
func (t *Tree) FindCaches(ctx context.Context, onlyBuilt bool) ([]string, error) {
	l, err := t.current(ctx)
	if err != nil {
		return nil, err
	}
	left, err := t.leftovers(ctx, l)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, stray := range left.strays {
		found = append(found, t.outputIn(stray, onlyBuilt, 2)...)
	}
	if len(found) > 0 {
		out, err := t.private.run(ctx, slices.Concat([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, found)...)
		if err != nil {
			return nil, err
		}
		unignored := records(out)
		found = slices.DeleteFunc(found, func(folder string) bool {
			return slices.ContainsFunc(unignored, func(file string) bool { return within(folder, file) })
		})
	}
	if slices.ContainsFunc(left.strays, func(stray string) bool { return path.Base(stray) == Bytecode }) {
		found = append(found, Bytecode)
	}
	slices.Sort(found)
	return found, nil
}

// outputIn looks for build output in an untracked path, down to depth folders below it.
func (t *Tree) outputIn(folder string, onlyBuilt bool, depth int) (found []string) {
	if !isFolder(t.abs(folder)) || scope.Litter(folder) || exists(t.abs(folder+"/pyvenv.cfg")) || path.Base(folder) == "node_modules" {
		return nil
	}
	if onlyBuilt || builderOf(t.abs(folder)) != unknown {
		return []string{folder}
	}
	if depth > 0 {
		entries, _ := readFolder(t.abs(folder)) // what cannot be read is not kept
		for _, entry := range entries {
			if entry.IsDir() {
				found = append(found, t.outputIn(folder+"/"+entry.Name(), false, depth-1)...)
			}
		}
	}
	return found
}

// ToolsOwnCaches reports whether every cache that was found is made and looked
// after by a tool, and none by a script that may expect to start afresh.
func (t *Tree) ToolsOwnCaches() bool {
	return !slices.ContainsFunc(t.found, func(folder string) bool { return folder != Bytecode && builderOf(t.abs(folder)) != complete })
}

// WithoutCaches calls do with the folders of build output that were found set
// aside, and then puts them back. If there are none, it does not call do.
func (t *Tree) WithoutCaches(ctx context.Context, do func() error) error {
	l, err := t.current(ctx)
	if err != nil {
		return err
	}
	left, err := t.leftovers(ctx, l)
	if err != nil || len(left.found) == 0 {
		return err
	}
	aside := t.file("aside")
	if err := errors.Join(removeAll(aside), os.Mkdir(aside, 0o700)); err != nil {
		return err
	}
	for i, folder := range left.found {
		if err := os.Rename(t.abs(folder), aside+"/"+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	err = do()
	for i, folder := range left.found {
		// If a command removed or replaced a folder on the way there, the cache is lost, which only costs a build.
		if above, _ := realPath(t.abs(parent(folder))); above == path.Clean(t.abs(parent(folder))) {
			err = errors.Join(err, removeAll(t.abs(folder)), os.Rename(aside+"/"+strconv.Itoa(i), t.abs(folder)))
		}
	}
	return err
}
