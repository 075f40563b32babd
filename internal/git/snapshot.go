package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

// SnapshotRequest says how to record an attempt. All fields are required.
type SnapshotRequest struct {
	// Base is the commit to compare with and build on. It is usually the one
	// checked out; in a rework, that is an earlier attempt on Base.
	Base    sha.Commit
	Message string
	Ref     string
	Rules   scope.Rules
}

// Snapshot is a recorded attempt.
type Snapshot struct {
	// Commit is one commit on the base, pinned at the request's ref. It and Tree
	// are empty when nothing changed, or a Violation refused the attempt.
	Commit         sha.Commit
	Tree           string
	Files          []string // the changed paths, also of a refused attempt
	Added, Removed int      // lines
	Patch          string
	Weakening      scope.Weakening
	Violation      *scope.Violation
}

// Snapshot records the tree's files, whatever was done to its own .git.
// Ignored files, litter and kept paths are no part of an attempt. Paths, modes
// and sizes are judged before git stores a byte. The files stay as they are, so
// an agent can go on from them and Snapshot can be repeated.
func (t *Tree) Snapshot(ctx context.Context, req SnapshotRequest) (Snapshot, error) {
	if !t.spec.Editable {
		return Snapshot{}, fmt.Errorf("%s is not an editable tree", t.work)
	}
	head, err := t.current(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	edits, err := t.edits(ctx, head, "--untracked-files=all")
	if err != nil {
		return Snapshot{}, err
	}
	changes, err := t.changes(ctx, head, req.Base, edits)
	if err != nil || len(changes) == 0 {
		return Snapshot{}, err
	}
	if violation := req.Rules.Check(changes); violation != nil {
		return refused(changes, violation), nil
	}
	tree, err := t.record(ctx, edits)
	if err != nil {
		return Snapshot{}, err
	}
	// The commit is made while the diff is judged; unpinned, it is only garbage.
	var commit sha.Commit
	var committing errgroup.Group
	committing.Go(func() (err error) {
		commit, err = t.repo.Commit(ctx, tree, req.Base, req.Message)
		return err
	})
	snapshot, err := t.judgeDiff(ctx, req, tree, changes)
	if err := cmp.Or(committing.Wait(), err); err != nil {
		return Snapshot{}, err
	}
	if snapshot.Violation != nil || len(snapshot.Files) == 0 {
		return snapshot, nil
	}
	if err := t.repo.Pin(ctx, req.Ref, commit); err != nil {
		return Snapshot{}, err
	}
	snapshot.Commit, snapshot.Tree = commit, tree
	return snapshot, nil
}

// judgeDiff describes what git stored, and checks what only the content can show.
func (t *Tree) judgeDiff(ctx context.Context, req SnapshotRequest, tree string, changes []scope.Change) (Snapshot, error) {
	// With --text, neither an attribute nor a NUL byte hides a suppression.
	out, err := t.private.withoutIndex().run(ctx, "diff-tree", "-r", "-z", "--numstat", "--patch", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", string(req.Base), tree, "--")
	if errors.Is(err, errTooMuchOutput) {
		largest := slices.MaxFunc(changes, func(a, b scope.Change) int { return cmp.Compare(a.Size, b.Size) })
		return refused(changes, scope.Refusal(largest.Path, "is part of a diff too large to check")), nil
	}
	if err != nil || out == "" {
		return Snapshot{}, err
	}
	snapshot, patch := parseDiff(out)
	for _, file := range snapshot.Files {
		if !slices.ContainsFunc(changes, func(c scope.Change) bool { return c.Path == file }) {
			return refused(changes, scope.Refusal(file, "changed while the attempt was being recorded")), nil
		}
	}
	snapshot.Patch, snapshot.Weakening = patch, scope.Weakened(patch)
	if !req.Rules.AllowSuppressions {
		snapshot.Violation = scope.Suppressions(patch)
	}
	return snapshot, nil
}

func refused(changes []scope.Change, violation *scope.Violation) Snapshot {
	snapshot := Snapshot{Violation: violation}
	for _, change := range changes[:min(len(changes), scope.MaxFiles)] {
		snapshot.Files = append(snapshot.Files, change.Path)
	}
	return snapshot
}

// changes describes, sorted by path, how the tree differs from baseCommit: by
// the edits, and by whatever the commit that is checked out had changed.
func (t *Tree) changes(ctx context.Context, head *listing, baseCommit sha.Commit, edits []difference) ([]scope.Change, error) {
	base, differences, err := head, map[string]difference{}, error(nil)
	if baseCommit != head.commit {
		base, err = t.repo.list(ctx, baseCommit)
		if err != nil {
			return nil, err
		}
		differences = base.differences(head)
	}
	for _, edit := range edits {
		differences[strings.TrimSuffix(edit.path, "/")] = edit
	}
	err = t.eachModule(ctx, head, func(path string, module *Tree) error {
		tampered, err := module.Tampered(ctx)
		if len(tampered) > 0 {
			differences[path] = difference{path: path, onDisk: 'M'}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var changes []scope.Change
	for _, path := range slices.Sorted(maps.Keys(differences)) {
		change, err := t.describe(differences[path], base.entries[path])
		if err != nil {
			return nil, err
		}
		if change.OldMode != 0 || change.NewMode != 0 {
			changes = append(changes, change)
		}
	}
	return changes, t.addOldSizes(ctx, base, changes)
}

// addOldSizes asks for the sizes in base only when the limit on growth is in doubt.
func (t *Tree) addOldSizes(ctx context.Context, base *listing, changes []scope.Change) error {
	var total int64
	var modified []*scope.Change
	var ids strings.Builder
	for i, change := range changes {
		total += change.Size
		if change.Status == scope.Modified && change.OldMode != scope.Repository {
			modified = append(modified, &changes[i])
			ids.WriteString(base.entries[change.Path].id + "\n")
		}
	}
	if total <= scope.MaxBytes || len(modified) == 0 {
		return nil
	}
	out, err := t.private.feed(ctx, ids.String(), "cat-file", "--batch-check=%(objectsize)")
	for i, size := range strings.Fields(out) {
		if err == nil {
			modified[i].OldSize, err = strconv.ParseInt(size, 10, 64)
		}
	}
	return err
}

// record stores the edits through a second index, so that the tree's own goes
// on describing the last Checkout.
func (t *Tree) record(ctx context.Context, edits []difference) (tree string, err error) {
	index := t.private.file("snapshot-index")
	if err := errors.Join(removeAll(index), removeAll(index+".lock")); err != nil {
		return "", err
	}
	// Git replaces an index and never writes into it, so a link is as good as a copy.
	if os.Link(t.private.file("index"), index) != nil {
		if err := copyIndex(t.private.file("index"), index); err != nil {
			return "", err
		}
	}
	return writeTree(ctx, t.private.with("GIT_INDEX_FILE="+index), edits)
}
