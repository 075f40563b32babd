package git

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

// exercise takes a repository through everything that a run does to one.
func exercise(t *testing.T, user *gittest.Repo) {
	t.Helper()
	f, ctx := over(t, user, TreeSpec{}), t.Context()
	notes := f.support()
	_, err := f.repo.Dirty(ctx)
	check(t, err)
	if _, err = f.repo.SnapshotDirty(ctx); strings.Contains(notes, `filter "x"`) {
		wantError(t, err, `needs the git filter "x"`)
	} else {
		check(t, err)
	}

	kept := f.attempt(map[string]string{"src/main.py": "a = 2\n"})
	f.checkout(f.base)
	other := f.attempt(map[string]string{"src/other.py": "c = 1\n"})
	both, err := f.repo.Reapply(ctx, other.Commit, kept.Commit)
	check(t, err)
	f.checkout(both.Commit)
	equal(t, f.tampered(), nil)
	equal(t, f.work.Sh("git log --format=%s -3 | head -2; git ls-files src/other.py"), "Try\nTry\nsrc/other.py")

	moved, err := f.repo.MoveBranch(ctx, "hone/run", both.Commit)
	check(t, err)
	equal(t, moved, true)
	diff, err := f.repo.Diff(ctx, f.base, both.Commit, false)
	check(t, err)
	equal(t, strings.Contains(diff, "\n+a = 2\n"), true)
	found, err := f.repo.Grep(ctx, both.Commit, "c = 1")
	check(t, err)
	equal(t, found, []string{"src/other.py"})
	check(t, f.repo.DeleteRefs(ctx, "refs/hone/run"))
}

func (f *fixture) support() string {
	f.Helper()
	notes, err := f.repo.Support(f.Context(), f.base)
	check(f, err)
	return strings.Join(notes, "\n")
}

func TestKindsOfRepository(t *testing.T) {
	t.Parallel()
	// Each script starts in a repository and prints the folder to run in.
	for name, script := range map[string]string{
		"detached":           "git checkout -q --detach; pwd",
		"linked worktree":    `git worktree add -qb side "$new"; echo "$new"`,
		"worktree of a bare": `git clone -q --bare . "$new.git"; git -C "$new.git" worktree add -q "$new" main; echo "$new"`,
		"shallow":            `git clone -q --depth 1 "file://$PWD" "$new"; echo "$new"`,
		"borrowed objects":   `git clone -q --shared . "$new"; echo "$new"`,
		"sparse":             "git sparse-checkout init --cone; git sparse-checkout set src/lib; pwd",
		"split index":        "git config core.splitIndex true; git update-index --split-index; pwd",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := gittest.New(t, project)
			origin.Commit("Second", map[string]string{"docs/page": "text\n"})
			user := gittest.At(t, origin.Sh(fmt.Sprintf("new='%s/a: b'; %s", t.TempDir(), script)))
			dirty, err := discover(t, user.Dir).Dirty(t.Context())
			check(t, err)
			equal(t, dirty, nil)
			exercise(t, user)
		})
	}
	t.Run("sha256", func(t *testing.T) {
		t.Parallel()
		exercise(t, gittest.New(t, project, "--object-format=sha256"))
	})
}

func TestNothingOfTheRepositorysRunsAndNothingOfTheUsersChanges(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, with(project, ".gitattributes", "*.py filter=x diff=x merge=x\n"))
	user.Sh("echo stashed >>verify.sh")
	user.Git("stash")
	user.Sh("echo staged >src/main.py; git add .; echo unstaged >>src/main.py; echo >untracked.py; touch src/lib/util.py")

	witness := gittest.At(t, t.TempDir())
	program := fmt.Sprintf("#!/bin/sh\necho \"$0 $*\" >>'%s'\nexit 1\n", witness.Path("ran"))
	witness.Write("program", program)
	for _, hook := range []string{"pre-commit", "post-commit", "commit-msg", "post-checkout", "post-index-change", "reference-transaction", "pre-auto-gc"} {
		user.Write(".git/hooks/"+hook, program)
	}
	for _, key := range []string{
		"filter.x.clean", "filter.x.smudge", "filter.x.process", "filter.lfs.clean", "diff.x.textconv", "diff.x.command", "diff.external",
		"merge.x.driver", "gpg.program", "core.pager", "core.editor", "core.alternateRefsCommand", "core.fsmonitor",
	} {
		user.Git("config", key, witness.Path("program"))
	}
	user.Sh("git config commit.gpgSign true; git config user.useConfigOnly true; git config filter.x.required true")
	hones := []string{".git/objects", ".git/refs/hone", ".git/refs/heads/hone", ".git/logs/refs/heads/hone"}
	before := readAll(t, user.Dir, hones...)

	exercise(t, user)
	after := readAll(t, user.Dir, hones...)
	delete(after, ".git/packed-refs") // git may write one when it deletes a ref
	equal(t, after, before)
	equal(t, readAll(t, witness.Dir), map[string]string{"program": program})
}

