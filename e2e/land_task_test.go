package e2e

import (
	"testing"

	"github.com/hone/hone/internal/land"
)

func TestLandBringsARefinementsWholeChainThroughItsChecks(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t)
	agent := `cat > /dev/null; if [ $HONE_PHASE = lens ]; then echo "Take step $(cat src/value)"; echo '- [ ] it is done'
elif [ "$(cat src/value)" = 100 ]; then ` + set(2) + "; " + gives(topGrade, "## Next steps", "- Take notes") + `
else echo more >> src/notes; ` + set(1) + "; " + gives(topGrade, "## Next steps", "None.") + "; fi"
	p.hone("refine", "Only look", "--agent-cmd", agent, "--rounds", "1", "--dry-run").exits(0)
	p.hone("land").exits(2, "has made no commits")
	start := p.Head()
	p.hone("refine", "Lower the score", "--agent-cmd", agent, "--rounds", "1", "--continue", "--check", "sh check.sh", "--yes").exits(0)
	id := p.status().RunID
	p.hone("land", "--prune").exits(2, "a task has none")
	p.Commit("Clash", map[string]string{"src/value": "7\n"})
	p.landFails("conflict", "--onto "+start[:12])
	p.Git("reset", "-q", "--hard", start)

	p.Commit("Break the check", map[string]string{"src/broken": ""})
	failed := p.land(1, land.Failed, land.CheckFailed)
	contains(t, failed.Detail, "src/broken exists")
	p.Sh("git rm -q src/broken; git commit -q -m Mend")
	r := p.land(0, land.Ready, "", "--run", failed.RunID)
	equal(t, "history", p.Git("log", "--reverse", "--format=%s", "main.."+r.Branch), "Take step 100\nTake step 2")
	equal(t, "files", p.Git("show", r.Branch+":src/value", r.Branch+":src/notes"), "1\nnotes\nmore")
	contains(t, p.message(r.Branch), "self-reported", "Passed: 1 check.")
	lacks(t, p.Git("log", "main.."+r.Branch), "Hone-")
	equal(t, "names", r.RunID+" "+r.Branch, id+" hone/land-"+id)

	p.leave("gh", "#!/bin/sh\n"+`[ "$1" != pr ] || { echo "$@"; cat; } > "$T/request"`)
	p.env = append(p.env, "PATH="+tools+":"+p.scratch)
	p.Sh("git init -q --bare .git/remote; git remote add origin .git/remote; git push -q origin main")
	p.land(0, land.Proposed, "", "--pr")
	contains(t, p.note("request"), "--title=Lower the score", "## Lower the score", "2 commits from hone refine")

	p.land(0, land.Merged, "", "--squash", "--merge", "--yes")
	contains(t, p.message("main"), "Lower the score - Take step 100 - Take step 2")
	p.land(0, land.UpToDate, "")
}
