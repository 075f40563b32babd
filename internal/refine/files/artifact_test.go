package files_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/files"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
)

var update = flag.Bool("update", false, "rewrite testdata/artifacts.txt")

// The journal in testdata is frozen: every later hone must open it.
func TestArtifactsOfAStoredLoop(t *testing.T) {
	var spec refine.Spec
	stored, err := store.Store{Dir: "testdata"}.Open("v1")
	if err == nil {
		err = stored.Spec(&spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	m := refine.New(spec)
	if _, err := journal.Read(stored.Journal(), journal.Position{}, m.Apply); err != nil {
		t.Fatal(err)
	}
	first, loop := files.NewRefinement(m, m.Iterations[0], stored.ID), files.NewLoop(m, stored.ID)
	got := strings.Join([]string{files.JSON(first), first.Markdown(), files.JSON(loop), loop.Markdown()}, "\n")
	if *update {
		if err := os.WriteFile("testdata/artifacts.txt", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/artifacts.txt"); got != string(want) {
		t.Error("the artifacts differ from testdata/artifacts.txt; see how with -update and git diff")
	}
}

func TestSlug(t *testing.T) {
	for prompt, want := range map[string]string{
		"../Fix the\nHTTP/2 bug!":       "fix-the-http-2-bug",
		"日本語":                           "prompt",
		strings.Repeat("a", 39) + " bc": strings.Repeat("a", 39) + "-",
	} {
		if got := files.Slug(prompt); got != want {
			t.Errorf("%q: %q", prompt, got)
		}
	}
}
