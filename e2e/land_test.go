package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/land"
	"github.com/hone/hone/internal/run"
)

// landingProject is a project whose user has an identity.
func landingProject(t *testing.T, further ...map[string]string) *project {
	p := newProject(t, further...)
	p.Git("config", "user.name", "Test User")
	p.Git("config", "user.email", "user@example.com")
	return p
}

func (p *project) land(code int, want land.Status, reason land.Reason, flags ...string) (r land.Result) {
	p.t.Helper()
	p.hone(append([]string{"land", "--json"}, flags...)...).exits(code).decode(&r)
	if r.Status != want || r.Reason != reason {
		p.t.Fatalf("%s (%s), want %s (%s): %s", r.Status, r.Reason, want, reason, r.Detail)
	}
	return r
}

// landFails checks that a landing fails for that reason, and changes nothing.
func (p *project) landFails(reason land.Reason, phrases ...string) {
	p.t.Helper()
	before := p.traces()
	contains(p.t, p.land(1, land.Failed, reason).Detail, phrases...)
	equal(p.t, "traces", p.traces(), before)
}

// traces lists what a landing might leave behind.
func (p *project) traces() string {
	trees, _ := filepath.Glob(filepath.Join(p.home, ".local/state/hone/workspaces/*"))
	return p.Sh("git for-each-ref; git status --porcelain; git worktree list; git stash list") + fmt.Sprint(trees)
}

// landed returns the iterations in each commit.
func landed(r land.Result) string {
	var commits [][]int
	for _, c := range r.Commits {
		commits = append(commits, c.Iterations)
	}
	return fmt.Sprint(commits)
}

// message returns a commit's message without its line breaks.
func (p *project) message(commit string) string {
	return strings.Join(strings.Fields(p.Git("log", "-1", "--format=%B", commit)), " ")
}

func TestLandGatesOnTheTargetsHead(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t, map[string]string{"extra": "0\n", "size": "5\n", "held": "0\n"})
	verify := `read -r v < src/value; read -r e < extra; read -r s < size; [ ! -e hang ] || { ` + pause("verify") + `; }; echo "score: $((v + $e))"; echo "size: $s"`
	s := p.run(byIteration(set(90), set(80)), 2, "--verify", verify, "--constraint", "size<=5",
		"--holdout", `read -r v < src/value; read -r h < held; echo "score: $((v + $h))"`).finishes()
	start := p.Head()
	target := func(files map[string]string) {
		p.Git("reset", "-q", "--hard", start)
		p.Commit("Move on", files)
	}

	target(map[string]string{"src/value": "95\n"})
	p.landFails("conflict", "attempt 1 conflicts with main", "src/value")
	target(map[string]string{"src/broken": ""})
	p.landFails("guard_failed", "src/broken exists", "without the keeps too")
	target(map[string]string{"extra": "100-v\n"})
	p.landFails(land.NoGain, "score 100 → 100")
	target(map[string]string{"size": "6\n"})
	p.landFails("constraint_failed", "size<=5")
	target(map[string]string{"held": "300-2*v\n"})
	p.landFails("holdout_failed")

	target(map[string]string{"hang": ""})
	before := p.traces()
	landing := p.start("land")
	child := p.await("verify")
	p.hone("land").exits(2, "another hone")
	landing.signal(syscall.SIGINT)
	landing.wait().exits(130, "Nothing was changed")
	wantEnded(t, child)
	equal(t, "traces", p.traces(), before)

	target(map[string]string{"extra": "100\n"})
	p.Git("switch", "-q", "--detach")
	p.hone("land", "--merge", "--yes").exits(2, "detached HEAD", "--onto")
	r := p.land(0, land.Ready, "")
	equal(t, "keeps of one line", landed(r), "[[1 2]]")
	equal(t, "parent", p.Git("rev-parse", r.Branch+"^"), p.Head())
	equal(t, "the run's branch", p.Git("rev-parse", s.Branch), string(s.Head))
	contains(t, p.message(r.Branch), "Attempt 2 (idea 2): 11.1% better (exact)", "score 200 → 180, 10.0% better (exact)", "guard, constraints and holdout")
	lacks(t, p.message(r.Branch), "Hone-")

	if err := os.RemoveAll(filepath.Join(p.home, ".local/state/hone")); err != nil {
		t.Fatal(err)
	}
	p.hone("land", "--yes").exits(3, "hone approve --run")
}

