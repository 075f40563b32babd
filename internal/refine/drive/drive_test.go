package drive_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/drive"
	"github.com/hone/hone/internal/refine/files"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/hosttest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func TestALensWorksInACopyWithoutTheSecrets(t *testing.T) {
	repo := gittest.New(t, map[string]string{"client.go": "package client\n", ".env": "KEY=1\n"})
	s, spec := hosttest.Site(t, repo), drive.Defaults()
	spec.Prompt, spec.Rounds, spec.Mode = "Add retries", 1, refine.DryRun
	spec.Agent.Command = `echo "$HONE_LENS" .e* *.go > "$T/seen"; echo 'Add retries to client.go.'`
	_, err := drive.Prepare(t.Context(), s, &spec, "")
	hosttest.Must(t, err)
	stored, err := s.Create(t.Context(), host.NewRun{ID: "one", Kind: refine.RunKind, Spec: spec})
	hosttest.Must(t, err)
	r, err := drive.Open(s, stored)
	hosttest.Must(t, err)
	defer r.Close()

	_, err = r.Drive(t.Context(), drive.Options{Options: hosttest.Quiet(t)})
	hosttest.Must(t, err)
	seen, _ := os.ReadFile(filepath.Join(s.Getenv("T"), "seen"))
	it := r.Machine.Current()
	if string(seen) != "repo-grounding .e* client.go\n" || it.Final() != "Add retries to client.go." {
		t.Errorf("the lens saw %q, and made %q", seen, it.Final())
	}
	if artifact := repo.Read(files.StemOf(r.Machine, it) + ".json"); !strings.Contains(artifact, it.Final()) {
		t.Errorf("the artifact is %s", artifact)
	}
	if _, err := os.Stat(stored.Workspaces(s.Home)); err == nil {
		t.Error("the copy is still there")
	}
}
