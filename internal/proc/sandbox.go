package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Sandbox limits a command's view of the file system, using bubblewrap.
//
// The most specific path wins, and among equal ones the strictest. Symbolic
// links are resolved first. A path that does not exist when the command starts
// is passed over. Everything else is as it is outside (HOME, caches, /tmp, the
// network, devices), except that other processes are invisible and set-uid
// programs gain nothing. So it stops a command's own reads and writes, but not
// those that it asks of a service outside, such as Docker.
type Sandbox struct {
	Writable []string // writable even inside ReadOnly or Hidden paths
	ReadOnly []string // may lie inside Writable or Hidden paths
	Hidden   []string // a folder appears empty, a file cannot be opened
	// Discarded folders can be written, but only this command sees the result. Ask CanDiscard first.
	Discarded []string
	// Caches are written for good inside a Discarded folder. They open nothing that is protected.
	Caches []string
}

var (
	errSandboxPlatform = errors.New("the sandbox works only on Linux; run without --sandbox, or inside a Linux container or virtual machine")
	errNoBubblewrap    = errors.New("the sandbox needs bubblewrap, and bwrap is not on PATH; install it (apt install bubblewrap, dnf install bubblewrap)")
)

// CheckSandbox tries the sandbox. Its error says what to install, or why it cannot work here.
func CheckSandbox(ctx context.Context) error {
	if _, err := bubblewrap(); err != nil {
		return err
	}
	trial := Spec{Argv: Shell("test ! -w /"), Dir: "/", Env: []string{}, Timeout: patience, Sandbox: &Sandbox{ReadOnly: []string{"/"}}}
	result, err := Run(ctx, trial)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && result.Exit == 0:
		return nil
	case err == nil:
		err = errors.New("a read-only folder stayed writable")
	}
	return fmt.Errorf("the sandbox does not work here (%w); %s", err, sandboxCure(os.DirFS("/proc/sys")))
}

// sandboxCure says how to allow unprivileged user namespaces, going by the kernel's settings.
func sandboxCure(sysctl fs.FS) string {
	is := func(name, value string) bool {
		setting, _ := fs.ReadFile(sysctl, name) // each kernel has only some of them
		return strings.TrimSpace(string(setting)) == value
	}
	const need = "it needs unprivileged user namespaces, which "
	switch {
	case is("user/max_user_namespaces", "0"):
		return need + "are turned off: run `sudo sysctl -w user.max_user_namespaces=15000`, or run without --sandbox"
	case is("kernel/unprivileged_userns_clone", "0"):
		return need + "are turned off: run `sudo sysctl -w kernel.unprivileged_userns_clone=1`, or run without --sandbox"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return need + `AppArmor restricts, as on Ubuntu 24.04. Allow them for /usr/bin/bwrap with its profile:
  sudo apt install apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
or for every program, until the next boot:
  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
or run without --sandbox`
	}
	return need + "a container's seccomp or AppArmor profile may forbid: allow them, or run without --sandbox. " +
		"On an Ubuntu host, see also the sysctl kernel.apparmor_restrict_unprivileged_userns and the profile bwrap-userns-restrict"
}

// CanDiscard reports whether folder can be among a sandbox's Discarded. That takes
// bubblewrap 0.11, Linux 5.11, and a folder with nothing mounted below it.
func CanDiscard(ctx context.Context, folder string) bool {
	if !filepath.IsAbs(folder) || filepath.Clean(folder) == "/" {
		return false
	}
	result, err := Run(ctx, Spec{Argv: Shell(":"), Dir: "/", Env: []string{}, Timeout: patience, Sandbox: &Sandbox{Discarded: []string{folder}}})
	return err == nil && result.Exit == 0
}

func bubblewrap() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errSandboxPlatform
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errNoBubblewrap
	}
	return path, nil
}

// command returns the arguments that run the shim inside the sandbox.
func (s *Sandbox) command(shimPath string) ([]string, error) {
	bwrap, err := bubblewrap()
	if err != nil {
		return nil, err
	}
	mounts, err := s.mounts()
	if err != nil {
		return nil, err
	}
	// As process 1 of its namespace, the shim cannot be killed from inside.
	argv := []string{bwrap, "--unshare-user", "--unshare-pid", "--as-pid-1", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 {
		// Root needs this one to map itself into a nested user namespace, as an agent's own sandbox does.
		argv = append(argv, "--cap-add", "CAP_SETFCAP")
	}
	// A fresh /proc, or /proc/PID/root of a process outside would lead round every mount.
	return slices.Concat(argv, []string{"--dev-bind", "/", "/"}, mounts, []string{"--proc", "/proc", "--", shimPath}), nil
}

type access int

const (
	writable access = iota
	discarded
	readOnly
	hidden
)

// rules maps resolved paths to what may be done beneath them.
type rules map[string]access

func (s *Sandbox) rules() (rules, error) {
	all := rules{}
	for level, paths := range [...][]string{writable: s.Writable, discarded: s.Discarded, readOnly: s.ReadOnly, hidden: s.Hidden} {
		resolved, err := existing(paths)
		if err != nil {
			return nil, err
		}
		for _, path := range resolved {
			all[path] = access(level)
		}
	}
	caches, err := existing(s.Caches)
	for _, path := range caches {
		if _, ruled := all[path]; !ruled && all.at(path) == discarded {
			all[path] = writable
		}
	}
	return all, err
}

// existing resolves the paths that exist.
func existing(paths []string) (found []string, err error) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		resolved, err := filepath.Abs(path)
		if err == nil {
			resolved, err = filepath.EvalSymlinks(resolved)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("sandbox path %s: %w", path, err)
		}
		found = append(found, resolved)
	}
	return found, nil
}

func (r rules) at(path string) access {
	for ; path != "/"; path = filepath.Dir(path) {
		if level, ok := r[path]; ok {
			return level
		}
	}
	return r["/"]
}

// pinParents makes mount points, which cannot be renamed, of the writable
// folders above each protected path. Otherwise a command could move one aside
// and leave the path unprotected for the next command.
func (r rules) pinParents() {
	for path, level := range maps.Clone(r) {
		for parent := filepath.Dir(path); level != writable && parent != "/"; parent = filepath.Dir(parent) {
			if r.at(parent) == writable {
				r[parent] = writable
			}
		}
	}
}

func (s *Sandbox) mounts() ([]string, error) {
	all, err := s.rules()
	if err != nil {
		return nil, err
	}
	all.pinParents()
	var mounts, seals []string
	for _, path := range slices.Sorted(maps.Keys(all)) { // a folder sorts before its contents
		switch all[path] {
		case writable:
			mounts = append(mounts, "--dev-bind", path, path)
		case discarded:
			mounts = append(mounts, "--overlay-src", path, "--tmp-overlay", path)
		case readOnly:
			mounts = append(mounts, "--ro-bind", path, path)
		case hidden:
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				mounts = append(mounts, "--ro-bind", os.DevNull, path) // such a mount forbids opening devices
				continue
			}
			// Sealed last, once the mount points inside it have been made.
			mounts, seals = append(mounts, "--tmpfs", path), append(seals, "--remount-ro", path)
		}
	}
	return append(mounts, seals...), nil
}
