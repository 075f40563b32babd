package drive_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/hosttest"
	"github.com/hone/hone/internal/text/sha"
)

// amendable is a run whose score is the sum of src/a and src/b, which start at 10.
type amendable struct {
	*drive.Runner
	t    *testing.T
	repo *gittest.Repo
}

// finishedRun returns a run that has made each of the edits.
func finishedRun(t *testing.T, settings map[string]string, edits ...string) amendable {
	t.Parallel()
	var cases strings.Builder
	for i, edit := range edits {
		fmt.Fprintf(&cases, " %d) %s;;", i+1, edit)
	}
	all := map[string]string{
		"iterations": fmt.Sprint(len(edits)), "agent-cmd": "case $HONE_ITERATION in" + cases.String() + " esac; echo Done",
		"verify": `read -r a < src/a; read -r b < src/b; echo "score: $((a + b))"`,
	}
	maps.Copy(all, settings)
	repo, r := runOf(t, map[string]string{"src/a": "10\n", "src/b": "10\n"}, all)
	a := amendable{r, t, repo}
	a.drive(nil)
	return a
}

func (a amendable) drive(admit func(loop.Action) bool) run.Summary {
	a.t.Helper()
	options := drive.Options{Options: hosttest.Quiet(a.t), Admit: admit}
	if a.Machine.Baseline.Done {
		options.Resume = &run.Control{Kind: run.Resume}
	}
	summary, err := a.Drive(a.t.Context(), options)
	hosttest.Must(a.t, err)
	return summary
}

func (a amendable) amend(request amend.Request) run.Summary {
	a.t.Helper()
	hosttest.Must(a.t, a.Amend(a.t.Context(), hosttest.Quiet(a.t).Watcher, request))
	return a.Machine.Summary()
}

func (a amendable) set(name string, values ...string) run.Summary {
	a.t.Helper()
	return a.amend(amend.Request{Settings: contract.Settings{name: values}})
}

// commit writes a file on a branch, and returns to main.
func (a amendable) commit(branch, file, content, message string) sha.Commit {
	a.repo.Git("switch", "-q", branch)
	a.repo.Write(file, content)
	a.repo.Git("add", file)
	a.repo.Git("commit", "-qm", message)
	a.repo.Git("switch", "-q", "main")
	return sha.Commit(a.repo.Git("rev-parse", branch))
}

// rejects returns a command that fails if the file holds that value.
func rejects(file string, value int) string {
	return fmt.Sprintf(`read -r v < src/%s && [ "$v" != %d ]`, file, value)
}

func warns(s run.Summary, words string) bool {
	return strings.Contains(strings.Join(s.Warnings, "\n"), words)
}

func TestAMergeIsKnownByItsParents(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a")
	a.commit(a.Run.Branch(), "src/b", "9\n", "Merge two loops")
	if s := a.amend(amend.Request{}); warns(s, "What you merged") {
		t.Errorf("after a plain commit: %q", s.Warnings)
	}
	a.commit("main", "README", "Read me\n", "Add a README")
	a.repo.Git("switch", "-q", a.Run.Branch())
	a.repo.Git("reset", "-q", "--hard", "HEAD~")
	a.repo.Git("merge", "-qm", "Catch up", "main")
	if s := a.amend(amend.Request{}); !warns(s, "What you merged") {
		t.Errorf("after a merge: %q", s.Warnings)
	}
}

func TestACommitOfTheUsersStaysTheirsOnceTheBranchIsPushed(t *testing.T) {
	a := finishedRun(t, nil, "true")
	start, mine := a.Machine.Contract.Start, a.commit(a.Run.Branch(), "src/b", "9\n", "Lower b")
	a.repo.Git("update-ref", "refs/remotes/origin/"+a.Run.Branch(), string(mine))
	if s := a.amend(amend.Request{}); s.Start != start || s.Head != mine {
		t.Errorf("the run goes from %s to %s", s.Start, s.Head)
	}
}

func TestTheLogFollowsKeepsThatOnlyMoved(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a")
	s := a.amend(amend.Request{Onto: a.commit("main", "README", "Read me\n", "Add a README"), OntoName: "main"})
	if log := a.repo.Read(run.DefaultLog); !strings.Contains(log, string(s.Head[:7])) || !strings.Contains(log, string(s.Start[:7])) {
		t.Errorf("the run goes from %s to %s, and its log is:\n%s", s.Start, s.Head, log)
	}
}

func TestTheAgentSeesOnlyReadingsOfTheVerifyInForce(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a")
	kept := a.Machine.Head
	s := a.amend(amend.Request{Drop: []int{1}, Settings: contract.Settings{"verify": {`read -r a < src/a; echo "score: ${a}00"`}}})
	if start := a.Machine.Sight(s.Head); start.Verify == "" || start.Sample.Value != 1000 {
		t.Errorf("of the start it sees %+v", start)
	}
	if old := a.Machine.Sight(kept); old.Verify != "" {
		t.Errorf("of the old tip it sees %+v", old)
	}
}

