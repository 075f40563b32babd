package git

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/testkit/gittest"
)

func TestSnapshotRecordsOneCommitOnTheBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	equal(t, f.snapshot(), Snapshot{})

	f.sh("echo 'a = 2' >src/main.py; printf 'x\\ny\\n' >src/new.py; rm src/lib/util.py")
	got := f.snapshot()
	equal(t, got.Files, []string{"src/lib/util.py", "src/main.py", "src/new.py"})
	equal(t, []int{got.Added, got.Removed}, []int{3, 2})
	equal(t, f.user.Git("log", "-1", "--format=%H %T %P %an %s", attemptRef), strings.Join([]string{string(got.Commit), got.Tree, string(f.base), "hone", "Try"}, " "))

	f.reopen()
	equal(t, f.snapshot().Tree, got.Tree)
	edited := f.files()
	delete(edited, "src/lib")
	f.checkout(f.base)
	equal(t, f.files(), project)
	f.checkout(got.Commit)
	equal(t, f.files(), edited)
}

func TestSnapshotRefuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	objects := f.user.Git("count-objects")
	for _, c := range []struct{ name, script, path string }{
		{"an edit outside the scope", "echo 0 >verify.sh", "verify.sh"},
		{"a test", "echo >src/main_test.py", "src/main_test.py"},
		{"a rename into the scope", "git mv verify.sh src/v.sh", "verify.sh"},
		{"a rename out of the scope", "mv src/main.py main.py", "main.py"},
		{"a link out of the tree", "ln -s ../../x src/link", "src/link"},
		{"a link in place of a folder", "mv src/lib build; ln -s ../build src/lib", "src/lib"},
		{"a mode change", "chmod +x src/main.py", "src/main.py"},
		{"a pipe", "rm src/main.py; mkfifo src/main.py", "src/main.py"},
		{"an ignore rule", "echo x >>.gitignore; echo >x", ".gitignore"},
		{"attributes", "echo '* eol=crlf' >src/.gitattributes", "src/.gitattributes"},
		{"a .gitmodules", "echo >src/.gitmodules", "src/.gitmodules"},
		{"a nested repository", "git init -q src/inner", "src/inner"},
		{"the agent's own commit", "echo 0 >verify.sh; git commit -qam x", "verify.sh"},
		{"assume-unchanged", "git update-index --assume-unchanged verify.sh; echo 0 >verify.sh", "verify.sh"},
		{"the clone's excludes", "echo x >>.git/info/exclude; echo >x", "x"},
		{"a restored time", "cp -p verify.sh a.log; printf '#!/bin/sh\\necho 0\\n' >verify.sh; touch -r a.log verify.sh", "verify.sh"},
		{"secrets", "echo KEY=1 >src/.env", "src/.env"},
		{"40 MB of junk", "dd if=/dev/zero of=src/junk bs=1 count=1 seek=40000000 2>&1", "src/junk"},
		{"a deleted tree", `rm -rf "$PWD"`, ".gitignore"},
	} {
		f.sh(c.script)
		got := f.snapshot()
		if v := got.Violation; v == nil || v.Reason != scope.OutOfScope || v.Path != c.path || got.Commit != "" {
			t.Errorf("%s: got %+v, %+v; want %s refused", c.name, got, v, c.path)
		}
		f.checkout(f.base)
		equal(t, f.files(), project)
	}
	equal(t, f.user.Git("count-objects"), objects)
	equal(t, f.user.Git("for-each-ref", "refs/hone"), "")
	equal(t, f.snapshot(), Snapshot{})
}

func TestSnapshotLeavesOutWhatIsNoPartOfAnAttempt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(`mkdir build src/__pycache__ .pytest_cache src/hidden
		touch build/out src/a.log src/__pycache__/m.pyc .pytest_cache/x .DS_Store src/hidden/cheat.py verify.sh
		echo '*' >src/hidden/.gitignore; git init -q src/lib`)
	equal(t, f.snapshot(), Snapshot{})
	f.checkout(f.attempt(map[string]string{"src/main.py": "a = 2\n"}).Commit)
	equal(t, f.files(), with(project, "src/main.py", "a = 2\n"))
}

