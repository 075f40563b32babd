package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/hone/hone/internal/text"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRead(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("full", []byte("a\r\nb")), Write("over", []byte("12345")), Write("binary", make([]byte, 4)))
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	_, err = w.WriteString("a\r\nb")
	must(t, err, w.Close())

	for _, path := range []string{"full", fmt.Sprint("/dev/fd/", r.Fd())} {
		if got, err := Read(path, 4); got != "a\nb" || err != nil {
			t.Errorf("%s: %q, %v", path, got, err)
		}
	}
	for path, want := range map[string]error{"missing": fs.ErrNotExist, "over": ErrTooLarge, "/dev/zero": ErrTooLarge, "binary": text.ErrBinary} {
		if _, err := Read(path, 4); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
	if _, err := Read(".", 4); fmt.Sprint(err) != "read .: it is a folder; name a file" {
		t.Errorf("folder: %v", err)
	}
}

func TestWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("a/b/file", []byte("old")), os.Chmod("a/b/file", 0o766), Write("a/b/file", []byte("new")))
	must(t, os.Symlink("file", "a/b/link"), Write("a/b/link", []byte("own")))
	for path, want := range map[string]string{"a/b/file": "new", "a/b/link": "own"} {
		if got, err := Read(path, 9); got != want {
			t.Errorf("%s: %q, %v", path, got, err)
		}
	}
	if info, err := os.Stat("a/b/file"); err != nil || info.Mode() != 0o766 {
		t.Errorf("mode not kept: %v, %v", info, err)
	}
	if Write("a/b", nil) == nil {
		t.Error("replaced a folder")
	}
	if files, _ := filepath.Glob("a/b/*"); len(files) != 2 {
		t.Errorf("left behind: %q", files)
	}
}
