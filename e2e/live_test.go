package e2e

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/hone/hone/internal/run"
)

// console is a hone whose stdin and stderr are a terminal that answers no query.
type console struct {
	*process
	keyboard, tty *os.File
	modes         term.State
}

func (p *project) onTerminal(env string, args ...string) *console {
	p.t.Helper()
	keyboard, tty, err := pty.Open()
	if err != nil {
		p.t.Fatal(err)
	}
	cmd := p.command(args...)
	c := &console{process: &process{t: p.t, cmd: cmd}, keyboard: keyboard, tty: tty}
	c.modes = c.currentModes()
	cmd.Env = slices.Concat(p.env, strings.Fields(env))
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, &c.stdout, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() { _, _ = io.Copy(&c.stderr, keyboard) }()
	p.t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), tty.Close(), keyboard.Close() })
	return c
}

func (c *console) currentModes() term.State {
	state, err := term.GetState(int(c.tty.Fd()))
	if err != nil {
		c.t.Fatal(err)
	}
	return *state
}

func (c *console) shows(phrase string) {
	c.t.Helper()
	eventually(c.t, "the terminal shows "+phrase, func() bool { return strings.Contains(c.stderr.String(), phrase) })
}

func (c *console) press(keys string) { _, _ = c.keyboard.WriteString(keys) }

func TestLiveViewKeepsCtrlCASignal(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	c := p.onTerminal("TERM=xterm", runArgs(byIteration(set(90), `printf 'Reading \033[2Jthe code\n' >&2; `+pause("agent")), 5)...)
	for _, phrase := range []string{"\x1b[32mkeep", "Iteration 2: modify", "Reading the code", "10.0% better", "1/5 done", "▁"} {
		c.shows(phrase)
	}
	c.press("\x03")
	c.shows("Stopping after the work under way")
	c.press("\x03")
	c.wait().ends(130, run.Interrupted)
}

func TestLiveViewWithoutColourSurvivesAKill(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	c := p.onTerminal("TERM=xterm NO_COLOR=1", runArgs(pause("agent"), 1)...)
	c.shows("Iteration 1: modify")
	equal(t, "the terminal's modes", c.currentModes(), c.modes)
	c.signal(syscall.SIGKILL)
	c.wait()
	eventually(t, "the last frame has been read", func() bool { return strings.HasSuffix(c.stderr.String(), "\n\x1b[?7h\x1b[J") })
	// Moving up, erasing, and wrapping: no colour, query, hidden cursor or other screen.
	lacks(t, regexp.MustCompile(`\x1b\[(\d+A|J|K|\?7[lh])`).ReplaceAllString(c.stderr.String(), ""), "\x1b")
}

func TestLiveViewLeavesDumbTerminalsPlain(t *testing.T) {
	t.Parallel()
	for _, env := range []string{"TERM=dumb", "TERM=xterm CI=true"} {
		c := newProject(t).onTerminal(env, runArgs(countDown, 1, "--target", "100")...)
		c.wait().ends(0, run.GoalMet)
		c.shows("Measuring the baseline\r\n")
		lacks(t, c.stderr.String(), "\x1b")
	}
}

func TestLiveViewAsksItsQuestion(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	c := p.onTerminal("TERM=xterm", runArgs("echo Nothing to try", 11, "--research", "on-approval", "--confirm-data-boundary")...)
	c.shows("May the agent use the web? [y/N] ")
	c.press("y\n")
	lacks(t, c.wait().exits(0).stderr, "Web research was not approved")
}
