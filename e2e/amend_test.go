package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

// fivePartFiles is a project whose score is the sum of the files in src, so that keeps can be told apart.
var fivePartFiles = map[string]string{
	"src/a": "100\n", "src/b": "100\n", "src/c": "100\n", "src/d": "100\n", "src/e": "100\n",
	"score.sh": "sum=0\nfor f in src/?; do read -r v < $f; sum=$((sum + v)); done\necho \"score: $sum\"\n",
}

func part(name string, v int) string { return fmt.Sprintf("echo %d > src/%s", v, name) }

// threeKeeps returns a finished run whose keeps gain 10, 20 and 30 of 500. A fourth attempt would gain 5.
func threeKeeps(t *testing.T, flags ...string) (*project, run.Summary) {
	p := landingProject(t, fivePartFiles)
	s := p.run(byIteration(part("a", 90), part("b", 80), part("c", 70), part("e", 95), part("e", 95)), 3, flags...).finishes()
	return p, s
}

func (p *project) amend(args ...string) result {
	p.t.Helper()
	return p.hone(append([]string{"amend", "--yes"}, args...)...)
}

// fiveParts returns the files of src at a commit, on one line.
func (p *project) fiveParts(rev string) string {
	p.t.Helper()
	var values []string
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		values = append(values, strings.TrimSpace(p.Git("show", rev+":src/"+name)))
	}
	return strings.Join(values, " ")
}

func (p *project) commitPart(name string, v int) {
	p.t.Helper()
	p.Write("src/"+name, fmt.Sprintln(v))
	p.Git("commit", "-qam", "Change "+name+" by hand")
}

func (p *project) wantHeadline(from, to float64) run.Summary {
	p.t.Helper()
	s := p.status()
	if s.Headline == nil || s.Headline.Start != from || s.Headline.Final != to || *s.Baseline != from || *s.Best != to {
		p.t.Fatalf("want %g → %g:\n%s", from, to, p.hone("status").stdout)
	}
	return s
}

const patchOfD = "--- a/src/d\n+++ b/src/d\n@@ -1 +1 @@\n-100\n+60\n"

func TestAMorningOfAmendments(t *testing.T) {
	t.Parallel()
	p, s := threeKeeps(t)
	dropped := p.log()[2].Commit

	p.hone("amend", "--drop", "2").exits(3, "keep 2, idea 2", "--yes")
	p.wantVerdicts("improved", "improved", "improved")
	p.amend("--drop", "2").exits(0)
	equal(t, "the branch", p.fiveParts(s.Branch), "90 100 70 100 100")
	equal(t, "keeps", p.wantHeadline(500, 460).Keeps, 2)

	p.amend("--guard", "sh check.sh && [ ! -e src/ugly ]").exits(0, "was: sh check.sh")
	p.commitPart("e", 200)
	p.amend("--onto", "main").exits(0)
	p.wantHeadline(600, 560)

	p.leave("d.patch", patchOfD)
	p.amend("--try", p.scratch+"/d.patch").exits(0)
	p.hone("resume", "--json").finishes()
	equal(t, "a prompt for the patch", p.note("prompt.4.modify"), "")
	p.hone("resume", "--iterations", "1", "--json").finishes()
	contains(t, p.note("prompt.5.modify"), "Do not bring one back", "Iteration 2: idea 2", "src/ugly", "Baseline 600; best so far 520")
	p.wantVerdicts("improved", "dropped", "improved", "improved", "improved")
	p.wantHeadline(600, 415)

	before := strings.TrimSpace(p.Git("rev-parse", "main"))
	p.hone("land", "--merge", "--yes").exits(0)
	equal(t, "main", p.fiveParts("main"), "90 100 70 60 95")
	equal(t, "commits", strings.TrimSpace(p.Git("log", "--reverse", "--format=%s", before+"..main")), "perf: idea 1\nperf: idea 3\nperf: the patch d.patch\nperf: idea 5")
	p.Git("gc", "-q", "--prune=now")
	contains(t, p.Git("show", string(dropped))+p.hone("diff", "2").exits(0).stdout, "+80")

	p.amend("--onto", "main").exits(0, "main has it already")
	equal(t, "keeps after following a main that has them", p.status().Keeps, 0)
	p.hone("resume", "--iterations", "1", "--json").finishes()
	contains(t, p.note("prompt.6.modify"), "Iteration 2: idea 2")
	lacks(t, p.note("prompt.6.modify"), "Iteration 3: idea 3")
	contains(t, p.Read("autoresearch-lessons.md"), "kept, and main has it already")
}

