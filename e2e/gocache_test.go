//go:build agents || walkthrough

package e2e

import (
	"os/exec"
	"strings"
)

// goEnv lets a test's own HOME build Go programs. A cold build cache would cost
// more than the run, so the real one is looked up before the tests replace HOME.
var goEnv = func() []string {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	return []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOPROXY=off"}
}()
