package agent

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// A longer line of output is dropped. Only tool results grow so large.
	maxLine = 16 << 20
	maxText = 1_000_000
)

// lines calls handle with each line written to it, and on Close with the rest.
type lines struct {
	handle   func(line []byte)
	partial  []byte
	overlong bool
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.overlong = l.overlong || len(l.partial)+len(piece) > maxLine
		if !l.overlong {
			l.partial = append(l.partial, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) Close() error {
	l.flush()
	return nil
}

func (l *lines) flush() {
	if line := bytes.TrimSpace(l.partial); len(line) > 0 && !l.overlong {
		l.handle(line)
	}
	l.partial, l.overlong = l.partial[:0], false
}

// events reads JSON Lines, and skips whatever else is printed among them.
func events(handle func(event gjson.Result)) io.WriteCloser {
	return &lines{handle: func(line []byte) {
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		// Unlike gjson's own check, json.Valid limits nesting.
		if json.Valid(line) {
			handle(gjson.ParseBytes(line))
		}
	}}
}

// subject picks from a tool's arguments the one that says what it works on.
func subject(arguments gjson.Result) string {
	for _, field := range []string{"command", "pattern", "file_path", "filePath", "path", "dir_path", "url", "query"} {
		if value := arguments.Get(field).String(); value != "" {
			return value
		}
	}
	return ""
}

// clip keeps the start and the end of what is written to it, maxText in all.
type clip struct {
	head, tail []byte
	dropped    bool
}

const (
	clipMark = "\n[…]\n"
	clipHalf = (maxText - len(clipMark)) / 2
)

func (c *clip) Write(p []byte) (int, error) {
	n := min(len(p), clipHalf-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*maxText {
		c.tail, c.dropped = append(c.tail[:0], c.tail[len(c.tail)-clipHalf:]...), true
	}
	return len(p), nil
}

func (c *clip) Close() error { return nil }

func (c *clip) String() string {
	middle, tail := "", c.tail
	if c.dropped || len(c.head)+len(tail) > maxText {
		middle, tail = clipMark, tail[len(tail)-clipHalf:]
	}
	return strings.ToValidUTF8(string(c.head)+middle+string(tail), "?")
}

func clipped(s string) string {
	var c clip
	_, _ = c.Write([]byte(s))
	return c.String()
}
