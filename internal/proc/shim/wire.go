package shim

import (
	"syscall"
	"time"
)

// The conversation: hone sends a Request; the shim answers with a pid or an
// errno, and later with an Outcome. In between, one byte from hone orders
// termination. For a pinned command the shim first sends one byte when it is
// ready, and waits for one. Numbers are eight bytes, little-endian; strings and lists
// follow their length.

// Request is the command that a shim runs.
type Request struct {
	Path, Dir string
	Argv, Env []string
	// Pinned keeps the command and its descendants on Core.
	Pinned bool
	Core   int
	// Gentle spares what leaves the command's process group, and lets the command clear up if hone dies.
	Gentle bool
}

// Outcome is how a command ended and what it used.
type Outcome struct {
	Exit      int // 128+N for signal N
	Wall, CPU time.Duration
	MaxRSS    int64 // bytes
}

// NewOutcome converts what wait(2) reports.
func NewOutcome(status syscall.WaitStatus, wall time.Duration, usage *syscall.Rusage) Outcome {
	return Outcome{
		Exit:   ExitCode(status),
		Wall:   wall,
		CPU:    time.Duration(usage.Utime.Nano() + usage.Stime.Nano()),
		MaxRSS: int64(usage.Maxrss) * maxRSSUnit, //nolint:unconvert // 32 bits wide on some platforms
	}
}

// ExitCode reports a status as a shell does.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// Encode returns the request as it is sent.
func (r Request) Encode() []byte {
	core := int64(-1)
	if r.Pinned {
		core = int64(r.Core)
	}
	var gentle int64
	if r.Gentle {
		gentle = 1
	}
	out := appendNumber(appendNumber(nil, core), gentle)
	for _, list := range [][]string{{r.Path, r.Dir}, r.Argv, r.Env} {
		out = appendNumber(out, int64(len(list)))
		for _, s := range list {
			out = append(appendNumber(out, int64(len(s))), s...)
		}
	}
	return append(appendNumber(nil, int64(len(out))), out...)
}

func readRequest(r reader) (Request, error) {
	size, err := readFull(r, 8)
	if err != nil {
		return Request{}, err
	}
	body, err := readFull(r, size.number())
	if err != nil {
		return Request{}, err
	}
	core, gentle, paths := int(body.number()), body.number() == 1, body.strings()
	return Request{Path: paths[0], Dir: paths[1], Argv: body.strings(), Env: body.strings(), Pinned: core >= 0, Core: core, Gentle: gentle}, nil
}

// ReadStart returns the command's pid, or the reason why it has none: a bare
// [syscall.Errno] when the shim could not execute it.
func ReadStart(r reader) (pid int, err error) {
	m, err := readFull(r, 2*8)
	if err != nil {
		return 0, err
	}
	if pid = int(m.number()); pid == 0 {
		return 0, syscall.Errno(m.number())
	}
	return pid, nil
}

// ReadOutcome blocks until the command and all its descendants are gone.
func ReadOutcome(r reader) (Outcome, error) {
	m, err := readFull(r, 4*8)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Exit: int(m.number()), Wall: time.Duration(m.number()), CPU: time.Duration(m.number()), MaxRSS: m.number()}, nil
}

type reader interface{ Read(p []byte) (int, error) }

func readFull(r reader, size int64) (*message, error) {
	m := make(message, size)
	for rest := m; len(rest) > 0; {
		n, err := r.Read(rest)
		if err != nil {
			return nil, err
		}
		if n == 0 {
			return nil, syscall.EPIPE
		}
		rest = rest[n:]
	}
	return &m, nil
}

// writeNumbers ignores failure: it means that hone is gone, which obey notices.
func writeNumbers(d descriptor, numbers ...int64) {
	var out []byte
	for _, n := range numbers {
		out = appendNumber(out, n)
	}
	_, _ = syscall.Write(int(d), out)
}

func appendNumber(out []byte, n int64) []byte {
	for i := range 8 {
		out = append(out, byte(n>>(8*i)))
	}
	return out
}

// message is received bytes, consumed from the front.
type message []byte

func (m *message) take(n int64) []byte {
	front := (*m)[:n]
	*m = (*m)[n:]
	return front
}

func (m *message) number() (n int64) {
	for i, b := range m.take(8) {
		n |= int64(b) << (8 * i)
	}
	return n
}

func (m *message) strings() []string {
	list := make([]string, m.number())
	for i := range list {
		list[i] = string(m.take(m.number()))
	}
	return list
}
