// Package hosttest gives a test a site of its own, on which no coding agent can be found.
package hosttest

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/view/term"
)

// Site returns a site in repo whose PATH holds only sh, and whose $T is a scratch folder.
func Site(t testing.TB, repo *gittest.Repo, variables ...string) *host.Site {
	t.Helper()
	scratch := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(scratch, "sh")); err != nil {
		t.Fatal(err)
	}
	s, err := host.Find(t.Context(), repo.Dir, append([]string{"PATH=" + scratch, "HOME=" + t.TempDir(), "T=" + scratch}, variables...))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Quiet returns options that show nothing.
func Quiet(t testing.TB) engine.Options {
	lines := term.NewLines(io.Discard, run.Cadence{}, nil)
	t.Cleanup(lines.Close)
	return engine.Options{Watcher: lines}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
