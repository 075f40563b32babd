package e2e

import (
	"testing"

	"github.com/hone/hone/internal/land"
	"github.com/hone/hone/internal/status"
)

func TestLandBringsAChainOfTasksThroughTheLastOnesChecks(t *testing.T) {
	t.Parallel()
	p := landingProject(t)
	first := p.task(byRound(set(1)+"; "+gives("partial RED 10"), set(2)+"; "+gives(topGrade))).ends(0, status.GoalMet)
	p.hone("task", "Take notes", "--agent-cmd", "echo more >> src/notes; "+gives(topGrade), "--check", "sh check.sh", "--from", first.Branch).exits(0)
	p.hone("land", "--prune").exits(2, "a task has none")

	p.Commit("Break the check", map[string]string{"src/broken": ""})
	p.landFails(land.CheckFailed, "src/broken exists")
	p.Sh("git rm -q src/broken; git commit -q -m Mend")
	r := p.land(0, land.Ready, "")
	equal(t, "history", p.Git("log", "--reverse", "--format=%s", "main.."+r.Branch), "Raise the value\nTake notes")
	equal(t, "files", p.Git("show", r.Branch+":src/value", r.Branch+":src/notes"), "2\nnotes\nmore")
	contains(t, p.message(r.Branch), "self-reported", "Passed: 1 check.")
	lacks(t, p.Git("log", "main.."+r.Branch), "Hone-")
}
