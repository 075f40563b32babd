package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestCleanTakesTheRunThatStatusShows(t *testing.T) {
	t.Parallel()
	p := newRefineProject(t)
	p.refine(refiner(goodLens, goodTask), "--rounds", "1", "--to", "task", "--yes").exits(0)
	whole := p.status().RunID
	task := whole + "--1-1"
	p.hone("clean", "--records", "--yes").exits(0, "Cleaned "+whole+".")
	p.hone("status", "--run", whole).exits(2, "no such run")
	equal(t, "what is left", p.status().RunID, task)
}

func TestStopAndSteerReachALiveRunBehindANewerOne(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	live := p.start(runArgs(byIteration(pause("first")+";"+set(90), pause("second")), 2)...)
	p.await("first")
	id := p.status().RunID
	p.run(countDown, 1).finishes()

	p.hone("steer", "Try the notes").exits(0, id)
	p.leave("first.go", "")
	p.await("second")
	contains(t, p.note("prompt.2.modify"), "Try the notes")
	p.hone("stop", "--now").exits(0, "Run "+id+" is stopped")
	live.wait().ends(0, run.UserStop)
}

var adviceAboutARun = regexp.MustCompile("(?:`|<code>)hone (?:resume|status|log|show|diff|stop|steer|land|clean|ui)\\b[^`<]*")

// advises checks that output gives advice, and that all of it names the run.
func advises(t *testing.T, id, output string) {
	t.Helper()
	found := adviceAboutARun.FindAllString(output, -1)
	if len(found) == 0 {
		t.Errorf("no advice is in:\n%s", output)
	}
	for _, advice := range found {
		if !strings.HasSuffix(advice, " --run "+id) {
			t.Errorf("%s does not name run %s", advice, id)
		}
	}
}

func TestARefinementsAdviceApprovesThatRefinement(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := refiner(goodLens, goodTask)
	asked := p.refine(agent, "--rounds", "1", "--to", "task")
	a := asked.refined(3, "needs_approval")
	b := p.refine(agent, "--rounds", "1", "--to", "task").refined(3, "needs_approval")

	advises(t, a.RunID, asked.stderr)
	for _, command := range [][]string{{"status"}, {"status", "--json"}, {"report"}} {
		advises(t, a.RunID, p.hone(append(command, "--run", a.RunID)...).exits(0).stdout)
	}
	advice := adviceAboutARun.FindAllString(a.Detail, -1)
	p.hone(strings.Fields(advice[len(advice)-1])[1:]...).exits(0)
	p.hone("status", "--json", "--run", a.RunID).ends(0, run.GoalMet)
	p.hone("status", "--json", "--run", b.RunID).ends(0, run.Waiting)
}

func TestAdviceNamesItsRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	ran := p.run(byIteration(set(1), "exit 1"), 1)
	id := ran.finishes().RunID
	advises(t, id, ran.stdout+ran.stderr)
	advises(t, id, p.hone("resume").exits(0).stderr)
	advises(t, id, p.hone("show", "7").exits(2).stderr)
	advises(t, id, p.hone("resume", "--iterations", "1").exits(1).stdout)

	live := p.start(runArgs(pause("agent"), 1)...)
	p.await("agent")
	id = p.status().RunID
	advises(t, id, p.hone("resume").exits(2).stderr)
	advises(t, id, p.hone("stop", "--now").exits(0).stderr)
	advises(t, id, live.wait().stderr)
}
