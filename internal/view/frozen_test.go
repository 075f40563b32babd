package view

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// The files in testdata were written by a release. Never regenerate them: add
// new ones for a new format version.

func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// wantFields checks that got still has every field of the released JSON.
func wantFields(t *testing.T, released string, got any) {
	t.Helper()
	var want, have map[string]any
	encoded, _ := json.Marshal(got)
	if err := json.Unmarshal([]byte(released), &want); err != nil || json.Unmarshal(encoded, &have) != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		// Prose may be reworded.
		if _, present := have[name]; !present || (name != "lesson" && name != "warnings" && !reflect.DeepEqual(have[name], value)) {
			t.Errorf("%s is %v, and was %v", name, have[name], value)
		}
	}
}

func TestFrozenRunOpensWholeAndCanGoOn(t *testing.T) {
	summary := fixture(t, "run-v1.summary.json")
	var named struct {
		ID string `json:"run_id"`
	}
	if err := json.Unmarshal([]byte(summary), &named); err != nil {
		t.Fatal(err)
	}
	store := store.Store{Dir: t.TempDir()}
	if err := os.Mkdir(filepath.Join(store.Dir, named.ID), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(store.Dir, named.ID, "journal.jsonl"), []byte(fixture(t, "run-v1.jsonl")), 0o600); err != nil {
		t.Fatal(err)
	}
	stored, err := store.Open("")
	if err != nil {
		t.Fatal(err)
	}
	v, err := Open(stored)
	if err != nil {
		t.Fatal(err)
	}

	wantFields(t, summary, v.Summary())
	released := strings.Split(strings.TrimSpace(fixture(t, "run-v1.log.jsonl")), "\n")
	if len(v.Rows()) != len(released) {
		t.Fatalf("%d rows, and there were %d", len(v.Rows()), len(released))
	}
	for i, row := range v.Rows() {
		wantFields(t, released[i], row)
	}

	m := v.Record.(*loop.Machine)
	if err := m.Apply(loop.Event{Time: m.Now, Control: &run.Control{Kind: run.Resume}}); err != nil {
		t.Fatal(err)
	}
	if ready := m.Ready(); len(ready) != 1 || ready[0].Kind != loop.Modify || ready[0].Iteration != 5 {
		t.Errorf("a resume would do %+v", ready)
	}
}
