package git

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

var project = map[string]string{
	".gitignore":       "build/\n*.log\nnode_modules/\ndata/\n",
	"verify.sh":        "#!/bin/sh\necho 1\n",
	"src/main.py":      "a = 1\n",
	"src/lib/util.py":  "b = 1\n",
	"src/main_test.py": "assert a\n",
}

const attemptRef = "refs/hone/run/1"

var srcOnly = scope.Rules{Allow: []string{"src"}}

// fixture is a user's repository with one tree checked out at its HEAD.
type fixture struct {
	*testing.T
	user *gittest.Repo
	repo *Repo
	base sha.Commit
	spec TreeSpec
	tree *Tree
	work *gittest.Repo
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return over(t, gittest.New(t, project), TreeSpec{})
}

func over(t *testing.T, user *gittest.Repo, spec TreeSpec) *fixture {
	t.Helper()
	spec.Dir, spec.Editable = t.TempDir(), true
	f := &fixture{T: t, user: user, base: sha.Commit(user.Head()), spec: spec}
	f.reopen()
	f.checkout(f.base)
	return f
}

// reopen forgets everything in memory, as a new process would.
func (f *fixture) reopen() {
	f.Helper()
	f.repo = discover(f, f.user.Dir)
	var err error
	f.tree, err = f.repo.OpenTree(f.Context(), f.spec)
	check(f, err)
	f.work = gittest.At(f, f.tree.Path())
}

func (f *fixture) checkout(commit sha.Commit) {
	f.Helper()
	check(f, f.tree.Checkout(f.Context(), commit))
}

func (f *fixture) snapshot() Snapshot {
	f.Helper()
	snapshot, err := f.tree.Snapshot(f.Context(), SnapshotRequest{Base: f.base, Message: "Try", Ref: attemptRef, Rules: srcOnly})
	check(f, err)
	return snapshot
}

// attempt writes files and expects exactly them to be recorded.
func (f *fixture) attempt(files map[string]string) Snapshot {
	f.Helper()
	for name, content := range files {
		f.work.Write(name, content)
	}
	snapshot := f.snapshot()
	if snapshot.Commit == "" {
		f.Fatalf("nothing was recorded: %+v", snapshot.Violation)
	}
	equal(f, snapshot.Files, slices.Sorted(maps.Keys(files)))
	return snapshot
}

func (f *fixture) sh(script string) {
	f.Helper()
	f.work.Sh(script)
}

// files returns the content of the tree, without its own .git.
func (f *fixture) files() map[string]string {
	f.Helper()
	return readAll(f, f.tree.Path(), ".git")
}

// readAll returns everything below dir but skipped. Links and empty folders show as such.
func readAll(t testing.TB, dir string, skipped ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		switch {
		case slices.Contains(skipped, name):
			return fs.SkipDir
		case entry.IsDir():
			if entries, _ := os.ReadDir(path); len(entries) == 0 {
				files[name] = "(empty)"
			}
		case entry.Type().IsRegular():
			data, err := os.ReadFile(path)
			files[name] = string(data)
			return err
		default:
			target, _ := os.Readlink(path)
			files[name] = "-> " + target
		}
		return nil
	}))
	return files
}

func with(base map[string]string, pairs ...string) map[string]string {
	files := maps.Clone(base)
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = pair[1]
	}
	return files
}

func discover(t testing.TB, dir string) *Repo {
	t.Helper()
	repo, err := Discover(t.Context(), dir)
	check(t, err)
	return repo
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}
