package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hone/hone/internal/proc/shim"
)

// defaultPath serves an environment that has no PATH, as in execvp(3).
const defaultPath = "/usr/bin:/bin"

// resolve settles the program, folder and environment of a command.
func resolve(argv []string, dir string, env []string) (shim.Request, error) {
	if len(argv) == 0 || argv[0] == "" {
		return shim.Request{}, errors.New("no command to run")
	}
	dir, err := workingFolder(dir)
	if err != nil {
		return shim.Request{}, cannotStart(argv[0], err)
	}
	if env == nil {
		env = os.Environ()
	}
	// Environ drops overridden entries, on which programs would disagree.
	env = (&exec.Cmd{Env: append(slices.Clip(env), "PWD="+dir)}).Environ()
	path, err := lookPath(argv[0], dir, env)
	if err != nil {
		return shim.Request{}, cannotStart(argv[0], err)
	}
	return shim.Request{Path: path, Dir: dir, Argv: argv, Env: env}, nil
}

func workingFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s: %w", dir, syscall.ENOTDIR)
	}
	return dir, err
}

// lookPath searches the command's PATH rather than hone's. It passes over
// relative entries, through which a file in a workspace could pose as git or sh.
func lookPath(name, dir string, env []string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	if strings.Contains(name, "/") {
		return filepath.Join(dir, name), nil
	}
	search := defaultPath
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}
