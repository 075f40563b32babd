package cli

import (
	"testing"

	"github.com/hone/hone/internal/status"
)

func TestAdviceNamesTheRunForEveryCommandThatWouldChooseOne(t *testing.T) {
	for _, cmd := range new(App).Root().Commands() {
		advice := "`hone " + cmd.Name() + " --yes`"
		want := advice
		// Without --run, approve is about the settings file.
		if cmd.Flags().Lookup("run") != nil && cmd.Name() != "approve" {
			want = "`hone " + cmd.Name() + " --yes --run A`"
		}
		if got := status.Advise("B", status.Advise("A", advice)); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}
