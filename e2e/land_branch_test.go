package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/land"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// threeParts is a project whose score is the sum of three files.
func threeParts(t *testing.T) *project {
	return landingProject(t, map[string]string{
		"src/a": "30\n", "src/b": "30\n", "src/c": "30\n",
		"score.sh": `echo "score: $(( $(cat src/a) + $(cat src/b) + $(cat src/c) ))"` + "\n",
	})
}

func lower(part string) string { return "echo 20 > src/" + part }

func (p *project) parts(commit sha.Commit) string {
	return strings.Join(strings.Fields(p.Git("show", string(commit)+":src/a", string(commit)+":src/b", string(commit)+":src/c")), " ")
}

// byHand runs a script on a branch, as another author.
func (p *project) byHand(branch, script string) {
	p.t.Helper()
	p.Sh(fmt.Sprintf("set -e; export GIT_AUTHOR_NAME=Reviewer; git switch -q %s; %s; git switch -q main", branch, script))
}

func (p *project) history(branch string) string {
	return p.Git("log", "--reverse", "--format=%an: %s", "main.."+branch)
}

func TestLandTakesTheBranchAsTheUserLeftIt(t *testing.T) {
	long(t)
	t.Parallel()
	p := threeParts(t)
	s := p.run(byIteration(lower("a"), lower("b"), lower("c")), 3).finishes()
	again := func(script string) { p.byHand(s.Branch, "git reset -q --hard "+string(s.Head)+"; "+script) }

	again("git revert --no-edit HEAD^; echo fixed > src/notes; git commit -q -a -m 'Fix the notes' -m 'They were wrong.'")
	contains(t, strings.Join(p.status().Warnings, "\n"), "changed by hand")
	for _, flags := range [][]string{nil, {"--prune"}} {
		r := p.land(0, land.Ready, "", flags...)
		equal(t, "parts", p.parts(sha.Commit(r.Branch)), "20 30 20")
		equal(t, "history", p.history(r.Branch),
			"Test User: perf: idea 1\nTest User: perf: idea 2\nTest User: perf: idea 3\nReviewer: Revert \"perf: idea 2\"\nReviewer: Fix the notes")
		equal(t, "message", p.message(r.Branch), "Fix the notes They were wrong.")
		equal(t, "measured", r.Gain.Final, 70)
		contains(t, p.message(r.Commits[2].ID), "score 90 → 70")
	}

	p.Git("branch", "merged", s.Branch)
	p.land(0, land.UpToDate, "", "--onto", "merged")

	again("echo > src/broken; git add src; git commit -q -m Break")
	p.landFails("guard_failed", "src/broken exists")

	p.Commit("Move on", map[string]string{"other": ""})
	again("git rebase -q --onto HEAD~2 HEAD~1; git rebase -q main")
	r := p.land(0, land.Ready, "")
	equal(t, "after a rebase", p.parts(sha.Commit(r.Branch))+landed(r), "20 30 20[[1] [3]]")

	again("echo 25 > src/c; git commit -q -a --amend --no-edit")
	r = p.land(0, land.Ready, "")
	equal(t, "after an amendment", p.parts(sha.Commit(r.Branch))+landed(r), "20 20 25[[1] [2] []]")
	lacks(t, p.message(r.Branch), "Hone-", "Attempt 3")

	again("git reset -q --hard main")
	p.landFails(land.NothingKept, s.Branch)

	again("git reset -q --hard HEAD^")
	p.hone("resume").exits(0)
	p.land(0, land.Merged, "", "--merge", "--yes")
	equal(t, "after a reset", p.parts("main"), "20 20 30")
}