func TestAConflictWithMainChangesNothing(t *testing.T) {
	long(t)
	t.Parallel()
	p, s := threeKeeps(t)
	p.commitPart("b", 99)
	p.amend("--onto", "main").exits(2, "keep 2 conflicts with main in src/b", "--drop 2", "Nothing was changed")
	equal(t, "the tip", p.wantHeadline(500, 440).Head, s.Head)
	p.amend("--onto", "main", "--drop", "2").exits(0)
	p.wantHeadline(499, 459)
}

func TestAKeepThatNeedsADroppedOneIsReported(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t, fivePartFiles)
	p.run(byIteration(part("a", 90), part("a", 80), part("c", 70)), 3).finishes()
	p.amend("--drop", "4").exits(2, "not a keep")
	p.amend("--drop", "1").exits(0, "keep 2, idea 2 (it builds on what the user dropped")
	p.wantVerdicts("dropped", "dropped", "improved")
	p.wantHeadline(500, 470)

	p.amend("--try", "1").exits(0)
	p.hone("resume", "--json").finishes()
	equal(t, "the retry", p.wantVerdicts("dropped", "dropped", "improved", "improved")[4].RetryOf, 1)
}

func TestKeepsAreCheckedAgainstAStricterContract(t *testing.T) {
	long(t)
	t.Parallel()
	p, _ := threeKeeps(t)
	p.amend("--guard", "false").exits(1, "on the baseline", "Nothing was changed")

	p.amend("--guard", "grep -q 100 src/a && grep -q 100 src/c").exits(0, "keep 1", "keep 3", "--drop 3", "cannot go on while keep 1 fails")
	rows := p.log()
	if rows[1].Fails == "" || rows[2].Fails != "" || rows[3].Fails == "" {
		t.Errorf("the wrong keeps fail: %+v", rows)
	}
	p.hone("resume", "--iterations", "1", "--json").ends(1, run.Blocker)
	p.hone("land").exits(1, "guard")

	p.amend("--drop", "1", "--drop", "3", "--scope", "src/e").exits(0, "would not allow keep 2")
	p.hone("resume", "--json").finishes()
	p.wantHeadline(500, 475)
}

func TestANewVerifyIsNeverComparedWithTheOld(t *testing.T) {
	t.Parallel()
	p, _ := threeKeeps(t)
	p.amend("--verify", `read -r v < src/a; echo "score: $((v * 1000))"`).exits(0)
	p.wantHeadline(100000, 90000)
	rows := p.log()
	if *rows[0].Value != 100000 || rows[1].Value != nil || rows[1].Former.Value != 490 || *rows[3].Value != 90000 {
		t.Errorf("the log mixes the two:\n%s", p.hone("log").stdout)
	}
	lacks(t, p.hone("report", "--format", "md").exits(0).stdout, " 490", " 440", " 500")
}

func TestALiveRunIsAmendedAtItsNextIteration(t *testing.T) {
	t.Parallel()
	p := landingProject(t, fivePartFiles)
	h := p.start(runArgs(byIteration(part("a", 90), pause("second")+"; "+part("b", 80), part("c", 70)), 2)...)
	p.await("second")
	p.leave("ideas", "Try c\n")
	p.amend("--drop", "1", "--iterations", "3", "--ideas", p.scratch+"/ideas").exits(0, "before its next iteration")
	p.amend("--guard", "false").exits(0)
	s := p.status()
	contains(t, strings.Join(s.Warnings, "\n"), "An amendment is waiting")
	// Only hone amend can approve one.
	p.Write(".git/hone/runs/"+s.RunID+"/amendments/0-0.amend", `{"settings": {"iterations": ["50"]}}`)
	p.leave("second.go", "")

	h.wait().exits(0, "not made with", "on the baseline").finishes()
	equal(t, "the idea", p.wantVerdicts("dropped", "improved", "improved")[3].Idea, "Try c")
	equal(t, "the branch", p.fiveParts(s.Branch), "100 80 70 100 100")
	p.wantHeadline(500, 450)
}

func TestAWaitingAmendmentThatIsRefusedIsNotCalledDone(t *testing.T) {
	t.Parallel()
	p := landingProject(t, fivePartFiles)
	s := p.run(part("a", 90), 1).finishes()
	p.Write(".git/hone/runs/"+s.RunID+"/amendments/0-0.amend", `{"settings": {"iterations": ["50"]}}`)
	lacks(t, p.amend().exits(1, "not made with", "nothing was changed").stderr, "Amended")
	p.amend().exits(0, "is already so")
}

func crashedAfterAKeep(t *testing.T) *project {
	t.Helper()
	p := landingProject(t, fivePartFiles)
	h := p.start(runArgs(byIteration(part("a", 90), pause("stuck")), 2)...)
	p.await("stuck")
	h.signal(syscall.SIGKILL)
	h.wait()
	return p
}

