// Package demo holds the project that "hone demo" improves: a page cache that misses more often
// than it needs to. It is written in POSIX shell builtins, so it runs wherever hone does. Its
// metric is a count with noise of its own, so a busy machine does not change what there is to find.
package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
)

//go:embed all:workload
var embedded embed.FS

// Goal is that of the run that improves the workload.
const Goal = "Make fewer requests miss the cache"

// FirstPairs are too few to prove most of the small gains alone, and ample for them together.
// A --measure-time would hold that many only on a machine of one speed.
const FirstPairs = 4

// Flags returns the rest of that run's settings.
func Flags() map[string]string {
	return map[string]string{
		"metric": "misses", "direction": "lower", "scope": "src",
		"build": "sh build.sh", "verify": "sh bench.sh", "guard": "sh test.sh",
		// The tuner's trials are never held, so only prepared edits can show a group.
		"agent-cmd": "sh agent.sh", "iterations": "14", "overlap": "true",
	}
}

// Create writes the workload into dir, which it makes if need be. It overwrites nothing.
func Create(dir string) error {
	workload, err := fs.Sub(embedded, "workload")
	if err == nil {
		err = os.CopyFS(dir, workload)
	}
	if err != nil {
		return fmt.Errorf("write the demo into %s: %w", dir, err)
	}
	return nil
}
