package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestReportWritesThroughALinkOrAPipe(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(countDown, 1).finishes()
	want := p.hone("report", "--format", "md").exits(0, "idea 1").stdout
	p.leave("old", want+"and more")
	p.Sh("cd '" + p.scratch + "'; ln -s old link; ln -s new dangling; ln -s loop loop; mkfifo pipe piped; ln -s piped to-pipe")

	for output, target := range map[string]string{"link": "old", "dangling": "new", "pipe": "pipe", "to-pipe": "piped"} {
		path := filepath.Join(p.scratch, output)
		h := p.start("report", "--format", "md", "--output", path)
		read := make(chan string, 1)
		readTarget := func() { read <- p.note(target) }
		if kindOf(filepath.Join(p.scratch, target)) == fs.ModeNamedPipe {
			go readTarget()
			h.wait().exits(0)
		} else {
			h.wait().exits(0)
			readTarget()
		}
		if kindOf(path).IsRegular() {
			t.Fatalf("%s was replaced", output)
		}
		equal(t, "written through "+output, <-read, want)
	}
	p.hone("report", "--output", filepath.Join(p.scratch, "loop")).exits(2, "loop")
}

// kindOf takes a path that is not there for a regular file.
func kindOf(path string) fs.FileMode {
	info, err := os.Lstat(path)
	if err != nil {
		return 0
	}
	return info.Mode().Type()
}
