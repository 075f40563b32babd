package view

import (
	"testing"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

func TestASummaryFromACheckpointHasItsKindsTraits(t *testing.T) {
	stored, err := store.Store{Dir: t.TempDir()}.Create("r1", refine.RunKind, refine.Spec{Continue: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := stored.SaveCheckpoint(run.Summary{Goal: "from the checkpoint"}); err != nil {
		t.Fatal(err)
	}
	s, err := Summary(stored)
	if err != nil || s.Goal != "from the checkpoint" || s.Traits.Noun() != "iteration" || s.Traits.RowNoun() != "step" {
		t.Errorf("%+v, %v", s, err)
	}
}
