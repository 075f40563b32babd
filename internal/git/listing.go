package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

// entry is a path's type and object in a commit. The zero entry is an absent path.
type entry struct {
	mode scope.Mode
	id   string
}

func parseEntry(mode, id string) entry {
	bits, _ := strconv.ParseUint(mode, 8, 32) // git wrote it
	return entry{scope.Mode(bits), id}
}

// listing is everything that a commit tracks.
type listing struct {
	commit     sha.Commit
	paths      []string            // files and links, sorted
	submodules []string            // likewise
	entries    map[string]entry    // both of the above
	folders    map[string][]string // the files and links directly in each; the root is ""
}

func (r *Repo) list(ctx context.Context, commit sha.Commit) (*listing, error) {
	out, err := r.git().run(ctx, "ls-tree", "-r", "-z", "--full-tree", string(commit))
	if err != nil {
		return nil, err
	}
	lines := records(out)
	l := &listing{
		commit:  commit,
		paths:   make([]string, 0, len(lines)),
		entries: make(map[string]entry, len(lines)),
		folders: map[string][]string{"": nil},
	}
	for _, line := range lines {
		meta, path, _ := strings.Cut(line, "\t") // mode type id<TAB>path
		mode, _, _ := strings.Cut(meta, " ")
		if escapes(path) {
			return nil, fmt.Errorf("commit %.12s holds the unsafe path %q; start from another commit", commit, path)
		}
		e := parseEntry(mode, meta[strings.LastIndexByte(meta, ' ')+1:])
		l.entries[path] = e
		if e.mode == scope.Repository {
			l.submodules = append(l.submodules, path)
			l.addFolder(path)
			continue
		}
		folder := parent(path)
		l.addFolder(folder)
		l.folders[folder] = append(l.folders[folder], path)
		l.paths = append(l.paths, path)
	}
	return l, nil
}

// moveTo updates l in place. Where a new listing is quicker or simpler, or would
// explain an error, it leaves l alone and returns false.
func (l *listing) moveTo(ctx context.Context, g git, commit sha.Commit) bool {
	const mostChanges = 200
	out, err := g.run(ctx, "diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", string(l.commit), string(commit), "--")
	fields := records(out) // ":oldmode newmode oldid newid status", then the path
	isUnusual := func(field string) bool { return escapes(field) || strings.Contains(field, "160000 ") }
	if err != nil || len(fields) > 2*mostChanges || slices.ContainsFunc(fields, isUnusual) {
		return false
	}
	var removedFolders []string
	for pair := range slices.Chunk(fields, 2) {
		switch meta, path := strings.Fields(pair[0]), pair[1]; {
		case meta[0] == ":040000" && meta[4] == "D":
			removedFolders = append(removedFolders, path)
		case meta[0] != ":040000" && meta[1] != "040000":
			l.set(path, parseEntry(meta[1], meta[3]))
		}
	}
	for _, folder := range removedFolders {
		delete(l.folders, folder)
	}
	l.commit = commit
	return true
}

// set adds or changes a file or link, or with a zero mode removes it.
func (l *listing) set(path string, e entry) {
	folder := parent(path)
	i, present := slices.BinarySearch(l.paths, path)
	l.entries[path] = e
	switch {
	case present && e.mode == 0:
		delete(l.entries, path)
		l.paths = slices.Delete(l.paths, i, i+1)
		l.folders[folder] = slices.DeleteFunc(l.folders[folder], func(file string) bool { return file == path })
	case !present:
		l.addFolder(folder)
		l.paths = slices.Insert(l.paths, i, path)
		l.folders[folder] = append(l.folders[folder], path)
	}
}

// escapes spots a path that only a hand-made tree can hold.
func escapes(path string) bool { return strings.Contains("/"+path+"/", "/../") }

func (l *listing) addFolder(folder string) {
	for ; !l.hasFolder(folder); folder = parent(folder) {
		l.folders[folder] = nil
	}
}

func (l *listing) hasFolder(path string) bool {
	_, ok := l.folders[path]
	return ok
}

func (l *listing) hasFile(path string) bool {
	e, ok := l.entries[path]
	return ok && e.mode != scope.Repository
}

// parent is path.Dir with "" for the root.
func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// differences returns, by path, what must be done to l's files to get to's.
func (l *listing) differences(to *listing) map[string]difference {
	differences := map[string]difference{}
	for path := range l.entries {
		if _, ok := to.entries[path]; !ok {
			differences[path] = difference{path: path, onDisk: 'D'}
		}
	}
	for path, e := range to.entries {
		if l.entries[path] != e {
			differences[path] = difference{path: path, onDisk: 'M'}
		}
	}
	return differences
}