func TestAKeepThatFailsTheGuardIsNotHiddenByOneThatFailsTheHoldout(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a", "echo 8 > src/a")
	s := a.amend(amend.Request{Settings: contract.Settings{"guard": {rejects("a", 8)}, "holdout": {rejects("a", 9)}}})
	if s.Status != run.Blocker || !strings.HasPrefix(s.Reason, "keep 2 fails") || !warns(s, "keep 1") {
		t.Errorf("%s, %s: %q", s.Status, s.Reason, s.Warnings)
	}
}

func TestAFaultThatALaterKeepMendsBlocksNothing(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a", "echo 8 > src/a")
	s := a.amend(amend.Request{Settings: contract.Settings{"guard": {rejects("a", 9)}, "holdout": {rejects("a", 8)}}})
	if s.Status == run.Blocker || !warns(s, "keep 2") {
		t.Errorf("%s, %s: %q", s.Status, s.Reason, s.Warnings)
	}
}

func TestAFailingCommitIsNamedAsTheBranchHasIt(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a")
	mine := a.commit(a.Run.Branch(), "src/b", "9\n", "Lower b")
	if s := a.set("guard", rejects("a", 9)+" && "+rejects("b", 9)); !warns(s, "keep 1") || !warns(s, "your commit "+string(mine[:10])) {
		t.Errorf("yours is %s: %q", mine, s.Warnings)
	}
}

func TestALongerDeadlineGivesAFailingKeepASecondChance(t *testing.T) {
	a := finishedRun(t, nil, "echo 9 > src/a")
	slow := a.repo.Path("slow")
	a.repo.Write("slow", "")
	if s := a.set("guard", rejects("a", 9)+" || [ ! -e "+slow+" ]"); s.Status != run.Blocker {
		t.Fatalf("%s, %s", s.Status, s.Reason)
	}
	a.repo.Git("clean", "-qf", "slow") // stands for the time that the guard lacked
	if s := a.set("verify-timeout", "1h"); s.Status == run.Blocker {
		t.Errorf("%s, %s", s.Status, s.Reason)
	}
}

func TestIdeasReopenARunThatHadRunOutOfThem(t *testing.T) {
	a := finishedRun(t, map[string]string{"iterations": "9", "max-pivots": "1"})
	if s := a.amend(amend.Request{Ideas: []string{"Lower a"}}); !a.Machine.Reopened() {
		t.Errorf("%s, %s", s.Status, s.Reason)
	}
}

func TestARequiredSettingCannotBeAmendedAway(t *testing.T) {
	a := finishedRun(t, nil, "true")
	for _, name := range []string{"goal", "metric", "verify", "scope"} {
		_, err := drive.DraftAmendment(t.Context(), a.Site, a.Run, a.Machine, amend.Request{Settings: contract.Settings{name: nil}})
		if err == nil || !strings.Contains(err.Error(), "cannot do without its "+name) {
			t.Errorf("without a %s: %v", name, err)
		}
	}
}

func TestAWiderScopeGivesTheTunerMoreToTry(t *testing.T) {
	t.Parallel()
	const marked = "v=2 # hone:tune 1..2\n"
	repo, r := runOf(t, map[string]string{"src/a.sh": marked, "src/b.sh": marked}, map[string]string{
		"agent": "tune", "scope": "src/a.sh", "iterations": "9", "verify": `. src/a.sh; a=$v; . src/b.sh; echo "score: $((a + v))"`,
	})
	a := amendable{r, t, repo}
	a.drive(nil)
	a.set("scope", "src")
	if s := a.drive(nil); *s.Best != 2 {
		t.Errorf("the best is %g: %s", *s.Best, s.Reason)
	}
}

func TestTheTunerWaitsForAnAgentThatIsAtWork(t *testing.T) {
	t.Parallel()
	repo, r := runOf(t, map[string]string{"src/a.sh": "v=2 # hone:tune 1..2\n"}, map[string]string{
		"agent-cmd": "echo Lower it", "plan": "true", "iterations": "2", "verify": `. src/a.sh; echo "score: $v"`,
	})
	amendable{r, t, repo}.drive(func(next loop.Action) bool { return next.Kind != loop.Modify })
	err := r.Amend(t.Context(), hosttest.Quiet(t).Watcher, amend.Request{Settings: contract.Settings{"agent": {"tune"}, "plan": nil}})
	if err == nil || !strings.Contains(err.Error(), "iteration 1 still needs an agent") {
		t.Errorf("got %v", err)
	}
}
