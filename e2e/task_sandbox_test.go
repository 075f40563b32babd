//go:build sandbox

package e2e

import (
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestTaskSandbox(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]string{"--in-place": "5\n", "--from=HEAD": "100\n"} {
		p := newProject(t)
		p.withTools("bwrap", "true")
		stray := `echo 5 > "` + p.Path("src/value") + `"; echo > "` + p.Path(".git/stray") + `"; echo > made; `
		p.task(stray+gives(topGrade), "--sandbox", mode, "--check", `[ -e made ] && [ ! -e "`+p.Path(".git/stray")+`" ]`).ends(0, run.GoalMet)
		equal(t, mode+": value", p.Read("src/value"), want)
	}
}