func TestLandCommitsAsTheUser(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t)
	p.run(set(90), 1).finishes()
	p.Git("config", "user.useConfigOnly", "true")
	p.hone("land").exits(2, "git config --global user.email")

	// This identity applies only inside the user's repository, and this signer signs anything.
	p.leave("signer", "#!/bin/sh\ncat > /dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho stand-in signature\n")
	p.leave("work", fmt.Sprintf("[user]\nname = At Work\nemail = work@example.com\n[commit]\ngpgSign\n[gpg \"openpgp\"]\nprogram = %s/signer\n", p.scratch))
	p.Git("config", "--file", filepath.Join(p.home, ".gitconfig"), "includeIf.gitdir:"+p.Dir+"/.path", filepath.Join(p.scratch, "work"))
	p.Git("config", "core.hooksPath", ".git/own hooks")
	hook := func(name, script string) { p.Write(".git/own hooks/"+name, "#!/bin/sh\n"+script+"\n") }

	hook("pre-commit", "echo not today; exit 1")
	hook("pre-push", "exit 1")
	traces := p.traces()
	refused := p.hone("land", "--json").exits(1, "not today", "commit_refused")
	equal(t, "traces", p.traces(), traces)
	before, _, _ := strings.Cut(refused.stderr, "Landing 1 change")
	contains(t, before, "your hooks in .git/own hooks, as you and outside any sandbox: pre-commit.", "Changed since the run began: pre-commit.", "signing program")
	hook("pre-commit", set(120)+"; git add -u")
	p.landFails(land.NoGain, "hooks rewrote", "100 → 120")
	hook("pre-commit", "echo again >> src/notes; git add -u")
	p.landFails(land.CommitRefused, "src/notes every time")

	hook("pre-commit", set(91)+"; git add -u")
	hook("commit-msg", `printf '\nTicket: %s\n' "$(git branch --show-current)" >> "$1"`)
	r := p.land(0, land.Ready, "", "--branch", "faster")
	equal(t, "value", p.Git("show", "faster:src/value"), "91")
	equal(t, "measured", r.Gain.Final, 91)
	contains(t, p.Git("cat-file", "commit", "faster"), "author At Work <work@", "committer At Work <work@", "gpgsig stand-in signature", "Ticket: faster")
	p.Git("fsck", "--connectivity-only")
	p.hone("land", "--branch", "faster").exits(2, "is taken")
}

