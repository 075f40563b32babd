package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/land"
)

// sealing is a filter in the manner of git-crypt. It seals whatever it is given,
// and lets what is not sealed through unchanged.
const sealing = `[filter "seal"]
	clean = "echo sealed; cat"
	smudge = "grep -v '^sealed$'"
	required
`

func TestLandStoresNothingPastAFilter(t *testing.T) {
	long(t)
	t.Parallel()
	const covers = "src/*.conf filter=seal\n"
	for name, c := range map[string]struct {
		file         string
		task, global bool
		// later adds the attribute after the run.
		later bool
	}{
		"added":             {file: "src/new.conf"},
		"modified":          {file: "src/old.conf", global: true},
		"added by a task":   {file: "src/new.conf", task: true, global: true},
		"covered only now":  {file: "src/new.conf", later: true},
		"changed by a task": {file: "src/old.conf", task: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := landingProject(t, map[string]string{"src/old.conf": "sealed\nold\n"})
			cover := func() {
				p.Write(".gitattributes", covers)
				p.Sh("git add .gitattributes; git commit -q -m Cover")
			}
			if !c.later {
				cover()
			}
			work := set(90) + "; echo password > " + c.file
			if c.task {
				p.hone("task", "Lower the score", "--agent-cmd", refiner("", work+"; "+goodTask), "--yes").exits(0)
			} else {
				p.run(work, 1).finishes()
			}
			if c.later {
				cover()
			}
			p.leave("sealing", sealing)
			config := p.Path(".git/config")
			if c.global {
				config = filepath.Join(p.home, ".gitconfig")
			}
			p.Git("config", "--file", config, "include.path", filepath.Join(p.scratch, "sealing"))

			before := p.Head()
			contains(t, p.land(1, land.Failed, land.NeedsFilter, "--merge", "--yes").Detail, c.file, `"seal"`)
			equal(t, "main", p.Head(), before)
			equal(t, "landed branches", p.Git("branch", "--list", "hone/land-*"), "")
		})
	}
}

func TestLandTakesAFilteredFileThatTheUserHasStored(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t, map[string]string{".gitattributes": "src/*.conf filter=seal\nsrc/value filter=tidy\nsrc/notes filter=absent\n"})
	s := p.run(set(90)+"; echo more >> src/notes; echo password > src/new.conf", 1).finishes()
	p.Write(".git/config", p.Read(".git/config")+sealing+"[filter \"tidy\"]\n\tclean = grep -v '^$'\n")
	p.landFails(land.NeedsFilter, "git add --renormalize", "--squash")

	p.byHand(s.Branch, "git add --renormalize src/new.conf; git commit -q -m Seal")
	p.landFails(land.NeedsFilter, "--squash")
	r := p.land(0, land.Merged, "", "--squash", "--merge", "--yes")
	equal(t, "stored", p.Git("cat-file", "blob", "main:src/new.conf"), "sealed\npassword")
	equal(t, "checked out", p.Read("src/new.conf"), "password\n")
	contains(t, strings.Join(r.Warnings, "\n"), fmt.Sprintf("%q, which is not set up", "absent"))
}
