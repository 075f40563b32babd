package e2e

import (
	"fmt"
	"regexp"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/land"
)

func TestALandingSurvivesGarbageCollection(t *testing.T) {
	long(t)
	t.Parallel()
	p, _ := countedProject(t)
	collect := fmt.Sprintf("(unset GIT_INDEX_FILE GIT_DIR; git -C '%s' gc -q --prune=now)\n", p.Dir)
	for _, n := range []int{1, 6, 13} {
		p.leave(fmt.Sprint("at-", n), collect)
	}
	p.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+collect)
	r, runs := p.landCounting()
	equal(t, "runs", runs, wholeLanding)
	equal(t, "removals", removals(r), "[1] no_worse, [2] worse, [3] worse")
	equal(t, "pins", p.Git("for-each-ref", "refs/hone/*/landing/*"), "")
	p.Git("fsck", "--connectivity-only")
}

func TestAHookEndsWithAKilledLanding(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	p.run(countDown, 1).finishes()
	p.Write(".git/hooks/pre-commit", "#!/bin/sh\ntrap '' TERM; "+pause("hook"))
	h := p.start("land")
	hook := p.await("hook")
	h.signal(syscall.SIGKILL)
	h.wait()
	wantEnded(t, hook)
}

func TestAHalfUpdatedCheckoutIsSaidAndCanBeFinished(t *testing.T) {
	long(t)
	t.Parallel()
	for name, trouble := range map[string]string{"a write fails": "exit 1", "a kill": pause("writing")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := landingProject(t, map[string]string{"src/gone": "x\n", "mine": "old\n", ".gitattributes": "src/value filter=slow\n"})
			p.run("rm src/gone; echo new > src/added; "+set(1), 1).finishes()
			// git comes to src/value last, and has this filter write it.
			p.leave("smudge", trouble)
			p.Sh(`git config filter.slow.smudge 'sh "$T/smudge"'; git config filter.slow.clean cat; git config filter.slow.required true; echo edited > mine`)
			h := p.start("land", "--merge", "--yes")
			if name == "a kill" {
				filter := p.await("writing")
				h.signal(syscall.SIGKILL)
				h.wait()
				wantEnded(t, filter)
			} else {
				lacks(t, h.wait().exits(1, "half updated", "src/added").stderr, "as they were")
			}
			said := p.hone("land").exits(2, "half updated", "src/added").stderr

			p.Sh("git config filter.slow.smudge cat; " + regexp.MustCompile(`git read-tree .*`).FindString(said))
			equal(t, "status", p.Git("status", "--porcelain"), " M mine")
			equal(t, "files", p.Read("src/value")+p.Read("src/added")+p.Read("mine"), "1\nnew\nedited\n")
			p.land(0, land.UpToDate, "")
		})
	}
}

func TestThePullRequestIsOpenedWhereTheBranchIsPushed(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	p.run(countDown, 1).finishes()
	p.leave("gh", "#!/bin/sh\n"+`case $1 in repo) [ -e "$T/known" ];; pr) echo "$@ GH_REPO=$GH_REPO." > "$T/request";; esac`)
	p.env = append(p.env, "PATH="+tools+":"+p.scratch, "GH_REPO=else/where")
	p.Sh(fmt.Sprintf(`for r in origin upstream; do git init -q --bare '%s'/$r; git remote add $r '%[1]s'/$r; git push -q $r main; done`, p.scratch))
	pushed := func(remote string) string { return p.Git("ls-remote", remote, "refs/heads/hone/*") }

	p.hone("land", "--pr").exits(2, "gh cannot reach")
	p.leave("known", "")
	p.Git("config", "remote.upstream.pushurl", p.scratch+"/origin")
	p.hone("land", "--pr", "--onto", "upstream/main").exits(2, "pushes to")
	equal(t, "pushed after the refusals", pushed("origin")+pushed("upstream"), "")

	r := p.land(0, land.Proposed, "", "--pr")
	contains(t, pushed("origin"), r.Branch)
	contains(t, p.note("request"), "--repo="+p.scratch+"/origin ", "GH_REPO=.")
}
