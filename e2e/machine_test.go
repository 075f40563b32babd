package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

func TestTheMachineIsKeptAwakeUntilHoneEnds(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		p := newProject(t)
		p.env = append(p.env, "PATH="+tools+":"+p.scratch)
		p.leave("caffeinate", "#!/bin/sh\nexit 1\n")
		p.leave("systemd-inhibit", "#!/bin/sh\n"+`[ "$1" = --what=idle ] || exit 1; echo $$ > "$T/inhibitor"; shift 3; exec "$@"`)
		h := p.start(runArgs(pause("agent")+"; "+set(1), 1)...)
		inhibitor := p.await("inhibitor")
		p.await("agent")
		p.Sh("kill -0 " + inhibitor)
		if killed {
			h.signal(syscall.SIGKILL)
			h.wait()
		} else {
			p.leave("agent.go", "")
			h.wait().finishes()
		}
		wantEnded(t, inhibitor)
	}
}

func TestAGitThatIsTooOldIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	p.leave("git", fmt.Sprintf("#!/bin/sh\ncase $* in *' version') echo 'git version 2.30.2';; *) exec '%s' \"$@\";; esac\n", git))
	p.env = append(p.env, "PATH="+p.scratch+":"+tools)
	p.hone("doctor").exits(1, "needs git 2.32", "2.30.2")
	p.run(countDown, 1).exits(2, "needs git 2.32")
}

func TestCleanFindsTheWorkspacesOfARepositoryThatWasRenamed(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run("exit 1", 1).ends(1, run.Blocker)
	left := func(folder string) int {
		entries, _ := os.ReadDir(filepath.Join(p.home, ".local/state/hone", folder))
		return len(entries)
	}
	original, elsewhere := p.Dir, t.TempDir()
	p.Sh(fmt.Sprintf("cp -R . '%s/copy'", elsewhere))
	p.Repo = gittest.At(t, elsewhere+"/copy")
	p.hone("clean", "--records", "--yes").exits(0)
	equal(t, "workspaces once a copy is cleaned", left("workspaces"), 1)

	p.Sh(fmt.Sprintf("mv '%s' ../renamed", original))
	p.Repo = gittest.At(t, elsewhere+"/renamed")
	p.hone("clean").exits(0)
	equal(t, "workspaces", left("workspaces"), 0)
	approvals := left("approvals")
	p.hone("clean", "--records", "--yes").exits(0)
	equal(t, "approvals", left("approvals"), approvals-1)
}