func TestLandMergesOrProposes(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	// The guard can commit on the user's branch, as the user might meanwhile.
	guard := fmt.Sprintf(`sh check.sh && { [ ! -e "$T/move" ] || { rm "$T/move"; git -C '%s' commit -q --allow-empty -m Meanwhile; }; }`, p.Dir)
	p.run(countDown, 1, "--guard", guard).finishes()

	p.hone("land", "--pr").exits(2, "install gh")
	p.leave("gh", "#!/bin/sh\n"+`[ "$1" = pr ] || exit 0
printf '%s\n' "$@" > "$T/gh.args"; cat > "$T/gh.body"
[ -e "$T/logged-in" ] || { echo 'run gh auth login' >&2; exit 4; }
echo https://example.com/pull/1
`)
	p.env = append(p.env, "PATH="+tools+":"+p.scratch)
	remote := filepath.Join(p.scratch, "remote.git")
	p.Sh(fmt.Sprintf("git init -q --bare '%s'; git remote add origin '%[1]s'; git push -q origin main; git commit -q --allow-empty -m Unpushed", remote))
	p.hone("land", "--pr").exits(2, "--onto origin/main")
	contains(t, p.land(1, land.Failed, land.PRFailed, "--pr", "--onto", "origin/main").Detail, "gh auth login", "gh pr create")
	p.leave("logged-in", "")
	r := p.land(0, land.Proposed, "", "--pr", "--onto", "origin/main")
	equal(t, "url", r.URL, "https://example.com/pull/1")
	equal(t, "pushed", p.Git("--git-dir", remote, "rev-parse", r.Branch), string(r.Commit))
	equal(t, "arguments", p.note("gh.args"), "pr\ncreate\n--base=main\n--head="+r.Branch+"\n--title=perf: Lower the score\n--body-file=-\n")
	contains(t, p.note("gh.body"), "1.0% better", "idea 1", "Passed: guard")

	p.hone("land", "--merge").exits(3, "--yes")
	p.leave("move", "")
	contains(t, p.land(1, land.Failed, land.MergeFailed, "--merge", "--yes").Detail, "moved while")
	equal(t, "head", p.message("main"), "Meanwhile")

	p.Git("config", "merge.autoStash", "true")
	p.Write("src/value", "mine\n")
	contains(t, p.land(1, land.Failed, land.MergeFailed, "--merge", "--yes").Detail, "src/value", "git merge --ff-only")
	equal(t, "the user's edit", p.Read("src/value"), "mine\n")

	p.Sh("git checkout src/value; echo mine > src/notes; git branch other")
	r = p.land(0, land.Merged, "", "--merge", "--yes", "--onto", "other")
	equal(t, "a branch that is not checked out", p.Git("rev-parse", "other"), string(r.Commit))
	p.hone("status").exits(0, "as commit "+string(r.Commit[:12])+", which your checkout does not have")
	r = p.land(0, land.Merged, "", "--merge", "--yes")
	equal(t, "head", p.Head(), string(r.Commit))
	equal(t, "files", p.Read("src/value")+p.Read("src/notes"), "99\nmine\n")
	p.land(0, land.UpToDate, "")
	equal(t, "landed", *p.status().Landed, run.Landed{Commit: r.Commit, Merged: true})
	p.hone("resume", "--iterations", "1", "--json").finishes()
	lacks(t, p.hone("status").exits(0).stdout, "Landed") // the new keep has not been
}

func TestLandBringsADraftButNotTheUsersOtherWork(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	p.Git("switch", "-q", "-c", "draft")
	origin := p.Commit("Begin something else", map[string]string{"src/notes": "unfinished\n"})
	p.Commit("Draft a benchmark and a guard\n\nHone-Plan-Origin: "+origin, map[string]string{"bench.sh": "exit 1\n"})
	p.Commit("Revise the benchmark and the guard\n\nHone-Plan-Origin: "+origin, map[string]string{"bench.sh": "sh score.sh\n"})
	p.Sh(`echo x > Makefile; git add .; git commit -q --author 'Other User <other@example.com>' -m 'Register the benchmark'; echo private > diary`)
	p.run(set(50), 1, "--include-dirty", "--verify", "sh bench.sh").finishes()

	p.hone("land", "--onto", "main", "--branch", "result").exits(0, "began on it: uncommitted work and 1 commit that main lacks", "score 100 → 50")
	equal(t, "history", p.Git("log", "--reverse", "--format=%an: %s", "main..result"),
		"Test User: test: add a benchmark and a guard\nOther User: Register the benchmark\nTest User: perf: change src/value")
	equal(t, "files", p.Git("diff", "--name-only", "main", "result"), "Makefile\nbench.sh\nsrc/value")
	lacks(t, p.Git("log", "main..result"), "Hone-")
	contains(t, p.message("result"), "plus what the run began on")
}