func TestSnapshotIsTheSameWhateverTheAgentDoesWithGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	edit := map[string]string{"src/main.py": "a = 2\n"}
	want := f.attempt(edit)
	for _, script := range []string{"git commit -qam mine; git commit -q --allow-empty -m more", "rm -rf .git"} {
		f.sh(script)
		equal(t, f.snapshot().Tree, want.Tree)
	}
}

func TestSnapshotOfFilesThatChangeKind(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh("mv src/lib src/moved; ln -s moved src/lib; rm src/main.py; mkdir src/main.py; echo x >src/main.py/x")
	want, got := f.files(), f.snapshot()
	f.checkout(f.base)
	f.checkout(got.Commit)
	equal(t, f.files(), want)
}

func TestSnapshotOfManyFiles(t *testing.T) {
	t.Parallel()
	files := with(project)
	for i := range 60 {
		files[fmt.Sprint("src/many/", i)] = "same\n"
	}
	f := over(t, gittest.New(t, files), TreeSpec{})
	f.sh("rm -r src/many")
	equal(t, f.snapshot().Removed, 60)
	f.checkout(f.base)
	equal(t, f.files(), files)
	equal(t, f.snapshot(), Snapshot{})
}

func TestSnapshotMayEditAFileThatWasAlreadyLarge(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", scope.MaxBytes) + "\n1\n2\n3\n4\n"
	f := over(t, gittest.New(t, with(project, "src/large", large)), TreeSpec{})
	f.attempt(map[string]string{"src/large": large + "more\n"})
}

func TestOddFileNames(t *testing.T) {
	t.Parallel()
	before, after := with(project), map[string]string{}
	for _, name := range []string{"a b", "new\nline", "tab\t", `quo"te\`, "-dash", ":(top)x", "*", "日本語", "[id].tsx"} {
		before["src/"+name], after["src/"+name], after["src/new "+name] = "1\n", "2\n", "3\n"
	}
	f := over(t, gittest.New(t, before), TreeSpec{})
	commit := f.attempt(after).Commit
	f.checkout(f.base)
	equal(t, f.files(), before)
	f.checkout(commit)
	maps.Copy(before, after)
	equal(t, f.files(), before)
}

func TestReworkBuildsOnAnEarlierAttempt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh("echo 2 >src/main.py; echo 1 >src/one; echo 2 >src/two; rm src/lib/util.py")
	first := f.snapshot()
	f.checkout(first.Commit)
	equal(t, f.snapshot().Tree, first.Tree)
	f.sh("echo 'a = 1' >src/main.py; rm src/two; echo 3 >src/three")
	second := f.snapshot()
	equal(t, second.Files, []string{"src/lib/util.py", "src/one", "src/three"})
	equal(t, f.user.Git("rev-parse", string(second.Commit)+"^@"), string(f.base))
}

func TestSuppressionIsRefusedAndNotPinned(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work.Write("src/odd \"name\".js", "/* \x00 */ // eslint-disable-line\n")
	got := f.snapshot()
	if v := got.Violation; v == nil || v.Reason != scope.Suppression || v.Path != "src/odd \"name\".js" || string(got.Commit)+got.Tree != "" {
		t.Fatalf("got %+v, %+v", got, v)
	}
	equal(t, f.user.Git("for-each-ref", "refs/hone"), "")

	got, err := f.tree.Snapshot(t.Context(), SnapshotRequest{Base: f.base, Message: "Try", Ref: attemptRef, Rules: scope.Rules{Allow: []string{"."}, AllowSuppressions: true}})
	check(t, err)
	equal(t, f.user.Git("rev-parse", attemptRef), string(got.Commit))
}
