package e2e

import (
	"fmt"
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

func TestStopAndSteerNameTheOtherLiveRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	older := p.start(runArgs(pause("older"), 1)...)
	p.await("older")
	a := p.status().RunID
	newer := p.start(taskArgs(pause("newer"))...)
	p.await("newer")
	b := p.status().RunID

	p.hone("steer", "Go left").exits(0, "in run "+b, "no other run", a+"  running  Lower the score")
	lacks(t, p.hone("steer", "Go right", "--run", a).exits(0, "in run "+a).stderr, b)
	p.hone("stop", "--now").exits(0, "Run "+b+" is stopped", "no other run", a)
	newer.wait().ends(1, run.UserStop)
	lacks(t, p.hone("stop", "--now").exits(0, "Run "+a+" is stopped").stderr, b)
	older.wait().ends(0, run.UserStop)
}

func TestStopNamesAScheduledRunBehindOneThatHasEnded(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone(append([]string{"init"}, runArgs(countDown, 2)[1:]...)...).exits(0)
	scheduled := p.status().RunID
	p.run(countDown, 1).finishes()
	p.hone("stop").exits(0, "already ended", scheduled+"  waiting")
	p.hone("stop", "--run", scheduled).exits(0, "between steps")
}

func TestTheEleventhNoteSaysWhichItDisplaces(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration(set(90), set(80), set(70)), 1).finishes()
	for i := range run.MaxNotes {
		if i == 4 { // some notes are in the journal, and the rest in the inbox
			p.hone("resume", "--iterations", "1").exits(0)
		}
		lacks(t, p.hone("steer", fmt.Sprintf("note %d.", i)).exits(0).stderr, "dropped")
	}
	p.hone("steer", "one more").exits(0, "only the newest 10", `dropped: "note 0."`)
	p.hone("resume", "--iterations", "1").exits(0)
	contains(t, p.note("prompt.3.modify"), "note 1.", "one more")
	lacks(t, p.note("prompt.3.modify"), "note 0.")
}

// follow carries out the only command that a blocker advises.
func (p *project) follow(s run.Summary) result {
	p.t.Helper()
	advice := adviceAboutARun.FindAllString(s.Detail, -1)
	if len(advice) != 1 {
		p.t.Fatalf("want one piece of advice in:\n%s", s.Detail)
	}
	return p.hone(append(strings.Fields(advice[0])[1:], "--json")...)
}

func TestACapThatCannotBeHeldCanBeTakenAway(t *testing.T) {
	long(t)
	t.Parallel()
	for _, flag := range []string{"--max-cost", "--max-tokens"} {
		t.Run("run "+flag, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.run(countDown, 1).finishes()
			blocked := p.hone("resume", "--iterations", "3", flag, "5", "--json").ends(1, run.Blocker)
			equal(t, "keeps", p.follow(blocked).finishes().Keeps, 4)
			p.hone("resume", flag, "0").exits(2, "or none")
		})
	}
	rounds := byRound(gives("partial RED 10"), gives("partial RED 20"), gives(topGrade))
	t.Run("task", func(t *testing.T) {
		t.Parallel()
		p := newProject(t)
		p.follow(p.task(rounds, "--max-cost", "5").ends(1, run.Blocker)).ends(0, run.GoalMet)
	})
	t.Run("a refinement's task", func(t *testing.T) {
		t.Parallel()
		p := newProject(t)
		agent := refiner(report(`{"cost_usd": 0.1}`)+"; "+goodLens, rounds)
		blocked := p.refine(agent, "--rounds", "1", "--to", "task", "--yes", "--max-cost", "5").ends(1, run.Blocker)
		p.follow(blocked).ends(0, run.GoalMet)
	})
}

func TestNoAdviceNamesARunThatIsGone(t *testing.T) {
	t.Parallel()
	failed := newProject(t).run(countDown, 1, "--dry-run", "--verify", "exit 7")
	contains(t, failed.stderr, "code 7")
	lacks(t, failed.stdout+failed.stderr, "hone resume")
}

func TestATasksAdviceNamesTheTask(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, agent := range []string{gives("partial RED 10"), "exit 1", set(1) + "; " + gives(topGrade)} {
		ran := p.task(agent, "--fresh")
		advises(t, p.status().RunID, strings.ReplaceAll(ran.stdout+ran.stderr, `\"`, `"`))
	}
}
