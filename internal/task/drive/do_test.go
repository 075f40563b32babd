package drive_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/drive"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/hosttest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// The agent uses only the shell's builtins. It is refused the first time.
const agent = `echo call >> "$T/calls"
if [ ! -e "$T/seen" ]; then : > "$T/seen"; echo '{"error": "fatal", "tokens": 3}' > "$HONE_RESULT_FILE"; exit 1; fi
echo new > made; echo '{"tokens": 7}' > "$HONE_RESULT_FILE"
printf '%s\n' --- 'status: success' 'quality: GREEN' 'completeness: 100' 'errors: []' --- '<!-- COMPLETE -->'`

func TestDoResumesThenRepeatsItsResult(t *testing.T) {
	repo := gittest.New(t, map[string]string{"old": "1\n"})
	start := repo.Git("rev-parse", "HEAD")
	repo.Git("-c", "user.name=u", "-c", "user.email=u@example.com", "commit", "--allow-empty", "-m", "later")
	s, watcher := hosttest.Site(t, repo), hosttest.Quiet(t).Watcher
	scratch := s.Getenv("T")
	spec := task.Defaults()
	spec.Task, spec.Agent, spec.Checks = "Make a file", run.Agent{Command: agent}, []string{"[ -e made ]"}
	spec.Workspace.From, spec.Criteria.MinLines = start, 0
	req := drive.Request{ID: "parent-1", Spec: spec, Watcher: watcher}

	if r, err := drive.Do(t.Context(), s, req); err != nil || r.Accepted || r.Summary.Status != run.Blocker || string(r.Commit) != start {
		t.Fatalf("%+v, %v", r, err)
	}
	for range 2 {
		r, err := drive.Do(t.Context(), s, req)
		if err != nil || !r.Accepted || r.Spend.Tokens != 10 || repo.Git("rev-parse", string(r.Commit)+"^") != start {
			t.Fatalf("%+v, %v", r, err)
		}
		if report, _ := os.ReadFile(r.Report); !strings.Contains(string(report), "## Next steps\n\n- None.\n\n## ") {
			t.Errorf("report:\n%s", report)
		}
		if err := os.Remove(r.Report); err != nil { // the next call writes it again
			t.Fatal(err)
		}
	}
	if calls, _ := os.ReadFile(filepath.Join(scratch, "calls")); string(calls) != "call\ncall\n" {
		t.Errorf("the agent's calls: %q", calls)
	}

	stored, err := s.Runs().Open(req.ID)
	if err != nil {
		t.Fatal(err)
	}
	if spec, err := drive.ReadSpec(stored); err != nil || !slices.Equal(spec.Checks, req.Spec.Checks) {
		t.Errorf("%+v, %v", spec, err)
	}
	if err := s.Trust().Forget(stored.Dir); err != nil {
		t.Fatal(err)
	}
	if _, err := drive.Do(t.Context(), s, req); err == nil || !strings.Contains(err.Error(), "hone approve --run parent-1") {
		t.Errorf("a task from elsewhere gave %v", err)
	}
}
