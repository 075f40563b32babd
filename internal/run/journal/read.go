package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/hone/hone/internal/run"
)

// Position is a place between two lines. The zero value is the start.
type Position struct {
	offset int64
	lines  int
	sum    uint32
}

func (p Position) after(line []byte, sum uint32) Position {
	return Position{p.offset + int64(len(line)), p.lines + 1, sum}
}

// DamageError reports a line that cannot be trusted.
type DamageError struct {
	Path  string
	Line  int
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the journal %s is damaged at line %d: %v\n"+
		"Nothing was changed. Restore the file from a backup, or start a new run from this run's branch with --from.",
		e.Path, e.Line, e.Cause)
}

func (e *DamageError) Unwrap() error { return e.Cause }

var errChecksum = errors.New("the checksum does not match")

// ReadHeader returns a journal's first line.
func ReadHeader(path string) (Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	lines := newLineScanner(file)
	var h Header
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &h) != nil || h.Format != format {
		return Header{}, &DamageError{path, 1, errors.New("this is not a journal header")}
	}
	// Before the checksum, which another version may compute differently.
	if h.Version < 1 || h.Version > newestVersion {
		return Header{}, fmt.Errorf("the journal %s has format version %d, and this hone reads up to version %d; upgrade hone to open it",
			path, h.Version, newestVersion)
	}
	if _, ok := verify(lines.Bytes(), Position{}); !ok {
		return Header{}, &DamageError{path, 1, errChecksum}
	}
	return h, nil
}

// Read decodes each event after from and returns where it stopped. It is safe
// while another process appends, and can be called again to follow the file.
func Read[E any](path string, from Position, each func(E) error) (Position, error) {
	file, err := os.Open(path)
	if err != nil {
		return from, err
	}
	defer file.Close()
	if _, err := file.Seek(from.offset, io.SeekStart); err != nil {
		return from, err
	}
	at := from
	lines := newLineScanner(file)
	for lines.Scan() {
		line := lines.Bytes()
		sum, ok := verify(line, at)
		if !ok {
			// A power cut can end a torn line with a newline.
			if at.lines > 0 && !json.Valid(line) && !lines.Scan() && lines.Err() == nil {
				return at, nil
			}
			return at, &DamageError{path, at.lines + 1, errChecksum}
		}
		if at.lines > 0 {
			err := decode(line, each)
			if unknown, ok := errors.AsType[*run.UnknownError](err); ok {
				return at, fmt.Errorf("line %d of the journal %s has %w; upgrade hone to open it", at.lines+1, path, unknown)
			}
			if err != nil {
				return at, &DamageError{path, at.lines + 1, err}
			}
		}
		at = at.after(line, sum)
	}
	if err := lines.Err(); err != nil {
		return at, &DamageError{path, at.lines + 1, err}
	}
	return at, nil
}

func decode[E any](line []byte, each func(E) error) error {
	var e E
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	return each(e)
}

func verify(line []byte, previous Position) (sum uint32, ok bool) {
	body := len(line) - len(checksumField(0))
	if body < 1 {
		return 0, false
	}
	sum = crc32.Update(previous.sum, crc32.IEEETable, line[:body])
	if string(line[body:]) == checksumField(sum) {
		return sum, true
	}
	if original, raised := beforeRaising(line); raised && previous.lines == 0 {
		return verify(original, previous)
	}
	return 0, false
}

// newLineScanner yields whole lines with their newline, and never an
// unfinished one.
func newLineScanner(r io.Reader) *bufio.Scanner {
	s := bufio.NewScanner(r)
	s.Buffer(nil, maxLine+1)
	s.Split(func(data []byte, _ bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		return 0, nil, nil
	})
	return s
}
