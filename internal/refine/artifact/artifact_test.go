package artifact_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/journal"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/artifact"
	"github.com/hone/hone/internal/runs"
)

var update = flag.Bool("update", false, "rewrite testdata/artifacts.txt")

// The journal in testdata is frozen: every later hone must open it.
func TestArtifactsOfAStoredLoop(t *testing.T) {
	var spec refine.Spec
	run, err := runs.Store{Dir: "testdata"}.Open("v1")
	if err == nil {
		err = run.Spec(&spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	m := refine.New(spec)
	if _, err := journal.Read(run.Journal(), journal.Position{}, m.Apply); err != nil {
		t.Fatal(err)
	}
	first, loop := artifact.NewRefinement(m, m.Iterations[0], run.ID), artifact.NewLoop(m, run.ID)
	got := strings.Join([]string{artifact.JSON(first), first.Markdown(), artifact.JSON(loop), loop.Markdown()}, "\n")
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
		if got := artifact.Slug(prompt); got != want {
			t.Errorf("%q: %q", prompt, got)
		}
	}
}
