package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf8"
)

func script(t *testing.T, text string) Spec {
	return Spec{Argv: Shell(text), Dir: t.TempDir(), Timeout: time.Minute}
}

func mustRun(t *testing.T, run runner, spec Spec) Result {
	t.Helper()
	result, err := run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func bothWays(t *testing.T, test func(*testing.T, runner)) {
	t.Parallel()
	for name, run := range map[string]runner{"Run": Run, "Quick": Quick} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, run)
		})
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// onOutput calls do when the command prints, so that tests need not guess how long it takes to start.
func onOutput(do func()) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		do()
		return len(p), nil
	})
}

func TestStreamsAndExit(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		var stdout, stderr bytes.Buffer
		input := strings.Repeat("é", 300_000) + "."
		spec := script(t, "cat; printf oops >&2; exit 3")
		spec.Stdin, spec.Stdout, spec.Stderr = strings.NewReader(input), &stdout, &stderr
		result := mustRun(t, run, spec)
		if result.Exit != 3 || stdout.String() != input || stderr.String() != "oops" || result.StderrTail != "oops" {
			t.Errorf("exit %d, %d bytes of output, stderr %q and %q", result.Exit, stdout.Len(), &stderr, result.StderrTail)
		}
		if n := len(result.Tail); n < tailSize-4 || n > tailSize+8 || !utf8.ValidString(result.Tail) {
			t.Errorf("tail of %d bytes, valid: %v", n, utf8.ValidString(result.Tail))
		}
		if got := mustRun(t, run, script(t, "kill -TERM $$")); got.Exit != 143 || got.TimedOut {
			t.Errorf("killed by SIGTERM: %+v", got)
		}
	})
}

func TestEnvironmentIsExactlyTheSpecs(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		dir := t.TempDir()
		got := mustRun(t, run, Spec{Argv: []string{"env"}, Dir: dir, Env: []string{"A=1", "PWD=/old", "A=2"}, Timeout: time.Minute})
		if runtime.GOOS == "darwin" { // which needs a mark to tell descendants by
			got.Tail, _, _ = strings.Cut(got.Tail, "HONE_FAMILY_")
		}
		if want := "A=2\nPWD=" + dir + "\n"; got.Tail != want {
			t.Errorf("got %q, want %q", got.Tail, want)
		}
	})
}

func TestStartFailures(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "tool"), "#!/bin/sh\n")
		for want, spec := range map[error]Spec{
			exec.ErrNotFound: {Argv: []string{"sh"}, Env: []string{"PATH=.:" + dir}, Dir: "/bin"},
			fs.ErrNotExist:   {Argv: []string{"sh"}, Dir: filepath.Join(dir, "missing")},
			fs.ErrPermission: {Argv: []string{"./tool"}, Dir: dir},
			syscall.EINVAL:   {Argv: Shell("echo \x00")},
		} {
			spec.Timeout = time.Minute
			if _, err := run(t.Context(), spec); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", spec.Argv, err, want)
			}
		}
		if _, err := run(t.Context(), Spec{Argv: Shell("true")}); err == nil {
			t.Error("ran without a timeout")
		}
	})
}

func TestTimeout(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		spec := script(t, "sleep 600")
		spec.Timeout = 50 * time.Millisecond
		if got := mustRun(t, run, spec); !got.TimedOut || got.Exit != 143 || got.Wall < spec.Timeout {
			t.Errorf("%+v", got)
		}
	})
}

func TestIgnoredSIGTERMIsFollowedBySIGKILL(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		ctx, cancel := context.WithCancel(t.Context())
		spec := script(t, "trap '' TERM; echo ready; sleep 600")
		spec.Stdout = onOutput(cancel)
		got, err := run(ctx, spec)
		if !errors.Is(err, context.Canceled) || got.Exit != 137 || got.TimedOut || got.Tail != "ready\n" {
			t.Errorf("%+v, %v", got, err)
		}
	})
}

func TestLingering(t *testing.T) {
	t.Parallel()
	finished := make(chan struct{})
	spec := script(t, "echo done; sleep 600")
	spec.Finished, spec.Stdout = finished, onOutput(func() { close(finished) })
	if got := mustRun(t, Run, spec); !got.Lingered || got.TimedOut {
		t.Errorf("%+v", got)
	}
}

