package git

import (
	"slices"
	"testing"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestAMovedListingEqualsANewOne(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	repo, commits := discover(t, user.Dir), []string{user.Head()}
	for _, script := range []string{
		"rm -r src/lib; echo >src/lib; echo >src.c; echo >src0; echo 2 >verify.sh",
		"rm src/lib verify.sh; mkdir -p verify.sh/a/b; echo >verify.sh/a/b/c; ln -sf x src/main.py",
		"rm -r src",
	} {
		user.Sh(script)
		commits = append(commits, user.Commit("Next", nil))
	}
	moved, err := repo.list(t.Context(), sha.Commit(commits[0]))
	check(t, err)
	for _, i := range []int{1, 2, 3, 0, 2, 1, 3, 2, 0} {
		equal(t, moved.moveTo(t.Context(), repo.git(), sha.Commit(commits[i])), true)
		fresh, err := repo.list(t.Context(), sha.Commit(commits[i]))
		check(t, err)
		for _, files := range moved.folders {
			slices.Sort(files)
		}
		equal(t, moved.paths, fresh.paths)
		equal(t, moved.folders, fresh.folders)
		equal(t, moved.differences(fresh), nil)
	}
}
