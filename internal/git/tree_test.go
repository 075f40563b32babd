package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestCheckoutUndoesAnything(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	outside := gittest.At(t, t.TempDir())
	outside.Write("util.py", "precious\n")
	for _, script := range []string{
		"mkdir build src/__pycache__ empty; echo >build/out; echo >src/__pycache__/main.pyc; echo >run.log",
		"git init -q src; git init -q nested; mkfifo pipe",
		"rm src/main.py; mkdir -p src/main.py/x; rm -r src/lib; echo >src/lib",
		"rm -r src/lib; ln -s '" + outside.Dir + "' src/lib",
		"echo '* eol=crlf' >.gitattributes; rm src/main.py",
		"mkdir -p a/b; echo >a/b/c; echo >src/x; chmod 0 a/b a src/lib; chmod 500 src; chmod -x verify.sh",
		"echo >x; git add x; git stash -q; git checkout -qb mine; git config core.x y; : >.git/index.lock",
		"rm -rf .git; ln -s '" + outside.Dir + "' .git",
		"cd ..; rm -rf work; ln -s '" + outside.Dir + "' work",
	} {
		f.sh(script)
		f.checkout(f.base)
		equal(t, f.files(), project)
		equal(t, f.work.Sh("./verify.sh; git status --porcelain --ignored; git for-each-ref; git rev-parse HEAD"), "1\n"+string(f.base))
	}
	equal(t, readAll(t, outside.Dir), map[string]string{"util.py": "precious\n"})
}

func TestGitWorksInATreeAndCannotReachTheUser(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	user.Git("tag", "-a", "-m", "One", "v1")
	user.Git("branch", "precious")
	f := over(t, user, TreeSpec{})
	f.checkout(f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit)
	before := readAll(t, user.Dir)

	equal(t, f.work.Sh("git rev-parse --show-toplevel; git describe --dirty --abbrev=0; git remote; git diff-index HEAD"), f.tree.Path()+"\nv1")
	f.sh("echo >src/main.py; git stash -q; git tag -d v1; ! git branch -D precious; git commit -q --allow-empty -m x; git gc -q --prune=now")
	equal(t, readAll(t, user.Dir), before)
}

func TestEachVersionOfAFileGetsALaterSecond(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	second := func(name string) int64 {
		info, err := os.Stat(f.work.Path(name))
		check(t, err)
		return info.ModTime().Unix()
	}
	other := f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit
	last, untouched := second("src/main.py"), second("verify.sh")
	for i, commit := range []string{string(f.base), string(other), string(f.base), string(other), string(f.base)} {
		if i == 3 {
			f.reopen()
		}
		f.checkout(sha.Commit(commit))
		if second("src/main.py") <= last {
			t.Fatalf("checkout %d left the time at or before %d", i, last)
		}
		last = second("src/main.py")
	}
	f.checkout(f.base)
	equal(t, []int64{second("src/main.py"), second("verify.sh")}, []int64{last, untouched})
}

func TestTampered(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh("echo >output; touch verify.sh; echo 'a = 1' >src/main.py")
	equal(t, f.tampered(), nil)
	f.sh("echo 'a = 2' >src/main.py; rm src/lib/util.py; git commit -qam hide")
	f.reopen()
	equal(t, f.tampered(), []string{"src/lib/util.py", "src/main.py"})
}

func (f *fixture) tampered() []string {
	f.Helper()
	paths, err := f.tree.Tampered(f.Context())
	check(f, err)
	return paths
}

func TestSetUpIsSparedUntilALockfileChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	needs := func(commit sha.Commit) bool {
		needed, err := f.tree.NeedsSetup(t.Context(), commit)
		check(t, err)
		return needed
	}
	equal(t, needs(f.base), true)
	f.sh("mkdir -p env src/__pycache__; echo 1 >env/tool; echo 2 >'src/gen [1].py'; echo >src/__pycache__/a.pyc")
	check(t, f.tree.Spare(t.Context()))
	f.reopen()

	edited := f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit
	locked := f.attempt(map[string]string{"src/main.py": "a = 2\n", "src/uv.lock": "x\n"}).Commit
	f.checkout(f.base)
	equal(t, f.files(), with(project, "env/tool", "1\n", "src/gen [1].py", "2\n"))
	equal(t, []bool{needs(f.base), needs(edited), needs(locked)}, []bool{false, false, true})

	f.reopen()
	equal(t, needs(f.base), true) // the set-up for locked may have got half way
	check(t, f.tree.Spare(t.Context()))
	equal(t, needs(f.base), false)
	f.sh("rm -r env")
	equal(t, needs(f.base), true)
}