func TestOpenStdinAndFailingWriterDoNotHang(t *testing.T) {
	bothWays(t, func(t *testing.T, run runner) {
		idle, keptOpen := io.Pipe()
		defer keptOpen.Close()
		spec := script(t, "head -c 1000000 /dev/zero; echo end")
		spec.Stdin = idle
		spec.Stdout = writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
		if got := mustRun(t, run, spec); got.Exit != 0 || !strings.HasSuffix(got.Tail, "end\n") {
			t.Errorf("exit %d, timed out: %v", got.Exit, got.TimedOut)
		}
	})
}

func TestSlowWriterLosesNothing(t *testing.T) {
	t.Parallel()
	total := 0
	spec := script(t, "printf x; head -c 50000 /dev/zero")
	spec.Stdout = writerFunc(func(p []byte) (int, error) {
		time.Sleep(100 * time.Millisecond)
		total += len(p)
		return len(p), nil
	})
	if mustRun(t, Run, spec); total != 50001 {
		t.Errorf("got %d bytes", total)
	}
}

func TestInheritedDescriptorsStayBehind(t *testing.T) {
	// Dup clears close-on-exec, as for a lock that hone's own parent passed down.
	fd, err := syscall.Dup(2)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fd)
	spec := script(t, `n=3; while [ $n -lt 64 ]; do [ -e /dev/fd/$n ] && echo $n; n=$((n+1)); done`)
	if got := mustRun(t, Run, spec); got.Tail != "" {
		t.Errorf("open in the command: %q", got.Tail)
	}
}

func TestUsageIsTheCommands(t *testing.T) { checkUsage(t, nil) }

func checkUsage(t *testing.T, sandbox *Sandbox) {
	ballast := bytes.Repeat([]byte{1}, 64<<20)
	defer runtime.KeepAlive(ballast)
	small, large := script(t, "sleep 0.05"), script(t, "dd if=/dev/zero of=/dev/null bs=64000000 count=1; true")
	small.Sandbox, large.Sandbox = sandbox, sandbox
	if got := mustRun(t, Run, small); got.MaxRSS <= 0 || got.MaxRSS > 40<<20 || got.Wall < 50*time.Millisecond {
		t.Errorf("sleep: %+v", got)
	}
	if got := mustRun(t, Run, large); got.MaxRSS < 60e6 || got.MaxRSS > 100e6 || got.CPU < time.Millisecond {
		t.Errorf("dd: %+v", got)
	}
}

func TestDetachAndAttached(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "new", "log")
	pid, err := Detach(Shell("cat; echo out; echo err >&2; exec sleep 600"), "", nil, log)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Kill(pid, syscall.SIGKILL) //nolint:errcheck // clean-up
	eventually(t, "the log", func() bool { return read(log) == "out\nerr\n" })
	if group, _ := syscall.Getpgid(pid); group != pid {
		t.Errorf("process %d is in group %d", pid, group)
	}
	if exit, err := Attached(t.Context(), Shell("exit 7"), "", nil); exit != 7 || err != nil {
		t.Errorf("Attached: %d, %v", exit, err)
	}
}

func TestLog(t *testing.T) {
	t.Parallel()
	for _, size := range []int{0, 10, logHead + logTail, 5 << 20} {
		path := filepath.Join(t.TempDir(), "new", "log")
		log, err := CreateLog(path)
		if err != nil {
			t.Fatal(err)
		}
		content := strings.Repeat("0123456\n", size/8)
		_, err = io.CopyBuffer(log, struct{ io.Reader }{strings.NewReader(content)}, make([]byte, 9999))
		if err = errors.Join(err, log.Close(), log.Close()); err != nil {
			t.Fatal(err)
		}
		if size == 5<<20 {
			content = content[:logHead] + "\n[… 4194304 bytes omitted …]\n" + content[size-logTail:]
		}
		if _, err := os.Stat(path); read(path) != content || (err == nil) != (size > 0) {
			t.Errorf("%d bytes: kept %d, %v", size, len(read(path)), err)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

func TestSandboxCureFollowsTheKernel(t *testing.T) {
	for setting, want := range map[string]string{
		"kernel/apparmor_restrict_unprivileged_userns=1": "apparmor_parser -r",
		"kernel/apparmor_restrict_unprivileged_userns=0": "seccomp",
		"kernel/unprivileged_userns_clone=0":             "unprivileged_userns_clone=1",
		"user/max_user_namespaces=0":                     "max_user_namespaces=15000",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := sandboxCure(fstest.MapFS{name: {Data: []byte(value + "\n")}}); !strings.Contains(got, want) {
			t.Errorf("%s: %s", setting, got)
		}
	}
}
