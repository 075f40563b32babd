package measure

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/scope"
)

// outsidePath is a file or folder outside the trees that the commands name.
type outsidePath struct {
	path             string
	folder, inVerify bool
	// newest is when it had last been written, when the watch began.
	newest time.Time
}

type outsidePaths []outsidePath

// watchOutside starts to watch the places where the commands might build.
func (l *Lab) watchOutside(ctx context.Context, j bench.Job, files []string) (watched outsidePaths) {
	// The baseline's builds have written to any such place.
	since := time.Now().AddDate(0, 0, -7)
	inVerify := l.namedOutside(ctx, j, l.Commands.Verify, files)
	named := slices.Concat(inVerify, l.namedOutside(ctx, j, l.Commands.Build, files))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(named))) {
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		if newest := lastWritten(path); newest.After(since) {
			watched = append(watched, outsidePath{path, info.IsDir(), slices.Contains(inVerify, path), newest})
		}
	}
	return watched
}

// restart starts the watch again.
func (paths outsidePaths) restart() {
	for i, p := range paths {
		paths[i].newest = lastWritten(p.path)
	}
}

// written returns the paths that have been written since the watch began.
func (paths outsidePaths) written() outsidePaths {
	return slices.DeleteFunc(slices.Clone(paths), func(p outsidePath) bool { return lastWritten(p.path).Equal(p.newest) })
}

// namedOutside returns what looks like a path outside the trees, in a command or
// in a file that it names, whatever its language. A wrong guess is never written, and so does no harm.
func (l *Lab) namedOutside(ctx context.Context, j bench.Job, command string, files []string) (paths []string) {
	const mostBytes = 256 << 10
	site, take := l.Trees.Site, j.Takes[0]
	read := site.Reader(ctx, take.Commit)
	source := command
	for _, file := range scope.Yardstick([]string{command}, files, read) {
		if len(source) > mostBytes {
			break
		}
		content, _ := read(file)
		source += "\n" + content[:min(len(content), mostBytes)]
	}
	ofTree := l.Trees.Environ(l.verify(j, take))
	source = os.Expand(strings.ReplaceAll(source, "~/", "$HOME/"), func(name string) string {
		// PWD and TMPDIR lead to another place in each tree.
		for _, entry := range slices.Backward(ofTree) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok && name != "PWD" && name != "TMPDIR" {
				return value
			}
		}
		return "unknown"
	})
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n'`=:;,|&<>()[]", r) }
	paths = strings.FieldsFunc(strings.ReplaceAll(source, `"`, ""), isSeparator)
	for _, call := range scope.Calls(command, files, read) {
		for _, folder := range filepath.SplitList(site.Getenv("PATH")) {
			paths = append(paths, filepath.Join(folder, call[0]))
		}
	}
	trees := filepath.Dir(filepath.Dir(l.sides[take.Tree].tree.Path()))
	return slices.DeleteFunc(paths, func(path string) bool {
		within := func(folder string) bool { return host.Within(folder, path) }
		holds := func(folder string) bool { return host.Within(path, folder) }
		// Folders that everything writes to say nothing about these commands.
		return !filepath.IsAbs(path) || slices.ContainsFunc([]string{trees, "/dev", "/proc", "/sys"}, within) ||
			slices.ContainsFunc([]string{trees, site.Root(), site.Getenv("HOME"), site.Getenv("TMPDIR"), "/tmp", "/var/tmp"}, holds)
	})
}

// lastWritten returns the newest time in a file or folder, looking at its upper levels only if it is large.
func lastWritten(path string) (newest time.Time) {
	const mostEntries = 20000
	for queue, seen := []string{path}, 0; len(queue) > 0 && seen < mostEntries; queue, seen = queue[1:], seen+1 {
		stat := os.Lstat
		if seen == 0 {
			stat = os.Stat
		}
		info, err := stat(queue[0])
		if err != nil {
			continue
		}
		if info.ModTime().After(newest) {
			newest = info.ModTime()
		}
		if info.Mode().Type() == fs.ModeDir && len(queue) < mostEntries {
			entries, _ := os.ReadDir(queue[0]) // what cannot be read is not watched
			for _, entry := range entries {
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			}
		}
	}
	return newest
}
