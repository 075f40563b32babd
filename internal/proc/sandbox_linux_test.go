//go:build sandbox

package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSandboxAccess(t *testing.T) {
	t.Parallel()
	if err := CheckSandbox(t.Context()); err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	in := func(paths ...string) []string {
		for i := range paths {
			paths[i] = filepath.Join(root, paths[i])
		}
		return paths
	}
	for _, file := range in("my repo/code", "my repo/records/journal", "my repo/records/out/result", "my repo/records/brief", "up/data/set", "holdout", "tree/frozen") {
		write(t, file, "content")
	}
	if err := os.Symlink("up/data", filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	sandbox := &Sandbox{
		Writable: in("tree", "my repo/records/out", "holdout"),
		ReadOnly: in("my repo", "link", "tree/frozen", "my repo/records/brief"),
		Hidden:   in("my repo/records", "holdout", "not/yet"),
	}
	for text, allowed := range map[string]bool{
		"cat 'my repo/code' 'my repo/records/brief' link/set": true,
		"touch tree/new elsewhere 'my repo/records/out/new'":  true,
		"echo >/dev/null": true,
		"bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev true": true,

		"touch 'my repo/code'":          false,
		"chmod 777 'my repo/code'":      false,
		"ln 'my repo/code' tree/alias":  false,
		"touch tree/frozen":             false,
		"touch link/set":                false,
		"mv up aside":                   false,
		"cat 'my repo/records/journal'": false,
		"touch 'my repo/records/new'":   false,
		"cat holdout":                   false,
		"umount holdout":                false,
		"unshare -Urm umount holdout":   false,
		"cat /proc/1/root$PWD/holdout":  false,

		fmt.Sprintf("cat /proc/%d/root$PWD/holdout", os.Getpid()): false,
	} {
		got := mustRun(t, Run, Spec{Argv: Shell(text), Dir: root, Timeout: time.Minute, Sandbox: sandbox})
		if (got.Exit == 0) != allowed || got.Exit == 127 {
			t.Errorf("%s: exit %d, %s", text, got.Exit, got.Tail)
		}
	}
	if _, err := os.Stat(filepath.Join(root, "my repo/records/out/new")); err != nil {
		t.Error(err)
	}
}

func TestSandboxUsage(t *testing.T)       { checkUsage(t, &Sandbox{}) }
func TestSandboxNoSurvivors(t *testing.T) { checkNoSurvivors(t, &Sandbox{}) }
func TestSandboxSIGKILL(t *testing.T)     { checkSIGKILL(t, "sandbox", litter+"sleep 600", 5) }

func TestSandboxRefusals(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	if err := CheckSandbox(t.Context()); !errors.Is(err, errNoBubblewrap) {
		t.Errorf("without bwrap: %v", err)
	}
	refusing := "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1\n"
	if err := os.WriteFile(filepath.Join(folder, "bwrap"), []byte(refusing), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := CheckSandbox(t.Context()); err == nil || !strings.Contains(err.Error(), "No permissions") {
		t.Errorf("without user namespaces: %v", err)
	}
}

func BenchmarkSandbox(b *testing.B) { benchmark(b, Run, &Sandbox{ReadOnly: []string{b.TempDir()}}) }
