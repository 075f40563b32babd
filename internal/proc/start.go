package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/hone/hone/internal/proc/shim"
	"github.com/hone/hone/internal/run/awake"
)

var errShimLost = errors.New("its supervisor ended unexpectedly")

// startShimmed starts the command under a shim, which runs inside the sandbox
// if there is one, so that its measurements are of the command alone.
func startShimmed(request shim.Request, stdio *streams, spec Spec) (child, error) {
	supervisor, lifeline, err := launchShim(stdio, spec.Sandbox)
	if err != nil {
		return child{}, err
	}
	dismiss := func() {
		lifeline.Close()
		_, _ = supervisor.Wait()
	}

	group, err := instruct(lifeline, request, spec.Lane)
	if err != nil {
		shim.Kill(supervisor.Pid)
		dismiss()
		if _, refused := err.(syscall.Errno); !refused { //nolint:errorlint // a wrapped errno is the socket's, not the command's
			err = errShimLost
		}
		return child{}, err
	}
	if spec.Sandbox != nil {
		// That pid means nothing out here. The shim is in bubblewrap's group, and takes the namespace with it.
		group = supervisor.Pid
	}

	ended := make(chan ending, 1)
	go func() {
		outcome, err := shim.ReadOutcome(lifeline)
		if err != nil {
			shim.Kill(group)
			err = fmt.Errorf("lost track of %s: %w", request.Argv[0], errShimLost)
		}
		dismiss()
		ended <- ending{outcome, err}
	}()
	terminate := func() {
		_, _ = lifeline.Write([]byte{1})
		_ = supervisor.Signal(syscall.SIGCONT)
	}
	return child{group: group, terminate: terminate, ended: ended}, nil
}

// instruct has the shim start the command. A failure to write shows in the answer.
func instruct(lifeline *os.File, request shim.Request, lane *Lane) (pid int, err error) {
	stuck, cancel := awake.WithTimeout(context.Background(), patience)
	defer cancel()
	defer context.AfterFunc(stuck, func() { _ = lifeline.SetDeadline(time.Now()) })()
	if lane == nil {
		_, _ = lifeline.Write(request.Encode())
		return shim.ReadStart(lifeline)
	}
	request.Pinned, request.Core = true, lane.core
	_, _ = lifeline.Write(request.Encode())
	var word [1]byte
	if _, err := lifeline.Read(word[:]); err != nil {
		return 0, err
	}
	lane.awaitTurn()
	defer lane.pass()
	_, _ = lifeline.Write(word[:])
	return shim.ReadStart(lifeline)
}

func launchShim(stdio *streams, sandbox *Sandbox) (supervisor *os.Process, lifeline *os.File, err error) {
	path, err := ownBinary()
	if err != nil {
		return nil, nil, err
	}
	argv := []string{"hone-shim"}
	var extra []*os.File
	if sandbox != nil {
		// By descriptor, since the binary's path may be hidden or replaced.
		binary, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		defer binary.Close()
		extra = append(extra, binary)
		argv, err = sandbox.command("/proc/self/fd/4")
		if err != nil {
			return nil, nil, err
		}
		path = argv[0]
	}

	lifeline, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	supervisor, err = os.StartProcess(path, argv, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{shim.Marker, "GOMAXPROCS=2"},
		Files: append(append(stdio.theirs[:], theirs), extra...),
		Sys:   &syscall.SysProcAttr{Setsid: true}, // out of reach of a signal to hone's group
	})
	if err != nil {
		lifeline.Close()
		return nil, nil, err
	}
	return supervisor, lifeline, nil
}

// socketPair returns our end, which takes deadlines, and the shim's, which
// blocks. Unlike a pipe, a socket cannot be reopened through /proc.
func socketPair() (ours, theirs *os.File, err error) {
	fds, err := privateSocketPair()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	_ = syscall.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "lifeline"), os.NewFile(uintptr(fds[1]), "lifeline"), nil
}

func startDirect(request shim.Request, stdio *streams, _ Spec) (child, error) {
	var process *os.Process
	started, ended, exited := make(chan error), make(chan ending, 1), make(chan struct{})
	go func() {
		// The parent-death signal follows the thread that forked, so that thread must outlive the command.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)

		began := time.Now()
		var err error
		process, err = os.StartProcess(request.Path, request.Argv, &os.ProcAttr{
			Dir: request.Dir, Env: request.Env, Files: stdio.theirs[:], Sys: tiedSession(),
		})
		started <- err
		if err != nil {
			return
		}
		state, err := process.Wait()
		shim.Kill(process.Pid)
		if err != nil {
			ended <- ending{err: err}
			return
		}
		ended <- ending{Outcome: shim.NewOutcome(state.Sys().(syscall.WaitStatus), time.Since(began), state.SysUsage().(*syscall.Rusage))}
	}()
	if err := <-started; err != nil {
		return child{}, err
	}
	terminate := func() {
		shim.Terminate(process.Pid)
		select {
		case <-exited:
		case <-time.After(shim.Grace):
			shim.Kill(process.Pid)
		}
	}
	return child{group: process.Pid, terminate: terminate, ended: ended}, nil
}

// withLastWords adds what the shim or bubblewrap printed before the command could start.
func withLastWords(err error, stderr string) error {
	stderr = strings.TrimSpace(stderr)
	if stderr == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, stderr)
}
