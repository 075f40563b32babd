package git

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestDiscover(t *testing.T) {
	t.Parallel()
	user, elsewhere := gittest.New(t, project), gittest.At(t, t.TempDir())
	user.Git("worktree", "add", "-q", elsewhere.Path("linked"))
	check(t, os.Symlink(user.Path("src"), elsewhere.Path("link")))
	for dir, want := range map[string][]string{
		user.Path("src/lib"):         {user.Dir, user.Path(".git"), user.Path(".git")},
		elsewhere.Path("link"):       {user.Dir, user.Path(".git"), user.Path(".git")},
		elsewhere.Path("linked/src"): {elsewhere.Path("linked"), user.Path(".git/worktrees/linked"), user.Path(".git")},
	} {
		repo := discover(t, dir)
		equal(t, []string{repo.Root, repo.GitDir, repo.CommonDir}, want)
	}
	for _, dir := range []string{elsewhere.Dir, user.Path(".git/refs")} {
		if _, err := Discover(t.Context(), dir); !errors.Is(err, ErrNotRepository) {
			t.Errorf("in %s: got %v", dir, err)
		}
	}
}

func TestBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, nil)
	user.Write("a", "")
	repo := discover(t, user.Dir)
	_, err := repo.Resolve(t.Context(), "HEAD")
	equal(t, errors.Is(err, ErrNoCommits), true)
	_, err = repo.SnapshotDirty(t.Context())
	equal(t, errors.Is(err, ErrNoCommits), true)
	dirty, err := repo.Dirty(t.Context())
	check(t, err)
	equal(t, dirty, []string{"a"})
}

func TestReadingACommit(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	repo, ctx := discover(t, user.Dir), t.Context()
	head, err := repo.Resolve(ctx, "main")
	check(t, err)
	equal(t, string(head), user.Head())
	for _, rev := range []string{"absent", "--all", "^main", "", "main..main"} {
		_, err = repo.Resolve(ctx, rev)
		wantError(t, err, "names no commit")
	}
	files, err := repo.Files(ctx, head)
	check(t, err)
	equal(t, files, slices.Sorted(maps.Keys(project)))
	_, err = repo.ReadFile(ctx, head, "src")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	found, err := repo.Grep(ctx, head, "a.=")
	check(t, err)
	equal(t, found, nil)
	stat, err := repo.Diff(ctx, head, sha.Commit(user.Commit("Edit", map[string]string{"src/main.py": ""})), true)
	check(t, err)
	equal(t, strings.Contains(stat, "1 file changed, 1 deletion"), true)
}

func TestDirty(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	repo, ctx := discover(t, user.Dir), t.Context()
	commit, err := repo.SnapshotDirty(ctx)
	check(t, err)
	equal(t, string(commit), user.Head())

	user.Sh(`echo staged >new; git add new; echo more >>new; echo intent >later; git add -N later; rm src/lib/util.py; git mv verify.sh check.sh
		echo x >untracked; echo KEY >.env; touch a.log .DS_Store; git init -q nested`)
	dirty, err := repo.Dirty(ctx)
	check(t, err)
	equal(t, dirty, []string{".env", "check.sh", "later", "nested", "new", "src/lib/util.py", "untracked", "verify.sh"})
	commit, err = repo.SnapshotDirty(ctx)
	check(t, err)
	equal(t, user.Git("diff", "--no-renames", "--name-status", "HEAD", string(commit)), "A\tcheck.sh\nA\tlater\nA\tnew\nD\tsrc/lib/util.py\nA\tuntracked\nD\tverify.sh")
	equal(t, user.Git("show", string(commit)+":new"), "staged\nmore")

	check(t, os.Truncate(user.Path("untracked"), maxDirtyBytes+1))
	_, err = repo.SnapshotDirty(ctx)
	wantError(t, err, "--link")
}