func TestLandTakesTheBranchOfATaskOrARefinementAsItStands(t *testing.T) {
	long(t)
	t.Parallel()
	work := lower("a") + "; " + lower("b") + "; " + goodTask
	for _, args := range [][]string{
		{"task", "Lower the score", "--agent-cmd", refiner("", work)},
		refineArgs(refiner(goodLens, work), "--rounds", "1", "--to", "task"),
	} {
		p := threeParts(t)
		p.hone(append(args, "--check", "sh check.sh", "--yes")...).exits(0)
		s := p.status()
		p.byHand(s.Branch, "echo > src/broken; git add src; git commit -q -m Break")
		contains(t, p.land(1, land.Failed, land.CheckFailed).Detail, "src/broken exists")
		p.byHand(s.Branch, "git reset -q --hard HEAD^; echo 30 > src/b; git commit -q -a -m 'Leave b alone'")
		r := p.land(0, land.Ready, "")
		equal(t, "parts", p.parts(sha.Commit(r.Branch)), "20 30 30")
		contains(t, p.history(r.Branch), "\nReviewer: Leave b alone")
		if args[0] == "refine" {
			p.byHand(s.Branch+"--1-1", lower("c")+"; git commit -q -a -m 'Lower c'")
			p.landFails(land.BranchDiverged, s.Branch+"--1-1")
		}
	}
}

// checkedOutInMidRun ends a run of three keeps, whose branch the user took after the first.
func checkedOutInMidRun(t *testing.T) (*project, run.Summary) {
	p := threeParts(t)
	h := p.start(runArgs(byIteration(lower("a"), pause("agent")+";"+lower("b"), lower("c")), 3)...)
	p.await("agent")
	p.Git("switch", "-q", p.status().Branch)
	p.leave("agent.go", "")
	return p, h.wait().finishes()
}

func TestLandLosesNoKeepThatNeverReachedTheBranch(t *testing.T) {
	long(t)
	t.Parallel()
	p, s := checkedOutInMidRun(t)
	p.Git("switch", "-q", "main")
	equal(t, "parts", p.parts(sha.Commit(p.land(0, land.Ready, "").Branch)), "20 20 20")

	p.byHand(s.Branch, "echo fixed > src/notes; git commit -q -a -m Fix")
	p.landFails(land.BranchDiverged, "git merge "+string(s.Head)[:12], "git merge -s ours "+string(s.Head)[:12])
	p.byHand(s.Branch, "git merge -q --no-edit "+string(s.Head))
	r := p.land(0, land.Ready, "")
	equal(t, "with the keeps", p.parts(sha.Commit(r.Branch))+landed(r), "20 20 20[[1] [] [2] [3]]")
	p.byHand(s.Branch, "git reset -q --hard HEAD^; git merge -q --no-edit -s ours "+string(s.Head))
	r = p.land(0, land.Ready, "")
	equal(t, "without them", p.parts(sha.Commit(r.Branch))+landed(r), "20 30 30[[1] []]")
}

func TestStatusAndCleanMindKeepsThatTheBranchLacks(t *testing.T) {
	long(t)
	t.Parallel()
	for name, then := range map[string]string{
		"still checked out": "true",
		"left":              "git switch -q main",
		"committed to":      "git commit -q --allow-empty -m Mine; git switch -q main",
		"deleted":           "git switch -q main; git branch -q -D @{-1}",
		"damaged":           "for j in .git/hone/runs/*/journal.jsonl; do echo nonsense > $j; done",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, s := checkedOutInMidRun(t)
			p.hone("status").exits(0, s.Branch+" is behind", string(s.Head)[:12])
			p.Sh(then)
			if name != "damaged" {
				contains(t, strings.Join(p.status().Warnings, "\n"), string(s.Head)[:12])
			}
			head := p.Head()
			p.hone("clean", "--records", "--yes").exits(0, "keeps")
			p.hone("status").exits(2, "no such run")
			equal(t, "HEAD", p.Head(), head)
			p.Sh("git reflog expire --expire=now --all; git gc -q --prune=now")
			equal(t, "parts", p.parts(s.Head), "20 20 20")
		})
	}
}
