package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/hone/hone/internal/text"
)

const (
	tailSize = 8 << 10
	// pipeCapacity is the most that an unprivileged process can leave unread in a pipe.
	pipeCapacity = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// streams connects a command's standard input, output and error.
type streams struct {
	theirs, ours [3]*os.File
	pumps        sync.WaitGroup

	mu               sync.Mutex // serialises the caller's writers and the tails
	tail, stderrTail tail
}

func openStreams(spec Spec) (*streams, error) {
	s := &streams{tail: tail{limit: tailSize}, stderrTail: tail{limit: tailSize}}
	var errs [3]error
	if spec.Stdin == nil {
		s.theirs[0], errs[0] = os.Open(os.DevNull)
	} else {
		s.theirs[0], s.ours[0], errs[0] = os.Pipe()
	}
	s.ours[1], s.theirs[1], errs[1] = os.Pipe()
	s.ours[2], s.theirs[2], errs[2] = os.Pipe()
	if err := errors.Join(errs[:]...); err != nil {
		closeAll(s.ours)
		closeAll(s.theirs)
		return nil, err
	}

	if spec.Stdin != nil {
		go func() {
			// Hiding ReadFrom keeps a splice from holding the pipe's lock while Stdin is idle.
			_, _ = io.Copy(struct{ io.Writer }{s.ours[0]}, spec.Stdin)
			s.ours[0].Close()
		}()
	}
	s.pumps.Go(func() { s.pump(s.ours[1], spec.Stdout, &s.tail) })
	s.pumps.Go(func() { s.pump(s.ours[2], spec.Stderr, &s.tail, &s.stderrTail) })
	return s, nil
}

// finish delivers what the ended command left in its pipes. It does not wait
// for their end, which a process out of our reach could put off for ever.
func (s *streams) finish() (both, stderr string) {
	closeAll(s.theirs)
	for _, pipe := range s.ours[1:] {
		_ = pipe.SetReadDeadline(time.Now())
	}
	s.pumps.Wait()
	closeAll(s.ours)
	return s.tail.text(), s.stderrTail.text()
}

func (s *streams) pump(pipe *os.File, to io.Writer, tails ...*tail) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	deliver := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range tails {
			t.add(buffer[:n])
		}
		if to != nil {
			if _, err := to.Write(buffer[:n]); err != nil {
				to = nil
			}
		}
	}

	for {
		n, err := pipe.Read(buffer[:])
		if err != nil {
			break
		}
		deliver(n)
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for left := pipeCapacity; left > 0; {
			n, _ := syscall.Read(int(fd), buffer[:]) // does not block
			if n <= 0 {
				return
			}
			deliver(n)
			left -= n
		}
	})
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		file.Close() // harmless on nil
	}
}

// tail remembers the last limit bytes added to it.
type tail struct {
	limit int
	data  []byte
}

func (t *tail) add(p []byte) {
	p = p[max(0, len(p)-t.limit):]
	if len(t.data)+len(p) > 2*t.limit {
		t.data = append(t.data[:0], t.bytes()...)
	}
	t.data = append(t.data, p...)
}

func (t *tail) bytes() []byte {
	return t.data[max(0, len(t.data)-t.limit):]
}

func (t *tail) text() string {
	data := t.bytes()
	for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	return text.Valid(string(data))
}

// Tee copies a stream to each of its writers that is not nil. A log that cannot
// be written must not stop the output from being read, so errors are dropped.
type Tee []io.Writer

func (t Tee) Write(p []byte) (int, error) {
	for _, w := range t {
		if w != nil {
			_, _ = w.Write(p)
		}
	}
	return len(p), nil
}
