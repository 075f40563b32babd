package cli

import (
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestAdviceNamesTheRunForEveryCommandThatWouldChooseOne(t *testing.T) {
	for _, cmd := range new(App).Root().Commands() {
		advice := "`hone " + cmd.Name() + " --yes`"
		want := advice
		// Without --run, approve is about the settings file.
		if cmd.Flags().Lookup("run") != nil && cmd.Name() != "approve" {
			want = "`hone " + cmd.Name() + " --yes --run A`"
		}
		if got := run.Advise("B", run.Advise("A", advice)); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}
