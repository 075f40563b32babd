// Package bartest holds a simulation's figures to their bars, and logs them for the manual.
package bartest

import "testing"

// AtMost fails the test if got is above the bar.
func AtMost(t *testing.T, what string, got, bar float64) {
	t.Helper()
	t.Logf("%s: %.4g (at most %g)", what, got, bar)
	if got > bar {
		t.Errorf("%s is above its bar", what)
	}
}

// AtLeast fails the test if got is below the bar.
func AtLeast(t *testing.T, what string, got, bar float64) {
	t.Helper()
	t.Logf("%s: %.4g (at least %g)", what, got, bar)
	if got < bar {
		t.Errorf("%s is below its bar", what)
	}
}
