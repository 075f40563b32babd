package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/hone/hone/internal/run"
)

func TestVerifyThatIgnoresSIGTERMIsEndedAtItsTimeout(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t)
	verify := `if [ -e src/hang ]; then trap '' TERM; echo $$ > "$T/pid"; while :; do sleep 1; done; fi; sh score.sh`
	p.run(byIteration(": > src/hang", set(1)), 2, "--verify", verify, "--verify-timeout", "3s").finishes()
	p.wantVerdicts("timeout", "improved")
	wantEnded(t, p.await("pid"))
}

// standIn puts a script on PATH under the name of a real agent.
func (p *project) standIn(name, script string) {
	p.t.Helper()
	bin := p.t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\ncat > /dev/null\n"+script), 0o755); err != nil {
		p.t.Fatal(err)
	}
	p.env = append(p.env, "PATH="+bin+":"+tools)
}

const claudeResult = `echo '{"type":"result","subtype":"success","is_error":false,"result":"Hypothesis: less","total_cost_usd":0.25,` +
	`"usage":{"input_tokens":10,"output_tokens":5}}'`

func TestAgentThatLingersAfterItsFinalEventIsEndedAndMeasured(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.standIn("claude", set(1)+"\n"+claudeResult+"\necho $$ > \"$T/pid\"; sleep 600")
	s := p.run("", 1, "--review", "off").exits(0, "Agent       claude").finishes()
	equal(t, "description", p.wantVerdicts("improved")[1].Description, "less")
	equal(t, "cost", *s.CostUSD, 0.25)
	wantEnded(t, p.await("pid"))
}

func TestSilentAgentIsEndedAtItsTimeoutAndItsLastLinesAreShown(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(byIteration("echo 'Overwrite everything? [y/n]'; sleep 600", set(1)), 2, "--agent-timeout", "3s").
		exits(0, "Overwrite everything?").finishes()
	p.wantVerdicts("timeout", "improved")
}

func TestOpenStdinDoesNotHangTheAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	cmd := p.command(runArgs("cat > /dev/null; "+set(1), 1, "--verify", "cat; sh score.sh")...)
	cmd.Stdin = reader
	equal(t, "keeps", p.launch(cmd).wait().finishes().Keeps, 1)
}

func TestBackgroundProcessOfAnAgentDoesNotSurviveAnInterruption(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		p := newProject(t)
		h := p.start(runArgs(`sleep 600 & echo $! > "$T/child"; `+pause("agent")+"; "+set(1), 1)...)
		agent, child := p.await("agent"), p.await("child")
		h.signal(signal)
		h.wait()
		equal(t, "status", p.status().Status, run.Interrupted)

		p.leave("agent.go", "")
		equal(t, "keeps", p.hone("resume", "--json").finishes().Keeps, 1)
		for _, pid := range []string{agent, child, p.await("child")} {
			wantEnded(t, pid)
		}
	}
}

// terminal is a hone on a pseudo-terminal.
type terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	tty    *os.File
	screen lockedBuffer
}

func (p *project) inTerminal(args ...string) *terminal {
	p.t.Helper()
	term := &terminal{t: p.t, cmd: p.command(args...)}
	var err error
	if term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 24, Cols: 80}); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = term.cmd.Process.Kill(); _ = term.tty.Close() })
	go func() { _, _ = io.Copy(&term.screen, term.tty) }()
	return term
}

func (term *terminal) shows(phrase string) {
	term.t.Helper()
	eventually(term.t, "the terminal shows "+phrase, func() bool { return strings.Contains(term.screen.String(), phrase) })
}

func (term *terminal) answer(question, keys string) {
	term.t.Helper()
	term.shows(question)
	if _, err := term.tty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) exits(code int) {
	term.t.Helper()
	h := &process{t: term.t, cmd: term.cmd}
	if got := h.wait().code; got != code {
		term.t.Fatalf("exit code %d, want %d\n%s", got, code, term.screen.String())
	}
}

func TestGrandchildThatReadsTheTerminalDoesNotFreeze(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.inTerminal(runArgs("sh -c 'read -r answer < /dev/tty'; "+set(1), 1)...).exits(0)
	p.wantVerdicts("improved")
}

func TestTerminalAsksForMissingFieldsAndForApproval(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	term := p.inTerminal("run", "--agent-cmd", countDown, "--iterations", "1")
	term.answer("What is the goal", "Lower the score\n")
	term.answer("Which number", "score\n")
	term.answer("better? [higher]", "lower\n")
	term.answer("Which command prints", "sh score.sh\n")
	term.answer("change? [src]", "\n")
	term.answer("must keep passing", "sh check.sh\n")
	term.answer("Approve this contract", "y\n")
	term.exits(0)
	contains(t, term.screen.String(), "Guard       sh check.sh")
	p.wantVerdicts("improved")
}

func TestCtrlCOnceFinishesTheIterationAndTwiceStopsAtOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	h := p.start(runArgs(byIteration(pause("first")+";"+set(90), pause("second")+";"+set(80)), 2)...)
	p.await("first")
	h.signal(syscall.SIGINT)
	eventually(t, "hone answers", func() bool { return strings.Contains(h.stderr.String(), "Ctrl-C again") })
	p.leave("first.go", "")
	equal(t, "iterations", h.wait().ends(130, run.Interrupted).Iterations, 1)

	h = p.start("resume", "--json")
	agent := p.await("second")
	h.signal(syscall.SIGINT)
	eventually(t, "hone answers", func() bool { return strings.Contains(h.stderr.String(), "Ctrl-C again") })
	h.signal(syscall.SIGINT)
	equal(t, "iterations", h.wait().ends(130, run.Interrupted).Iterations, 1)
	wantEnded(t, agent)

	p.leave("second.go", "")
	equal(t, "keeps", p.hone("resume", "--json").finishes().Keeps, 2)
}

func TestBackgroundRunCanBeSteeredAndStopped(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := byIteration(pause("first")+";"+set(90), pause("second"), pause("third"))
	p.run(agent, 5, "--background", "--progress-every", "1").ends(0, run.Running)
	t.Cleanup(func() { p.hone("stop", "--now") })
	p.await("first")
	p.hone("resume").exits(2, "another hone is driving this run", "hone stop")
	p.hone("clean").exits(2, "another hone")
	p.hone("steer", "Think small").exits(0)
	p.leave("first.go", "")

	p.await("second")
	contains(t, p.note("prompt.2.modify"), "Think small")
	p.hone("stop").exits(0, "after the work under way")
	p.leave("second.go", "")
	eventually(t, "the run has stopped", func() bool { return p.hone("clean").code == 0 })
	s := p.status()
	equal(t, "status", s.Status, run.UserStop)
	equal(t, "iterations", s.Iterations, 2)
	contains(t, p.Read(".git/hone/runs/"+s.RunID+"/output.log"), "Progress: 1/5")

	p.hone("resume", "--background").exits(0)
	third := p.await("third")
	equal(t, "iterations", p.hone("stop", "--now", "--json").ends(0, run.UserStop).Iterations, 2)
	wantEnded(t, third)
}

func TestRunStoppedAtOnceStillQualifiesItsKeeps(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	stored := p.start(runArgs(byIteration(set(90), pause("second")), 5, "--max-samples", "1")...)
	p.await("second")
	p.hone("stop", "--now").exits(0)
	contains(t, strings.Join(stored.wait().ends(0, run.UserStop).Warnings, "\n"), "keeps are unconfirmed")
}