func TestInheritedVariablesAreDropped(t *testing.T) {
	user, other := gittest.New(t, project), gittest.New(t, map[string]string{"other": ""})
	base, before := user.Head(), readAll(t, other.Dir)
	t.Setenv("GIT_DIR", other.Path(".git"))
	t.Setenv("GIT_WORK_TREE", other.Dir)
	t.Setenv("GIT_INDEX_FILE", other.Path(".git/index"))
	t.Setenv("GIT_OBJECT_DIRECTORY", other.Path(".git/objects"))
	f := &fixture{T: t, user: user, base: sha.Commit(base), spec: TreeSpec{Dir: t.TempDir(), Editable: true}}
	f.reopen()
	f.checkout(sha.Commit(base))
	f.attempt(map[string]string{"src/main.py": "a = 2\n"})
	equal(t, readAll(t, other.Dir), before)
	equal(t, CleanEnv([]string{"GIT_DIR=x", "GIT_SSH_COMMAND=y", "A=GIT_DIR"}), []string{"GIT_SSH_COMMAND=y", "A=GIT_DIR"})
}

func TestLineEndings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setUp, stored string }{
		"autocrlf":             {"git config core.autocrlf true", "a = 2\n"},
		"autocrlf on input":    {"git config core.autocrlf input", "a = 2\n"},
		"text attribute":       {"mkdir .git/info; echo '* text' >.git/info/attributes", "a = 2\n"},
		"no conversion at all": {":", "a = 2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := gittest.New(t, with(project, "run.bat", "one\r\ntwo\r\n", "src/mixed", "one\r\ntwo\n"))
			user.Sh(c.setUp)
			f := over(t, user, TreeSpec{})
			for range 2 {
				equal(t, f.snapshot(), Snapshot{})
				commit := f.attempt(map[string]string{"src/main.py": "a = 2\r\n"}).Commit
				stored, err := f.repo.ReadFile(t.Context(), commit, "src/main.py")
				check(t, err)
				equal(t, string(stored), c.stored)
				f.checkout(f.base)
				equal(t, f.tampered(), nil)
			}
		})
	}
}

func TestTheUsersIgnoreRulesApply(t *testing.T) {
	home := gittest.At(t, gittest.Isolate(t))
	home.Write("my ignores", "*.global\n")
	home.Write(".gitconfig", "[core]\nexcludesFile = ~/my ignores\nignoreStat = true\n[user]\nname = \"A \\\"B\\\" C\"\nemail = a@example.com\n")
	user := gittest.New(t, project)
	user.Write(".git/info/exclude", "*.mine")
	f := over(t, user, TreeSpec{})
	f.sh("touch a.global b.mine")
	commit := f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit
	equal(t, user.Git("log", "-1", "--format=%an %ae", string(commit)), `A "B" C a@example.com`)
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	library, user := gittest.New(t, map[string]string{"lib.c": "one\n"}), gittest.New(t, project)
	user.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, "src/dep")
	user.Commit("Add a submodule", nil)
	user.Write("src/dep/lib.c", "the user's edit\n")
	exercise(t, user)

	f := over(t, user, TreeSpec{})
	equal(t, f.work.Sh("cat src/dep/lib.c; git status -s; git -C src/dep rev-parse HEAD"), "one\n"+library.Head())
	f.sh("echo two >src/dep/lib.c; echo >src/dep/stray")
	equal(t, f.tampered(), []string{"src/dep/lib.c"})
	equal(t, f.snapshot().Violation.Path, "src/dep")
	f.checkout(f.base)
	equal(t, readAll(t, f.work.Path("src/dep"), ".git"), map[string]string{"lib.c": "one\n"})
	f.sh("rm -rf src/dep")
	equal(t, f.snapshot().Violation.Path, "src/dep")
	f.checkout(f.base)
	equal(t, f.work.Read("src/dep/lib.c"), "one\n")

	user.Git("submodule", "deinit", "-f", "src/dep")
	f = over(t, user, TreeSpec{})
	equal(t, strings.Contains(f.support(), "git submodule update --init"), true)
	f.sh("echo >src/dep/stray")
	f.checkout(f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit)
	equal(t, f.files()["src/dep"], "(empty)")
}

func TestSupportSaysWhatStandsInTheWay(t *testing.T) {
	t.Parallel()
	refusal := func(user *gittest.Repo) error {
		_, err := discover(t, user.Dir).Support(t.Context(), sha.Commit(user.Head()))
		return err
	}
	user := gittest.New(t, project)
	user.Git("config", "uploadpack.allowFilter", "true")
	partial := gittest.At(t, t.TempDir())
	partial.Git("clone", "-q", "--no-checkout", "--filter=blob:none", "file://"+user.Dir, ".")
	wantError(t, refusal(partial), "partial clone lacks 5 objects")

	user.Commit("Use LFS", map[string]string{".gitattributes": "*.bin filter=lfs\n", "model.bin": "pointer\n"})
	wantError(t, refusal(user), `"model.bin" is a Git LFS file`)
	user.Git("branch", "hone")
	wantError(t, refusal(user), "git branch -m hone")
}