func TestACrashedRunCanBeGivenAnotherAgent(t *testing.T) {
	t.Parallel()
	p := crashedAfterAKeep(t)
	p.amend("--agent-cmd", part("d", 50)).exits(0)
	equal(t, "status", p.status().Status, run.Interrupted)
	p.hone("resume", "--json").finishes()
	p.wantHeadline(500, 440)
}

func TestACrashedRunIsNotCalledRunningWhileItIsAmendedOrLanded(t *testing.T) {
	t.Parallel()
	p := crashedAfterAKeep(t)

	guard := `[ -e "$T/amended" ] && step=landing || step=amending; ` + strings.ReplaceAll(pause("STEP"), "STEP", "$step")
	h := p.start("amend", "--yes", "--guard", guard)
	p.await("amending")
	equal(t, "status while amending", p.status().Status, run.Interrupted)
	p.leave("amending.go", "")
	h.wait().exits(0)

	p.leave("amended", "")
	h = p.start("land", "--yes")
	p.await("landing")
	equal(t, "status while landing", p.status().Status, run.Interrupted)
	p.leave("landing.go", "")
	h.wait().exits(0)
}

func TestAnEditedSettingsFileIsNoticedAndTakenUp(t *testing.T) {
	t.Parallel()
	const settings = "iterations: 50\nconstraint: []\nagent_timeout: 5m\nguard: sh check.sh\n"
	p := landingProject(t, fivePartFiles, map[string]string{"hone.yaml": settings})
	p.run(byIteration(part("a", 90)), 1).finishes()
	p.amend().exits(0, "already so")

	p.Write("hone.yaml", "iterations: 50\nguard: sh check.sh && true\n")
	p.hone("resume").exits(0, "hone.yaml differs", "hone amend")
	p.hone("land").exits(0, "hone.yaml differs", "hone amend")
	p.amend().exits(3, "hone approve")
	p.hone("approve", "--yes", "Goal", "--metric", "score", "--direction", "lower", "--verify", "sh score.sh", "--scope", "src").exits(0)
	said := p.amend().exits(0, "sh check.sh && true", "30m an agent call").stderr
	lacks(t, said, "50 iterations") // a flag overruled that, and the file still says the same
	lacks(t, p.hone("resume").exits(0).stderr, "differs")
}

func TestAFileCannotTakeTheGuardFromARun(t *testing.T) {
	t.Parallel()
	p := landingProject(t, fivePartFiles, map[string]string{"hone.yaml": "iterations: 1\nguard: sh check.sh\n"})
	p.run(byIteration(part("a", 90)), 1).finishes()
	p.Write("hone.yaml", "iterations: 1\n")
	p.amend().exits(3, "no longer has the run's guard")
	p.amend("--guard", "").exits(0, "was: sh check.sh")
}

func TestAResetToAnAmendedTipIsHonoured(t *testing.T) {
	long(t)
	t.Parallel()
	p, s := threeKeeps(t)
	p.amend("--drop", "2").exits(0)
	p.Git("pack-refs", "--all")
	p.hone("resume", "--iterations", "1", "--json").finishes()
	p.Git("branch", "-f", s.Branch, s.Branch+"~")
	p.hone("resume").exits(0)
	p.wantVerdicts("improved", "dropped", "improved", "dropped")
}

func TestABranchIsFollowedByTheContractThatComesWithIt(t *testing.T) {
	t.Parallel()
	p, s := threeKeeps(t)
	p.Git("mv", "score.sh", "sum.sh")
	p.Git("commit", "-qm", "Rename the script")
	p.Git("rebase", "-q", "main", s.Branch)
	p.amend("--verify", "sh sum.sh").exits(0)
	equal(t, "keeps", p.wantHeadline(500, 440).Keeps, 3)
}

func TestAScheduleGoesOnOnceItsRunHasMoreToDo(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t, fivePartFiles)
	p.hone(initArgs(byIteration(part("a", 90)), 1)...).exits(0)
	p.steps("plan", "modify", "verify", "decide", "report", "none")
	p.leave("d.patch", patchOfD)
	p.amend("--try", p.scratch+"/d.patch").exits(0)
	p.steps("modify", "learn", "verify", "decide", "report", "none")
	p.wantHeadline(500, 450)
}

