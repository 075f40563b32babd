package store

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The default per-user folder, from HOME. The first release used the second on
// macOS, whose space breaks many a Makefile.
const (
	usualHome  = "/.local/state/hone"
	formerHome = "/Library/Application Support/hone"
)

// Home returns hone's per-user folder, for workspaces and approvals.
func Home(getenv func(string) string) (string, error) { return homeOn(runtime.GOOS, getenv) }

func homeOn(system string, getenv func(string) string) (string, error) {
	if dir := getenv("HONE_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "hone"), nil
	}
	home := getenv("HOME")
	if home == "" {
		return "", errors.New("neither HOME nor HONE_HOME is set; set HONE_HOME to a folder for workspaces and approvals")
	}
	if former := filepath.Join(home, formerHome); system == "darwin" && exists(former) {
		return former, nil
	}
	return filepath.Join(home, usualHome), nil
}

// Workspaces returns the folder that holds the run's trees. It lies under home,
// except that the former home gets no new ones.
func (r *Run) Workspaces(home string) string {
	dir := filepath.Join(home, "workspaces", Key(r.Dir))
	if user, former := strings.CutSuffix(home, formerHome); former && !exists(dir) {
		return r.Workspaces(user + usualHome)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
