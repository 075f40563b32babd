package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	// tempLink, among a run's workspaces, leads to its temporary folder.
	tempLink   = "temp"
	tempPrefix = "hone-"
)

// Temp returns the folder that holds the trees' temporary folders, and makes it
// if need be. It is not beside them, because a Unix socket's path has room for
// only about 100 bytes.
func (t Trees) Temp() (string, error) {
	if dir := tempOf(t.Dir); dir != "" {
		return dir, nil
	}
	base, err := filepath.Abs(cmp.Or(t.Site.Getenv("TMPDIR"), os.TempDir()))
	if err == nil {
		base, err = filepath.EvalSymlinks(base)
	}
	var dir string
	if err == nil {
		dir, err = os.MkdirTemp(base, tempPrefix)
	}
	if err != nil {
		return "", fmt.Errorf("making a temporary folder: %w; set TMPDIR to a folder that you can write to", err)
	}
	link := filepath.Join(t.Dir, tempLink)
	return dir, errors.Join(os.RemoveAll(link), os.Symlink(dir, link))
}

// tempOf returns the temporary folder of those workspaces, or "". Once the system
// has cleared it away, another user may have taken its name.
func tempOf(workspaces string) string {
	dir, _ := os.Readlink(filepath.Join(workspaces, tempLink))
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || !strings.HasPrefix(info.Name(), tempPrefix) {
		return ""
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() {
		return ""
	}
	return dir
}

func removeTemp(workspaces string) error {
	if dir := tempOf(workspaces); dir != "" {
		return RemoveAll(dir)
	}
	return nil
}