func TestAResumeHonoursWhatTheUserDidOnTheBranch(t *testing.T) {
	long(t)
	t.Parallel()
	for name, c := range map[string]struct {
		edit     func(p *project)
		verdicts []string
		main     string
		from     float64
	}{
		"revert and fix": {func(p *project) {
			p.Git("revert", "--no-edit", "HEAD~1")
			p.commitPart("d", 99)
		}, []string{"improved", "dropped", "improved", "improved"}, "90 100 70 99 95", 500},
		"reset": {func(p *project) { p.Git("reset", "-q", "--hard", "HEAD~2") }, []string{"improved", "dropped", "dropped", "improved"}, "90 100 100 100 95", 500},
		"rebase": {func(p *project) {
			p.Git("switch", "-q", "main")
			p.commitPart("d", 10)
			p.Git("switch", "-q", "-")
			p.Git("rebase", "-q", "main")
		}, []string{"improved", "improved", "improved", "improved"}, "90 80 70 10 95", 410},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, s := threeKeeps(t)
			p.Git("switch", "-q", s.Branch)
			c.edit(p)
			p.Git("switch", "-q", "main")
			p.hone("resume", "--iterations", "1", "--json").finishes()
			p.wantVerdicts(c.verdicts...)
			equal(t, "the branch", p.fiveParts(s.Branch), c.main)
			equal(t, "the baseline", *p.status().Baseline, c.from)
			p.hone("land", "--merge", "--yes").exits(0)
			equal(t, "main", p.fiveParts("main"), c.main)
		})
	}
}

func TestAKeepThatTheUserEditedIsNotTakenForDropped(t *testing.T) {
	t.Parallel()
	p, s := threeKeeps(t)
	p.Git("switch", "-q", s.Branch)
	p.Write("src/c", "75\n")
	p.Git("commit", "-qa", "--amend", "--no-edit")
	p.Git("revert", "--no-edit", "HEAD~")
	p.Git("switch", "-q", "main")
	p.amend("--drop", "3").exits(2, "keep 3 is now your commit")
	p.amend("--drop", "2").exits(0)
	p.wantHeadline(500, 465)
}

func TestAChangeOfTheUsersIsJudgedLikeAnAgents(t *testing.T) {
	long(t)
	t.Parallel()
	p, s := threeKeeps(t)
	p.commitPart("e", 1) // main has moved, which is no part of the change
	p.Git("switch", "-qc", "mine")
	p.commitPart("d", 150)
	p.Git("commit", "-q", "--amend", "-m", "Größer, with a subject that is long enough to be folded in a mail")
	p.leave("mail.patch", p.Git("format-patch", "-1", "--stdout"))
	p.amend("--try", p.scratch+"/mail.patch").exits(0, "iteration: Größer, with a subject that is long enough")
	p.leave("outside.patch", "--- /dev/null\n+++ b/extra\n@@ -0,0 +1 @@\n+x\n")
	p.leave("saved.patch", "\ufeff"+strings.TrimSpace(strings.ReplaceAll(patchOfD, "\n", "\r\n")))
	p.leave("prose.patch", "no patch\n")
	for _, change := range []string{"mine", p.scratch + "/outside.patch", p.scratch + "/saved.patch"} {
		p.amend("--try", change).exits(0)
	}
	p.amend("--try", p.scratch+"/prose.patch").exits(2, "does not apply")
	p.amend("--try", "nothing").exits(2, "no file and no commit")
	p.amend("--try", "2").exits(2, "on the branch already")
	p.hone("resume", "--json").finishes()
	p.wantVerdicts("improved", "improved", "improved", "not_better", "not_better", "out_of_scope", "improved")
	equal(t, "the branch", p.fiveParts(s.Branch), "90 80 70 60 100")
}

func TestAmendKilledAtRandom(t *testing.T) {
	long(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	prepare := func() (*project, run.Summary, []string) {
		p, s := threeKeeps(t)
		p.commitPart("e", 200)
		return p, s, []string{"amend", "--yes", "--drop", "2", "--onto", "main", "--guard", "sh check.sh && true"}
	}
	p, _, args := prepare()
	began := time.Now()
	p.hone(args...).exits(0)
	whole := time.Since(began)

	p, s, _ := prepare()
	outcomes := map[bool]int{}
	for range *kills {
		h := p.start(args...)
		time.Sleep(time.Duration(random.Float64() * 1.1 * float64(whole)))
		h.signal(syscall.SIGKILL)
		h.wait()
		amended := p.status().Keeps == 2
		outcomes[amended]++
		if !amended {
			p.wantHeadline(500, 440)
			equal(t, "the branch", p.fiveParts(s.Branch), "90 80 70 100 100")
			continue
		}
		p.wantHeadline(600, 560)
		p.hone("resume").exits(0)
		equal(t, "the branch", p.fiveParts(s.Branch), "90 100 70 100 200")
		contains(t, p.Git("show", string(p.log()[2].Commit)), "+80")
		p, s, _ = prepare()
	}
	t.Logf("%d kills left it as it was, and %d as amended", outcomes[false], outcomes[true])
}
