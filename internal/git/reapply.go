package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

// Reapplied is the outcome of Reapply. Commit and Tree are set unless there
// are Conflicts or it is Empty.
type Reapplied struct {
	Commit    sha.Commit
	Tree      string
	Message   string // that of Commit
	Conflicts []string
	Empty     bool // the new base already holds the whole change
}

// Reapply makes the change of commit again on another base, like a cherry-pick
// without a work tree. It uses no merge driver and follows no rename: a file
// edited on one side and moved on the other is a conflict. The caller pins the result.
func (r *Repo) Reapply(ctx context.Context, commit, onto sha.Commit) (Reapplied, error) {
	return r.reapply(ctx, nil, commit, onto)
}

func (r *Repo) reapply(ctx context.Context, dates []string, commit, onto sha.Commit) (Reapplied, error) {
	p, err := r.temporary(ctx)
	if err != nil {
		return Reapplied{}, err
	}
	defer os.RemoveAll(p.path)
	if _, err := p.run(ctx, "read-tree", "-i", "-m", "--aggressive", string(commit)+"^", string(onto), string(commit)); err != nil {
		return Reapplied{}, err
	}
	if conflicts, err := p.mergeFiles(ctx); err != nil || len(conflicts) > 0 {
		return Reapplied{Conflicts: conflicts}, err
	}
	tree, err := chomp(p.run(ctx, "write-tree"))
	if err != nil {
		return Reapplied{}, err
	}
	if ontoTree, err := r.Git(ctx, "rev-parse", string(onto)+"^{tree}"); err != nil || tree == ontoTree {
		return Reapplied{Empty: err == nil}, err
	}
	raw, err := r.Git(ctx, "cat-file", "commit", string(commit))
	if err != nil {
		return Reapplied{}, err
	}
	_, message, _ := strings.Cut(raw, "\n\n")
	result, err := r.commit(ctx, dates, tree, onto, message)
	return Reapplied{Commit: result, Tree: tree, Message: message}, err
}

// versions are a path's entries in the common base, ours and theirs.
type versions [3]entry

// mergeFiles resolves the index's unmerged paths, and returns those it cannot.
func (p private) mergeFiles(ctx context.Context) (conflicts []string, err error) {
	out, err := p.run(ctx, "ls-files", "--unmerged", "-z")
	if err != nil || out == "" {
		return nil, err
	}
	unmerged := map[string]versions{}
	for _, line := range records(out) {
		meta, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(meta) // mode id stage
		v := unmerged[path]
		v[fields[2][0]-'1'] = parseEntry(fields[0], fields[1])
		unmerged[path] = v
	}
	var resolved []string
	for _, path := range slices.Sorted(maps.Keys(unmerged)) {
		merged, err := p.mergeFile(ctx, unmerged[path])
		if err != nil {
			return nil, err
		}
		if merged.id == "" {
			conflicts = append(conflicts, path)
		}
		resolved = append(resolved, fmt.Sprintf("%o %s\t%s", merged.mode, merged.id, path))
	}
	if len(conflicts) == 0 {
		_, err = p.feed(ctx, nulTerminated(resolved), "update-index", "-z", "--index-info")
	}
	return conflicts, err
}

// mergeFile returns the zero entry for a conflict.
func (p private) mergeFile(ctx context.Context, v versions) (entry, error) {
	if slices.ContainsFunc(v[:], func(e entry) bool { return e.mode != scope.Regular && e.mode != scope.Executable }) {
		return entry{}, nil
	}
	for i, name := range []string{"base", "ours", "theirs"} {
		content, err := p.run(ctx, "cat-file", "blob", v[i].id)
		if err != nil {
			return entry{}, err
		}
		if err := put(p.file(name), content); err != nil {
			return entry{}, err
		}
	}
	_, err := p.run(ctx, "merge-file", "--quiet", p.file("ours"), p.file("base"), p.file("theirs"))
	if failed(err) { // overlapping edits, or a binary file
		return entry{}, nil
	} else if err != nil {
		return entry{}, err
	}
	mode := v[1].mode
	if mode == v[0].mode {
		mode = v[2].mode
	}
	id, err := chomp(p.run(ctx, "hash-object", "-w", "--no-filters", p.file("ours")))
	return entry{mode, id}, err
}
