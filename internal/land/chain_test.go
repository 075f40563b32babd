package land

import (
	"errors"
	"testing"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/task"
)

func TestARefinementsApprovalCoversOnlyItsOwnCommands(t *testing.T) {
	runs, checks := store.Store{Dir: t.TempDir()}, []string{"make test"}
	create := func(id, kind string, spec any) *store.Run {
		stored, err := runs.Create(id, kind, spec)
		if err != nil {
			t.Fatal(err)
		}
		return stored
	}
	whole := create("whole", refine.RunKind, refine.Spec{Checks: checks})
	var part *store.Run
	for name, c := range map[string]struct {
		spec    task.Spec
		covered bool
	}{
		"same":  {task.Spec{Checks: checks}, true},
		"check": {task.Spec{Checks: []string{"make deploy"}}, false},
		"setup": {task.Spec{Checks: checks, Workspace: run.Workspace{Setup: "make deploy"}}, false},
		"link":  {task.Spec{Checks: checks, Workspace: run.Workspace{Link: []string{"data"}}}, false},
	} {
		part = create(store.PartID(whole.ID, name), task.RunKind, c.spec)
		subject, approved, err := Subject(runs, part)
		if err != nil || subject != part || (approved.ID == whole.ID) != c.covered {
			t.Errorf("%s: %v rests on the approval of %v (%v)", name, subject, approved, err)
		}
	}
	release, err := whole.Lock()
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	if _, _, err := Subject(runs, part); !errors.Is(err, store.ErrBusy) {
		t.Errorf("while the refinement runs: %v", err)
	}
}
