package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const (
	logHead = 768 << 10
	logTail = 256 << 10
)

// CappedFile is a log that keeps the start and the end of what is written to
// it, about 1 MB in all. The start reaches the disk as it arrives, the end on
// Close. It is safe for concurrent use.
type CappedFile struct {
	mu     sync.Mutex
	path   string
	file   *os.File // nil until the first write
	size   int64    // of everything written, kept or not
	tail   tail
	closed bool
}

// CreateLog returns a log at path. The file and its folder are made, or the
// file replaced, on the first write, so a silent command leaves nothing.
func CreateLog(path string) (*CappedFile, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &CappedFile{path: path, tail: tail{limit: logTail}}, nil
}

func (c *CappedFile) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return 0, os.ErrClosed
	}
	head := int(min(int64(len(p)), max(0, logHead-c.size)))
	if head > 0 {
		if c.file == nil {
			file, err := openLog(c.path, os.O_TRUNC)
			if err != nil {
				return 0, err
			}
			c.file = file
		}
		if n, err := c.file.Write(p[:head]); err != nil {
			return n, err
		}
	}
	c.tail.add(p[head:])
	c.size += int64(len(p))
	return len(p), nil
}

// Close writes the end of the log. Further calls do nothing.
func (c *CappedFile) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := c.file
	c.file, c.closed = nil, true
	if file == nil {
		return nil
	}
	end := c.tail.bytes()
	if omitted := c.size - logHead - logTail; omitted > 0 {
		end = fmt.Appendf(nil, "\n[… %d bytes omitted …]\n%s", omitted, end)
	}
	_, err := file.Write(end)
	return errors.Join(err, file.Close())
}

// openLog opens a file that only its owner may read: commands print all sorts of things.
func openLog(path string, flag int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NOFOLLOW|flag, 0o600)
}
