//go:build lfs

package git

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
)

// Run with: go test -tags lfs. It needs git-lfs.
func TestLFS(t *testing.T) {
	gittest.At(t, gittest.Isolate(t)).Git("lfs", "install", "--skip-repo")
	user := gittest.New(t, with(project, ".gitattributes", "*.bin filter=lfs -text\n", "src/model.bin", "weights\n"))
	user.Sh("rm -rf .git/hooks; git config lfs.extension.x.clean false; git config lfs.extension.x.smudge false; git config lfs.extension.x.priority 0")
	exercise(t, user)

	f := over(t, user, TreeSpec{})
	equal(t, f.work.Read("src/model.bin"), "weights\n")
	commit := f.attempt(map[string]string{"src/model.bin": "better\n"}).Commit
	equal(t, strings.HasPrefix(user.Git("cat-file", "blob", string(commit)+":src/model.bin"), "version https://git-lfs"), true)
	f.checkout(f.base)
	f.checkout(commit)
	equal(t, f.work.Sh("cat src/model.bin; git status -s"), "better")
	equal(t, exists(user.Path(".git/hooks")), false)

	user.Sh("rm -r .git/lfs")
	f = over(t, user, TreeSpec{})
	equal(t, strings.HasPrefix(f.work.Read("src/model.bin"), "version https://git-lfs"), true)
	equal(t, f.snapshot(), Snapshot{})
}
