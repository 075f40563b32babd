package git

import (
	"context"
	"os"
	"time"
)

// clock gives each version of a file a later whole second than the one before.
// Python's bytecode cache, among others, knows a source only by its size and
// that second, and would otherwise run the old code after a quick edit. Rather
// than wait, hone dates such a file a little ahead.
type clock struct {
	seconds map[string]int64 // of each file's last version
	floor   int64            // for files last written before this process
	latest  int64            // the next process's floor
}

func (c *clock) last(path string) int64 { return max(c.seconds[path], c.floor) }

func (c *clock) note(path string, second int64) {
	c.seconds[path] = max(c.seconds[path], second)
	c.latest = max(c.latest, second)
}

// advanceTimes dates the files after their last versions, and after the second
// in which something was last built. latest is the second of the newest.
func (t *Tree) advanceTimes(written []string, built int64) (redated []string, latest int64, err error) {
	for _, path := range written {
		info, err := os.Lstat(t.abs(path))
		if err != nil {
			return nil, 0, err
		}
		second := info.ModTime().Unix()
		if last := max(t.clock.last(path), built); second <= last && info.Mode().IsRegular() {
			second = last + 1
			if err := os.Chtimes(t.abs(path), time.Time{}, time.Unix(second, 0)); err != nil {
				return nil, 0, err
			}
			redated = append(redated, path)
		}
		t.clock.note(path, second)
		latest = max(latest, second)
	}
	return redated, latest, nil
}

// refresh tells git the new times, or it would take the files for edited.
func (t *Tree) refresh(ctx context.Context, redated []string) error {
	if len(redated) == 0 {
		return nil
	}
	args := append([]string{"add", "--refresh", "--"}, redated...)
	if len(redated) > 50 {
		args = []string{"update-index", "-q", "--ignore-submodules", "--refresh"}
	}
	_, err := t.private.run(ctx, args...)
	return err
}

// writtenSince looks only into folders that changed: git replaces a file
// rather than writing into it.
func (t *Tree) writtenSince(l *listing, began time.Time) []string {
	isFresh := func(path string) bool {
		changed, err := changedAt(t.abs(path))
		return err == nil && !changed.Before(began)
	}
	var written []string
	for folder, files := range l.folders {
		if !isFresh(folder) {
			continue
		}
		for _, file := range files {
			if isFresh(file) {
				written = append(written, file)
			}
		}
	}
	return written
}
