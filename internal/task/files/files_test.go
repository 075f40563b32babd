package files

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
	taskconfig "github.com/hone/hone/internal/task/config"
	"github.com/hone/hone/internal/view"
)

var update = flag.Bool("update", false, "rewrite testdata/folder.txt")

// The journal in testdata is frozen: every later hone must open it.
func TestFolderOfAStoredTask(t *testing.T) {
	time.Local = time.UTC
	stored, err := store.Store{Dir: "testdata"}.Open("v1")
	if err != nil {
		t.Fatal(err)
	}
	v, err := view.Open(copyOf(t, stored))
	if err != nil {
		t.Fatal(err)
	}
	written := files(v.Record.(*task.Machine), v.Summary())
	var got strings.Builder
	for _, name := range slices.Sorted(maps.Keys(written)) {
		got.WriteString("-- " + name + " --\n" + written[name])
	}
	if *update {
		if err := os.WriteFile("testdata/folder.txt", []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/folder.txt"); got.String() != string(want) {
		t.Errorf("the folder differs from testdata/folder.txt; see how with -update and git diff")
	}
}

// copyOf keeps the lock file that a view makes out of testdata.
func copyOf(t *testing.T, stored *store.Run) *store.Run {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(stored.Dir)); err != nil {
		t.Fatal(err)
	}
	return &store.Run{ID: stored.ID, Dir: dir, Header: stored.Header}
}

func TestConfigUsedCanBeGivenBack(t *testing.T) {
	want := task.Defaults()
	want.Type, want.Checks, want.Review, want.Focus, want.Forbid = "code", []string{"make: 'x' # y\nz"}, true, []string{"speed"}, []string{"*.lock"}
	want.Agent.Name, want.Caps, want.RoundTimeout = "codex", run.Caps{Duration: time.Hour, USD: 2.5, Tokens: 5_000_000}, 1500*time.Millisecond
	want.Criteria.ByType, want.Criteria.Sections = nil, []string{"## A"}
	want.ConfigFile = filepath.Join(t.TempDir(), task.ConfigFile)
	if err := os.WriteFile(want.ConfigFile, []byte(task.YAML(configOf(want))), 0o644); err != nil {
		t.Fatal(err)
	}
	c := taskconfig.New()
	if err := c.Load(want.ConfigFile); err != nil {
		t.Fatal(err)
	}
	if got, err := c.Spec(""); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
	}
}

func TestTasksInTheSameSecondGetTheirOwnFolders(t *testing.T) {
	s, out := &host.Site{Dir: t.TempDir()}, task.Defaults().Output
	out.Dir = filepath.Join(s.Dir, "out")
	for _, want := range []string{"refine_2026-02-09_10:00:00", "refine_2026-02-09_10:00:00_2"} {
		if got, err := Reserve(s, out, time.Date(2026, 2, 9, 10, 0, 0, 0, time.UTC)); got != want {
			t.Errorf("%q (%v), want %q", got, err, want)
		}
	}
	out.Timestamp = "%D"
	if _, err := Reserve(s, out, time.Now()); err == nil {
		t.Error("a timestamp with slashes was taken")
	}
}

func TestAgentTextCannotOpenMarkup(t *testing.T) {
	for line, want := range map[string]string{
		"## Next steps":        `\## Next steps`,
		"a <img> and `<b>`":    "a \\<img> and `<b>`",
		"``a ` <b>`` <i> ` <u": "``a ` <b>`` \\<i> ` \\<u",
		"one\n# two":           "one # two",
	} {
		if got := inert(line); got != want {
			t.Errorf("inert(%q) = %q, want %q", line, got, want)
		}
	}
}
