//go:build sandbox

package measure

import "testing"

func TestSandboxedSidesRunTogether(t *testing.T) {
	t.Parallel()
	checkTogether(t, true)
}
