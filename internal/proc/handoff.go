package proc

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/hone/hone/internal/proc/shim"
)

// Detach starts a command that outlives hone and its terminal. It has no input, and its output is appended to logFile.
func Detach(argv []string, dir string, env []string, logFile string) (pid int, err error) {
	cmd, err := plainCommand(context.Background(), argv, dir, env)
	if err != nil {
		return 0, err
	}
	log, err := openLog(logFile, os.O_APPEND)
	if err != nil {
		return 0, cannotStart(argv[0], err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, cannotStart(argv[0], err)
	}
	// A zombie would look alive to whoever watches the pid.
	go func() { _ = cmd.Wait() }()
	return cmd.Process.Pid, nil
}

// Attached runs an interactive command on the user's terminal, with no
// deadline. Ctrl-C reaches the command, and does not kill hone under it.
func Attached(ctx context.Context, argv []string, dir string, env []string) (exit int, err error) {
	cmd, err := plainCommand(ctx, argv, dir, env)
	if err != nil {
		return 0, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = shim.Grace

	swallowed := make(chan os.Signal, 1)
	signal.Notify(swallowed, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(swallowed)

	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, cannotStart(argv[0], err)
	}
	return shim.ExitCode(cmd.ProcessState.Sys().(syscall.WaitStatus)), ctx.Err()
}

func plainCommand(ctx context.Context, argv []string, dir string, env []string) (*exec.Cmd, error) {
	request, err := resolve(argv, dir, env)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, request.Path)
	cmd.Args, cmd.Dir, cmd.Env = request.Argv, request.Dir, request.Env
	return cmd, nil
}
