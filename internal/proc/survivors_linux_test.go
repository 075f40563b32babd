package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/hone/hone/internal/proc/shim"
)

// litter leaves four processes that hold stdout and ignore SIGTERM: in the
// background, in a session of their own, and a double-forked shell with its child.
const litter = `trap '' TERM; mkfifo up; exec 5<>up
(echo >&5; exec sleep 600) &
setsid sh -c 'echo >&5; exec sleep 600' &
(setsid sh -c 'sleep 600 & echo >&5; wait' &)
read x <&5; read x <&5; read x <&5; trap - TERM; echo ready; : >ready
`

// inhabitants counts the live processes that work in dir.
func inhabitants(dir string) (count int) {
	dir, _ = filepath.EvalSymlinks(dir)
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == dir {
			count++
		}
	}
	return count
}

func TestNoSurvivors(t *testing.T) { checkNoSurvivors(t, nil) }

func checkNoSurvivors(t *testing.T, sandbox *Sandbox) {
	t.Parallel()
	for name, ending := range map[string]string{
		"exit": "true", "cancel": "sleep 600", "kill own group": "kill -KILL 0", "signal the shim": "kill -TERM $PPID",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spec := script(t, litter+ending)
			spec.Sandbox = sandbox
			if name == "cancel" {
				spec.Stdout = onOutput(cancel)
			}
			got, err := Run(ctx, spec)
			if left := inhabitants(spec.Dir); !errors.Is(err, ctx.Err()) || got.Tail != "ready\n" || got.TimedOut || left > 0 {
				t.Errorf("%d survivors; %+v, %v", left, got, err)
			}
		})
	}
}

// TestStandIn plays hone for the tests that kill it.
func TestStandIn(t *testing.T) {
	dir := os.Getenv("STAND_IN_DIR")
	if dir == "" {
		return
	}
	spec := Spec{Argv: Shell(os.Getenv("STAND_IN_SCRIPT")), Dir: dir, Timeout: time.Minute, Ledger: filepath.Join(dir, "ledger")}
	run := Run
	switch os.Getenv("STAND_IN_MODE") {
	case "quick":
		run = Quick
	case "sandbox":
		spec.Sandbox = &Sandbox{}
	case "deleted":
		if err := os.Remove(os.Args[0]); err != nil {
			t.Fatal(err)
		}
	}
	if got := mustRun(t, run, spec); got.Exit != 0 {
		t.Fatalf("%+v", got)
	}
}

func standIn(t *testing.T, binary, mode, text string) (hone *exec.Cmd, dir string) {
	dir = t.TempDir()
	hone = exec.CommandContext(t.Context(), binary, "-test.run=^TestStandIn$")
	hone.Env = append(os.Environ(), "STAND_IN_DIR="+dir, "STAND_IN_MODE="+mode, "STAND_IN_SCRIPT="+text)
	hone.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return hone, dir
}

// startStandIn returns once the script has made the file "ready" and is in the ledger.
func startStandIn(t *testing.T, mode, text string) (dir string, kill func()) {
	hone, dir := standIn(t, os.Args[0], mode, text)
	if err := hone.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the script", func() bool {
		entries, _ := os.ReadDir(filepath.Join(dir, "ledger"))
		_, err := os.Stat(filepath.Join(dir, "ready"))
		return err == nil && len(entries) == 1
	})
	return dir, func() {
		shim.Kill(hone.Process.Pid)
		_ = hone.Wait()
	}
}

func TestNoSurvivorsOfSIGKILL(t *testing.T) {
	t.Parallel()
	checkSIGKILL(t, "", litter+"sleep 600", 5)
	checkSIGKILL(t, "quick", ": >ready; exec sleep 600", 1)
}

func checkSIGKILL(t *testing.T, mode, text string, processes int) {
	dir, kill := startStandIn(t, mode, text)
	if n := inhabitants(dir); n < processes {
		t.Errorf("only %d processes to begin with", n)
	}
	kill()
	eventually(t, "the last survivor", func() bool { return inhabitants(dir) == 0 })
}

func TestReap(t *testing.T) {
	t.Parallel()
	dir, kill := startStandIn(t, "quick", "trap '' TERM; sleep 600 & : >ready; wait")
	ledger := filepath.Join(dir, "ledger")
	if ended, err := Reap(ledger); ended != 0 || err != nil {
		t.Errorf("with hone alive: %d, %v", ended, err)
	}
	kill()

	bystander, err := Detach([]string{"sleep", "600"}, "", nil, filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer shim.Kill(bystander)
	write(t, filepath.Join(ledger, strconv.Itoa(bystander)+"@earlier+2@gone"), "")

	ended, err := Reap(ledger)
	if left, _ := os.ReadDir(ledger); ended != 1 || err != nil || len(left) != 0 || !identify(bystander).alive() {
		t.Errorf("ended %d, %v; entries left: %v; bystander: %v", ended, err, left, identify(bystander))
	}
	eventually(t, "the last survivor", func() bool { return inhabitants(dir) == 0 })
}

func TestKilledShimIsAnError(t *testing.T) {
	t.Parallel()
	spec := script(t, "read x; kill -KILL $PPID; sleep 600")
	spec.Ledger = t.TempDir()
	input, feed := io.Pipe()
	spec.Stdin = input
	outcome := make(chan error, 1)
	go func() {
		_, err := Run(t.Context(), spec)
		outcome <- err
	}()
	eventually(t, "the start", func() bool { entries, _ := os.ReadDir(spec.Ledger); return len(entries) == 1 })
	feed.Close()
	if err := <-outcome; !errors.Is(err, errShimLost) {
		t.Errorf("got %v", err)
	}
	eventually(t, "the last survivor", func() bool { return inhabitants(spec.Dir) == 0 })
}

func TestTerminalIsOutOfReach(t *testing.T) {
	t.Parallel()
	hone, _ := standIn(t, os.Args[0], "", "! cat /dev/tty")
	terminal, err := pty.Start(hone)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	if err := hone.Wait(); err != nil {
		t.Error(err)
	}
}

func TestBinaryMayVanish(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "hone")
	mustRun(t, Quick, Spec{Argv: []string{"cp", "/proc/" + strconv.Itoa(os.Getpid()) + "/exe", binary}, Timeout: time.Minute})
	hone, _ := standIn(t, binary, "deleted", "true")
	if out, err := hone.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

// Whatever initialises before the shim is paid for by every command.
func TestShimInitialisesBeforeOS(t *testing.T) {
	t.Parallel()
	trace := mustRun(t, Quick, Spec{Argv: []string{os.Args[0], "-test.list=^$"}, Env: []string{"GODEBUG=inittrace=1"}, Timeout: time.Minute}).Tail
	if before, _, found := strings.Cut(trace, "/proc/shim @"); !found || strings.Contains(before, "init os @") {
		t.Error(trace)
	}
}

func TestAGentleCommandKeepsItsDaemons(t *testing.T) {
	t.Parallel()
	spec := script(t, `mkfifo up; setsid sh -c 'echo $$ >up; exec sleep 600' & cat up`)
	spec.Gentle = true
	daemon, err := strconv.Atoi(strings.TrimSpace(mustRun(t, Run, spec).Tail))
	if err != nil || !identify(daemon).alive() {
		t.Fatalf("the daemon %d is gone: %v", daemon, err)
	}
	shim.Kill(daemon)
}
