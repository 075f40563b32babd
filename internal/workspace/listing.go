package workspace

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/scope"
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
	commit     string
	paths      []string            // files and links, in git's order
	submodules []string            // likewise
	entries    map[string]entry    // both of the above
	folders    map[string][]string // the files and links directly in each; the root is ""
}

func (r *Repo) list(ctx context.Context, commit string) (*listing, error) {
	out, err := r.git().run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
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
		if strings.Contains("/"+path+"/", "/../") {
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
