// Package gittest makes real git repositories for tests.
//
// Nothing of the machine's own git set-up reaches them: HOME is a scratch
// folder, and no identity is configured unless a test configures one.
package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// isolated is set by Main before any test starts.
var isolated bool

// Main isolates the whole test binary and runs it. Call it from TestMain in a
// package whose tests are parallel; otherwise New isolates each test by itself.
func Main(m *testing.M) int {
	// On macOS the temporary folder lies behind a link, and git and hone report real paths.
	if temp, err := filepath.EvalSymlinks(os.TempDir()); err == nil {
		_ = os.Setenv("TMPDIR", temp)
	}
	home, err := os.MkdirTemp("", "gittest")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(home)
	isolate(home, func(name, value string) { _ = os.Setenv(name, value) }) // fails only on malformed names
	isolated = true
	return m.Run()
}

// Isolate gives one test a HOME of its own, and returns it.
func Isolate(t testing.TB) string {
	t.Helper()
	home := t.TempDir()
	isolate(home, t.Setenv)
	t.Setenv("GITTEST_HOME", home)
	return home
}

func isolate(home string, setenv func(name, value string)) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			setenv(name, "") // so that a test restores it
			_ = os.Unsetenv(name)
		}
	}
	setenv("HOME", home)
	setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// Repo is a repository in a temporary folder. Its methods end the test on failure.
type Repo struct {
	Dir string // free of symbolic links
	t   testing.TB
}

// New makes a repository on branch main, passing initArgs to git init. Unless
// files is empty, they become its first commit.
func New(t testing.TB, files map[string]string, initArgs ...string) *Repo {
	t.Helper()
	if !isolated && os.Getenv("GITTEST_HOME") == "" {
		Isolate(t)
	}
	r := At(t, t.TempDir())
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, initArgs...)...)
	if len(files) > 0 {
		r.Commit("Start", files)
	}
	return r
}

// At wraps an existing folder, such as a clone or one of hone's trees.
func At(t testing.TB, dir string) *Repo {
	t.Helper()
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	return &Repo{Dir: resolved, t: t}
}

// Git runs git with a test identity and returns its output without the last newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.run("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
}

// Sh runs a script with sh -e in the repository and returns its output like Git.
func (r *Repo) Sh(script string) string {
	r.t.Helper()
	return r.run("sh", "-ec", script)
}

func (r *Repo) run(program string, args ...string) string {
	r.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = r.Dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Path returns the absolute path of a file in the repository.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, name) }

// Write writes a file and its parent folders. A new file that starts with #! is executable.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(r.Path(name)), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(r.Path(name), []byte(content), mode); err != nil {
		r.t.Fatal(err)
	}
}

// Read returns a file's content.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(data)
}

// Commit writes files, commits everything in the folder and returns the commit's id.
func (r *Repo) Commit(message string, files map[string]string) string {
	r.t.Helper()
	for name, content := range files {
		r.Write(name, content)
	}
	r.Git("add", "--all")
	r.Git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", message)
	return r.Head()
}

// Head returns the id of the current commit.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("rev-parse", "HEAD")
}
