package ground_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/refine/ground"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func gather(t *testing.T, repo *gittest.Repo, home, prompt string) (g *ground.Ground, copied []string) {
	t.Helper()
	found, err := git.Discover(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "copy")
	g, err = ground.Gather(t.Context(), ground.Request{Dir: repo.Dir, Repo: found, Commit: sha.Commit(repo.Head()), Home: home, Prompt: prompt, Copy: dir, Now: time.Now()})
	if err != nil {
		t.Fatal(err)
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if info, _ := entry.Info(); info.Mode()&0o222 != 0 {
			t.Errorf("%s is a link, or writable", path)
		}
		if !entry.IsDir() {
			copied = append(copied, strings.TrimPrefix(path, dir+"/"))
		}
		return os.Chmod(path, 0o700) // so that it can be removed
	})
	if err != nil {
		t.Fatal(err)
	}
	return g, copied
}

func TestSources(t *testing.T) {
	repo := gittest.New(t, map[string]string{"AGENTS.md": "a", "CLAUDE.md": "c", "docs/specs/z-old.md": "old", "docs/specs/edited.md": "old"})
	old := time.Now().Add(-40 * 24 * time.Hour)
	repo.Sh(fmt.Sprintf("GIT_COMMITTER_DATE=%s git -c user.name=u -c user.email=u@example.com commit -q --amend -m Ancient", old.Format(time.RFC3339)))
	specs := map[string]string{"docs/specs/z-untouched.md": "old file", "src/a.go": "1\n2\n"}
	for i := range 5 {
		specs[fmt.Sprintf("docs/specs/new/%d.md", i)] = "spec"
	}
	repo.Commit("Add the parser", specs)
	repo.Write("docs/specs/edited.md", "edited now")
	for name, at := range map[string]time.Time{"z-untouched.md": old, "edited.md": time.Now().Add(time.Minute)} {
		if err := os.Chtimes(repo.Path("docs/specs/"+name), at, at); err != nil {
			t.Fatal(err)
		}
	}
	home := gittest.At(t, t.TempDir())
	for name, note := range map[string]string{"0": "with that", "1": "parser", "2": "Parsers", "3": "parser", "4": "parser", "5": "parser", "6": "cache the parser"} {
		home.Write(".autospec/projects/p/memory/feedback_"+name+".md", note)
	}

	g, _ := gather(t, repo, home.Dir, "Cache the parser with that")
	want := strings.Fields("AGENTS.md docs/specs/edited.md docs/specs/new/4.md docs/specs/new/3.md docs/specs/new/2.md docs/specs/new/1.md " +
		"memory:feedback_6.md memory:feedback_1.md memory:feedback_2.md memory:feedback_3.md memory:feedback_4.md")
	if got := g.Names(); !slices.Equal(got, append(want, "git log")) || g.Sparse() || len(g.Warnings) > 0 {
		t.Errorf("%q, %q", got, g.Warnings)
	}
	if !strings.Contains(g.Commits, "Add the parser\n") || !strings.Contains(g.Commits, "  src/a.go +2 -0\n") || strings.Contains(g.Commits, "Ancient") {
		t.Errorf("commits:\n%s", g.Commits)
	}
	if !g.Exists("a.go") || !g.Exists("docs/specs/") || g.Exists("src/b.go") {
		t.Error("Exists is wrong")
	}

	repo.Sh("rm -r docs/specs/new docs/specs/edited.md AGENTS.md")
	if g, _ := gather(t, repo, "", ""); !slices.Equal(g.Names(), []string{"CLAUDE.md", "git log"}) {
		t.Errorf("%q", g.Names())
	}
}

func TestCopyHoldsNothingForbiddenOrFromOutside(t *testing.T) {
	outside := gittest.At(t, t.TempDir())
	outside.Write("private.md", "private")
	repo := gittest.New(t, map[string]string{".gitignore": "ignored\n", "a.go": "a", ".ENV": "x", "Secrets/a.md": "x", "node_modules/m/i.js": "x"})
	repo.Sh("echo x > ignored; echo b > untracked; ln -s a.go link; ln -s .ENV AGENTS.md; ln -s Secrets docs; ln -s " + outside.Path("private.md") + " CLAUDE.md")
	g, copied := gather(t, repo, "", "")
	if !slices.Equal(copied, []string{".gitignore", "a.go", "link", "untracked"}) || strings.Contains(g.Commits, "ENV") {
		t.Errorf("%q\n%s", copied, g.Commits)
	}
	if !g.Sparse() || len(g.Warnings) != 4 { // both notes, the specs, and sparseness
		t.Errorf("%q", g.Warnings)
	}
}
