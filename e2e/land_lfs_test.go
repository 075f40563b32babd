//go:build lfs

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/hone/hone/internal/land"
)

func TestLandStoresLFSFilesAsPointers(t *testing.T) {
	t.Parallel()
	p := landingProject(t, map[string]string{".gitattributes": "*.bin filter=lfs -text\n"})
	if err := link(p.scratch, "git-lfs"); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "PATH="+tools+":"+p.scratch)
	for key, value := range map[string]string{"clean": "git-lfs clean -- %f", "process": "git-lfs filter-process", "required": "true"} {
		p.Git("config", "--file", filepath.Join(p.home, ".gitconfig"), "filter.lfs."+key, value)
	}
	p.run(set(90)+"; echo weights > src/model.bin; echo rows > src/table.dat", 1).finishes()

	start := p.Head()
	p.Commit("Track more", map[string]string{".gitattributes": "*.bin filter=lfs -text\n*.dat filter=lfs -text\n"})
	p.landFails(land.NeedsFilter, "src/table.dat")

	p.Git("reset", "-q", "--hard", start)
	p.land(0, land.Merged, "", "--merge", "--yes")
	contains(t, p.Git("cat-file", "blob", "main:src/model.bin"), "version https://git-lfs")
	equal(t, "checked out", p.Read("src/model.bin"), "weights\n")
}
