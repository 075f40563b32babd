package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/git/weave"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// dirtyMessage is the message of the commit that SnapshotDirty makes.
const dirtyMessage = "Record uncommitted work"

// Logged is a commit in a history.
type Logged struct {
	ID, Parent sha.Commit // the first parent, or "" for a root
	Merged     string     // the other parents, with spaces between
	Author     string     // "Name <address>"
	Message    string
}

// Uncommitted reports whether SnapshotDirty made the commit.
func (c Logged) Uncommitted() bool { return c.Message == dirtyMessage }

var trailer = text.LazyRegexp(`(?m)^Hone-(Run|Plan-Origin): (\S+)$`)

// ByPlan is the Maker of a plan's draft.
const ByPlan = "plan"

// Maker returns the run that made the commit, ByPlan, or "" for a person.
func (c Logged) Maker() string {
	switch found := trailer().FindStringSubmatch(c.Message); {
	case found == nil:
		return ""
	case found[1] == "Run":
		return found[2]
	}
	return ByPlan
}

// Lacking returns the commits that tip has and all the bases lack, along first parents, oldest first.
func (r *Repo) Lacking(ctx context.Context, tip sha.Commit, bases ...string) ([]Logged, error) {
	args := []string{"log", "-z", "--first-parent", "--reverse", "--encoding=UTF-8", "--format=%H%n%P%n%an <%ae>%n%B", string(tip), "--not"}
	out, err := r.git().run(ctx, slices.Concat(args, bases, []string{"--"})...)
	var commits []Logged
	for _, record := range records(out) {
		if fields := strings.SplitN(record, "\n", 4); len(fields) == 4 {
			parent, merged, _ := strings.Cut(fields[1], " ")
			commits = append(commits, Logged{sha.Commit(fields[0]), sha.Commit(parent), merged, fields[2], strings.TrimSpace(fields[3])})
		}
	}
	return commits, err
}

// ReapplyRange is Reapply for all that differs between two commits. The same
// arguments always give the same commit.
func (r *Repo) ReapplyRange(ctx context.Context, from, to, onto sha.Commit) (Reapplied, error) {
	whole, err := r.Commit(ctx, string(to)+"^{tree}", from, "Carry a change")
	if err != nil {
		return Reapplied{}, err
	}
	return r.reapply(ctx, timeless, whole, onto)
}

// File is what a commit holds at a path. The zero value is no file.
type File struct {
	Mode string // in octal
	// ID names the content. Given to Compose without one, Content is stored.
	ID, Content string
}

// Regular reports whether the file is neither absent, a link nor a submodule.
func (f File) Regular() bool { return strings.HasPrefix(f.Mode, "100") }

// FileChange is one path that differs between two commits.
type FileChange struct {
	Path          string
	Before, After File
}

// FileChanges lists the paths that differ between two commits, without their content.
func (r *Repo) FileChanges(ctx context.Context, from, to sha.Commit) ([]FileChange, error) {
	out, err := r.git().run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", string(from), string(to), "--")
	file := func(mode, id string) File {
		if mode == "000000" {
			return File{}
		}
		return File{Mode: mode, ID: id}
	}
	var changes []FileChange
	for pair := range slices.Chunk(records(out), 2) {
		meta := strings.Fields(pair[0][1:]) // old mode, new mode, old id, new id, letter
		changes = append(changes, FileChange{pair[1], file(meta[0], meta[2]), file(meta[1], meta[3])})
	}
	return changes, err
}

// NetLines returns the lines added between two commits, less those removed.
func (r *Repo) NetLines(ctx context.Context, from, to sha.Commit) (int, error) {
	out, err := r.git().run(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", "--no-textconv", string(from), string(to), "--")
	s, _ := parseDiff(out)
	return s.Added - s.Removed, err
}

// Blob returns the content that id names.
func (r *Repo) Blob(ctx context.Context, id string) (string, error) {
	return r.git().run(ctx, "cat-file", "blob", id)
}

// Hunks returns the edits that turn one text file into another. Both need an
// ID, and the second its Content.
func (r *Repo) Hunks(ctx context.Context, before, after File) ([]weave.Hunk, error) {
	out, err := r.git().run(ctx, "diff", "--text", "--unified=0", "--inter-hunk-context=0", "--diff-algorithm=histogram",
		"--no-ext-diff", "--no-textconv", "--no-color", before.ID, after.ID)
	lines := slices.Collect(strings.Lines(after.Content))
	var hunks []weave.Hunk
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "@@ -") {
			fields := strings.Fields(line)
			start, removed := span(fields[1])
			from, added := span(fields[2])
			hunks = append(hunks, weave.Hunk{Start: start, Removed: removed, Added: lines[from : from+added]})
		}
	}
	return hunks, err
}

// span reads "-12,3" or "+7" as the number of lines before it, and its length.
func span(s string) (start, length int) {
	first, count, counted := strings.Cut(s[1:], ",")
	start, _ = strconv.Atoi(first)
	length = 1
	if counted {
		length, _ = strconv.Atoi(count)
	}
	return start - min(length, 1), length
}

// Compose makes a commit on base in which the given paths are replaced. It moves no
// ref, and the same arguments always give the same commit.
func (r *Repo) Compose(ctx context.Context, base sha.Commit, files map[string]File) (sha.Commit, error) {
	p, err := r.temporary(ctx)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(p.path)
	var entries []string
	for path, f := range files {
		switch {
		case f.Mode == "":
			// Removals go first, since a folder may take a file's place.
			entries = slices.Insert(entries, 0, fmt.Sprintf("0 %0*d\t%s", len(base), 0, path))
			continue
		case f.ID == "":
			f.ID, err = chomp(p.feed(ctx, f.Content, "hash-object", "-w", "--no-filters", "--stdin"))
			if err != nil {
				return "", err
			}
		}
		entries = append(entries, fmt.Sprintf("%s %s\t%s", f.Mode, f.ID, path))
	}
	if _, err := p.run(ctx, "read-tree", string(base)); err != nil {
		return "", err
	}
	if _, err := p.feed(ctx, nulTerminated(entries), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := chomp(p.run(ctx, "write-tree"))
	if err != nil {
		return "", err
	}
	return r.commit(ctx, timeless, tree, base, "Compose changes")
}