func TestCopiesAndLinks(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	user.Write("node_modules/dep/run", "#!/bin/sh\necho dep\n")
	user.Write("data/big/set", "rows\n")
	user.Sh(`ln -s ../src node_modules/relative; ln -s "$PWD/src" node_modules/absolute`)
	before := readAll(t, user.Dir, ".git")
	f := over(t, user, TreeSpec{Copy: []string{"./node_modules/"}, Link: []string{user.Path("data/big")}})

	f.sh("echo >node_modules/cache")
	f.checkout(f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit)
	equal(t, f.work.Sh("node_modules/dep/run; cat node_modules/*e/main.py data/big/set; git status -s"), "dep\na = 2\na = 2\nrows")

	f.sh("rm -r node_modules data/big; mkdir data/big; echo fake >data/big/set; echo >data/stray")
	f.checkout(f.base)
	equal(t, f.work.Sh("node_modules/dep/run; cat data/big/set; ls data"), "dep\nrows\nbig")

	check(t, f.tree.Remove())
	equal(t, exists(f.spec.Dir), false)
	equal(t, readAll(t, user.Dir, ".git"), before)
}

func TestCheckExtras(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	user.Write(".venv/pyvenv.cfg", "")
	user.Write("data/set", "")
	repo := discover(t, user.Dir)
	check(t, repo.CheckExtras([]string{"data/"}, nil, []string{"not/yet"}))
	for path, want := range map[string]string{
		"absent": "does not exist", "src": "tracked", ".venv": "--setup", "data/set": "overlaps",
		"../x": "below its root", t.TempDir(): "below its root", ".": "below its root", ".git/hooks": "below its root",
	} {
		wantError(t, repo.CheckExtras([]string{"data"}, []string{path}, nil), want)
		if path != "absent" && path != ".venv" {
			wantError(t, repo.CheckExtras([]string{"data"}, nil, []string{path}), want)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestOpenTreeRepairsWhatAKillLeaves(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	user.Write("data/set", "rows\n")
	f := over(t, user, TreeSpec{Copy: []string{"data"}})
	for _, damage := range []string{
		"touch git/index.lock git/snapshot-index.lock; echo torn >git/snapshot-index",
		"echo torn >git/index; echo torn >work/src/main.py",
		"printf '{\"comm' >checkout.json; : >setup.json; : >git/config; rm git/HEAD",
		"mv work/data copying; : >copying/set",
		"rm -r git",
		": >git/index",
		"mv work removed",
	} {
		gittest.At(t, f.spec.Dir).Sh(damage)
		f.reopen()
		f.checkout(f.base)
		equal(t, f.files(), with(project, "data/set", "rows\n"))
		f.attempt(map[string]string{"src/main.py": "a = 2\n"})
	}
}

func TestTreesWorkConcurrently(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var group errgroup.Group
	for slot := range 4 {
		dir := t.TempDir()
		group.Go(func() error {
			ctx := t.Context()
			tree, err := f.repo.OpenTree(ctx, TreeSpec{Dir: dir, Editable: true})
			if err != nil {
				return err
			}
			if err := tree.Checkout(ctx, f.base); err != nil {
				return err
			}
			if err := put(filepath.Join(tree.Path(), "src/main.py"), fmt.Sprint(slot%2)); err != nil {
				return err
			}
			_, err = tree.Snapshot(ctx, SnapshotRequest{Base: f.base, Message: "Try", Ref: fmt.Sprint("refs/hone/run/", slot), Rules: srcOnly})
			return err
		})
	}
	check(t, group.Wait())
	equal(t, f.user.Sh("for i in 0 1 2 3; do git show refs/hone/run/$i:src/main.py; done; git fsck --no-dangling"), "0101")
}

func TestSnapshotReopensAClosedTree(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh("echo 2 >src/main.py; chmod 0 .")
	equal(t, f.snapshot().Files, []string{"src/main.py"})
	// Root can enter any folder, so for root only the mode tells.
	info, err := os.Stat(f.work.Dir)
	check(t, err)
	equal(t, info.Mode().Perm(), 0o700)
}
