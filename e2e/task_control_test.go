package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestTaskResumesFromItsLastFinishedRound(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	args := taskArgs(`echo $HONE_ITERATION >> "$T/calls"; ` + byRound(
		set(1)+"; "+gives("partial RED 10"),
		`[ -e "$T/held.go" ] || { echo > half; `+pause("held")+"; }; "+set(2)+"; "+gives(topGrade)))
	h := p.start(args...)
	agent := p.await("held")
	h.signal(syscall.SIGKILL)
	h.wait()
	before := p.status()
	equal(t, "status", before.Status, run.Interrupted)
	contains(t, taskFile(t, before, "execution_log.yaml"), "final_status: null", "id: 1")
	if err := os.RemoveAll(p.Path("refine_output")); err != nil {
		t.Fatal(err)
	}
	p.leave("held.go", "")
	wantEnded(t, agent)

	s := p.hone(args...).exits(0, "Resuming run "+before.RunID).ends(0, run.GoalMet)
	equal(t, "calls", p.note("calls"), "1\n2\n2\n")
	equal(t, "change", p.Git("diff", "--name-only", "HEAD", s.Branch), "src/value")
	contains(t, taskFile(t, s, "result_1.md"), "quality: RED")
}

func TestTaskIsSteeredAndStoppedOutsideARepository(t *testing.T) {
	t.Parallel()
	p := newPlainFolder(t, nil)
	h := p.start(taskArgs(byRound(pause("held")+"; "+gives("partial RED 10"), "echo > made; "+gives(topGrade)), "--check", "[ -e made ]")...)
	p.await("held")
	equal(t, "phase", p.status().Phase, "working on round 1")
	p.hone("steer", "Make the file").exits(0)
	p.hone("stop").exits(0)
	p.leave("held.go", "")
	equal(t, "rounds", h.wait().ends(1, run.UserStop).Iterations, 1)

	p.hone("resume", "--json").ends(0, run.GoalMet)
	contains(t, p.note("prompt.2.task"), "Make the file")
	p.wantVerdicts("check_failed", "accepted")
	p.hone("resume").exits(0, "it was accepted")
}

func TestTaskTimeoutsOutagesAndBudgets(t *testing.T) {
	t.Parallel()
	t.Run("a timeout fails the round", func(t *testing.T) {
		t.Parallel()
		p := newPlainFolder(t, map[string]string{"refine_config.yaml": "max_rounds: 1\nround_settings: {timeout_per_round_sec: 0.2}\n"})
		s := p.task("sleep 60").ends(1, run.CapReached)
		p.wantVerdicts("timeout")
		contains(t, s.Detail, "--agent-timeout")
	})
	t.Run("the time budget ends a slow setup", func(t *testing.T) {
		t.Parallel()
		s := newProject(t).task(gives(topGrade), "--setup", "sleep 600", "--check", "true", "--duration", "500ms").ends(1, run.BudgetReached)
		contains(t, s.Reason, "time budget")
	})
	t.Run("a change that breaks the setup fails the checks", func(t *testing.T) {
		t.Parallel()
		p := newProject(t)
		p.task(byRound("echo > go.sum; "+gives(topGrade), "rm go.sum; "+gives(topGrade)), "--setup", "[ ! -e go.sum ] && echo > dep", "--check", "[ -e dep ]").exits(0)
		contains(t, p.wantVerdicts("check_failed", "accepted")[0].Detail, "not run, because setup exited")
	})
	t.Run("an outage costs no round, and spend is capped", func(t *testing.T) {
		t.Parallel()
		p := newPlainFolder(t, nil)
		agent := `[ -e "$T/up" ] || { echo > "$T/up"; exit 1; }; ` + report(`{"tokens": 60}`) + "; " + byRound(gives("partial RED 1"), gives("partial RED 2"), gives(topGrade))
		s := p.task(agent, "--max-tokens", "100").ends(1, run.BudgetReached)
		equal(t, "rounds", s.Iterations, 2)
		equal(t, "tokens", p.hone("resume", "--max-tokens", "100", "--json").ends(0, run.GoalMet).Tokens, 180)
	})
}

func TestTaskSettingsFromTheRepositoryNeedApproval(t *testing.T) {
	t.Parallel()
	const config = "checks: ['echo >> \"$T/checked\"']\n"
	p := newProject(t, map[string]string{"refine_config.yaml": config, "out.yaml": "output_dir: ../elsewhere\nagent: codex\n"})
	agent := gives(topGrade)
	p.task(agent, "--yes").exits(3, "$T/checked", "hone approve --task")
	p.hone("task", "Do it", "--config", "out.yaml").exits(3, "../elsewhere", "codex", "--config out.yaml")
	equal(t, "checked", p.note("checked"), "")

	p.hone("approve", "--task", "--config", "out.yaml").exits(3, "../elsewhere")
	p.hone("approve", "--yes").exits(0, "$T/checked")
	s := p.task(agent).ends(0, run.GoalMet)
	p.Write("refine_config.yaml", strings.Replace(config, ">>", ">", 1))
	p.task(agent).exits(3, "approved: echo >>")

	// A file that the user keeps elsewhere is as good as typed.
	p.leave("mine.yaml", config)
	p.task(agent, "--config", filepath.Join(p.scratch, "mine.yaml"), "--in-place").exits(0)
	equal(t, "checked", p.note("checked"), "\n\n")

	// To another user, the journal is only a file in the repository.
	p.env = append(p.env, "HOME="+t.TempDir())
	p.hone("resume", "--run", s.RunID).exits(3, "$T/checked", "refine_output")
	p.hone("approve", "--run", s.RunID).exits(3, "Raise the value", "$T/checked", "the same command with --yes")
	p.hone("approve", "--run", s.RunID, "--yes").exits(0)
	p.hone("resume", "--run", s.RunID).exits(0)
}

func TestTaskConfigCannotBorrowAnotherProjectsApproval(t *testing.T) {
	t.Parallel()
	trusted, p := newProject(t, map[string]string{"refine_config.yaml": "checks: [sh check.sh]\n"}), newProject(t)
	trusted.env = p.env
	trusted.hone("approve", "--yes").exits(0)
	p.Sh("ln -s " + trusted.Path("refine_config.yaml") + " .")
	p.task(gives(topGrade)).exits(3, "sh check.sh")
	p.hone("approve", "--yes").exits(0)
	p.task(gives(topGrade)).exits(0)
}
