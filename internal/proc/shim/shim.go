// Package shim is the supervisor that stands between hone and one command.
// hone re-executes its own binary with [Marker] as the environment and a
// socket on descriptor 3. The shim starts the command, adopts its orphans, and
// kills them all when the command exits or the socket closes, which the kernel
// does however hone dies.
//
// The shim takes over from init, so it works in any binary that links it. On
// Linux it imports only strconv, syscall and time: that places it ahead of package os,
// and so of every costly package, in Go's initialisation order.
package shim

import (
	"syscall"
	"time"
)

const (
	markerName = "HONE_SHIM"
	// Marker is the environment entry that turns the binary into a shim. The
	// command's environment travels over the socket, so it never sees this.
	Marker = markerName + "=1"
	// Grace is the time between SIGTERM and SIGKILL.
	Grace = time.Second
	// lastChance is how long a gentle command may go on after hone's death.
	lastChance = Grace / 2

	lifeline descriptor = 3
)

func init() {
	if _, marked := syscall.Getenv(markerName); marked && lifeline.isSocket() {
		syscall.Exit(supervise())
	}
}

func supervise() int {
	request, err := readRequest(lifeline)
	if err != nil {
		return 1
	}
	keepDescriptorsPrivate()
	withstandSignals()
	endStrays := func() {}
	if !request.Gentle {
		endStrays = follow(&request)
	}

	if request.Pinned && !awaitRelease() {
		return 1
	}
	pid, began, err := start(request)
	if err != nil {
		errno, _ := err.(syscall.Errno) //nolint:errorlint // start returns a bare Errno
		writeNumbers(lifeline, 0, int64(errno))
		return 1
	}
	writeNumbers(lifeline, int64(pid), 0)

	graceEnds := make(chan time.Time, 1)
	go obey(pid, request.Gentle, graceEnds)
	status := await(pid)
	wall := time.Since(began)

	select {
	case deadline := <-graceEnds:
		// A shell dies of SIGTERM at once; its children are still owed their grace.
		for hasChildren() && time.Now().Before(deadline) {
			time.Sleep(2 * time.Millisecond)
		}
	default:
	}
	Kill(pid)
	endStrays()

	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)
	outcome := NewOutcome(status, wall, &usage)
	writeNumbers(lifeline, int64(outcome.Exit), int64(outcome.Wall), int64(outcome.CPU), outcome.MaxRSS)
	return 0
}

// awaitRelease tells hone that only the command's own start is left to do, and
// waits for the word. It reports false if hone is gone.
func awaitRelease() bool {
	var word [1]byte
	_, _ = syscall.Write(int(lifeline), word[:])
	n, _ := lifeline.Read(word[:])
	return n == 1
}

func start(request Request) (pid int, began time.Time, err error) {
	if request.Pinned {
		// The command inherits the core of the thread that forks it. Go runs init on one thread throughout.
		unpin, err := pinThread(request.Core)
		if err != nil {
			return 0, began, err
		}
		defer unpin()
	}
	began = time.Now()
	// A session, not just a group: without a controlling terminal, reading /dev/tty fails instead of freezing.
	pid, err = syscall.ForkExec(request.Path, request.Argv, &syscall.ProcAttr{
		Dir:   request.Dir,
		Env:   request.Env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	return pid, began, err
}

// obey ends the command's process group: politely when hone sends a byte, and at
// once when hone is gone, unless the command is to be treated gently.
func obey(group int, gentle bool, graceEnds chan<- time.Time) {
	var order [1]byte
	n, _ := lifeline.Read(order[:])
	if n == 0 && gentle {
		time.Sleep(lastChance)
	}
	if n == 1 || gentle {
		graceEnds <- time.Now().Add(Grace)
		Terminate(group)
		time.AfterFunc(Grace, func() { Kill(group) })
		_, _ = lifeline.Read(order[:])
	}
	if !gentle {
		Kill(group)
	}
}

// Terminate asks a process group to exit, waking it if it is stopped.
func Terminate(group int) {
	_ = syscall.Kill(-group, syscall.SIGTERM)
	_ = syscall.Kill(-group, syscall.SIGCONT)
}

// Kill ends a process group.
func Kill(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL)
}

// await waits for pid, reaping adopted orphans along the way.
func await(pid int) syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		if reaped, err := syscall.Wait4(-1, &status, 0, nil); reaped == pid || err == syscall.ECHILD {
			return status
		}
	}
}

// hasChildren reaps the dead and reports whether any child lives.
func hasChildren() bool {
	for {
		reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if reaped == 0 || err == syscall.ECHILD {
			return reaped == 0
		}
	}
}

// descriptor is a blocking file descriptor, in place of os.File.
type descriptor int

func (d descriptor) isSocket() bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(d), &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFSOCK
}

func (d descriptor) Read(p []byte) (int, error) {
	for {
		if n, err := syscall.Read(int(d), p); err != syscall.EINTR {
			return max(n, 0), err
		}
	}
}

// closeOnExecOneByOne covers the descriptors that a shell or a lock wrapper plausibly left open.
func closeOnExecOneByOne() {
	for fd := int(lifeline); fd < 256; fd++ {
		syscall.CloseOnExec(fd)
	}
}
