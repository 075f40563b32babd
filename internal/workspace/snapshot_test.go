package workspace

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/scope"
)

func TestSnapshotRecordsOneCommitOnTheBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	equal(t, f.snapshot(), Snapshot{})

	f.sh("echo 'a = 2' >src/main.py; printf 'x\\ny\\n' >src/new.py; rm src/lib/util.py")
	got := f.snapshot()
	equal(t, got.Files, []string{"src/lib/util.py", "src/main.py", "src/new.py"})
	equal(t, []int{got.Added, got.Removed}, []int{3, 2})
	equal(t, f.user.Git("log", "-1", "--format=%H %T %P %an %s", attemptRef), strings.Join([]string{got.Commit, got.Tree, f.base, "hone", "Try"}, " "))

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
