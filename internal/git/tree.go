package git

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/text/sha"
)

// TreeSpec describes a tree.
type TreeSpec struct {
	Dir      string // hone's own folder for this tree, outside the repository; required
	Editable bool   // an agent works here, and Snapshot is allowed
	// Copy and Link name untracked paths of the user's checkout. The tree gets
	// its own copy of the first, and a symbolic link to the second.
	Copy, Link []string
	// Cache names untracked paths of the tree that outlast a Checkout.
	Cache []string
}

// Tree is a persistent checkout that hone controls. Its folder holds:
//
//	work/          the files, and a disposable .git for whatever runs there
//	git/           hone's private git directory
//	checkout.json  the commit last checked out; incomplete while that is under way
//	setup.json     what set-up left in work/
//	busy           there while commands run that may build
//	aside/         caches, while a command is tried without them
//	stamps, temp.json, copies/  what a Start knows, and needs to put back
//	modules/       the same for each submodule, whose files lie within work/
type Tree struct {
	repo    *Repo
	spec    TreeSpec
	work    string
	private private
	clone   clone

	head    sha.Commit // "" unless the last Checkout completed
	clock   clock
	setup   setupRecord
	listed  *listing
	folders folderCache
	modules map[string]*Tree // by path; nil for a submodule that stays empty

	found       []string        // see KeepCaches
	doubted     bool            // a build was killed, or holds a file that an agent added
	overwritten map[string]bool // since the last Checkout
}

// OpenTree creates a tree, or reopens one and clears what a killed hone left in
// it. It leaves the files alone, so an agent's edits await their Snapshot; a
// new tree is empty until its first Checkout.
func (r *Repo) OpenTree(ctx context.Context, spec TreeSpec) (*Tree, error) {
	if spec.Dir == "" {
		return nil, errors.New("a tree needs a folder")
	}
	var err error
	spec.Copy, err = r.relative("--copy", spec.Copy)
	if err != nil {
		return nil, err
	}
	spec.Link, err = r.relative("--link", spec.Link)
	if err != nil {
		return nil, err
	}
	spec.Cache, err = r.relative("--cache", spec.Cache)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(spec.Dir, 0o700); err != nil {
		return nil, err
	}
	spec.Dir, err = realPath(spec.Dir)
	if err != nil {
		return nil, err
	}
	if within(spec.Dir, r.Root) {
		return nil, fmt.Errorf("hone's folder %s holds the repository itself; set HONE_HOME to another place", spec.Dir)
	}
	t, err := r.openTree(ctx, spec, filepath.Join(spec.Dir, "work"))
	if err != nil {
		return nil, err
	}
	return t, t.ensureWork()
}

func (r *Repo) openTree(ctx context.Context, spec TreeSpec, work string) (*Tree, error) {
	t := &Tree{repo: r, spec: spec, work: work, folders: folderCache{}, modules: map[string]*Tree{}, overwritten: map[string]bool{}}
	var err error
	t.private, err = r.openPrivate(ctx, t.file("git"), work)
	if err != nil {
		return nil, err
	}
	t.clone, err = r.newClone(ctx)
	if err != nil {
		return nil, err
	}
	t.setup = load[setupRecord](t.file(setupFile))
	t.doubted = exists(t.file(busyFile))
	last := load[checkoutRecord](t.file(checkoutFile))
	t.clock = clock{seconds: map[string]int64{}, floor: last.Clock, latest: last.Clock}
	if exists(t.private.file("index")) {
		t.head = last.Commit
	}
	return t, errors.Join(t.private.setHead(t.head), t.private.exclude(r, t.kept()))
}

// IsTree reports whether dir is the Path of a tree that has been checked out.
func IsTree(dir string) bool {
	return filepath.Base(dir) == "work" && exists(filepath.Join(filepath.Dir(dir), checkoutFile))
}

// Path returns the folder that commands run in.
func (t *Tree) Path() string { return t.work }

// Head returns the commit of the last Checkout, or "" if that did not complete.
func (t *Tree) Head() sha.Commit { return t.head }

// Remove deletes the tree. Linked paths are not followed.
func (t *Tree) Remove() error {
	t.head = ""
	// The records go first, so that a half-removed tree claims nothing.
	if err := errors.Join(removeAll(t.file(setupFile)), removeAll(t.file(checkoutFile)), removeAll(t.file("modules"))); err != nil {
		return err
	}
	// A copy is taken for whole if it is there at all, so it leaves in one step.
	if trash := t.file("removed"); removeAll(trash) == nil && exists(t.work) {
		if err := os.Rename(t.work, trash); err != nil {
			return err
		}
	}
	return removeAll(t.spec.Dir)
}

func (t *Tree) file(name string) string { return filepath.Join(t.spec.Dir, name) }

func (t *Tree) abs(path string) string { return t.work + "/" + path }

// ensureWork restores the work folder itself, which a command may have removed,
// closed to its owner or replaced with a link.
func (t *Tree) ensureWork() error {
	if isFolder(t.work) {
		return reopen(t.work)
	}
	if err := removeAll(t.work); err != nil {
		return err
	}
	return os.MkdirAll(t.work, 0o755)
}

// list keeps one listing and moves it from commit to commit, which differ little.
// The result is valid until the next call.
func (t *Tree) list(ctx context.Context, commit sha.Commit) (*listing, error) {
	if t.listed != nil && (t.listed.commit == commit || t.listed.moveTo(ctx, t.private.withoutIndex(), commit)) {
		return t.listed, nil
	}
	var err error
	t.listed, err = t.repo.list(ctx, commit)
	return t.listed, err
}

// current lists the commit that is checked out.
func (t *Tree) current(ctx context.Context) (*listing, error) {
	if t.head == "" {
		return nil, fmt.Errorf("no commit is checked out in %s", t.work)
	}
	return t.list(ctx, t.head)
}

// eachModule calls do for the tree of every submodule of l that has one.
func (t *Tree) eachModule(ctx context.Context, l *listing, do func(path string, module *Tree) error) error {
	for _, path := range l.submodules {
		module, known := t.modules[path]
		if !known {
			sub, err := t.repo.submodule(ctx, path, sha.Commit(l.entries[path].id))
			if err == nil && sub != nil {
				dir := t.file(fmt.Sprintf("modules/%.8x", sha256.Sum256([]byte(path))))
				module, err = sub.openTree(ctx, TreeSpec{Dir: dir}, t.abs(path))
			}
			if err != nil {
				return fmt.Errorf("submodule %q: %w", path, err)
			}
			t.modules[path] = module
		}
		if module != nil {
			if err := do(path, module); err != nil {
				return fmt.Errorf("submodule %q: %w", path, err)
			}
		}
	}
	return nil
}

// within reports whether path is folder or lies below it.
func within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}

// load reads a record. One that is missing or torn is the zero record, which
// always means that the work it describes must be done again.
func load[T any](path string) T {
	var record, zero T
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &record) != nil {
		return zero
	}
	return record
}

func store(path string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return put(path, string(data))
}
