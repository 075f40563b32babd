package drive_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/hosttest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// newRun makes a run whose first attempt is a gain, and whose second is a loss.
func newRun(t *testing.T) (*gittest.Repo, *drive.Runner) {
	return runOf(t, map[string]string{"src/value": "10\n"}, map[string]string{
		"iterations": "2", "verify": `read -r v < src/value; echo "score: $v"`, "on-keep": `echo $HONE_VALUE >> kept`,
		"agent-cmd": `echo $((HONE_ITERATION * 7)) > src/value; echo "Hypothesis: idea $HONE_ITERATION"`,
	})
}

// runOf makes a run that is to lower the score of a repository with those files.
func runOf(t *testing.T, files, settings map[string]string) (*gittest.Repo, *drive.Runner) {
	repo := gittest.New(t, files)
	s, given := hosttest.Site(t, repo), config.New()
	all := map[string]string{"goal": "Lower it", "metric": "score", "direction": "lower", "scope": "src"}
	maps.Copy(all, settings)
	for name, value := range all {
		hosttest.Must(t, given.Set(name, value))
	}
	c, err := given.Contract()
	hosttest.Must(t, err)
	_, err = drive.Preflight(t.Context(), s, &c, drive.Checks{})
	hosttest.Must(t, err)
	stored, err := drive.Create(t.Context(), s, c, c.Grants())
	hosttest.Must(t, err)
	r, err := drive.Open(s, stored)
	hosttest.Must(t, err)
	t.Cleanup(func() { hosttest.Must(t, r.Close()) })
	return repo, r
}

func TestTheBranchTheFilesAndTheHooksFollowTheJournal(t *testing.T) {
	repo, r := newRun(t)
	summary, err := r.Drive(t.Context(), drive.Options{Options: hosttest.Quiet(t)})
	hosttest.Must(t, err)
	if summary.Keeps != 1 || repo.Git("show", summary.Branch+":src/value") != "7" || repo.Read("kept") != "7\n" || repo.Read("src/value") != "10\n" {
		t.Fatalf("%+v", summary)
	}

	log := repo.Read(run.DefaultLog)
	repo.Git("branch", "-D", summary.Branch)
	hosttest.Must(t, os.Remove(repo.Path(run.DefaultLog)))
	_, err = r.CatchUp(t.Context(), hosttest.Quiet(t).Watcher)
	hosttest.Must(t, err)
	if repo.Read(run.DefaultLog) != log || !strings.Contains(log, "idea 2") || repo.Git("rev-parse", summary.Branch) != string(summary.Head) {
		t.Errorf("after catching up, the log is %q", repo.Read(run.DefaultLog))
	}
}

func TestARehearsalLeavesNoTrace(t *testing.T) {
	repo, r := newRun(t)
	options := r.Rehearse()
	options.Options = hosttest.Quiet(t)
	summary, err := r.Drive(t.Context(), options)
	hosttest.Must(t, err)
	if traces := repo.Git("status", "--short", "--ignored") + repo.Git("branch", "--list", "hone/*"); *summary.Baseline != 10 || summary.Iterations != 0 || traces != "" {
		t.Errorf("it left %q, and %+v", traces, summary)
	}
}
