// Package textfile reads the text files that users name, within a size limit,
// and replaces files so that a reader never sees half of one.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/hone/hone/internal/text"
)

// ErrTooLarge is wrapped by the error for a file beyond the limit.
var ErrTooLarge = errors.New("too large")

// Read returns the text of a file or pipe of at most limit bytes, as valid UTF-8.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	s, err := Decode(path, data)
	return text.Valid(s), err
}

// Warn tells the user of a file that is not UTF-8. The program sets it once, at
// its start, so that no reader of a file can forget to pass the warning on.
var Warn = func(string) {}

// warned has the paths that the user was told of. A run reads some files again at every iteration.
var warned sync.Map

// Decode is [text.Decode] for the content of a file, with a warning if it is not UTF-8.
func Decode(path string, data []byte) (string, error) {
	s, err := text.Decode(data)
	if err != nil {
		return "", describe("read", path, err)
	}
	if line := text.InvalidLine(s); line > 0 {
		if _, again := warned.LoadOrStore(path, true); !again {
			Warn(fmt.Sprintf("%s, line %d: not UTF-8, so hone cannot read some characters; save the file as UTF-8", path, line))
		}
	}
	return s, nil
}

// ReadBytes returns the content of a file or pipe of at most limit bytes.
func ReadBytes(path string, limit int64) ([]byte, error) {
	data, err := readBytes(path, limit)
	return data, describe("read", path, err)
}

func readBytes(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, syscall.ENXIO) && path == "/dev/stdin" {
		// Node.js gives its children a socket as input, which Linux will not reopen by name.
		return readAtMost(os.Stdin, limit)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder; name a file")
	case info.Size() > limit:
		return nil, tooLarge(limit)
	}
	return readAtMost(file, limit)
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, max(limit, limit+1)))
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int64) error {
	size, unit := limit, "bytes"
	for _, larger := range []string{"KB", "MB"} {
		if size > 0 && size%1024 == 0 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Errorf("%w, the limit is %d %s; shorten it or name another file", ErrTooLarge, size, unit)
}

// WriteOutput is [Write] for a path that the user typed. Like a shell, it writes
// through a symbolic link, a pipe or a device, and leaves that in its place.
func WriteOutput(path string, data []byte) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
		return Write(path, data)
	}
	return describe("write", path, os.WriteFile(path, data, 0o666))
}

// Write replaces the file at path in one step, keeping its mode and making its
// folder. A symbolic link is replaced, not followed, so that one which came with
// a repository cannot send hone's own files elsewhere. The data survives a crash
// of the process, but is not synced against a loss of power.
func Write(path string, data []byte) error { return writeVia(filepath.Dir(path), path, data) }

// writeVia is Write with the draft made in the folder drafts, so that a crash
// leaves nothing beside path. That holds only within one file system.
func writeVia(drafts, path string, data []byte) error {
	err := replace(drafts, path, data)
	if errors.Is(err, syscall.EXDEV) {
		err = replace(filepath.Dir(path), path, data)
	}
	return describe("write", path, err)
}

// Edit changes the text of a file that the user writes in too, and that need not
// exist. The file keeps its encoding, its line ends and any bytes that are not
// UTF-8. The new version is drafted in the folder drafts. plain reports that the
// file holds the very bytes that edit returned, so more such text may be appended.
func Edit(drafts, path string, limit int64, edit func(string) string) (plain bool, err error) {
	data, err := ReadBytes(path, limit)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	before, err := Decode(path, data)
	if err != nil {
		return false, err
	}
	after := edit(before)
	if after == before {
		return false, nil
	}
	data = text.EncodeLike(data, after)
	return string(data) == after, writeVia(drafts, path, data)
}

func replace(drafts, path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := renameio.WithPermissions(0o666)
	switch info, err := os.Lstat(path); {
	case err != nil, info.Mode()&fs.ModeSymlink != 0:
	case info.Mode().IsRegular():
		mode = renameio.WithStaticPermissions(info.Mode().Perm())
	default: // renaming over /dev/null would succeed for root
		return errors.New("it is not a regular file; choose another path")
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(drafts), mode)
	if err != nil {
		return err
	}
	// CloseAtomicallyReplace would sync, which costs more than all the rest.
	_, err = pending.Write(data)
	err = errors.Join(err, pending.File.Close())
	if err == nil {
		err = os.Rename(pending.Name(), path)
	}
	if err != nil {
		_ = os.Remove(pending.Name())
	}
	return err
}

// describe names the path once, whichever call failed. It returns nil for nil.
func describe(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: verb, Path: path, Err: err}
}
