package e2e

import (
	"path/filepath"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

func TestHooksSigningAndAMissingIdentityDoNotMatter(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, hook := range []string{"pre-commit", "commit-msg", "post-checkout", "reference-transaction", "post-index-change"} {
		p.Write(".git/hooks/"+hook, "#!/bin/sh\necho $0 >> "+p.scratch+"/hooks\nexit 1\n")
	}
	p.Git("config", "commit.gpgSign", "true")
	p.Git("config", "user.useConfigOnly", "true")
	equal(t, "keeps", p.run(countDown, 1).finishes().Keeps, 1)
	equal(t, "hooks that ran", p.note("hooks"), "")
}

func TestAgentsOwnUseOfGitChangesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Git("branch", "precious")
	commits := set(90) + "; git -c user.name=a -c user.email=a@example.com commit -qam mine; git branch -D precious; git stash; git config x.y z"
	s := p.run(byIteration(commits, "rm -rf .git; "+set(80), set(70)), 3).finishes()

	p.wantVerdicts("improved", "improved", "improved")
	equal(t, "subjects", p.Git("log", "--format=%s", "precious.."+s.Branch), "perf: idea 3\nperf: idea 2\nperf: idea 1")
	lacks(t, p.Read(".git/config"), "[x]")
}

func TestUsersWorkStaysIntactAndUncommitted(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("src/notes", "stashed\n")
	p.Git("stash")
	p.Write("src/notes", "staged\n")
	p.Git("add", "src/notes")
	p.Write("src/notes", "unstaged\n")
	p.Write("src/draft", "untracked\n")
	state := func() string {
		return p.Read(".git/index") + p.Read(".git/HEAD") + p.Read(".git/config") + p.Git("stash", "list") + p.Head()
	}
	before := state()

	h := p.start(runArgs(byIteration(pause("agent")+";"+set(90)), 1)...)
	p.await("agent")
	p.Write("src/value", "7\n")
	p.leave("agent.go", "")
	s := h.wait().exits(0, "is left alone, and is not included").finishes()

	equal(t, "index, HEAD, config and stash are unchanged", state() == before, true)
	equal(t, "files", p.Read("src/notes")+p.Read("src/draft")+p.Read("src/value"), "unstaged\nuntracked\n7\n")
	equal(t, "kept", p.Git("diff", "--name-only", "main", s.Branch), "src/value")
	equal(t, "best", *s.Best, 90)
}

func TestCheckingOutTheRunsBranchLosesNoKeep(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	h := p.start(runArgs(byIteration(set(90), pause("agent")+";"+set(80)), 2)...)
	p.await("agent")
	p.Git("checkout", "--quiet", p.status().Branch)
	head := p.Head()
	p.leave("agent.go", "")
	s := h.wait().exits(0, "was not moved").finishes()

	equal(t, "HEAD", p.Head(), head)
	equal(t, "files", p.Read("src/value")+p.Git("status", "--porcelain"), "90\n")
	p.Git("gc", "--quiet", "--prune=now")
	equal(t, "last keep", p.Git("show", string(s.Head)+":src/value"), "80")

	p.Git("checkout", "--quiet", "main")
	p.hone("resume").exits(0)
	equal(t, "branch", p.Git("rev-parse", s.Branch), string(s.Head))
}

func TestUnusualRepositories(t *testing.T) {
	long(t)
	t.Parallel()
	for name, shape := range map[string]func(p *project, elsewhere string) string{
		"detached": func(p *project, _ string) string {
			p.Git("checkout", "--quiet", "--detach")
			return p.Dir
		},
		"worktree": func(p *project, elsewhere string) string {
			p.Git("worktree", "add", "--quiet", "-b", "other", elsewhere)
			return elsewhere
		},
		"shallow": func(p *project, elsewhere string) string {
			p.Commit("second", map[string]string{"more": "x"})
			p.Git("clone", "--quiet", "--depth=1", "file://"+p.Dir, elsewhere)
			return elsewhere
		},
		"submodule": func(p *project, _ string) string {
			library := gittest.New(p.t, map[string]string{"offset": "1\n"})
			p.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "lib")
			p.Commit("use it", map[string]string{"check.sh": "cat lib/offset\n"})
			return p.Dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := projectAt(t, gittest.At(t, shape(newProject(t), filepath.Join(t.TempDir(), "other place"))))
			equal(t, "keeps", p.run(countDown, 1).finishes().Keeps, 1)
			equal(t, "checkout", p.Git("status", "--porcelain"), "")
		})
	}
}

func TestUnsupportedRepositoriesAreRefusedBeforeStarting(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "model.bin": "pointer\n"})
	p.run(countDown, 1).exits(2, "LFS")

	p = newProject(t)
	p.Git("branch", "hone")
	p.run(countDown, 1).exits(2, "branch")
	p.hone("status").exits(2, "nothing has been run")
}

func TestWorkspaceFlags(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "/deps\n/data\n/installed\n/built\n", "src/go.sum": "one\n"})
	p.Write("deps/lib", "copied\n")
	p.Write("data/set", "linked\n")
	p.Git("tag", "start")
	p.Commit("later", map[string]string{"src/value": "5\n"})
	s := p.run(byIteration(set(90)+"; echo spoilt > deps/lib", set(80)+"; echo two > src/go.sum"), 2,
		"--from", "start", "--copy", "deps", "--link", "data", "--setup", "cp src/go.sum installed", "--build", "cp src/value built",
		"--verify", `grep -q copied deps/lib && grep -q linked data/set && grep -qf installed src/go.sum && echo "score: $(cat built)"`).finishes()

	equal(t, "baseline", *s.Baseline, 100)
	p.wantVerdicts("improved", "improved")
	equal(t, "the user's copy", p.Read("deps/lib"), "copied\n")
}

func TestIncludeDirty(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("new.sh", "sh score.sh\n")
	p.run(countDown, 1, "--verify", "sh new.sh").exits(1, "names new.sh", "--include-dirty").ends(1, run.Blocker)
	equal(t, "keeps", p.run(countDown, 1, "--verify", "sh new.sh", "--include-dirty").finishes().Keeps, 1)
	equal(t, "checkout", p.Git("status", "--porcelain"), "?? new.sh")
}

func TestCleanRemovesWorkspacesAndOnRequestRecords(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	s := p.run(byIteration(set(90), report(`{"error":"fatal"}`)), 2).ends(1, run.Blocker)
	workspaces := func() int {
		found, _ := filepath.Glob(p.home + "/*/*/hone/workspaces/*")
		return len(found)
	}
	equal(t, "workspaces", workspaces(), 1)
	p.hone("clean").exits(0)
	equal(t, "workspaces", workspaces(), 0)
	equal(t, "keeps", p.status().Keeps, 1)

	p.hone("clean", "--records").exits(3, "--yes")
	p.hone("clean", "--records", "--yes").exits(0)
	equal(t, "refs", p.Git("for-each-ref", "--format=%(refname:short)"), s.Branch+"\nmain")
}
