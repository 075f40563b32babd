package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Outside a repository, with neither HOME nor git, and with records made at once.
func TestBinaryNamedAutoresearch(t *testing.T) {
	t.Parallel()
	p := &project{t: t}
	dir, alias := t.TempDir(), filepath.Join(t.TempDir(), "autoresearch")
	if err := os.Symlink(binary, alias); err != nil {
		t.Fatal(err)
	}
	start := func(args ...string) *process {
		cmd := exec.Command(alias, args...)
		cmd.Dir, cmd.Env = dir, []string{}
		return p.launch(cmd)
	}
	goal := `Fix "it"; $(touch x) && <b>`
	state := start("init", "--goal", goal, "--metric", "errors", "--verify", "touch x", "--iterations", "5", "--mode", "background").wait().exits(0).stdout
	equal(t, "goal", gjson.Get(state, "goal").Str, goal)

	var records []*process
	for range 6 {
		records = append(records, start("record", "--decision", "discard", "--metric-value", "-5"))
	}
	refused := 0
	for _, h := range records {
		if h.wait().code != 0 {
			refused++
		}
	}
	equal(t, "records beyond the cap", refused, 1)
	history := start("history", "--json").wait().exits(0).stdout
	equal(t, "iterations", gjson.Get(history, "records.#.iteration").Raw, `["5","4","3","2","1"]`)
	start("complete").wait().exits(0, "completed")

	entries, _ := filepath.Glob(filepath.Join(dir, "*"))
	equal(t, "files", strings.ReplaceAll(strings.Join(entries, " "), dir+"/", ""), ".autoresearch autoresearch-results.tsv")
}