func TestPinAndDeleteRefs(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	repo, ctx, head := discover(t, user.Dir), t.Context(), user.Head()
	user.Write(".git/refs/hone/run-1/a.lock", "")
	user.Write(".git/refs/heads/main.lock", "")
	check(t, os.Chtimes(user.Path(".git/refs/hone/run-1/a.lock"), time.Time{}, time.Now().Add(-time.Minute)))
	for _, ref := range []string{"run-1/a", "run-1/a", "run-1/b", "run-10/a"} {
		check(t, repo.Pin(ctx, "refs/hone/"+ref, sha.Commit(head)))
	}
	for range 2 {
		check(t, repo.DeleteRefs(ctx, "refs/hone/run-1"))
	}
	wantError(t, repo.DeleteRefs(ctx, "refs/heads"), "not one of hone's refs")
	equal(t, user.Git("for-each-ref", "--format=%(refname)"), "refs/heads/main\nrefs/hone/run-10/a")
	equal(t, exists(user.Path(".git/refs/heads/main.lock")), true)
}

func TestMoveBranch(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	repo := discover(t, user.Dir)
	first, second, third := user.Head(), user.Commit("Second", nil), user.Commit("Third", nil)
	move := func(to sha.Commit, want bool, at string) {
		t.Helper()
		moved, err := repo.MoveBranch(t.Context(), "hone/run", to)
		check(t, err)
		equal(t, moved, want)
		equal(t, user.Git("rev-parse", "hone/run"), at)
	}
	move(sha.Commit(first), true, first)
	move(sha.Commit(first), true, first)

	linked := gittest.At(t, t.TempDir())
	user.Git("worktree", "add", "-q", linked.Dir, "hone/run")
	move(sha.Commit(second), false, first)
	wantError(t, repo.DeleteRefs(t.Context(), "refs/heads/hone/run"), "checked out")
	linked.Git("checkout", "-q", "--detach")
	move(sha.Commit(second), true, second)

	linked.Git("-c", "sequence.editor=echo break >", "rebase", "-qi", first, "hone/run")
	move(sha.Commit(third), false, second)
	linked.Git("rebase", "--abort")
	mine := linked.Commit("The user's own", nil)
	linked.Git("checkout", "-q", "--detach")
	move(sha.Commit(third), false, mine)
}

func TestExclude(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, nil)
	repo := discover(t, user.Dir)
	check(t, repo.Exclude("/a", "/a"))
	equal(t, user.Read(".git/info/exclude"), "/a\n")
	user.Write(".git/info/exclude", "/a\r\nmine")
	for range 2 {
		check(t, repo.Exclude("/a", "/b"))
	}
	equal(t, user.Read(".git/info/exclude"), "/a\r\nmine\n/b\n")
}

func TestReapply(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, map[string]string{"a": "1\n2\n3\n4\n5\n", "b": "1\n"})
	repo, base := discover(t, user.Dir), user.Head()
	variant := func(script string) string {
		user.Sh("git checkout -q " + base + "; " + script)
		return user.Commit("Subject\n\nBody", nil)
	}
	reapply := func(commit, onto sha.Commit) Reapplied {
		result, err := repo.Reapply(t.Context(), commit, onto)
		check(t, err)
		return result
	}
	top, bottom := variant(`printf 'x\n2\n3\n4\n5\n' >a; mkdir c; echo >c/d`), variant("echo 6 >>a; rm b")
	merged := reapply(sha.Commit(bottom), sha.Commit(top))
	equal(t, user.Git("log", "-1", "--format=%P %T %B", string(merged.Commit)), top+" "+merged.Tree+" Subject\n\nBody\n")
	equal(t, user.Sh("git show "+string(merged.Commit)+":a; git ls-tree -r --name-only "+string(merged.Commit)), "x\n2\n3\n4\n5\n6\na\nc/d")

	equal(t, reapply(sha.Commit(bottom), merged.Commit), Reapplied{Empty: true})
	equal(t, reapply(sha.Commit(variant("echo 7 >>a; echo 2 >b")), sha.Commit(bottom)), Reapplied{Conflicts: []string{"a", "b"}})
	equal(t, reapply(sha.Commit(variant("echo >c")), sha.Commit(top)), Reapplied{Conflicts: []string{"c", "c/d"}})
}

func TestNamesThatDifferOnlyInCaseAreNoted(t *testing.T) {
	if notes := caseNotes([]string{"README", "a/b", "readme"}); len(notes) != 1 || !strings.Contains(notes[0], `"README" and "readme"`) {
		t.Errorf("got %q", notes)
	}
	if notes := caseNotes([]string{"README", "a/readme"}); notes != nil {
		t.Errorf("got %q", notes)
	}
}
