package git

import (
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// stamp tells whether a path has changed, without reading it. The zero stamp is an absent path.
type stamp struct {
	Inode                   uint64
	Mode                    uint32
	Size, Modified, Changed int64
	Shared                  bool // it has further hard links
	Free                    bool // it is a build tool's to change
}

func stampOf(file string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(file, &stat) != nil {
		return stamp{}
	}
	return stamp{
		Inode: stat.Ino, Mode: uint32(stat.Mode), Size: stat.Size, //nolint:unconvert // it is shorter on macOS
		Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Shared: stat.Nlink > 1,
	}
}

func (s stamp) isFolder() bool  { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// holds reports whether file is as it was.
func (s stamp) holds(file string) bool {
	if s.Free {
		return true
	}
	now := stampOf(file)
	if s.isFolder() {
		return now.Mode == s.Mode
	}
	// uv and pnpm link one file into every tree, and each new link counts as a change.
	if s.Shared || now.Shared {
		now.Changed, now.Shared = s.Changed, s.Shared
	}
	return now == s
}

// program reports whether the file is one that a linker makes.
func (s stamp) program(file string) bool {
	return s.isRegular() && (s.Mode&0o100 != 0 || slices.Contains([]string{".so", ".dylib", ".jar", ".wasm", ".node"}, path.Ext(file)))
}

// Intermediate reports whether file is named like what a compiler makes of one source.
func Intermediate(file string) bool {
	return slices.Contains([]string{".o", ".obj", ".a", ".lo", ".d", ".gch", ".pch", ".class", ".beam", ".hi", ".nbi", ".nbc"}, path.Ext(file))
}

// isToolCache recognises a folder whose tool notices changes by itself.
func isToolCache(folder string) bool {
	name := path.Base(folder)
	if strings.Contains(folder, "/node_modules/") { // packages have folders of every name
		return path.Base(parent(folder)) == "node_modules" && slices.Contains([]string{".cache", ".vite", ".vite-temp"}, name)
	}
	prefixes := []string{"jest_", "node-compile-cache", "v8-compile-cache", "tsx-", "metro-cache", "torchinductor_"}
	isGos := exists(folder+"/trim.txt") && exists(folder+"/ff")
	return isGos || !strings.Contains(folder, "/site-packages/") &&
		(slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) || builderOf(folder) != unknown)
}

// tick returns the file system's time, once any further change would get a later one.
func (t *Tree) tick() (time.Time, error) {
	const longestTick = 20 * time.Millisecond
	touch := func() (time.Time, error) {
		if err := os.Chmod(t.spec.Dir, 0o700); err != nil {
			return time.Time{}, err
		}
		return changedAt(t.spec.Dir)
	}
	first, err := touch()
	for began := time.Now(); err == nil && time.Since(began) < longestTick; time.Sleep(time.Millisecond / 2) {
		var now time.Time
		now, err = touch()
		if now.After(first) {
			break
		}
	}
	return first, err
}
