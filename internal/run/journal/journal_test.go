package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

type note struct {
	N int `json:"n"`
}

func write(t *testing.T, events int) (path string, content []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "journal.jsonl")
	if err := Create(path, Header{Kind: "test", RunID: "r", Spec: []byte("{}")}); err != nil {
		t.Fatal(err)
	}
	for n := range events {
		extend(t, path, n)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, content
}

func extend(t *testing.T, path string, n int) {
	t.Helper()
	_, end, err := read(path, Position{})
	if err != nil {
		t.Fatal(err)
	}
	w, err := Continue(path, end)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Append(note{n}), w.file.Close()); err != nil {
		t.Fatal(err)
	}
}

func read(path string, from Position) (notes []int, end Position, err error) {
	end, err = Read(path, from, func(e note) error { notes = append(notes, e.N); return nil })
	return notes, end, err
}

func replace(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEveryTornEndIsDroppedAndWrittenOver(t *testing.T) {
	path, whole := write(t, 2)
	lastLine := bytes.LastIndexByte(whole[:len(whole)-1], '\n') + 1
	torn := [][]byte{append(slices.Clone(whole[:lastLine]), "\x00\x00\x00\n"...)}
	for cut := lastLine; cut < len(whole); cut++ {
		torn = append(torn, whole[:cut])
	}
	for _, content := range torn {
		replace(t, path, content)
		extend(t, path, 9)
		if notes, _, err := read(path, Position{}); err != nil || !slices.Equal(notes, []int{0, 9}) {
			t.Fatalf("after %q: %v, %v", content[lastLine:], notes, err)
		}
	}
}

func TestEveryChangedByteBeforeTheLastLineIsNoticed(t *testing.T) {
	path, whole := write(t, 3)
	// The newline before the last line would only make that line longer.
	for i := range bytes.LastIndexByte(whole[:len(whole)-1], '\n') {
		changed := slices.Clone(whole)
		changed[i] ^= 1
		replace(t, path, changed)
		var damage *DamageError
		if _, _, err := read(path, Position{}); !errors.As(err, &damage) || damage.Line != 1+bytes.Count(whole[:i], []byte("\n")) {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
}

func TestRemovedAndSwappedLinesAreNoticed(t *testing.T) {
	path, whole := write(t, 3)
	l := bytes.SplitAfter(whole, []byte("\n"))
	for _, content := range [][]byte{slices.Concat(l[0], l[1], l[3]), slices.Concat(l[0], l[2], l[1], l[3])} {
		replace(t, path, content)
		if _, _, err := read(path, Position{}); !errors.Is(err, errChecksum) {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestReadFollowsAGrowingJournal(t *testing.T) {
	path, _ := write(t, 1)
	_, end, _ := read(path, Position{})
	extend(t, path, 7)
	if notes, _, err := read(path, end); err != nil || !slices.Equal(notes, []int{7}) {
		t.Errorf("read %v, %v", notes, err)
	}
}
